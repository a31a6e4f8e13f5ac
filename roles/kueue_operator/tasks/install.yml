---
- name: Take the pending steps, and always configure Kueue
  ansible.builtin.include_tasks: installing/{{ __kueue_operator_step }}.yml
  loop: "{{ lookup('gpuops.kueue.playbook', 'operator.installing', __kueue_operator_plan, ansible_check_mode) }}"
  loop_control: {loop_var: __kueue_operator_step, extended: true}  # or Ansible merges the loops of several clusters
