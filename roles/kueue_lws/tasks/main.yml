---
- name: Plan
  ansible.builtin.import_tasks: plan.yml

- name: Install what is pending, and add the framework
  ansible.builtin.include_tasks: installing/{{ __kueue_lws_step }}.yml
  loop: "{{ (['check'] if __kueue_lws_plan.pending else []) + __kueue_lws_pending + ['framework'] }}"
  loop_control: {loop_var: __kueue_lws_step, extended: true}  # or Ansible merges the loops of several clusters
