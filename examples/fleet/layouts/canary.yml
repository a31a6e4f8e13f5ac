---
flavors:
  - name: nvidia-gpu
    node_labels: {nvidia.com/gpu.present: "true"}
    tolerations:
      - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}

teams:
  - name: research
    cohort: company
    quota:
      - flavor: nvidia-gpu
        resources: {cpu: 8, memory: 64Gi, nvidia.com/gpu: 2}
