---
- name: Plan
  ansible.builtin.import_tasks: plan.yml

- name: Install and configure what is pending
  ansible.builtin.include_tasks: install.yml
  when: __kueue_operator_plan.pending | length > 0
