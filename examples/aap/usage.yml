---
- name: Report usage
  ansible.builtin.import_playbook: gpuops.kueue.usage
