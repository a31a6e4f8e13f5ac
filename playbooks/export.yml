---
- name: Write a cluster's queues as a layout and manifests
  hosts: "{{ __kueue_hosts }}"
  connection: local
  gather_facts: false
  vars_files: [vars/common.yml]
  module_defaults:
    group/gpuops.kueue.kueue: "{{ __kueue_connection }}"
  vars:
    # Each option comes from kueue_<option>. default(omit) would also drop one that names an undefined variable.
    __kueue_names: "{{ query('ansible.builtin.varnames', '^kueue_(snapshot|owner|force)$') }}"
    __kueue_options: >-
      {{ dict(__kueue_names | map('regex_replace', '^kueue_', '') | zip(query('ansible.builtin.vars', *__kueue_names))) }}
  tasks:
    - name: Export the queues
      gpuops.kueue.quota_export:
        dest: "{{ kueue_dest | default(undef(hint='Set kueue_dest to the folder to write into.')) }}"
      module_defaults:
        gpuops.kueue.quota_export: "{{ __kueue_options }}"
      register: kueue_export_result

    - name: Say what was written
      ansible.builtin.debug:
        msg:
          summary: "{{ kueue_export_result.msg }}"
          left_out: "{{ kueue_export_result.left_out }}"
