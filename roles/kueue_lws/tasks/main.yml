---
- name: Plan
  ansible.builtin.import_tasks: plan.yml

- name: Check that Kueue can take the framework
  gpuops.kueue.kueue_config:
    frameworks: "{{ kueue_lws_frameworks }}"
  check_mode: true
  changed_when: false
  when: __kueue_lws_plan.pending | length > 0

- name: Install what is pending
  ansible.builtin.include_tasks: install.yml
  when: __kueue_lws_plan.pending | length > 0

- name: Pass the gate for the framework
  ansible.builtin.include_role: {name: gpuops.kueue.kueue_queues, tasks_from: _gate}
  vars: {__kueue_step: frameworks, __kueue_part: lws}

- name: Add the framework and wait until Kueue has restarted with it
  gpuops.kueue.kueue_config:
    frameworks: "{{ kueue_lws_frameworks }}"
    wait_timeout: "{{ kueue_lws_wait_timeout }}"
