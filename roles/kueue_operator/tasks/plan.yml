---
- name: Plan
  ansible.builtin.import_tasks: _plan.yml

- name: Say what is to be done
  ansible.builtin.import_tasks: installing/summary.yml
