---
argument_specs:
  main: &entry
    short_description: Install and configure Kueue
    description:
      - With OLM, installs cert-manager unless one is there, the JobSet operator if that framework is asked for,
        and the Red Hat build of Kueue. Without OLM, installs upstream Kueue from its release manifest.
      - A variable that is left empty leaves the cluster's setting alone.
    options:
      kueue_operator_method:
        description: How to install. V(auto) keeps to the way Kueue was installed, and otherwise uses OLM if it is there.
        type: str
        choices: [auto, olm, manifest]
        default: auto
      kueue_operator_channel:
        description: The channel, such as V(stable-v1.4). A new installation takes the catalog's default.
        type: str
        default: ""
      kueue_operator_starting_csv:
        description: The version to install, such as V(kueue-operator.v1.4.0). With manual approval it is a pin.
        type: str
        default: ""
      kueue_operator_approval:
        description: How OLM's install plans are approved. A new installation takes V(Automatic).
        type: str
        choices: ["", Automatic, Manual]
        default: ""
      kueue_operator_namespace:
        description: Where a new installation goes, if not in C(openshift-kueue-operator).
        type: str
        default: ""
      kueue_operator_source:
        description: The CatalogSource of every operator that is installed, if not C(redhat-operators).
        type: str
        default: ""
      kueue_operator_source_namespace:
        description: Its namespace, if not C(openshift-marketplace).
        type: str
        default: ""
      kueue_operator_cert_manager_channel:
        description: The channel of the cert-manager operator.
        type: str
        default: ""
      kueue_operator_jobset_channel:
        description: The channel of the JobSet operator.
        type: str
        default: ""
      kueue_operator_manifest:
        description: Without OLM, the URL or absolute path of Kueue's release manifest. A new installation takes Kueue 0.18.6.
        type: str
        default: ""
      kueue_operator_frameworks:
        description: Kinds of job that Kueue must manage. They are added to those that it has.
        type: list
        elements: str
        default: []
      kueue_operator_frameworks_if_available:
        description:
          - Frameworks that are added only where their controller is installed.
          - Unless O(kueue_operator_frameworks) is set, the default is BatchJob, MPIJob, RayJob, RayCluster, JobSet, Pod,
            PaddleJob, PyTorchJob, TFJob, XGBoostJob, Deployment and AppWrapper.
        type: list
        elements: str
      kueue_operator_remove_frameworks:
        description: Frameworks to turn off.
        type: list
        elements: str
        default: []
      kueue_operator_preemption_policy:
        description: The default is C(kueue_scheduler.preemption_policy). Kueue's own is V(Classical).
        type: str
        choices: ["", Classical, FairSharing]
      kueue_operator_label_policy:
        description: V(None) makes Kueue also hold jobs that name no queue. The default is C(kueue_scheduler.label_policy).
        type: str
        choices: ["", QueueName, "None"]
      kueue_operator_gang_scheduling:
        description: Requeue a workload whose pods are not all ready in time. V(Sequential) also admits one at a time.
        type: str
        choices: ["", "None", Parallel, Sequential]
        default: ""
      kueue_operator_settings:
        description: Further settings, as in O(gpuops.kueue.kueue_config#module:operator_settings).
        type: dict
        default: {}
      kueue_operator_wait_timeout:
        description: Seconds to wait for each operator, and for Kueue's rollout.
        type: int
        default: 900
  plan: *entry
  upgrade: *entry
