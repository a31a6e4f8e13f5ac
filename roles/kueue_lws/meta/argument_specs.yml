---
argument_specs:
  main: &entry
    short_description: Install LeaderWorkerSet and let Kueue manage it
    description:
      - With OLM, installs cert-manager unless one is there, the operator and its operand. Without OLM, installs the
        upstream release. Then adds the framework to Kueue, which must be installed.
      - A variable without a default here takes that of the role P(gpuops.kueue.kueue_operator#role) with the same ending.
    options:
      kueue_lws_method:
        description: How to install. V(auto) keeps to the way it was installed, and otherwise uses OLM if it is there.
        type: str
        choices: [auto, olm, manifest]
      kueue_lws_channel:
        description: The operator's channel. A new installation takes the catalog's default.
        type: str
        default: ""
      kueue_lws_starting_csv:
        description: The version to install. With manual approval it is a pin.
        type: str
        default: ""
      kueue_lws_approval:
        description: How OLM's install plans are approved. A new installation takes V(Automatic).
        type: str
        choices: ["", Automatic, Manual]
        default: ""
      kueue_lws_source:
        description: The CatalogSource, if not C(redhat-operators).
        type: str
      kueue_lws_source_namespace:
        description: Its namespace, if not C(openshift-marketplace).
        type: str
      kueue_lws_cert_manager_channel:
        description: The channel of the cert-manager operator.
        type: str
      kueue_lws_manifest:
        description: Without OLM, the URL or absolute path of the release manifest. A new installation takes v0.9.0.
        type: str
        default: ""
      kueue_lws_wait_timeout:
        description: Seconds to wait for each operator, and for Kueue's rollout.
        type: int
  plan: *entry
