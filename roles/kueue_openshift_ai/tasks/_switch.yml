---
- name: Pass the gate
  ansible.builtin.import_role: {name: gpuops.kueue.kueue_queues, tasks_from: _gate}
  vars: {__kueue_step: openshift-ai, __kueue_part: openshift_ai}

- name: Hand queueing to Kueue, and wait until the operator agrees
  gpuops.kueue.openshift_ai:
    projects: []
    hardware_profiles: []
    dashboard: false
  module_defaults:
    gpuops.kueue.openshift_ai: "{{ __kueue_openshift_ai_options }}"
  register: __kueue_openshift_ai_switch
