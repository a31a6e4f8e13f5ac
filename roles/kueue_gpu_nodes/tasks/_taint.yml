---
- name: Pass the gate
  ansible.builtin.import_role: {name: gpuops.kueue.kueue_queues, tasks_from: _gate}
  vars: {__kueue_step: nodes, __kueue_part: gpu_nodes}

- name: Taint and time-slice the GPU nodes
  gpuops.kueue.node_taints:
  module_defaults:
    gpuops.kueue.node_taints: "{{ __kueue_gpu_nodes_options }}"
  register: kueue_gpu_nodes_result

- name: Keep all that was written in the result
  vars:
    __kueue_gpu_nodes_earlier: "{{ __kueue_gpu_nodes_sliced | default([]) if __kueue_site_parts is defined else [] }}"
  ansible.builtin.set_fact:
    kueue_gpu_nodes_result: >-
      {{ kueue_gpu_nodes_result
         | combine({'changed': true, 'changes': (__kueue_gpu_nodes_earlier + kueue_gpu_nodes_result.changes) | unique}
                   if __kueue_gpu_nodes_earlier else {}) }}
    __kueue_gpu_nodes_sliced: []
