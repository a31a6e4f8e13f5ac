---
- name: Choose the release
  ansible.builtin.include_tasks: steps/{{ __kueue_viz_step }}.yml
  loop: "{{ __kueue_viz_release_steps }}"
  loop_control: {loop_var: __kueue_viz_step, extended: true}  # or Ansible merges the loops of several clusters
