---
# One team owns all the GPUs, and the other can only borrow them.
flavors:
  - name: pretend-gpu
    node_labels: {gpuops.kueue/pretend-gpus: "true"}
    tolerations:
      - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}

teams:
  - name: owner
    cohort: molecule
    quota:
      - flavor: pretend-gpu
        resources: {nvidia.com/gpu: 100%}
    preemption:
      reclaim_within_cohort: Any

  - name: borrower
    cohort: molecule
    quota:
      - flavor: pretend-gpu
        resources: {nvidia.com/gpu: 0}
