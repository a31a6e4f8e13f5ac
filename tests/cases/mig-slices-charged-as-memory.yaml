# Situation: Kueue is configured to charge MIG slices as GPU memory, which is what the queue covers.
# A planner must say: Job loaf is admitted with 80G. Job bun then evicts it. Neither is "never
#   admitted".
# Source: https://github.com/kubernetes-sigs/kueue/issues/2937 and
#   https://github.com/Project-HAMi/HAMi/pull/2242
# Evidence: confirmed with the real Kueue controller, 0.18.6, started with the transformations in the
#   ConfigMap below.
---
apiVersion: v1
kind: ConfigMap
metadata: {name: kueue-manager-config, namespace: kueue-system}
data:
  controller_manager_config.yaml: |
    apiVersion: config.kueue.x-k8s.io/v1beta2
    kind: Configuration
    integrations:
      frameworks:
      - batch/job
    resources:
      transformations:
      - input: nvidia.com/mig-1g.10gb
        strategy: Replace
        outputs:
          example.com/gpu-memory: 10G
      - input: nvidia.com/mig-3g.40gb
        strategy: Replace
        outputs:
          example.com/gpu-memory: 40G
---
apiVersion: v1
kind: Namespace
metadata:
  name: bakery
  labels: {kueue.openshift.io/managed: 'true'}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: bakery}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: bakery}
spec:
  namespaceSelector: {}
  resourceGroups:
  - coveredResources: [cpu, example.com/gpu-memory]
    flavors:
    - name: bakery
      resources:
      - {name: cpu, nominalQuota: '8'}
      - {name: example.com/gpu-memory, nominalQuota: 80G}
  preemption: {withinClusterQueue: LowerPriority}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: bakery, namespace: bakery}
spec: {clusterQueue: bakery}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: WorkloadPriorityClass
metadata: {name: bakery-urgent}
value: 1000
---
# Step 2: Job loaf arrives.
apiVersion: batch/v1
kind: Job
metadata:
  name: loaf
  namespace: bakery
  labels: {kueue.x-k8s.io/queue-name: bakery}
spec:
  suspend: true
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: main
        image: placeholder
        resources:
          requests: {cpu: '1', nvidia.com/mig-3g.40gb: '2'}
          limits: {nvidia.com/mig-3g.40gb: '2'}
---
# Step 3: Job bun arrives.
apiVersion: batch/v1
kind: Job
metadata:
  name: bun
  namespace: bakery
  labels: {kueue.x-k8s.io/queue-name: bakery, kueue.x-k8s.io/priority-class: bakery-urgent}
spec:
  suspend: true
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: main
        image: placeholder
        resources:
          requests: {cpu: '1', nvidia.com/mig-1g.10gb: '1'}
          limits: {nvidia.com/mig-1g.10gb: '1'}
