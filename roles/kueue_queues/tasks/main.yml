---
- name: Plan the queues, apply them if the gate allows, and wait until they are active
  gpuops.kueue.quota_plan:
  module_defaults:
    gpuops.kueue.quota_plan: "{{ lookup('gpuops.kueue.playbook', 'start.queues') }}"
  register: kueue_queues_result
