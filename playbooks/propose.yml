---
- name: Plan everything, write nothing, and hand each cluster's digests to the next job of a workflow
  ansible.builtin.import_playbook: site.yml
  vars:
    __kueue_approval_step: propose
    kueue_queues_apply: false
