---
- name: Pass the gate
  ansible.builtin.import_role: {name: gpuops.kueue.kueue_queues, tasks_from: _gate}
  vars: {__kueue_step: viz, __kueue_part: viz}
