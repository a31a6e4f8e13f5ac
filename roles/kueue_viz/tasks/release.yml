---
- name: Find Kueue's version
  gpuops.kueue.install_info:
    frameworks_if_available: [BatchJob]
  register: __kueue_viz_installation
  when: not kueue_viz_version and kueue_operator_scheduler.version is not defined

- name: Check that a release of KueueViz fits, and has what is asked of it
  gpuops.kueue.checkpoint:
    refusal: "{{ __kueue_viz_refusal }}"
