---
- name: Move Kueue to another channel or release
  hosts: "{{ __kueue_hosts }}"
  serial: "{{ kueue_serial | default(0) }}"
  connection: local
  gather_facts: false
  vars_files: [vars/common.yml]
  module_defaults:
    group/gpuops.kueue.kueue: "{{ __kueue_connection }}"
  tasks:
    - name: Upgrade Kueue
      ansible.builtin.import_role: {name: gpuops.kueue.kueue_operator, tasks_from: upgrade}
