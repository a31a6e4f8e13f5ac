---
- name: Take the steps that are due
  ansible.builtin.include_tasks: steps/{{ __kueue_viz_step }}.yml
  loop: >-
    {{ (__kueue_viz_release_steps if kueue_viz_state == 'present' else [])
       + ['gate' if lookup('gpuops.kueue.playbook', 'gate.is_due') else '',
          'removal' if kueue_viz_state != 'present' or not kueue_viz_routes | bool else '',
          'installation' if kueue_viz_state == 'present' else ''] | select | list }}
  loop_control: {loop_var: __kueue_viz_step, extended: true}  # or Ansible merges the loops of several clusters
