---
# The next step also makes any write that the settings still need, such as the restart that a broken run left out.
- name: Pass the gate for the settings
  ansible.builtin.import_role: {name: gpuops.kueue.kueue_queues, tasks_from: _gate}
  vars: {__kueue_step: settings, __kueue_part: operator_upgrade}
