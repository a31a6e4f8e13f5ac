---
# Follows plan.yml, which showed the plan. This one is shown only if it has other writes or more harm.
- name: Plan the queues afresh, apply them, and wait until they are active
  gpuops.kueue.quota_plan:
    apply: true
    show: false
    upcoming: "{{ lookup('gpuops.kueue.playbook', 'options.of_queues').upcoming | default([]) if ansible_check_mode else [] }}"
  module_defaults:
    gpuops.kueue.quota_plan: "{{ lookup('gpuops.kueue.playbook', 'start.writes_of_queues') }}"
  register: __kueue_queues_applied
  when: kueue_queues_result.plan.changes | length > 0 or kueue_queues_result.unverified > 0

- name: Keep the result
  ansible.builtin.set_fact:
    kueue_queues_result: "{{ __kueue_queues_applied }}"
  when: __kueue_queues_applied is not skipped
