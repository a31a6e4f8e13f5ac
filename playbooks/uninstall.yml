---
- name: Remove Kueue, its queues and the operators that were installed for it
  hosts: "{{ lookup('gpuops.kueue.playbook', 'fleet.hosts') }}"
  serial: "{{ lookup('gpuops.kueue.playbook', 'fleet.serial') }}"
  connection: local
  gather_facts: false
  vars_files: [vars/common.yml]
  vars:
    __kueue_uninstall_delete_jobs: "{{ kueue_uninstall_delete_jobs | default(false, true) }}"
    __kueue_uninstall_part:
      options:
        also: "{{ kueue_uninstall_also | default([], true) }}"
  module_defaults:
    group/gpuops.kueue.kueue: "{{ lookup('gpuops.kueue.playbook', 'fleet.connection') }}"
    gpuops.kueue.uninstall:
      also: "{{ __kueue_uninstall_part.options.also }}"
      delete_jobs: "{{ __kueue_uninstall_delete_jobs }}"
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

    - name: Plan the removal, and pass the gate
      gpuops.kueue.quota_plan:
      module_defaults:
        gpuops.kueue.quota_plan: >-
          {{ lookup('gpuops.kueue.playbook', 'gate.before_uninstall', __kueue_uninstall_delete_jobs | bool) }}
      check_mode: true
      diff: false
      changed_when: false
      register: __kueue_uninstall_gate
      when: __kueue_uninstall_plan.lost | length > 0

    - name: Remove it all, and wait for each controller to take its finalizers off
      gpuops.kueue.uninstall:
        confirm: "{{ kueue_uninstall_confirm | default(false, true) }}"
        # The gate may have let their deletion through by kueue_allow.
        delete_jobs: >-
          {{ __kueue_uninstall_delete_jobs | bool or (__kueue_passed.deletes_jobs | default(false) and not ansible_check_mode) }}
        _planned: "{{ __kueue_passed.planned | default(omit) }}"
      vars:
        __kueue_passed: "{{ __kueue_uninstall_gate._parts.uninstall | default({}) }}"
      when: __kueue_uninstall_plan.lost | length > 0
