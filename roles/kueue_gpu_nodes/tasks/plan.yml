---
- name: Plan the GPU nodes
  gpuops.kueue.node_taints:
  module_defaults:
    gpuops.kueue.node_taints: "{{ __kueue_gpu_nodes_options }}"
  check_mode: true
  changed_when: false
  register: __kueue_gpu_nodes_plan

- name: Tell the queues' plan what the nodes will look like
  ansible.builtin.set_fact:
    kueue_gpu_nodes_upcoming: "{{ __kueue_gpu_nodes_plan.upcoming }}"
    __kueue_gpu_nodes_settled: >-
      {{ {} if __kueue_gpu_nodes_plan.changes or __kueue_gpu_nodes_plan.upcoming else __kueue_gpu_nodes_options }}

- name: Say what will change on the GPU nodes, and what is left alone
  ansible.builtin.debug:
    msg: "{{ __kueue_gpu_nodes_plan.changes + __kueue_gpu_nodes_plan.notes or 'Nothing.' }}"
