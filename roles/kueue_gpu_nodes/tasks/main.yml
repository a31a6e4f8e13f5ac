---
- name: Pass the gate
  ansible.builtin.include_role: {name: gpuops.kueue.kueue_queues, tasks_from: _gate}
  vars: {__kueue_step: nodes, __kueue_part: gpu_nodes}
  when: __kueue_gpu_nodes_is_due

- name: Taint and time-slice the GPU nodes
  gpuops.kueue.node_taints:
  module_defaults:
    gpuops.kueue.node_taints: "{{ __kueue_gpu_nodes_options }}"
  register: kueue_gpu_nodes_result
  when: __kueue_gpu_nodes_is_due

- name: Keep all that was written in the result
  ansible.builtin.set_fact:
    kueue_gpu_nodes_result: >-
      {{ kueue_gpu_nodes_result
         | combine({'changed': true, 'changes': (__kueue_gpu_nodes_sliced + kueue_gpu_nodes_result.changes) | unique}) }}
    __kueue_gpu_nodes_sliced: []
  when: __kueue_site_parts is defined and __kueue_gpu_nodes_sliced | default([]) | length > 0

- name: Say which GPU nodes were left alone
  ansible.builtin.debug:
    msg: "{{ kueue_gpu_nodes_result.notes }}"
  when: __kueue_gpu_nodes_plan is not defined and kueue_gpu_nodes_result.notes | length > 0
