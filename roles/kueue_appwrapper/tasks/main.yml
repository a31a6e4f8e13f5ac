---
- name: Take the steps that are due
  ansible.builtin.include_tasks: installing/{{ __kueue_appwrapper_step }}.yml
  loop: >-
    {{ ['check' if __kueue_appwrapper_is_new else '',
        'gate' if lookup('gpuops.kueue.playbook', 'gate.is_due') else '',
        'controller',
        'framework' if __kueue_appwrapper_is_new else ''] | select | list }}
  loop_control: {loop_var: __kueue_appwrapper_step, extended: true}  # or Ansible merges the loops of several clusters
