# Situation: A Job needs 8 GPUs in one rack. The quota is 8, and each rack has 4.
# A planner must say: Job gang can never be admitted on these nodes.
# Source: https://github.com/kubernetes-sigs/kueue/issues/2724 and
#   https://github.com/kubernetes-sigs/kueue/issues/4329
# Evidence: confirmed with the real Kueue controller, 0.18.6: the topology "allows to fit only 1 out of
#   2 pod(s)".
---
apiVersion: v1
kind: Node
metadata:
  name: yard-0
  labels: {kubernetes.io/hostname: yard-0, example.com/site: yard, example.com/rack: a}
status:
  capacity: {cpu: '32', memory: 128Gi, pods: '110', nvidia.com/gpu: '4'}
  allocatable: {cpu: '32', memory: 128Gi, pods: '110', nvidia.com/gpu: '4'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: yard-1
  labels: {kubernetes.io/hostname: yard-1, example.com/site: yard, example.com/rack: b}
status:
  capacity: {cpu: '32', memory: 128Gi, pods: '110', nvidia.com/gpu: '4'}
  allocatable: {cpu: '32', memory: 128Gi, pods: '110', nvidia.com/gpu: '4'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: Topology
metadata: {name: yard}
spec:
  levels:
  - {nodeLabel: example.com/rack}
  - {nodeLabel: kubernetes.io/hostname}
---
apiVersion: v1
kind: Namespace
metadata:
  name: yard
  labels: {kueue.openshift.io/managed: 'true'}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: yard}
spec:
  nodeLabels: {example.com/site: yard}
  topologyName: yard
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: yard}
spec:
  namespaceSelector: {}
  resourceGroups:
  - coveredResources: [cpu, nvidia.com/gpu]
    flavors:
    - name: yard
      resources:
      - {name: cpu, nominalQuota: '32'}
      - {name: nvidia.com/gpu, nominalQuota: '8'}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: yard, namespace: yard}
spec: {clusterQueue: yard}
---
# Step 2: Job gang arrives.
apiVersion: batch/v1
kind: Job
metadata:
  name: gang
  namespace: yard
  labels: {kueue.x-k8s.io/queue-name: yard}
spec:
  suspend: true
  parallelism: 2
  completions: 2
  template:
    metadata:
      annotations: {kueue.x-k8s.io/podset-required-topology: example.com/rack}
    spec:
      restartPolicy: Never
      containers:
      - name: main
        image: placeholder
        resources:
          requests: {cpu: '1', nvidia.com/gpu: '4'}
          limits: {nvidia.com/gpu: '4'}
