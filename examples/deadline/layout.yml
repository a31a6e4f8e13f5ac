---
flavors:
  - name: h100
teams:
  - name: vision
    cohort: gpus
    quota: [{flavor: h100, resources: {nvidia.com/gpu: 12}}]  # agreed until March
    preemption: &reclaims {reclaim_within_cohort: Any}
  - name: recsys
    cohort: gpus
    quota: [{flavor: h100, resources: {nvidia.com/gpu: 8}}]
    preemption: *reclaims
  - name: production
    cohort: gpus
    quota: [{flavor: h100, resources: {nvidia.com/gpu: 4}}]
    preemption: *reclaims
  - name: speech
    cohort: gpus
    quota: [{flavor: h100, resources: {nvidia.com/gpu: 8}}]
    preemption: *reclaims
