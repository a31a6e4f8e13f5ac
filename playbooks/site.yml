---
- name: Take a cluster to working GPU queues
  hosts: "{{ __kueue_hosts }}"
  serial: "{{ kueue_serial | default(0) }}"
  connection: local
  gather_facts: false
  vars_files: [vars/common.yml]
  module_defaults:
    group/gpuops.kueue.kueue: "{{ __kueue_connection }}"
  vars:
    __kueue_apply: "{{ kueue_apply | default(true) | bool }}"
    kueue_operator_extra_frameworks: >-
      {{ kueue_lws_frameworks | default([]) + kueue_appwrapper_frameworks | default([])
         + kueue_openshift_ai_frameworks | default([]) }}
  tasks:
    # No plan writes anything, so bad input and refused risks end the run before its first write.
    - name: Plan LeaderWorkerSet
      ansible.builtin.include_role: {name: gpuops.kueue.kueue_lws, tasks_from: plan}
      when: kueue_lws_enabled | default(false) | bool

    - name: Plan the operators and Kueue's settings
      ansible.builtin.import_role: {name: gpuops.kueue.kueue_operator, tasks_from: plan}

    - name: Stop after the plans
      ansible.builtin.meta: end_host
      when: not __kueue_apply | bool

    - name: Install LeaderWorkerSet
      ansible.builtin.include_role: {name: gpuops.kueue.kueue_lws, tasks_from: install}
      when: kueue_lws_enabled | default(false) | bool and __kueue_lws_plan.pending | length > 0

    - name: Install and configure Kueue
      ansible.builtin.include_role: {name: gpuops.kueue.kueue_operator, tasks_from: install}
      when: __kueue_operator_plan.pending | length > 0
