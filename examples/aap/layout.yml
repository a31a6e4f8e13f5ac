---
flavors:
  - name: nvidia-gpu
    node_labels: {nvidia.com/gpu.present: "true"}
    tolerations:
      - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}

teams:
  - name: research
    groups: [research-users]
    quota:
      - flavor: nvidia-gpu
        resources: {cpu: 24, memory: 192Gi, nvidia.com/gpu: 8}
