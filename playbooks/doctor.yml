---
- name: Say what is wrong with Kueue, and what to do
  hosts: "{{ __kueue_hosts }}"
  # No serial here: a batch that fails would leave the later clusters unchecked.
  connection: local
  gather_facts: false
  vars_files: [vars/common.yml]
  module_defaults:
    group/gpuops.kueue.kueue: "{{ __kueue_connection }}"
    gpuops.kueue.doctor: "{{ __kueue_doctor }}"
  vars:
    # Each option comes from kueue_<option>. One that a survey leaves empty is not given.
    __kueue_doctor_names: "{{ query('ansible.builtin.varnames', '^kueue_(grace_period|ignore|reports|scheduler|show)$') }}"
    __kueue_doctor: >-
      {{ dict(__kueue_doctor_names | map('regex_replace', '^kueue_', '')
              | zip(query('ansible.builtin.vars', *__kueue_doctor_names)) | rejectattr('1', 'in', ['', none])) }}
  tasks:
    - name: Examine the cluster
      gpuops.kueue.doctor:
      register: kueue_doctor_result
