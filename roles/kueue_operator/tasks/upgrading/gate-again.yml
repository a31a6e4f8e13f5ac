---
- name: Pass the gate again after the migration's waits
  ansible.builtin.import_role: {name: gpuops.kueue.kueue_queues, tasks_from: _gate}
  vars:
    __kueue_step: "{{ 'release' if __kueue_operator_upgrade.method == 'manifest' else 'operator' }}"
    __kueue_part: operator_upgrade
