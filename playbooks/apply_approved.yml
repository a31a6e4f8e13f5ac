---
- name: Apply what propose.yml planned, and nothing else
  ansible.builtin.import_playbook: site.yml
  vars:
    __kueue_approval_step: hold_to_approval
    kueue_queues_apply: true
