# Situation: CPU and GPU are in two resource groups, whose flavors give one node label two values.
# A planner must say: Every GPU job gets both flavors, so its pod can be sent to the CPU pool. This
#   follows from the queue alone, with no Node and no Job.
# Source: https://github.com/marin-community/marin/pull/7226 and
#   https://github.com/kubernetes-sigs/kueue/issues/931 (flavor labels that fence pods; the clash is
#   ours)
# Evidence: confirmed with the real Kueue controller, 0.18.6: Job churn is admitted with the node
#   selector example.com/pool=cpu. By https://github.com/kubernetes-sigs/kueue/issues/14409, which value
#   wins is chance.
---
apiVersion: v1
kind: Namespace
metadata:
  name: dairy
  labels: {kueue.openshift.io/managed: 'true'}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: dairy-cpu}
spec:
  nodeLabels: {example.com/pool: cpu}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: dairy-gpu}
spec:
  nodeLabels: {example.com/pool: gpu}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: dairy}
spec:
  namespaceSelector: {}
  resourceGroups:
  - coveredResources: [cpu]
    flavors:
    - name: dairy-cpu
      resources:
      - {name: cpu, nominalQuota: '16'}
  - coveredResources: [nvidia.com/gpu]
    flavors:
    - name: dairy-gpu
      resources:
      - {name: nvidia.com/gpu, nominalQuota: '4'}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: dairy, namespace: dairy}
spec: {clusterQueue: dairy}
---
# Step 2: Job churn arrives.
apiVersion: batch/v1
kind: Job
metadata:
  name: churn
  namespace: dairy
  labels: {kueue.x-k8s.io/queue-name: dairy}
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
