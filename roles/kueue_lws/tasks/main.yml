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

- name: Add the framework and wait until Kueue has restarted with it
  gpuops.kueue.kueue_config:
    frameworks: "{{ kueue_lws_frameworks }}"
    wait_timeout: "{{ kueue_lws_wait_timeout }}"
