---
# Both teams use all their GPUs, and speech/tune waits.
- kind: Workload
  metadata: {name: train, namespace: vision}
  spec:
    queueName: local-queue
    priority: 0
    podSets:
    - name: main
      count: 1
      template:
        spec:
          containers:
          - name: main
            resources:
              requests: {nvidia.com/gpu: '2'}
  status:
    conditions:
    - {type: QuotaReserved, status: 'True', reason: QuotaReserved, message: '', lastTransitionTime: '2026-01-01T00:00:00Z'}
    - {type: Admitted, status: 'True', reason: Admitted, message: '', lastTransitionTime: '2026-01-01T00:00:00Z'}
    admission:
      clusterQueue: vision-cq
      podSetAssignments:
      - name: main
        count: 1
        flavors: {nvidia.com/gpu: gpu}
        resourceUsage: {nvidia.com/gpu: '2'}
- kind: Workload
  metadata: {name: sweep, namespace: vision}
  spec:
    queueName: local-queue
    priority: 0
    podSets:
    - name: main
      count: 1
      template:
        spec:
          containers:
          - name: main
            resources:
              requests: {nvidia.com/gpu: '2'}
  status:
    conditions:
    - {type: QuotaReserved, status: 'True', reason: QuotaReserved, message: '', lastTransitionTime: '2026-01-02T00:00:00Z'}
    - {type: Admitted, status: 'True', reason: Admitted, message: '', lastTransitionTime: '2026-01-02T00:00:00Z'}
    admission:
      clusterQueue: vision-cq
      podSetAssignments:
      - name: main
        count: 1
        flavors: {nvidia.com/gpu: gpu}
        resourceUsage: {nvidia.com/gpu: '2'}
- kind: Workload
  metadata: {name: asr, namespace: speech}
  spec:
    queueName: local-queue
    priority: 0
    podSets:
    - name: main
      count: 1
      template:
        spec:
          containers:
          - name: main
            resources:
              requests: {nvidia.com/gpu: '4'}
  status:
    conditions:
    - {type: QuotaReserved, status: 'True', reason: QuotaReserved, message: '', lastTransitionTime: '2026-01-03T00:00:00Z'}
    - {type: Admitted, status: 'True', reason: Admitted, message: '', lastTransitionTime: '2026-01-03T00:00:00Z'}
    admission:
      clusterQueue: speech-cq
      podSetAssignments:
      - name: main
        count: 1
        flavors: {nvidia.com/gpu: gpu}
        resourceUsage: {nvidia.com/gpu: '4'}
- kind: Workload
  metadata: {name: tune, namespace: speech}
  spec:
    queueName: local-queue
    priority: 0
    podSets:
    - name: main
      count: 1
      template:
        spec:
          containers:
          - name: main
            resources:
              requests: {nvidia.com/gpu: '2'}
