---
- name: Plan
  ansible.builtin.import_tasks: _plan.yml

- name: Take the pending steps
  ansible.builtin.include_tasks: installing/{{ __kueue_operator_step }}.yml
  loop: >-
    {{ ['summary'] + (lookup('gpuops.kueue.playbook', 'operator.installing', __kueue_operator_plan, ansible_check_mode)
                      if __kueue_operator_plan.pending else []) }}
  loop_control: {loop_var: __kueue_operator_step, extended: true}  # or Ansible merges the loops of several clusters
