# The nodes and the work of a made-up cluster. Its queues are those of the layout in vars.yml.
# Jobs that come without their Workloads count as submitted in this order, so sweep waits.
---
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Node
    metadata: {name: gpu-1}
    status: {allocatable: {nvidia.com/gpu: 8}, conditions: [{type: Ready, status: "True"}]}
  - apiVersion: v1
    kind: Node
    metadata: {name: gpu-2}
    status: {allocatable: {nvidia.com/gpu: 8}, conditions: [{type: Ready, status: "True"}]}
  - apiVersion: v1
    kind: Node
    metadata: {name: gpu-3}
    status: {allocatable: {nvidia.com/gpu: 8}, conditions: [{type: Ready, status: "True"}]}
  - apiVersion: v1
    kind: Node
    metadata: {name: gpu-4}
    status: {allocatable: {nvidia.com/gpu: 8}, conditions: [{type: Ready, status: "True"}]}
  - apiVersion: v1
    kind: Node
    metadata: {name: gpu-5}
    status: {allocatable: {nvidia.com/gpu: 8}, conditions: [{type: Ready, status: "False"}]}

  - apiVersion: batch/v1
    kind: Job
    metadata: {name: train, namespace: research, labels: {kueue.x-k8s.io/queue-name: local-queue}}
    spec:
      parallelism: 2
      template: {spec: {containers: [{name: main, resources: {limits: {nvidia.com/gpu: 8}}}]}}
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: notebook, namespace: product, labels: {kueue.x-k8s.io/queue-name: local-queue}}
    spec:
      parallelism: 1
      template: {spec: {containers: [{name: main, resources: {limits: {nvidia.com/gpu: 2}}}]}}
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: nightly, namespace: batch, labels: {kueue.x-k8s.io/queue-name: local-queue}}
    spec:
      parallelism: 4
      template: {spec: {containers: [{name: main, resources: {limits: {nvidia.com/gpu: 2}}}]}}
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: sweep, namespace: batch, labels: {kueue.x-k8s.io/queue-name: local-queue}}
    spec:
      parallelism: 1
      template: {spec: {containers: [{name: main, resources: {limits: {nvidia.com/gpu: 8}}}]}}

  - apiVersion: v1
    kind: Pod
    metadata: {name: old-demo, namespace: sandbox}
    spec: {nodeName: gpu-4, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 2}}}]}
