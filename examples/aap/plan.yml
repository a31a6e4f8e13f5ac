---
- name: Plan
  ansible.builtin.import_playbook: gpuops.kueue.propose
