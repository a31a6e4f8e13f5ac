---
- name: Take the bare cluster to the lab's queues
  ansible.builtin.import_playbook: ../../playbooks/site.yml
