---
- name: Go back to the queues as they were before the run that saved kueue_undo_file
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
    gpuops.kueue.quota_plan: "{{ lookup('gpuops.kueue.playbook', 'options.of_rollback') }}"
  tasks:
    - name: Plan the way back, and take it if the gate allows
      gpuops.kueue.quota_plan:
      register: kueue_rollback_result
