---
- name: Apply
  ansible.builtin.import_playbook: gpuops.kueue.apply_approved
