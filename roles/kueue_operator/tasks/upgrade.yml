---
- name: Plan the upgrade
  gpuops.kueue.install_info:
    upgrade: true
    method: "{{ kueue_operator_method }}"
    channel: "{{ kueue_operator_channel or omit }}"
    starting_csv: "{{ kueue_operator_starting_csv or omit }}"
    approval: "{{ kueue_operator_approval or omit }}"
    source: "{{ kueue_operator_source or omit }}"
    source_namespace: "{{ kueue_operator_source_namespace or omit }}"
    manifest: "{{ kueue_operator_manifest or omit }}"
  register: __kueue_operator_upgrade

- name: Take the pending steps
  ansible.builtin.include_tasks: upgrading/{{ __kueue_operator_step }}.yml
  loop: "{{ lookup('gpuops.kueue.playbook', 'operator.upgrading', __kueue_operator_upgrade, ansible_check_mode) }}"
  loop_control: {loop_var: __kueue_operator_step, extended: true}  # or Ansible merges the loops of several clusters
