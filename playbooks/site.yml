---
- name: Take a cluster to working GPU queues
  hosts: "{{ lookup('gpuops.kueue.playbook', 'fleet.hosts') }}"
  serial: "{{ lookup('gpuops.kueue.playbook', 'fleet.serial') }}"
  connection: local
  gather_facts: false
  vars_files: [vars/common.yml, vars/site.yml]
  module_defaults:
    group/gpuops.kueue.kueue: "{{ lookup('gpuops.kueue.playbook', 'fleet.connection') }}"
  tasks:
    - name: Let the canary go first
      ansible.builtin.include_tasks: tasks/canary.yml
      when: kueue_serial is defined

    - name: Take in OpenShift AI
      ansible.builtin.import_role: {name: gpuops.kueue.kueue_openshift_ai, tasks_from: _part}
      when: __kueue_enabled.openshift_ai

    - name: Take in the operators and Kueue's settings
      ansible.builtin.import_role: {name: gpuops.kueue.kueue_operator, tasks_from: _part}

    - name: Take in the GPU nodes
      ansible.builtin.import_role: {name: gpuops.kueue.kueue_gpu_nodes, tasks_from: _part}
      when: __kueue_enabled.nodes

    - name: Take in the add-ons
      ansible.builtin.include_tasks: tasks/add_on_parts.yml
      when: __kueue_enabled.lws or __kueue_enabled.appwrapper or __kueue_enabled.viz

    # It writes nothing, so bad input and refused risks end the run before its first write.
    - name: Plan all that, and the queues
      ansible.builtin.import_role: {name: gpuops.kueue.kueue_queues, tasks_from: plan}

    - name: Publish what the plan found
      ansible.builtin.import_tasks: tasks/publish.yml

    - name: Propose the plan, or hold it to its approval
      ansible.builtin.include_tasks: tasks/{{ __kueue_approval_step }}.yml
      when: __kueue_approval_step is defined

    - name: Stop here if only a plan was asked for, or nothing is left to do
      ansible.builtin.meta: end_host
      when: >-
        not kueue_queues_apply | default(kueue_apply) | default(true) | bool
        or not (__kueue_site_plan['_steps'] or __kueue_enabled.appwrapper or __kueue_enabled.viz)

    # From here on it writes. Before each step but the first, it reads the cluster and passes the gate again.
    - name: Install LeaderWorkerSet
      ansible.builtin.include_role: {name: gpuops.kueue.kueue_lws, tasks_from: install}
      when: __kueue_lws_plan.pending | length > 0

    - name: Install and configure Kueue
      ansible.builtin.include_role: {name: gpuops.kueue.kueue_operator, tasks_from: install}
      when: __kueue_operator_plan.pending | length > 0

    - name: Time-slice the GPU nodes
      ansible.builtin.include_role: {name: gpuops.kueue.kueue_gpu_nodes, tasks_from: _slice}
      when: "'slices' in __kueue_site_plan['_steps']"

    - name: Apply the queues
      ansible.builtin.include_role: {name: gpuops.kueue.kueue_queues, tasks_from: apply}
      when: "'queues' in __kueue_site_plan['_steps']"

    # After the queues, so that a job which is admitted meanwhile has its flavor's tolerations.
    - name: Taint the GPU nodes
      ansible.builtin.include_role: {name: gpuops.kueue.kueue_gpu_nodes, rolespec_validate: false}
      when: "'nodes' in __kueue_site_plan['_steps']"

    - name: Install AppWrapper
      ansible.builtin.include_role: {name: gpuops.kueue.kueue_appwrapper}
      when: __kueue_enabled.appwrapper

    - name: Install KueueViz
      ansible.builtin.include_role: {name: gpuops.kueue.kueue_viz}
      when: __kueue_enabled.viz

    # Last, when its default queues can no longer bypass the teams' quotas.
    - name: Connect OpenShift AI
      ansible.builtin.include_role: {name: gpuops.kueue.kueue_openshift_ai, rolespec_validate: false}
      when: "'openshift-ai' in __kueue_site_plan['_steps']"
