---
- name: Pass the gate for the controller
  ansible.builtin.import_role: {name: gpuops.kueue.kueue_queues, tasks_from: _gate}
  vars: {__kueue_step: appwrapper, __kueue_part: appwrapper}
