---
- name: Take a cluster to working GPU queues
  hosts: "{{ lookup('gpuops.kueue.playbook', 'fleet.hosts') }}"
  serial: "{{ lookup('gpuops.kueue.playbook', 'fleet.serial') }}"
  connection: local
  gather_facts: false
  vars_files: [vars/common.yml, vars/site.yml]
  vars:
    __kueue_run:
      writes: "{{ __kueue_site_applies }}"
      canary: true
  module_defaults:
    group/gpuops.kueue.kueue: "{{ lookup('gpuops.kueue.playbook', 'start.connection') }}"
  # Ansible prints each task that it skips, so this playbook and its roles loop over what is to be done.
  # Without `extended` it would merge the loops of clusters that need different steps, and could change their order.
  tasks:
    - name: Take in OpenShift AI
      ansible.builtin.import_role: {name: gpuops.kueue.kueue_openshift_ai, tasks_from: _part}

    - name: Take in the operators and Kueue's settings
      ansible.builtin.import_role: {name: gpuops.kueue.kueue_operator, tasks_from: _part}

    - name: Take in the GPU nodes
      ansible.builtin.import_role: {name: gpuops.kueue.kueue_gpu_nodes, tasks_from: _part}

    # It writes nothing, so bad input and refused risks end the run before its first write.
    - name: Plan all that, the add-ons and the queues
      ansible.builtin.include_tasks: tasks/{{ __kueue_stage }}.yml
      loop: "{{ ['add_on_parts', 'plan'] if __kueue_add_ons else ['plan'] }}"
      loop_control: {loop_var: __kueue_stage, extended: true}

    - name: Act on the plan
      ansible.builtin.include_tasks: tasks/{{ __kueue_stage }}.yml
      loop: >-
        {{ ['publish', __kueue_approval_step | default(''), 'write' if __kueue_site_applies | bool and __kueue_site_steps else '',
            'close' if __kueue_site_closes | bool else ''] | select | list }}
      loop_control: {loop_var: __kueue_stage, extended: true}
