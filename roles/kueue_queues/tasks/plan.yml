---
- name: Plan the queues, and what everything does to running work
  gpuops.kueue.quota_plan:
  module_defaults:
    gpuops.kueue.quota_plan: "{{ lookup('gpuops.kueue.playbook', 'start.plan_of_queues') }}"
  check_mode: true
  diff: false
  changed_when: false
  register: kueue_queues_result
