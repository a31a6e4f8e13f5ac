---
- name: Move Kueue to another channel or release
  hosts: "{{ lookup('gpuops.kueue.playbook', 'fleet.hosts') }}"
  serial: "{{ lookup('gpuops.kueue.playbook', 'fleet.serial') }}"
  connection: local
  gather_facts: false
  vars_files: [vars/common.yml]
  vars:
    __kueue_run: {writes: true, canary: true, role: kueue_operator}
  module_defaults:
    group/gpuops.kueue.kueue: "{{ lookup('gpuops.kueue.playbook', 'start.connection') }}"
  tasks:
    - name: Upgrade Kueue
      ansible.builtin.import_role: {name: gpuops.kueue.kueue_operator, tasks_from: upgrade, rolespec_validate: false}
