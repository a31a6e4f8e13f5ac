# Situation: An urgent Job has its priority class label on the pod template, not on the Job.
# A planner must say: Kueue ignores the label there, so Job rush has priority 0 and evicts nothing. Move
#   the label.
# Source: https://github.com/dinlaks/openshift-gpuaas-demo at 8dee1ea5,
#   use-cases/uc5-priority-preemption
# Evidence: confirmed with the real Kueue controller, 0.18.6, on this file and on the published one.
---
apiVersion: v1
kind: Namespace
metadata:
  name: press
  labels: {kueue.openshift.io/managed: 'true'}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: press}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: press}
spec:
  namespaceSelector: {}
  resourceGroups:
  - coveredResources: [cpu, nvidia.com/gpu]
    flavors:
    - name: press
      resources:
      - {name: cpu, nominalQuota: '16'}
      - {name: nvidia.com/gpu, nominalQuota: '4'}
  preemption: {withinClusterQueue: LowerPriority}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: press, namespace: press}
spec: {clusterQueue: press}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: WorkloadPriorityClass
metadata: {name: press-urgent}
value: 1000
---
apiVersion: batch/v1
kind: Job
metadata:
  name: sweep
  namespace: press
  labels: {kueue.x-k8s.io/queue-name: press}
spec:
  suspend: true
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
# Step 2: Job rush arrives.
apiVersion: batch/v1
kind: Job
metadata:
  name: rush
  namespace: press
  labels: {kueue.x-k8s.io/queue-name: press}
spec:
  suspend: true
  template:
    metadata:
      labels: {kueue.x-k8s.io/priority-class: press-urgent}
    spec:
      restartPolicy: Never
      containers:
      - name: main
        image: placeholder
        resources:
          requests: {cpu: '1', nvidia.com/gpu: '4'}
          limits: {nvidia.com/gpu: '4'}
