---
- name: Submit a workload to a team's queue
  hosts: "{{ lookup('gpuops.kueue.playbook', 'fleet.hosts') }}"
  serial: "{{ lookup('gpuops.kueue.playbook', 'fleet.serial') }}"
  connection: local
  gather_facts: false
  vars_files: [vars/common.yml]
  module_defaults:
    group/gpuops.kueue.kueue: "{{ lookup('gpuops.kueue.playbook', 'start.connection') }}"
  vars:
    __kueue_run:
      writes: true
      needs: {kueue_workload: "Set it to a manifest, or to its path or URL."}
    __kueue_job: "{{ kueue_workload | default({}, true) }}"
  tasks:
    - name: Submit the workload and wait until it is admitted
      gpuops.kueue.workload:
        definition: "{{ __kueue_job if __kueue_job is mapping else omit }}"
        src: >-
          {{ omit if __kueue_job is mapping
             else __kueue_job if '://' in __kueue_job else __kueue_job | expanduser | realpath }}
        namespace: "{{ kueue_workload_namespace | default(omit, true) }}"
        _default_namespace: "{{ kueue_namespace | default(omit, true) }}"
        variables: "{{ kueue_variables if kueue_variables | default(none) not in ['', none] else omit }}"
        queue: "{{ kueue_workload_queue | default(omit, true) }}"
        priority_class: "{{ kueue_workload_priority_class | default(omit, true) }}"
        wait: "{{ kueue_wait | default(true) }}"
        wait_timeout: "{{ kueue_wait_timeout | default(300) }}"
      register: kueue_workload_result

    - name: Say where the workload stands
      ansible.builtin.debug:
        msg: >-
          {{ kueue_workload_result.job }} in {{ kueue_workload_result.queue }}:
          {{ [kueue_workload_result.state | default('would be submitted'), kueue_workload_result.message | default('')]
             | select | join(', ') }}
