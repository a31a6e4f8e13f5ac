---
# Input that a server gives back otherwise than it is written. Every release takes it.
layout:
  defaults:
    cohort: all
    labels: {cost: 4711, answer: "y", empty: "", octal: "0o7"}
    annotations: {note: "two\nlines ", empty: "", when: "2027-01-04"}
    flavor_fungibility: {when_can_borrow: MayStopSearch, when_can_preempt: MayStopSearch}
  flavors:
    - name: bare
    - name: h100
      per_gpu: {cpu: 250, memory: 1.5Gi}
      node_labels: {pool: "", "on": "true"}
      node_taints: [{key: k, value: "", effect: NoSchedule, time_added: "2027-01-04T09:00:00.5+01:00"}]
      tolerations: [{key: "", operator: Exists}, {key: k, value: "", effect: NoExecute, toleration_seconds: 0}]
    - {name: closed, maintenance: true, tolerations: [{operator: Exists}]}
  priority_classes: [{name: zero, value: 0, description: ""}]
  cohorts:
    - {name: bare}
    - {name: all, parent: root, fair_sharing: {weight: 0}, quota: [{flavor: h100, resources: {nvidia.com/gpu: 0}}]}
  admission_checks: [{name: plain, controller_name: example.com/check}]
  teams:
    - name: gpus
      groups: [users]
      preemption: {reclaim_within_cohort: Any, borrow_within_cohort: {policy: LowerPriority, max_priority_threshold: 0}}
      fair_sharing: {weight: 0.5}
      quota:
        - {flavor: h100, resources: {nvidia.com/gpu: {nominal: 4, borrowing_limit: 0, lending_limit: 0}}}
    - name: amounts
      namespace_selector: {match_labels: {}, match_expressions: [{key: k, operator: Exists, values: []}]}
      preemption: {}
      fair_sharing: {}
      admission_checks_strategy: {admission_checks: [{name: plain, on_flavors: []}]}
      quota:
        - flavor: closed
          resources: {a: 1000, b: 1024, c: 2000m, d: "1e3", e: "12E-1", f: 0.5Ki, g: 1.1Ki, h: 1024Mi, i: "+1", j: 0Gi}
        - flavor: bare
          resources: {k: 0.0000000001, l: 1000000k, m: "1.", o: ".5", p: 1000Ki, q: "1e0", r: 1.2Gi, s: "15e2"}
    - {name: lender, namespaces: [], namespace_selector: {}, quota: [], flavor_fungibility: {}}
manifests:
  - apiVersion: kueue.x-k8s.io/v1beta1
    kind: ClusterQueue
    metadata: {name: old, namespace: none, labels: {}, creationTimestamp: null, finalizers: [example.com/f]}
    spec: {cohort: all, admissionChecks: [plain], flavorFungibility: {whenCanPreempt: Preempt}, resourceGroups: []}
    status: {pendingWorkloads: 1}
  - apiVersion: kueue.x-k8s.io/v1beta1
    kind: AdmissionCheck
    metadata: {name: old}
    spec:
      controllerName: kueue.x-k8s.io/provisioning-request
      retryDelayMinutes: 3
      parameters: {apiGroup: kueue.x-k8s.io, kind: ProvisioningRequestConfig, name: old}
  - apiVersion: kueue.x-k8s.io/v1beta1
    kind: ProvisioningRequestConfig
    metadata: {name: old}
    spec:
      provisioningClassName: class
      parameters: {weight: "1000", empty: ""}
      managedResources: []
      retryStrategy: {backoffLimitCount: 0, backoffBaseSeconds: 0}
  - {apiVersion: kueue.x-k8s.io/v1beta1, kind: MultiKueueCluster, metadata: {name: old}, spec: {kubeConfig: {location: far, locationType: Path}}}
  - {apiVersion: kueue.x-k8s.io/v1beta2, kind: MultiKueueCluster, metadata: {name: new}, spec: {clusterSource: {kubeConfig: {location: far}}}}
  - {apiVersion: kueue.x-k8s.io/v1beta1, kind: MultiKueueConfig, metadata: {name: old}, spec: {clusters: [old, new]}}
  - {apiVersion: kueue.x-k8s.io/v1alpha1, kind: Topology, metadata: {name: old}, spec: {levels: [{nodeLabel: rack}]}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: old, labels: {kubernetes.io/metadata.name: other}}, spec: {finalizers: []}}
  - {apiVersion: kueue.x-k8s.io/v1beta1, kind: LocalQueue, metadata: {name: old, namespace: old}, spec: {clusterQueue: old}}
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: old, namespace: old}
    roleRef: {kind: ClusterRole, name: kueue-batch-user-role}
    subjects: [{kind: ServiceAccount, name: robot, apiGroup: ""}, {kind: User, name: someone}, {kind: Group, name: all, apiGroup: ""}]
