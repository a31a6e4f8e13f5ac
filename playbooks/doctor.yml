---
- name: Say what is wrong with Kueue, and what to do
  hosts: "{{ lookup('gpuops.kueue.playbook', 'fleet.hosts') }}"
  # No serial here: a batch that fails would leave the later clusters unchecked.
  connection: local
  gather_facts: false
  vars_files: [vars/common.yml]
  module_defaults:
    group/gpuops.kueue.kueue: "{{ lookup('gpuops.kueue.playbook', 'start.connection') }}"
    gpuops.kueue.doctor: "{{ lookup('gpuops.kueue.playbook', 'options.of_plugin', 'doctor') }}"
  tasks:
    - name: Examine the cluster
      gpuops.kueue.doctor:
      register: kueue_doctor_result
