---
# The options are written out, as only that makes them beat the module_defaults of the play that runs the role.
- name: Plan the operators and Kueue's settings
  gpuops.kueue.install_info:
    method: "{{ kueue_operator_method }}"
    channel: "{{ kueue_operator_channel or omit }}"
    starting_csv: "{{ kueue_operator_starting_csv or omit }}"
    approval: "{{ kueue_operator_approval or omit }}"
    namespace: "{{ kueue_operator_namespace or omit }}"
    source: "{{ kueue_operator_source or omit }}"
    source_namespace: "{{ kueue_operator_source_namespace or omit }}"
    cert_manager_channel: "{{ kueue_operator_cert_manager_channel or omit }}"
    jobset_channel: "{{ kueue_operator_jobset_channel or omit }}"
    manifest: "{{ kueue_operator_manifest or omit }}"
    frameworks: "{{ kueue_operator_frameworks }}"
    extra_frameworks: "{{ __kueue_operator_needed_frameworks | default([]) }}"
    frameworks_if_available: "{{ kueue_operator_frameworks_if_available + __kueue_operator_welcome_frameworks | default([]) }}"
    remove_frameworks: "{{ kueue_operator_remove_frameworks }}"
    preemption_policy: "{{ kueue_operator_preemption_policy or omit }}"
    label_policy: "{{ kueue_operator_label_policy or omit }}"
    gang_scheduling: "{{ kueue_operator_gang_scheduling or omit }}"
    operator_settings: "{{ kueue_operator_settings }}"
  register: __kueue_operator_plan

- name: Publish the scheduler that the queues will meet
  ansible.builtin.set_fact:
    kueue_operator_scheduler: "{{ __kueue_operator_plan.scheduler }}"
