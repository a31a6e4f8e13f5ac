---
__kueue_gpu_nodes_options: >-
  {{ lookup('gpuops.kueue.playbook', 'options.of_role', 'kueue_gpu_nodes', 'node_taints')
     | combine({'nodes': kueue_gpu_nodes_names, 'node_labels': kueue_gpu_nodes_labels}) }}
