# expected: refused: evicts-running-work
kueue_layout: layout2.yml
kueue_snapshot:
- snapshot2.json
kueue_upcoming:
- apiVersion: v1
  kind: Node
  metadata:
    name: gpu-1
  spec:
    taints:
    - effect: NoSchedule
      key: nvidia.com/gpu
      value: Exists
    - effect: NoExecute
      key: nvidia.com/gpu
      value: Exists
- apiVersion: v1
  kind: Node
  metadata:
    name: gpu-2
  spec:
    taints:
    - effect: NoSchedule
      key: nvidia.com/gpu
      value: Exists
    - effect: NoExecute
      key: nvidia.com/gpu
      value: Exists
