---
- name: Plan the queues, apply them if the gate allows, and wait until they are active
  gpuops.kueue.quota_plan:
    apply: "{{ __kueue_queues_applies }}"
  module_defaults:
    gpuops.kueue.quota_plan: "{{ __kueue_queues_options }}"
  register: kueue_queues_result
