---
flavors:
  - name: cpu
  - name: gpu
    node_labels: {nvidia.com/gpu.present: "true"}
    tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
teams:
  - name: vision        # gets the namespace vision, the ClusterQueue vision-cq and the LocalQueue local-queue
    cohort: gpus
    groups: [vision-users]
    quota:
      - {flavor: cpu, resources: {cpu: 16, memory: 64Gi}}
      - {flavor: gpu, resources: {nvidia.com/gpu: 25%}}
    preemption: {reclaim_within_cohort: Any}
