---
flavors:
  - name: cpu
  - name: default-flavor
  - name: gpu
    node_labels:
      nvidia.com/gpu.present: "true"
    tolerations:
      - operator: Exists
  - name: nvidia-gpu-flavor
priority_classes:
  - name: high
    description: Deadlines
    value: 1000
cohorts:
  - name: gpus
    parent: company
teams:
  - name: interns
    quota:
      - flavor: cpu
        resources:
          cpu: 500m
          memory: 1536Mi
  - name: speech
    cohort: gpus
    preemption:
      reclaim_within_cohort: Any
    quota:
      - flavor: cpu
        resources:
          cpu: 16
          memory: 128Gi
      - flavor: gpu
        resources:
          nvidia.com/gpu: 4
  - name: vision
    cohort: gpus
    preemption:
      reclaim_within_cohort: Any
    quota:
      - flavor: cpu
        resources:
          cpu: 16
          memory: 64Gi
      - flavor: gpu
        resources:
          nvidia.com/gpu: 4
    groups:
      - vision-users
