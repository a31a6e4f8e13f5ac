---
- name: Write a cluster's queues as a layout and manifests
  hosts: "{{ lookup('gpuops.kueue.playbook', 'fleet.hosts') }}"
  connection: local
  gather_facts: false
  vars_files: [vars/common.yml]
  vars:
    __kueue_run:
      needs: {kueue_dest: Set it to the folder to write into.}
  module_defaults:
    group/gpuops.kueue.kueue: "{{ lookup('gpuops.kueue.playbook', 'start.connection', 'kueue_snapshot') }}"
  tasks:
    - name: Export the queues
      gpuops.kueue.quota_export:
      module_defaults:
        gpuops.kueue.quota_export: "{{ lookup('gpuops.kueue.playbook', 'options.of_plugin', 'quota_export', keep_empty=true) }}"
      register: kueue_export_result

    - name: Say what was written
      ansible.builtin.debug:
        msg:
          summary: "{{ kueue_export_result.msg }}"
          why_manifests: "{{ kueue_export_result.why_manifests | default([]) }}"
          left_out: "{{ kueue_export_result.left_out }}"
