---
# Sound options of a plan, with every kind and nearly every field that is read.
layout:
  flavors:
    - name: gpu
      node_labels: {pool: gpu}
      node_taints: [{key: spot, value: "true", effect: NoSchedule}]
      tolerations: [{key: k, operator: Equal, value: v, effect: NoExecute, toleration_seconds: 5}]
  priority_classes: [{name: high, value: 100, description: Urgent}]
  cohorts:
    - {name: all, parent: root, fair_sharing: {weight: 2}, quota: [{flavor: gpu, resources: {cpu: 1}}]}
  teams:
    - name: a
      namespaces: [a]
      cluster_queue: a-cq
      local_queue: q
      groups: [users]
      cohort: all
      stop_policy: None
      preemption:
        reclaim_within_cohort: Any
        borrow_within_cohort: {policy: LowerPriority, max_priority_threshold: 5}
      quota:
        - flavor: gpu
          resources: {cpu: {nominal: 50%, borrowing_limit: 2, lending_limit: 1}, memory: 1Gi}
manifests:
  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: ClusterQueue
    metadata: {name: b-cq, labels: {team: b}, annotations: {note: "1e3"}}
    spec:
      cohortName: all
      namespaceSelector: {matchLabels: {a: b}, matchExpressions: [{key: c, operator: In, values: ["y"]}]}
      queueingStrategy: BestEffortFIFO
      fairSharing: {weight: "0.5"}
      flavorFungibility: {whenCanBorrow: TryNextFlavor, whenCanPreempt: TryNextFlavor, preference: BorrowingOverPreemption}
      admissionChecksStrategy: {admissionChecks: [{name: check, onFlavors: [racks]}]}
      admissionScope: {admissionMode: NoAdmissionFairSharing}
      preemption: {withinClusterQueue: LowerPriority, reclaimWithinCohort: Any, borrowWithinCohort: {policy: LowerPriority}}
      resourceGroups:
        - coveredResources: [cpu, memory]
          flavors:
            - name: racks
              resources:
                - {name: cpu, nominalQuota: 6000m, borrowingLimit: 1, lendingLimit: 1}
                - {name: memory, nominalQuota: 2048Mi}
  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: ResourceFlavor
    metadata: {name: racks}
    spec:
      nodeLabels: {pool: gpu}
      topologyName: racks
      nodeTaints: [{key: k, value: v, effect: NoSchedule}]
      tolerations: [{key: k, operator: Equal, value: v, effect: NoExecute, tolerationSeconds: 0}]
  - {apiVersion: kueue.x-k8s.io/v1beta2, kind: Topology, metadata: {name: racks}, spec: {levels: [{nodeLabel: rack}]}}
  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: AdmissionCheck
    metadata: {name: check}
    spec:
      controllerName: kueue.x-k8s.io/provisioning-request
      parameters: {apiGroup: kueue.x-k8s.io, kind: ProvisioningRequestConfig, name: config}
  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: ProvisioningRequestConfig
    metadata: {name: config}
    spec:
      provisioningClassName: class
      parameters: {seconds: "5"}
      managedResources: [cpu]
      retryStrategy: {backoffLimitCount: 0}
  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: MultiKueueCluster
    metadata: {name: far}
    spec: {clusterSource: {kubeConfig: {location: far}}}
  - {apiVersion: kueue.x-k8s.io/v1beta2, kind: MultiKueueConfig, metadata: {name: far}, spec: {clusters: [far]}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: b, labels: {a: b, c: "y"}}}
  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: LocalQueue
    metadata: {name: q, namespace: b}
    spec: {clusterQueue: b-cq, stopPolicy: Hold, fairSharing: {}}
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: robots, namespace: b}
    roleRef: {kind: ClusterRole, name: kueue-batch-admin-role}
    subjects: [{kind: ServiceAccount, name: robot, namespace: b}, {kind: User, name: "system:admin"}]
  - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: low}, value: 1}
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: train, namespace: a, labels: {kueue.x-k8s.io/queue-name: q}}
    spec:
      parallelism: 2
      template: &pod
        spec:
          runtimeClassName: kata
          nodeSelector: {pool: gpu}
          tolerations: [{key: spot, operator: Exists}]
          affinity:
            nodeAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: In, values: [gpu]}]}]
          initContainers: [{name: side, restartPolicy: Always}]
          containers: [{name: main, resources: {requests: {cpu: 1}, limits: {cpu: 2}}}]
snapshot:
  - apiVersion: gpuops.kueue/v1
    kind: Snapshot
    format: 1
    cluster: {id: "1", server: "https://api.example.com"}
    unreadable: {DataScienceCluster: forbidden}
    items:
      - apiVersion: kueue.x-k8s.io/v1beta1
        kind: ClusterQueue
        metadata:
          name: a-cq
          generation: 1
          labels: {gpuops.kueue/owner: default}
          annotations: {a: b}
          finalizers: [kueue.x-k8s.io/resource-in-use]
        spec:
          cohort: all
          namespaceSelector: {matchExpressions: [{key: a, operator: DoesNotExist}]}
          flavorFungibility: {whenCanBorrow: Borrow}
          preemption: {withinClusterQueue: LowerPriority}
          fairSharing: {weight: 1}
          resourceGroups:
            - {coveredResources: [cpu], flavors: [{name: gpu, resources: [{name: cpu, nominalQuota: 8, lendingLimit: 1}]}]}
        status: {conditions: [{type: Active, status: "True", observedGeneration: 1}], pendingWorkloads: 0}
  - {apiVersion: v1, kind: Namespace, metadata: {name: a, labels: {kueue.openshift.io/managed: "true"}}}
  - {apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: gpu}, spec: {nodeLabels: {pool: gpu}}}
  - {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: q, namespace: a}, spec: {clusterQueue: a-cq}}
  - {apiVersion: kueue.x-k8s.io/v1alpha1, kind: Cohort, metadata: {name: all}, spec: {parent: root}}
  - {apiVersion: kueue.x-k8s.io/v1beta2, kind: WorkloadPriorityClass, metadata: {name: high}, value: 5}
  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: Workload
    metadata:
      name: running
      namespace: a
      uid: "2"
      creationTimestamp: "2026-01-01T00:00:00Z"
      ownerReferences: [{kind: Job, name: running}]
    spec:
      queueName: q
      priority: 1
      active: true
      priorityClassRef: {kind: WorkloadPriorityClass, name: high}
      podSets: [{name: main, count: 3, minCount: 1, template: *pod, topologyRequest: {podSetGroupName: g}}]
    status:
      admission:
        clusterQueue: a-cq
        podSetAssignments: [{name: main, count: 3, flavors: {cpu: gpu}, resourceUsage: {cpu: 3}}]
      reclaimablePods: [{name: main, count: 1}]
      admissionChecks: [{name: check, state: Ready}]
      conditions: [{type: QuotaReserved, status: "True", reason: QuotaReserved, lastTransitionTime: "2026-01-01T00:00:01Z"}]
  - apiVersion: kueue.x-k8s.io/v1beta1
    kind: Workload
    metadata: {name: waiting, namespace: a}
    spec:
      queueName: q
      priorityClassName: high
      podSets: [{name: main, count: 9, template: {spec: {containers: [{resources: {requests: {cpu: 1}}}]}}}]
  - apiVersion: v1
    kind: Node
    metadata: {name: node, labels: {pool: gpu, rack: "1"}}
    spec: {unschedulable: false, taints: [{key: spot, value: "true", effect: NoSchedule}]}
    status: {allocatable: {cpu: 16, nvidia.com/gpu: 1}, capacity: {cpu: 16}, conditions: [{type: Ready, status: "True"}]}
  - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: usual}, value: 1, globalDefault: true}
  - apiVersion: v1
    kind: LimitRange
    metadata: {name: limits, namespace: a}
    spec: {limits: [{type: Container, defaultRequest: {cpu: 100m}, max: {cpu: 4}}]}
  - {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: kata}, overhead: {podFixed: {cpu: 10m}}}
  - apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: nvidia-driver, namespace: gpu}
    spec: {template: {spec: {nodeSelector: {pool: gpu}, tolerations: [{key: nvidia.com/gpu, operator: Exists}]}}}
  - {apiVersion: nvidia.com/v1, kind: ClusterPolicy, metadata: {name: gpu}, spec: {daemonsets: {tolerations: [{key: k}]}}}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: kueue-controller-manager, namespace: kueue}
    spec: {template: {spec: {containers: [{image: "kueue:v0.18.6", args: [--feature-gates=LendingLimit=true]}]}}}
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: kueue-manager-config, namespace: kueue}
    data: {controller_manager_config.yaml: "integrations: {frameworks: [batch/job]}"}
  - {apiVersion: kueue.openshift.io/v1, kind: Kueue, metadata: {name: cluster}, spec: {config: {integrations: {frameworks: [BatchJob]}}}}
  - {apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion, metadata: {name: kueue-operator.v1.4.0}, spec: {version: 1.4.0}}
  - apiVersion: datasciencecluster.opendatahub.io/v2
    kind: DataScienceCluster
    metadata: {name: ai}
    spec: {components: {kueue: {managementState: Unmanaged, defaultClusterQueueName: default}}}
scheduler: {version: "0.18", preemption_policy: Classical, preemption_strategies: [LessThanInitialShare], namespaces: all}
what_if:
  - name: more
    steps:
      - submit:
          apiVersion: batch/v1
          kind: Job
          metadata: {generateName: more-, namespace: a, labels: {kueue.x-k8s.io/queue-name: q}}
          spec: {parallelism: 2, template: *pod}
      - {finish: a/running, expect: {evicted: []}}
      - apply: [{apiVersion: v1, kind: Node, metadata: {name: new}}]
      - delete: [{kind: LocalQueue, name: q, namespace: a}]
guards:
  - {name: nothing is deleted, query: "changes[?action=='delete']"}
