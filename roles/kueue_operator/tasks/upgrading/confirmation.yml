---
- name: Pass the gate
  ansible.builtin.import_role: {name: gpuops.kueue.kueue_queues, tasks_from: _gate}
  vars:
    __kueue_step: "{{ 'migration' if 'migration' in __kueue_operator_upgrade.pending else 'operator' }}"
    __kueue_part: operator_upgrade

- name: Require a yes
  gpuops.kueue.checkpoint:
    refusal: >-
      {{ '' if ansible_check_mode or kueue_upgrade_confirm | default(false, true) | bool
         else 'Nothing was upgraded. If you accept the above, run again with kueue_upgrade_confirm=yes.' }}
