---
__kueue_gpu_nodes_options: >-
  {{ lookup('gpuops.kueue.playbook', 'options.of_role', 'kueue_gpu_nodes', 'node_taints')
     | combine({'nodes': kueue_gpu_nodes_names, 'node_labels': kueue_gpu_nodes_labels}) }}

# What the gate plans.
__kueue_gpu_nodes_part:
  options: "{{ __kueue_gpu_nodes_options }}"

# A plan that found nothing to do saves the calls, if it had these options and nothing has run since.
__kueue_gpu_nodes_is_due: >-
  {{ __kueue_gpu_nodes_settled | default({}) != __kueue_gpu_nodes_options or kueue_gpu_nodes_result is defined }}
