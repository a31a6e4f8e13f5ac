---
- name: Say what a change of queues would do, with a cluster or from a snapshot
  hosts: "{{ lookup('gpuops.kueue.playbook', 'fleet.hosts') }}"
  serial: "{{ lookup('gpuops.kueue.playbook', 'fleet.serial') }}"
  connection: local
  gather_facts: false
  vars_files: [vars/common.yml]
  vars:
    __kueue_run:
      writes: "{{ kueue_queues_apply | default(kueue_apply) | default(false) }}"
      canary: true
      warning_if_writing: kueue_apply makes plan.yml write to the cluster. That still works, but apply.yml is the playbook for it.
  module_defaults:
    group/gpuops.kueue.kueue: "{{ lookup('gpuops.kueue.playbook', 'start.connection_of_plan') }}"
  tasks:
    - name: Plan the queues
      ansible.builtin.import_role: {name: gpuops.kueue.kueue_queues, rolespec_validate: false}
      vars:
        kueue_queues_apply: "{{ kueue_apply | default(false) }}"
