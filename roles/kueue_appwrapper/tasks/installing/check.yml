---
- name: Check that Kueue can take the framework
  gpuops.kueue.kueue_config:
    frameworks: [AppWrapper]
  check_mode: true
  diff: false
  changed_when: false
