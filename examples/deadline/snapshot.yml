# A made-up cluster, on Friday 8 January 2027 at 09:00. Only 4 of its 32 GPUs are idle, and speech/finetune waits for 8.
---
apiVersion: v1
kind: List
items:
  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: ResourceFlavor
    metadata: {name: h100, labels: {gpuops.kueue/owner: default}}

  - apiVersion: v1
    kind: Namespace
    metadata: {name: vision, labels: {kueue.openshift.io/managed: "true"}}

  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: ClusterQueue
    metadata: {name: vision-cq, labels: {gpuops.kueue/owner: default}}
    spec:
      cohortName: gpus
      preemption: {reclaimWithinCohort: Any}
      namespaceSelector:
        matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: [vision]}]
      resourceGroups:
        - coveredResources: [nvidia.com/gpu]
          flavors: [{name: h100, resources: [{name: nvidia.com/gpu, nominalQuota: 12}]}]

  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: LocalQueue
    metadata: {name: local-queue, namespace: vision, labels: {gpuops.kueue/owner: default}}
    spec: {clusterQueue: vision-cq}

  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: Workload
    metadata: {name: pretrain, namespace: vision, creationTimestamp: "2027-01-02T08:00:00Z"}
    spec:
      queueName: local-queue
      podSets:
        - {name: main, count: 2, template: &pod {spec: {containers: [{name: main, resources: {limits: {nvidia.com/gpu: 4}}}]}}}
    status:
      admission:
        clusterQueue: vision-cq
        podSetAssignments: [{name: main, count: 2, flavors: {nvidia.com/gpu: h100}, resourceUsage: {nvidia.com/gpu: 8}}]
      conditions:
        - {type: QuotaReserved, status: "True", lastTransitionTime: "2027-01-02T08:00:00Z"}
        - {type: Admitted, status: "True", lastTransitionTime: "2027-01-02T08:00:00Z"}

  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: Workload
    metadata: {name: sweep, namespace: vision, creationTimestamp: "2027-01-08T06:00:00Z"}
    spec:
      queueName: local-queue
      podSets:
        - {name: main, count: 1, template: *pod}
    status:
      admission:
        clusterQueue: vision-cq
        podSetAssignments: [{name: main, count: 1, flavors: {nvidia.com/gpu: h100}, resourceUsage: {nvidia.com/gpu: 4}}]
      conditions:
        - {type: QuotaReserved, status: "True", lastTransitionTime: "2027-01-08T06:00:00Z"}
        - {type: Admitted, status: "True", lastTransitionTime: "2027-01-08T06:00:00Z"}

  - apiVersion: v1
    kind: Namespace
    metadata: {name: recsys, labels: {kueue.openshift.io/managed: "true"}}

  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: ClusterQueue
    metadata: {name: recsys-cq, labels: {gpuops.kueue/owner: default}}
    spec:
      cohortName: gpus
      preemption: {reclaimWithinCohort: Any}
      namespaceSelector:
        matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: [recsys]}]
      resourceGroups:
        - coveredResources: [nvidia.com/gpu]
          flavors: [{name: h100, resources: [{name: nvidia.com/gpu, nominalQuota: 8}]}]

  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: LocalQueue
    metadata: {name: local-queue, namespace: recsys, labels: {gpuops.kueue/owner: default}}
    spec: {clusterQueue: recsys-cq}

  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: Workload
    metadata: {name: nightly, namespace: recsys, creationTimestamp: "2027-01-08T01:00:00Z"}
    spec:
      queueName: local-queue
      podSets:
        - {name: main, count: 1, template: *pod}
    status:
      admission:
        clusterQueue: recsys-cq
        podSetAssignments: [{name: main, count: 1, flavors: {nvidia.com/gpu: h100}, resourceUsage: {nvidia.com/gpu: 4}}]
      conditions:
        - {type: QuotaReserved, status: "True", lastTransitionTime: "2027-01-08T01:00:00Z"}
        - {type: Admitted, status: "True", lastTransitionTime: "2027-01-08T01:00:00Z"}

  - apiVersion: v1
    kind: Namespace
    metadata: {name: production, labels: {kueue.openshift.io/managed: "true"}}

  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: ClusterQueue
    metadata: {name: production-cq, labels: {gpuops.kueue/owner: default}}
    spec:
      cohortName: gpus
      preemption: {reclaimWithinCohort: Any}
      namespaceSelector:
        matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: [production]}]
      resourceGroups:
        - coveredResources: [nvidia.com/gpu]
          flavors: [{name: h100, resources: [{name: nvidia.com/gpu, nominalQuota: 4}]}]

  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: LocalQueue
    metadata: {name: local-queue, namespace: production, labels: {gpuops.kueue/owner: default}}
    spec: {clusterQueue: production-cq}

  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: Workload
    metadata: {name: serve, namespace: production, creationTimestamp: "2026-12-01T00:00:00Z"}
    spec:
      queueName: local-queue
      podSets:
        - {name: main, count: 1, template: *pod}
    status:
      admission:
        clusterQueue: production-cq
        podSetAssignments: [{name: main, count: 1, flavors: {nvidia.com/gpu: h100}, resourceUsage: {nvidia.com/gpu: 4}}]
      conditions:
        - {type: QuotaReserved, status: "True", lastTransitionTime: "2026-12-01T00:00:00Z"}
        - {type: Admitted, status: "True", lastTransitionTime: "2026-12-01T00:00:00Z"}

  - apiVersion: v1
    kind: Namespace
    metadata: {name: speech, labels: {kueue.openshift.io/managed: "true"}}

  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: ClusterQueue
    metadata: {name: speech-cq, labels: {gpuops.kueue/owner: default}}
    spec:
      cohortName: gpus
      preemption: {reclaimWithinCohort: Any}
      namespaceSelector:
        matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: [speech]}]
      resourceGroups:
        - coveredResources: [nvidia.com/gpu]
          flavors: [{name: h100, resources: [{name: nvidia.com/gpu, nominalQuota: 8}]}]

  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: LocalQueue
    metadata: {name: local-queue, namespace: speech, labels: {gpuops.kueue/owner: default}}
    spec: {clusterQueue: speech-cq}

  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: Workload
    metadata: {name: asr, namespace: speech, creationTimestamp: "2027-01-07T09:00:00Z"}
    spec:
      queueName: local-queue
      podSets:
        - {name: main, count: 2, template: *pod}
    status:
      admission:
        clusterQueue: speech-cq
        podSetAssignments: [{name: main, count: 2, flavors: {nvidia.com/gpu: h100}, resourceUsage: {nvidia.com/gpu: 8}}]
      conditions:
        - {type: QuotaReserved, status: "True", lastTransitionTime: "2027-01-07T09:00:00Z"}
        - {type: Admitted, status: "True", lastTransitionTime: "2027-01-07T09:00:00Z"}

  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: Workload
    metadata: {name: finetune, namespace: speech, creationTimestamp: "2027-01-08T08:00:00Z"}
    spec:
      queueName: local-queue
      podSets:
        - {name: main, count: 2, template: *pod}
