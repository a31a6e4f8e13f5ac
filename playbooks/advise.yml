---
- name: Find the moves of quota that meet kueue_goals with least harm
  hosts: "{{ lookup('gpuops.kueue.playbook', 'fleet.hosts') }}"
  serial: "{{ lookup('gpuops.kueue.playbook', 'fleet.serial') }}"
  connection: local
  gather_facts: false
  vars_files: [vars/common.yml]
  module_defaults:
    group/gpuops.kueue.kueue: "{{ lookup('gpuops.kueue.playbook', 'start.connection', 'kueue_snapshot') }}"
    gpuops.kueue.quota_advise: "{{ lookup('gpuops.kueue.playbook', 'options.of_plugin', 'quota_advise') }}"
  tasks:
    - name: Search, and plan the best options
      gpuops.kueue.quota_advise:
      register: kueue_advice_result
