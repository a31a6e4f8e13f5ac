---
- name: Say what one job is doing, and why
  hosts: "{{ lookup('gpuops.kueue.playbook', 'fleet.hosts') }}"
  # No serial here: a cluster that lacks the job would leave the later ones unasked.
  connection: local
  gather_facts: false
  vars_files: [vars/common.yml]
  module_defaults:
    group/gpuops.kueue.kueue: "{{ lookup('gpuops.kueue.playbook', 'start.connection') }}"
    gpuops.kueue.job_info: "{{ lookup('gpuops.kueue.playbook', 'options.of_plugin', 'job_info') }}"
  tasks:
    - name: Explain the job
      gpuops.kueue.job_info:
      register: kueue_explain_result
