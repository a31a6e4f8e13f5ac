---
# Two teams in one cohort. Team B owns little and borrows the rest, so team A can take it back.
# With equal quotas nobody would borrow, and nothing would ever be preempted.
flavors:
  - name: cpu-flavor
  - name: nvidia-gpu
    node_labels: {nvidia.com/gpu.present: "true"}
    tolerations:
      - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}

priority_classes:
  - {name: prod-priority, value: 1000}
  - {name: dev-priority, value: 100}

teams:
  - name: team-a
    cohort: shared-cohort
    groups: [team-a-users]
    quota:
      - flavor: cpu-flavor
        resources: {cpu: 24, memory: 24Gi}
      - flavor: nvidia-gpu
        resources: {nvidia.com/gpu: 4}
    preemption:
      reclaim_within_cohort: Any
      borrow_within_cohort: {policy: LowerPriority, max_priority_threshold: 100}

  - name: team-b
    cohort: shared-cohort
    groups: [team-b-users]
    quota:
      - flavor: cpu-flavor
        resources: {cpu: 2, memory: 4Gi}
      - flavor: nvidia-gpu
        resources: {nvidia.com/gpu: 0}
