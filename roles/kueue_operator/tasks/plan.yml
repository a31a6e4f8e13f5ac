---
- name: Plan the operators and Kueue's settings
  gpuops.kueue.install_info:
    extra_frameworks: "{{ __kueue_operator_add_ons.frameworks | default([]) }}"
    frameworks_if_available: "{{ kueue_operator_frameworks_if_available + __kueue_operator_add_ons.if_available | default([]) }}"
    operator_settings: "{{ kueue_operator_settings }}"
  module_defaults:
    group/gpuops.kueue._installing: "{{ lookup('gpuops.kueue.playbook', 'options.of_role', 'kueue_operator', 'install_info') }}"
  register: __kueue_operator_plan

- name: Say what is to be done for Kueue
  ansible.builtin.debug:
    msg: "{{ __kueue_operator_plan.summary }}"

- name: Publish the scheduler that the queues will meet
  ansible.builtin.set_fact:
    kueue_operator_scheduler: "{{ __kueue_operator_plan.scheduler }}"
