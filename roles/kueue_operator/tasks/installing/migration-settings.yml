---
# The operator starts Kueue as soon as it can, with the settings that it finds then.
# What an operator has left behind may have an older schema, so it gets only the policies and the former Kueue's settings.
- name: Write the settings to a Kueue resource that is there already
  vars:
    __kueue_operator_waits: "{{ __kueue_operator_plan['_migration'].target.operator_waits }}"
  gpuops.kueue.kueue_config:
    frameworks: "{{ __kueue_operator_plan.frameworks if __kueue_operator_waits else [] }}"
    remove_frameworks: "{{ kueue_operator_remove_frameworks }}"
    preemption_policy: "{{ kueue_operator_preemption_policy or omit }}"
    label_policy: "{{ kueue_operator_label_policy or omit }}"
    gang_scheduling: "{{ kueue_operator_gang_scheduling or omit }}"
    operator_settings: "{{ kueue_operator_settings if __kueue_operator_waits else {} }}"
    operator_version: "{{ __kueue_operator_plan.operator_version or omit }}"
    wait: false
