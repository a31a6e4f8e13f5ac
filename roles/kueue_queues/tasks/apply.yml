---
# Follows plan.yml, which showed the plan and checked the approval. Risks that came from the operator's settings
# or from taints are gone once those are written, so the fresh plan must have the same changes and no other risks.
- name: Plan the queues afresh, apply them, and wait until they are active
  gpuops.kueue.quota_plan:
    apply: true
    show: false
    upcoming: "{{ lookup('gpuops.kueue.playbook', 'options.of_queues').upcoming | default([]) if ansible_check_mode else [] }}"
    _terms: "{{ kueue_queues_result['_terms'] | default([]) }}"
  module_defaults:
    gpuops.kueue.quota_plan: "{{ lookup('gpuops.kueue.playbook', 'options.of_queues') }}"
  register: __kueue_queues_applied
  when: kueue_queues_result.plan.changes | length > 0 or kueue_queues_result.unverified > 0

- name: Keep the result
  ansible.builtin.set_fact:
    kueue_queues_result: "{{ __kueue_queues_applied }}"
  when: __kueue_queues_applied is not skipped
