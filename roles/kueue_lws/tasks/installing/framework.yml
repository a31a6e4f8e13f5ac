---
- name: Pass the gate for the framework
  ansible.builtin.import_role: {name: gpuops.kueue.kueue_queues, tasks_from: _gate}
  vars: {__kueue_step: frameworks, __kueue_part: lws}

- name: Add the framework and wait until Kueue has restarted with it
  gpuops.kueue.kueue_config:
    frameworks: "{{ kueue_lws_frameworks }}"
    wait_timeout: "{{ kueue_lws_wait_timeout }}"
