---
- name: Plan a change of queues, and apply it if the gate allows
  hosts: "{{ lookup('gpuops.kueue.playbook', 'fleet.hosts') }}"
  serial: "{{ lookup('gpuops.kueue.playbook', 'fleet.serial') }}"
  connection: local
  gather_facts: false
  vars_files: [vars/common.yml]
  vars:
    __kueue_run:
      writes: "{{ kueue_queues_apply | default(kueue_apply) | default(true) }}"
      canary: true
  module_defaults:
    group/gpuops.kueue.kueue: "{{ lookup('gpuops.kueue.playbook', 'start.connection_of_plan') }}"
  tasks:
    - name: Plan and apply the queues
      ansible.builtin.import_role: {name: gpuops.kueue.kueue_queues, rolespec_validate: false}
