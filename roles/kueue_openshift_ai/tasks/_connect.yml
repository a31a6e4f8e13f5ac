---
- name: Pass the gate for what is left
  ansible.builtin.import_role: {name: gpuops.kueue.kueue_queues, tasks_from: _gate}
  vars:
    __kueue_step: "{{ 'projects' if __kueue_openshift_ai_switches_first else 'openshift-ai' }}"
    __kueue_part: openshift_ai

- name: Connect OpenShift AI to Kueue
  gpuops.kueue.openshift_ai:
    queue_plan: "{{ kueue_queues_result.plan | default(omit) if ansible_check_mode else omit }}"
  module_defaults:
    gpuops.kueue.openshift_ai: "{{ __kueue_openshift_ai_options }}"
  register: kueue_openshift_ai_result

- name: Keep all that was written in the result
  vars:
    __kueue_openshift_ai_earlier: "{{ __kueue_openshift_ai_switch.changes | default([]) }}"
  ansible.builtin.set_fact:
    kueue_openshift_ai_result: >-
      {{ kueue_openshift_ai_result
         | combine({'changed': true, 'changes': __kueue_openshift_ai_earlier + kueue_openshift_ai_result.changes}
                   if __kueue_openshift_ai_earlier else {}) }}
    __kueue_openshift_ai_switch: {}
