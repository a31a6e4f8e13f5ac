---
- name: Write a layout as a kustomize overlay for Argo CD
  hosts: "{{ __kueue_hosts }}"
  connection: local
  gather_facts: false
  vars_files: [vars/common.yml]
  module_defaults:
    group/gpuops.kueue.kueue: "{{ __kueue_connection }}"
  vars:
    # Each option comes from kueue_<option>. default(omit) would also drop one that names an undefined variable.
    __kueue_names: "{{ query('ansible.builtin.varnames', '^kueue_(layout|manifests|snapshot|scheduler|api_version)$') }}"
    __kueue_options: >-
      {{ dict(__kueue_names | map('regex_replace', '^kueue_', '') | zip(query('ansible.builtin.vars', *__kueue_names))) }}
  tasks:
    - name: Render the queues
      gpuops.kueue.quota_render:
        dest: "{{ kueue_dest | default(undef(hint='Set kueue_dest to the folder to write into.')) }}"
      module_defaults:
        gpuops.kueue.quota_render: "{{ __kueue_options }}"
      register: kueue_render_result

    - name: Say what was written
      ansible.builtin.debug:
        msg:
          summary: "{{ kueue_render_result.msg }}"
          left_out: "{{ kueue_render_result.left_out }}"
