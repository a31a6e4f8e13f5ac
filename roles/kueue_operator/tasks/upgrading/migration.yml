---
# The operator starts Kueue as soon as it can, with the settings that it finds then.
- name: Carry the former settings over to a Kueue resource that is there already
  gpuops.kueue.kueue_config:
    operator_version: "{{ __kueue_operator_upgrade.operator_version or omit }}"
    wait: false
  when: __kueue_operator_upgrade['_migration'].configures_first

- name: Save what the former Kueue has, stop it, and move its Cohorts and Topologies
  gpuops.kueue.migration:
    target: "{{ __kueue_operator_upgrade['_migration'].target }}"
    later_writes: "{{ __kueue_operator_upgrade['_migration'].later_writes }}"
    wait_timeout: "{{ kueue_operator_wait_timeout }}"

- name: Pass the gate again after the migration's waits
  ansible.builtin.include_role: {name: gpuops.kueue.kueue_queues, tasks_from: _gate}
  vars:
    __kueue_step: "{{ 'release' if __kueue_operator_upgrade.method == 'manifest' else 'operator' }}"
    __kueue_part: operator_upgrade
  when: not ansible_check_mode
