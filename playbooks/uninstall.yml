---
- name: Remove Kueue, its queues and the operators that were installed for it
  hosts: "{{ lookup('gpuops.kueue.playbook', 'fleet.hosts') }}"
  serial: "{{ lookup('gpuops.kueue.playbook', 'fleet.serial') }}"
  connection: local
  gather_facts: false
  vars_files: [vars/common.yml]
  module_defaults:
    group/gpuops.kueue.kueue: "{{ lookup('gpuops.kueue.playbook', 'fleet.connection') }}"
    gpuops.kueue.uninstall:
      also: "{{ kueue_uninstall_also | default([], true) }}"
      delete_jobs: "{{ kueue_uninstall_delete_jobs | default(false, true) }}"
      wait_timeout: "{{ kueue_uninstall_wait_timeout | default(600, true) }}"
  tasks:
    - name: Let the canary go first
      ansible.builtin.include_tasks: tasks/canary.yml
      when: kueue_serial is defined

    - name: Work out what would be lost
      gpuops.kueue.uninstall:
      check_mode: true
      diff: false
      changed_when: false
      register: __kueue_uninstall_plan

    - name: Say what would be lost
      ansible.builtin.debug:
        msg:
          lost: "{{ __kueue_uninstall_plan.lost }}"
          kept: "{{ __kueue_uninstall_plan.kept }}"
          obstacles: "{{ __kueue_uninstall_plan.obstacles }}"

    - name: Remove it all, and wait for each controller to take its finalizers off
      gpuops.kueue.uninstall:
        confirm: "{{ kueue_uninstall_confirm | default(false, true) }}"
      when: __kueue_uninstall_plan.lost | length > 0
