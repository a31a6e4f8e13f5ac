---
# The accounts planner (plan and doctor) and applier (queues). Installing operators takes more: see docs/aap.md.
# No name here contains "kueue": removing the Red Hat build of Kueue deletes every ClusterRole and binding whose name does.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Namespace
    metadata: {name: gpu-queues}

  - apiVersion: v1
    kind: ServiceAccount
    metadata: {name: planner, namespace: gpu-queues}
    automountServiceAccountToken: false

  - apiVersion: v1
    kind: ServiceAccount
    metadata: {name: applier, namespace: gpu-queues}
    automountServiceAccountToken: false

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: gpu-queues-plan}
    rules:
      # The snapshot.
      - apiGroups: [kueue.x-k8s.io]
        resources:
          - admissionchecks
          - clusterqueues
          - cohorts
          - localqueues
          - multikueueclusters
          - multikueueconfigs
          - provisioningrequestconfigs
          - resourceflavors
          - topologies
          - workloadpriorityclasses
          - workloads
        verbs: [get, list]
      - apiGroups: [""]
        resources: [limitranges, namespaces, nodes, persistentvolumes, resourcequotas]
        verbs: [get, list]
      - apiGroups: [""]
        resources: [configmaps]
        resourceNames: [kueue-manager-config, device-plugin-config, gpuops-kueue-migration]
        verbs: [get, list]
      - apiGroups: [apps]
        resources: [daemonsets, deployments]
        verbs: [get, list]
      - apiGroups: [node.k8s.io]
        resources: [runtimeclasses]
        verbs: [list]
      - apiGroups: [resource.k8s.io]
        resources: [deviceclasses, resourceclaimtemplates]
        verbs: [list]
      - apiGroups: [scheduling.k8s.io]
        resources: [priorityclasses]
        verbs: [list]
      - apiGroups: [rbac.authorization.k8s.io]
        resources: [rolebindings]
        verbs: [get, list]
      # The operators and Kueue's settings.
      - apiGroups: [kueue.openshift.io]
        resources: [kueues]
        verbs: [get, list]
      - apiGroups: [operators.coreos.com]
        resources: [catalogsources, clusterserviceversions, installplans, operatorgroups, subscriptions]
        verbs: [get, list]
      - apiGroups: [coordination.k8s.io]
        resources: [leases]
        resourceNames: [c1f6bfd2.kueue.x-k8s.io, openshift-kueue-operator-lock]
        verbs: [get]
      - apiGroups: [packages.operators.coreos.com]
        resources: [packagemanifests]
        verbs: [list]
      - apiGroups: [operator.openshift.io]
        resources: [jobsetoperators, leaderworkersetoperators]
        verbs: [get]
      - apiGroups: [admissionregistration.k8s.io]
        resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
        verbs: [list]
      # The GPU nodes.
      - apiGroups: [nvidia.com]
        resources: [clusterpolicies]
        verbs: [list]
      - apiGroups: [machine.openshift.io]
        resources: [machines, machinesets]
        verbs: [list]
      # OpenShift AI.
      - apiGroups: [datasciencecluster.opendatahub.io]
        resources: [datascienceclusters]
        verbs: [list]
      - apiGroups: [dscinitialization.opendatahub.io]
        resources: [dscinitializations]
        verbs: [list]
      - apiGroups: [components.platform.opendatahub.io]
        resources: [kueues]
        verbs: [list]
      - apiGroups: [infrastructure.opendatahub.io]
        resources: [hardwareprofiles]
        verbs: [list]
      - apiGroups: [opendatahub.io]
        resources: [odhdashboardconfigs]
        verbs: [get]
      - apiGroups: [apiextensions.k8s.io]
        resources: [customresourcedefinitions]
        resourceNames: [datascienceclusters.datasciencecluster.opendatahub.io, cohorts.kueue.x-k8s.io, topologies.kueue.x-k8s.io]
        verbs: [get]

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata: {name: gpu-queues-plan}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gpu-queues-plan}
    subjects:
      - {kind: ServiceAccount, name: planner, namespace: gpu-queues}
      - {kind: ServiceAccount, name: applier, namespace: gpu-queues}

  # Pods and jobs show their environment to whoever may list them. Without this role the doctor's verdict is `incomplete`,
  # and a plan that could touch them is `unverified`.
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: gpu-queues-doctor}
    rules:
      - apiGroups: [""]
        resources: [events, pods]
        verbs: [list]
      - apiGroups: [apps]
        resources: [replicasets, statefulsets]
        verbs: [list]
      - apiGroups: [batch]
        resources: [cronjobs, jobs]
        verbs: [list]
      - apiGroups: [discovery.k8s.io]
        resources: [endpointslices]
        verbs: [list]
      - apiGroups: [jobset.x-k8s.io]
        resources: [jobsets]
        verbs: [list]
      - apiGroups: [kubeflow.org]
        resources: [jaxjobs, mpijobs, notebooks, paddlejobs, pytorchjobs, tfjobs, xgboostjobs]
        verbs: [list]
      - apiGroups: [leaderworkerset.x-k8s.io]
        resources: [leaderworkersets]
        verbs: [list]
      - apiGroups: [ray.io]
        resources: [rayclusters, rayjobs, rayservices]
        verbs: [list]
      - apiGroups: [serving.kserve.io]
        resources: [clusterservingruntimes, inferenceservices, llminferenceservices, servingruntimes]
        verbs: [list]
      - apiGroups: [sparkoperator.k8s.io]
        resources: [sparkapplications]
        verbs: [list]
      - apiGroups: [trainer.kubeflow.org]
        resources: [clustertrainingruntimes, trainingruntimes, trainjobs]
        verbs: [list]
      - apiGroups: [workload.codeflare.dev]
        resources: [appwrappers]
        verbs: [list]

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata: {name: gpu-queues-doctor}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gpu-queues-doctor}
    subjects:
      - {kind: ServiceAccount, name: planner, namespace: gpu-queues}
      - {kind: ServiceAccount, name: applier, namespace: gpu-queues}

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: gpu-queues-apply}
    rules:
      - apiGroups: [kueue.x-k8s.io]
        resources:
          - admissionchecks
          - clusterqueues
          - cohorts
          - localqueues
          - multikueueclusters
          - multikueueconfigs
          - provisioningrequestconfigs
          - resourceflavors
          - topologies
          - workloadpriorityclasses
        verbs: [create, update, delete]
      - apiGroups: [""]
        resources: [namespaces]
        verbs: [create, update]
      # For the teams' projects in OpenShift AI's dashboard. Without these two, a run warns and leaves them as they are.
      - apiGroups: [""]
        resources: [namespaces]
        verbs: [patch]
      - apiGroups: [infrastructure.opendatahub.io]
        resources: [hardwareprofiles]
        verbs: [create, patch, delete]
      # For the `groups` of a team. Leave these two out if no team has any.
      - apiGroups: [rbac.authorization.k8s.io]
        resources: [rolebindings]
        verbs: [create, update, delete]
      - apiGroups: [rbac.authorization.k8s.io]
        resources: [clusterroles]
        resourceNames: [kueue-batch-user-role]
        verbs: [bind]

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata: {name: gpu-queues-apply}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gpu-queues-apply}
    subjects:
      - {kind: ServiceAccount, name: applier, namespace: gpu-queues}
