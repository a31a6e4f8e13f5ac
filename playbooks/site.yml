---
- name: Take a cluster to working GPU queues
  hosts: "{{ lookup('gpuops.kueue.playbook', 'fleet.hosts') }}"
  serial: "{{ lookup('gpuops.kueue.playbook', 'fleet.serial') }}"
  connection: local
  gather_facts: false
  vars_files: [vars/common.yml, vars/site.yml]
  module_defaults:
    group/gpuops.kueue.kueue: "{{ lookup('gpuops.kueue.playbook', 'fleet.connection') }}"
  vars:
    # The queues are planned under what the earlier plans publish.
    kueue_queues_scheduler: "{{ kueue_scheduler | default({}, true) | combine(kueue_operator_scheduler) }}"
    kueue_queues_upcoming: "{{ kueue_gpu_nodes_upcoming | default([]) }}"
  tasks:
    - name: Let the canary go first
      ansible.builtin.include_tasks: tasks/canary.yml
      when: kueue_serial is defined

    # No plan writes anything, so bad input and refused risks end the run before its first write.
    - name: Plan LeaderWorkerSet
      ansible.builtin.include_role: {name: gpuops.kueue.kueue_lws, tasks_from: plan}
      when: kueue_lws_enabled | default(false) | bool

    - name: Plan AppWrapper
      ansible.builtin.include_role: {name: gpuops.kueue.kueue_appwrapper, tasks_from: plan}
      when: kueue_appwrapper_enabled | default(false) | bool

    - name: Plan OpenShift AI
      ansible.builtin.import_role: {name: gpuops.kueue.kueue_openshift_ai, tasks_from: plan}
      when: kueue_openshift_ai_enabled | default(true) | bool

    - name: Plan the operators and Kueue's settings
      ansible.builtin.import_role: {name: gpuops.kueue.kueue_operator, tasks_from: plan}

    - name: Plan KueueViz
      ansible.builtin.include_role: {name: gpuops.kueue.kueue_viz, tasks_from: plan}
      when: kueue_viz_enabled | default(false) | bool

    - name: Plan the GPU nodes
      ansible.builtin.import_role: {name: gpuops.kueue.kueue_gpu_nodes, tasks_from: plan}
      when: kueue_gpu_nodes_enabled | default(true) | bool

    - name: Plan the queues, under those settings and taints
      ansible.builtin.import_role: {name: gpuops.kueue.kueue_queues, tasks_from: plan}

    - name: Check OpenShift AI against those queues
      ansible.builtin.import_role: {name: gpuops.kueue.kueue_openshift_ai, tasks_from: check}
      when: kueue_openshift_ai_enabled | default(true) | bool

    - name: Propose these plans, or hold them to their approval
      ansible.builtin.include_tasks: tasks/{{ __kueue_approval_step }}.yml
      when: __kueue_approval_step is defined

    - name: Stop here if only a plan was asked for
      ansible.builtin.meta: end_host
      when: not kueue_queues_apply | default(kueue_apply) | default(true) | bool

    # From here on it writes.
    - name: Install LeaderWorkerSet
      ansible.builtin.include_role: {name: gpuops.kueue.kueue_lws, tasks_from: install}
      when: kueue_lws_enabled | default(false) | bool and __kueue_lws_plan.pending | length > 0

    - name: Install and configure Kueue
      ansible.builtin.include_role: {name: gpuops.kueue.kueue_operator, tasks_from: install}
      when: __kueue_operator_plan.pending | length > 0

    - name: Prepare the GPU nodes
      ansible.builtin.import_role: {name: gpuops.kueue.kueue_gpu_nodes, rolespec_validate: false}
      when: kueue_gpu_nodes_enabled | default(true) | bool

    - name: Apply the queues
      ansible.builtin.import_role: {name: gpuops.kueue.kueue_queues, tasks_from: apply}

    - name: Install AppWrapper
      ansible.builtin.include_role: {name: gpuops.kueue.kueue_appwrapper}
      when: kueue_appwrapper_enabled | default(false) | bool

    - name: Install KueueViz
      ansible.builtin.include_role: {name: gpuops.kueue.kueue_viz}
      when: kueue_viz_enabled | default(false) | bool

    # Last, when its default queues can no longer bypass the teams' quotas.
    - name: Connect OpenShift AI
      ansible.builtin.import_role: {name: gpuops.kueue.kueue_openshift_ai, rolespec_validate: false}
      when: kueue_openshift_ai_enabled | default(true) | bool
