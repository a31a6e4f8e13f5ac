---
- name: Write a layout as a kustomize overlay for Argo CD
  hosts: "{{ lookup('gpuops.kueue.playbook', 'fleet.hosts') }}"
  connection: local
  gather_facts: false
  vars_files: [vars/common.yml]
  vars:
    __kueue_run:
      needs: {kueue_dest: Set it to the folder to write into.}
  module_defaults:
    group/gpuops.kueue.kueue: "{{ lookup('gpuops.kueue.playbook', 'start.without_cluster') }}"
  tasks:
    - name: Render the queues
      gpuops.kueue.quota_render:
      module_defaults:
        gpuops.kueue.quota_render: "{{ lookup('gpuops.kueue.playbook', 'options.of_plugin', 'quota_render', keep_empty=true) }}"
      register: kueue_render_result

    - name: Say what was written
      ansible.builtin.debug:
        msg:
          summary: "{{ kueue_render_result.msg }}"
          left_out: "{{ kueue_render_result.left_out }}"
