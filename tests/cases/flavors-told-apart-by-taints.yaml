# Situation: Each GPU model has its own taint. Each flavor has no node labels and tolerates only its own
#   model.
# A planner must say: The tolerations are right. Flavor campus-old has a quota of 4 GPUs and can reach
#   only 2, so Job second is admitted and finds no node.
# Source: the design of https://github.com/OCP-on-NERC/nerc-ocp-config at c257b1cf,
#   cluster-scope/overlays/nerc-ocp-edu/kueue-config; the nodes and the excess quota are ours
# Evidence: confirmed with the real Kueue controller, 0.18.6, and the real kube-scheduler: first is
#   bound to old-1, second to no node.
---
apiVersion: v1
kind: Node
metadata:
  name: old-1
  labels: {kubernetes.io/hostname: old-1}
spec:
  taints:
  - {key: example.com/model, value: old, effect: NoSchedule}
status:
  capacity: {cpu: '32', memory: 128Gi, pods: '110', nvidia.com/gpu: '2'}
  allocatable: {cpu: '32', memory: 128Gi, pods: '110', nvidia.com/gpu: '2'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: new-1
  labels: {kubernetes.io/hostname: new-1}
spec:
  taints:
  - {key: example.com/model, value: new, effect: NoSchedule}
status:
  capacity: {cpu: '32', memory: 128Gi, pods: '110', nvidia.com/gpu: '8'}
  allocatable: {cpu: '32', memory: 128Gi, pods: '110', nvidia.com/gpu: '8'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Namespace
metadata:
  name: campus
  labels: {kueue.openshift.io/managed: 'true'}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: campus-old}
spec:
  tolerations:
  - {key: example.com/model, operator: Equal, value: old, effect: NoSchedule}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: campus-new}
spec:
  tolerations:
  - {key: example.com/model, operator: Equal, value: new, effect: NoSchedule}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: campus-old}
spec:
  namespaceSelector: {}
  resourceGroups:
  - coveredResources: [cpu, nvidia.com/gpu]
    flavors:
    - name: campus-old
      resources:
      - {name: cpu, nominalQuota: '16'}
      - {name: nvidia.com/gpu, nominalQuota: '4'}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: campus-new}
spec:
  namespaceSelector: {}
  resourceGroups:
  - coveredResources: [cpu, nvidia.com/gpu]
    flavors:
    - name: campus-new
      resources:
      - {name: cpu, nominalQuota: '16'}
      - {name: nvidia.com/gpu, nominalQuota: '4'}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: old, namespace: campus}
spec: {clusterQueue: campus-old}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: new, namespace: campus}
spec: {clusterQueue: campus-new}
---
# Step 2: Job first arrives.
apiVersion: batch/v1
kind: Job
metadata:
  name: first
  namespace: campus
  labels: {kueue.x-k8s.io/queue-name: old}
spec:
  suspend: true
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: main
        image: placeholder
        resources:
          requests: {cpu: '1', nvidia.com/gpu: '2'}
          limits: {nvidia.com/gpu: '2'}
---
# Step 3: Job second arrives.
apiVersion: batch/v1
kind: Job
metadata:
  name: second
  namespace: campus
  labels: {kueue.x-k8s.io/queue-name: old}
spec:
  suspend: true
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: main
        image: placeholder
        resources:
          requests: {cpu: '1', nvidia.com/gpu: '2'}
          limits: {nvidia.com/gpu: '2'}
