---
- name: Move Kueue to another channel or release
  hosts: "{{ lookup('gpuops.kueue.playbook', 'fleet.hosts') }}"
  serial: "{{ lookup('gpuops.kueue.playbook', 'fleet.serial') }}"
  connection: local
  gather_facts: false
  vars_files: [vars/common.yml]
  module_defaults:
    group/gpuops.kueue.kueue: "{{ lookup('gpuops.kueue.playbook', 'fleet.connection') }}"
  tasks:
    - name: Let the canary go first
      ansible.builtin.include_tasks: tasks/canary.yml
      when: kueue_serial is defined

    - name: Upgrade Kueue
      ansible.builtin.import_role: {name: gpuops.kueue.kueue_operator, tasks_from: upgrade}
