---
- name: Remove Kueue, its queues and the operators that were installed for it
  hosts: "{{ lookup('gpuops.kueue.playbook', 'fleet.hosts') }}"
  serial: "{{ lookup('gpuops.kueue.playbook', 'fleet.serial') }}"
  connection: local
  gather_facts: false
  vars_files: [vars/common.yml]
  vars:
    __kueue_run:
      writes: "{{ kueue_uninstall_confirm | default(false, true) }}"
      canary: true
    __kueue_uninstall_delete_jobs: "{{ kueue_uninstall_delete_jobs | default(false, true) }}"
    __kueue_uninstall_part:
      options:
        also: "{{ kueue_uninstall_also | default([], true) }}"
  module_defaults:
    group/gpuops.kueue.kueue: "{{ lookup('gpuops.kueue.playbook', 'start.connection') }}"
    gpuops.kueue.uninstall:
      also: "{{ __kueue_uninstall_part.options.also }}"
      delete_jobs: "{{ __kueue_uninstall_delete_jobs }}"
      wait_timeout: "{{ kueue_uninstall_wait_timeout | default(600, true) }}"
  tasks:
    - name: Work out what would be lost
      gpuops.kueue.uninstall:
      check_mode: true
      diff: false
      changed_when: false
      register: __kueue_uninstall_plan

    - name: Say what would be lost, and remove it
      ansible.builtin.include_tasks: tasks/{{ __kueue_stage }}.yml
      loop: "{{ ['losses', 'removal'] if __kueue_uninstall_plan.lost else ['losses'] }}"
      loop_control: {loop_var: __kueue_stage, extended: true}
