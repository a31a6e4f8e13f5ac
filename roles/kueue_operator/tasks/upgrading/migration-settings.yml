---
# The operator starts Kueue as soon as it can, with the settings that it finds then.
- name: Carry the former settings over to a Kueue resource that is there already
  gpuops.kueue.kueue_config:
    operator_version: "{{ __kueue_operator_upgrade.operator_version or omit }}"
    wait: false
