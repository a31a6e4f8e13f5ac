---
# A plan that found nothing to do saves one call, if it had these options and nothing has run since.
- name: Taint and time-slice the GPU nodes
  gpuops.kueue.node_taints:
  module_defaults:
    gpuops.kueue.node_taints: "{{ __kueue_gpu_nodes_options }}"
  register: kueue_gpu_nodes_result
  when: __kueue_gpu_nodes_settled | default({}) != __kueue_gpu_nodes_options or kueue_gpu_nodes_result is defined

- name: Say which GPU nodes were left alone
  ansible.builtin.debug:
    msg: "{{ kueue_gpu_nodes_result.notes }}"
  when: __kueue_gpu_nodes_plan is not defined and kueue_gpu_nodes_result.notes | length > 0
