---
- name: Take the pending steps
  ansible.builtin.include_tasks: installing/{{ __kueue_lws_step }}.yml
  loop: "{{ __kueue_lws_pending }}"
  loop_control: {loop_var: __kueue_lws_step, extended: true}  # or Ansible merges the loops of several clusters
