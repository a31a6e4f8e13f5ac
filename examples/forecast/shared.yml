---
# The same shares in one cohort: a team borrows what is idle, and the owner takes it back when it needs it.
flavors:
  - name: nvidia-gpu
    per_gpu: {cpu: 12, memory: 96Gi}

teams:
  - name: research
    cohort: company
    preemption: {reclaim_within_cohort: Any}
    quota:
      - {flavor: nvidia-gpu, resources: {nvidia.com/gpu: 16}}
  - name: product
    cohort: company
    preemption: {reclaim_within_cohort: Any}
    quota:
      - {flavor: nvidia-gpu, resources: {nvidia.com/gpu: 12}}
  - name: batch
    cohort: company
    preemption: {reclaim_within_cohort: Any}
    quota:
      - {flavor: nvidia-gpu, resources: {nvidia.com/gpu: 4}}
