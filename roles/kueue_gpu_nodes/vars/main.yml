---
__kueue_gpu_nodes_options:
  vendors: "{{ kueue_gpu_nodes_vendors }}"
  nodes: "{{ kueue_gpu_nodes_names }}"
  node_labels: "{{ kueue_gpu_nodes_labels }}"
  resource: "{{ kueue_gpu_nodes_resource }}"
  taints: "{{ kueue_gpu_nodes_taints }}"
  remove_taints: "{{ kueue_gpu_nodes_remove_taints }}"
  allow_eviction: "{{ kueue_gpu_nodes_allow_eviction }}"
  update_machine_sets: "{{ kueue_gpu_nodes_update_machine_sets }}"
  machine_sets: "{{ kueue_gpu_nodes_machine_sets }}"
  time_slicing_replicas: "{{ kueue_gpu_nodes_time_slicing_replicas }}"
  wait: "{{ kueue_gpu_nodes_wait }}"
  wait_timeout: "{{ kueue_gpu_nodes_wait_timeout }}"
