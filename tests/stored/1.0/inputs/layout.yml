---
x-gpus: &gpus
  node_labels: {nvidia.com/gpu.present: "true"}
  tolerations: [{operator: Exists}]
flavors:
  - name: cpu
  - {name: gpu, <<: *gpus}
priority_classes:
  - {name: high, value: 1000, description: Deadlines}
cohorts:
  - {name: gpus, parent: company}
teams:
  - name: vision
    cohort: gpus
    groups: [vision-users]
    quota:
      - {flavor: cpu, resources: {cpu: 16, memory: 64Gi}}
      - {flavor: gpu, resources: {nvidia.com/gpu: 4}}
    preemption: {reclaim_within_cohort: Any}
  - name: speech
    cohort: gpus
    quota:
      - {flavor: cpu, resources: {cpu: 25%, memory: 25%}}
      - {flavor: gpu, resources: {nvidia.com/gpu: 4}}
    preemption: {reclaim_within_cohort: Any}
  - name: interns
    quota: [{flavor: cpu, resources: {cpu: 500m, memory: 1.5Gi}}]
