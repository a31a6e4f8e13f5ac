---
- name: Pass the gate for the migration
  ansible.builtin.import_role: {name: gpuops.kueue.kueue_queues, tasks_from: _gate}
  vars: {__kueue_step: migration, __kueue_part: operator}
