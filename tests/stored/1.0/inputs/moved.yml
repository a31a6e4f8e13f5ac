---
# Moves two GPUs from vision, which uses them, to speech, which waits for them. The interns and the class are gone.
flavors:
  - name: cpu
  - {name: gpu, node_labels: {nvidia.com/gpu.present: "true"}, tolerations: [{operator: Exists}]}
cohorts:
  - {name: gpus, parent: company}
teams:
  - name: vision
    cohort: gpus
    groups: [vision-users, vision-guests]
    quota:
      - {flavor: cpu, resources: {cpu: 16, memory: 64Gi}}
      - {flavor: gpu, resources: {nvidia.com/gpu: 2}}
    preemption: {reclaim_within_cohort: Any}
  - name: speech
    cohort: gpus
    quota:
      - {flavor: cpu, resources: {cpu: 8, memory: 64Gi}}
      - {flavor: gpu, resources: {nvidia.com/gpu: 6}}
    preemption: {reclaim_within_cohort: Any}
