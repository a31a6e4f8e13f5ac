---
- name: Save a snapshot, to plan against it without the cluster
  hosts: "{{ lookup('gpuops.kueue.playbook', 'fleet.hosts') }}"
  serial: "{{ lookup('gpuops.kueue.playbook', 'fleet.serial') }}"
  connection: local
  gather_facts: false
  vars_files: [vars/common.yml]
  module_defaults:
    group/gpuops.kueue.kueue: "{{ lookup('gpuops.kueue.playbook', 'start.connection') }}"
  tasks:
    - name: Read the queues, workloads and nodes
      gpuops.kueue.cluster_info:
        dest: "{{ kueue_dest | default(inventory_hostname ~ '.snapshot.json') | expanduser | realpath }}"
        finished: "{{ kueue_finished | default(false) }}"
      register: __kueue_saved

    - name: Say where the snapshot is
      ansible.builtin.debug:
        msg: "The snapshot of {{ __kueue_saved.summary.cluster.server }} is in {{ __kueue_saved.dest }}"
