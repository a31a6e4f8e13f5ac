---
- name: Pass the gate for the frameworks
  ansible.builtin.import_role: {name: gpuops.kueue.kueue_queues, tasks_from: _gate}
  vars: {__kueue_step: frameworks, __kueue_part: openshift_ai}

- name: Add the frameworks and wait until Kueue has restarted with them
  gpuops.kueue.kueue_config:
    frameworks: "{{ __kueue_openshift_ai_frameworks.required }}"
    frameworks_if_available: "{{ __kueue_openshift_ai_frameworks.if_available }}"
    wait_timeout: "{{ kueue_openshift_ai_wait_timeout }}"
