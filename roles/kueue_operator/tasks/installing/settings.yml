---
- name: Pass the gate for the settings
  ansible.builtin.import_role: {name: gpuops.kueue.kueue_queues, tasks_from: _gate}
  vars: {__kueue_step: settings, __kueue_part: operator}

- name: Configure Kueue and wait until its controller has restarted with these settings
  gpuops.kueue.kueue_config:
    frameworks: "{{ __kueue_operator_plan.frameworks }}"
    remove_frameworks: "{{ kueue_operator_remove_frameworks }}"
    preemption_policy: "{{ kueue_operator_preemption_policy or omit }}"
    label_policy: "{{ kueue_operator_label_policy or omit }}"
    gang_scheduling: "{{ kueue_operator_gang_scheduling or omit }}"
    operator_settings: "{{ kueue_operator_settings }}"
    operator_version: "{{ __kueue_operator_plan.operator_version or omit }}"
    wait_timeout: "{{ kueue_operator_wait_timeout }}"
