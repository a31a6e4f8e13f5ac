# expected: refused: Job/a/epochs was admitted without the toleration
kueue_layout: layout.yml
kueue_snapshot:
- snapshot.json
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
- apiVersion: v1
  kind: Node
  metadata:
    name: gpu-2
  spec:
    taints:
    - effect: NoSchedule
      key: nvidia.com/gpu
      value: Exists
