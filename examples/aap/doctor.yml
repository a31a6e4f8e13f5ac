---
- name: Examine
  ansible.builtin.import_playbook: gpuops.kueue.doctor
