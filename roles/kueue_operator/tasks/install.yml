---
- name: Take the pending steps, and always configure Kueue
  ansible.builtin.include_tasks: installing/{{ __kueue_operator_step }}.yml
  loop: >-
    {{ ['cert-manager', 'jobset', 'migration', 'operator', 'release', 'settings', 'migration-end']
       | select('in', __kueue_operator_plan.pending + ['settings']) | list }}
  loop_control: {loop_var: __kueue_operator_step, extended: true}  # or Ansible merges the loops of several clusters
