---
- name: Wait until the new controller runs and serves the queues
  gpuops.kueue.kueue_config:
    operator_version: "{{ __kueue_operator_upgrade.operator_version or omit }}"
    wait_timeout: "{{ kueue_operator_wait_timeout }}"
