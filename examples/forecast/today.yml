---
# 32 GPUs in three fixed shares. Nobody is ever preempted, and idle GPUs help nobody.
flavors:
  - name: nvidia-gpu
    per_gpu: {cpu: 12, memory: 96Gi}

teams:
  - name: research
    quota:
      - {flavor: nvidia-gpu, resources: {nvidia.com/gpu: 16}}
  - name: product
    quota:
      - {flavor: nvidia-gpu, resources: {nvidia.com/gpu: 12}}
  - name: batch
    quota:
      - {flavor: nvidia-gpu, resources: {nvidia.com/gpu: 4}}
