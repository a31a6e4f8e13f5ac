# A made-up cluster. Jobs that come without their Workloads count as submitted in this order, so tune waits.
---
apiVersion: v1
kind: List
items:
  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: ResourceFlavor
    metadata: {name: a100, labels: {gpuops.kueue/owner: default}}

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
          flavors: [{name: a100, resources: [{name: nvidia.com/gpu, nominalQuota: 8}]}]

  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: LocalQueue
    metadata: {name: local-queue, namespace: vision, labels: {gpuops.kueue/owner: default}}
    spec: {clusterQueue: vision-cq}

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
          flavors: [{name: a100, resources: [{name: nvidia.com/gpu, nominalQuota: 8}]}]

  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: LocalQueue
    metadata: {name: local-queue, namespace: speech, labels: {gpuops.kueue/owner: default}}
    spec: {clusterQueue: speech-cq}

  - apiVersion: batch/v1
    kind: Job
    metadata: {name: train, namespace: vision, labels: {kueue.x-k8s.io/queue-name: local-queue}}
    spec:
      template:
        spec:
          containers: [{name: main, resources: {limits: {nvidia.com/gpu: 4}}}]

  - apiVersion: batch/v1
    kind: Job
    metadata: {name: sweep, namespace: vision, labels: {kueue.x-k8s.io/queue-name: local-queue}}
    spec:
      template:
        spec:
          containers: [{name: main, resources: {limits: {nvidia.com/gpu: 4}}}]

  - apiVersion: batch/v1
    kind: Job
    metadata: {name: asr, namespace: speech, labels: {kueue.x-k8s.io/queue-name: local-queue}}
    spec:
      template:
        spec:
          containers: [{name: main, resources: {limits: {nvidia.com/gpu: 8}}}]

  - apiVersion: batch/v1
    kind: Job
    metadata: {name: tune, namespace: speech, labels: {kueue.x-k8s.io/queue-name: local-queue}}
    spec:
      template:
        spec:
          containers: [{name: main, resources: {limits: {nvidia.com/gpu: 4}}}]
