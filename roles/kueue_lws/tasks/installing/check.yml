---
- name: Check that Kueue can take the framework
  gpuops.kueue.kueue_config:
    frameworks: "{{ kueue_lws_frameworks }}"
  check_mode: true
  changed_when: false
