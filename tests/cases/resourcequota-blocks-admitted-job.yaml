# Situation: A namespace keeps a ResourceQuota of 2 GPUs from before Kueue. Its queue has 8.
# A planner must say: Job wide is admitted and holds all 8 GPUs, but ResourceQuota old-cap forbids its
#   pods, so nothing runs and Job small waits behind it.
# Source: https://github.com/kubernetes-sigs/kueue/issues/696
# Evidence: confirmed with the real Kueue controller, 0.18.6, and the real Job and ResourceQuota
#   controllers: FailedCreate, no Pod.
---
apiVersion: v1
kind: Namespace
metadata:
  name: ledger
  labels: {kueue.openshift.io/managed: 'true'}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: ledger}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: ledger}
spec:
  namespaceSelector: {}
  resourceGroups:
  - coveredResources: [cpu, nvidia.com/gpu]
    flavors:
    - name: ledger
      resources:
      - {name: cpu, nominalQuota: '16'}
      - {name: nvidia.com/gpu, nominalQuota: '8'}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: ledger, namespace: ledger}
spec: {clusterQueue: ledger}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: old-cap, namespace: ledger}
spec:
  hard: {requests.nvidia.com/gpu: '2'}
---
# Step 2: Job wide arrives.
apiVersion: batch/v1
kind: Job
metadata:
  name: wide
  namespace: ledger
  labels: {kueue.x-k8s.io/queue-name: ledger}
spec:
  suspend: true
  parallelism: 2
  completions: 2
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: main
        image: placeholder
        resources:
          requests: {cpu: '1', nvidia.com/gpu: '4'}
          limits: {nvidia.com/gpu: '4'}
---
# Step 3: Job small arrives.
apiVersion: batch/v1
kind: Job
metadata:
  name: small
  namespace: ledger
  labels: {kueue.x-k8s.io/queue-name: ledger}
spec:
  suspend: true
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: main
        image: placeholder
        resources:
          requests: {cpu: '1', nvidia.com/gpu: '1'}
          limits: {nvidia.com/gpu: '1'}
