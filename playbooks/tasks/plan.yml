---
- name: Plan the whole run
  ansible.builtin.import_role: {name: gpuops.kueue.kueue_queues, tasks_from: plan}
