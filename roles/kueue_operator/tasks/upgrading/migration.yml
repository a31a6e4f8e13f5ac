---
- name: Save what the former Kueue has, stop it, and move its Cohorts and Topologies
  gpuops.kueue.migration:
    target: "{{ __kueue_operator_upgrade['_migration'].target }}"
    later_writes: "{{ __kueue_operator_upgrade['_migration'].later_writes }}"
    wait_timeout: "{{ kueue_operator_wait_timeout }}"
