---
- name: Plan a change of queues, and apply it if the gate allows
  hosts: "{{ lookup('gpuops.kueue.playbook', 'fleet.hosts') }}"
  serial: "{{ lookup('gpuops.kueue.playbook', 'fleet.serial') }}"
  connection: local
  gather_facts: false
  vars_files: [vars/common.yml]
  module_defaults:
    group/gpuops.kueue.kueue: "{{ lookup('gpuops.kueue.playbook', 'fleet.connection_of_plan') }}"
  tasks:
    - name: Let the canary go first
      ansible.builtin.include_tasks: tasks/canary.yml
      when: kueue_serial is defined

    - name: Plan and apply the queues
      ansible.builtin.import_role: {name: gpuops.kueue.kueue_queues}
