---
- name: Say who has the GPUs
  hosts: "{{ lookup('gpuops.kueue.playbook', 'fleet.hosts') }}"
  serial: "{{ lookup('gpuops.kueue.playbook', 'fleet.serial') }}"
  connection: local
  gather_facts: false
  vars_files: [vars/common.yml]
  module_defaults:
    group/gpuops.kueue.kueue: "{{ lookup('gpuops.kueue.playbook', 'start.connection', 'kueue_snapshot', 'kueue_baseline') }}"
    gpuops.kueue.usage_info: "{{ lookup('gpuops.kueue.playbook', 'options.of_plugin', 'usage_info') }}"
  tasks:
    - name: Add up who has, uses, borrows and waits for GPUs
      gpuops.kueue.usage_info:
      register: kueue_usage_result
