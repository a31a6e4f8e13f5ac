---
- name: Explain
  ansible.builtin.import_playbook: gpuops.kueue.explain
