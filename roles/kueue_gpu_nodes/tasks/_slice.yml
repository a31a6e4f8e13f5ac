---
# site.yml slices before the queues, whose quota may be a share of the slices, and taints after them.
- name: Pass the gate
  ansible.builtin.import_role: {name: gpuops.kueue.kueue_queues, tasks_from: _gate}
  vars: {__kueue_step: slices, __kueue_part: gpu_nodes}

- name: Time-slice the GPU nodes
  gpuops.kueue.node_taints:
    taints: []
    remove_taints: []
  module_defaults:
    gpuops.kueue.node_taints: "{{ __kueue_gpu_nodes_options }}"
  register: kueue_gpu_nodes_result

- name: Remember those writes for the role's result
  ansible.builtin.set_fact:
    __kueue_gpu_nodes_sliced: "{{ kueue_gpu_nodes_result.changes }}"
