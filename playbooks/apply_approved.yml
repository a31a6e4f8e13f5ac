---
- name: Require an approved plan for each cluster
  hosts: "{{ lookup('gpuops.kueue.playbook', 'fleet.hosts') }}"
  connection: local
  gather_facts: false
  vars_files: [vars/common.yml]
  tasks:
    - name: Require this cluster's digests
      ansible.builtin.fail:
        msg: >-
          No plan was approved for {{ inventory_hostname }}: {{ lookup('gpuops.kueue.playbook', 'approval.artifact_name') }}
          is missing or has no digests. Nothing was written.
          Launch the workflow, whose plan job sets it, and keep it out of the workflow's own variables.
      when: lookup('gpuops.kueue.playbook', 'approval.approved') | length == 0

- name: Apply what propose.yml planned, and nothing else
  ansible.builtin.import_playbook: site.yml
  vars:
    __kueue_approval_step: hold_to_approval
    kueue_queues_apply: true
