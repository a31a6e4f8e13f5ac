---
kueue_gpu_nodes_vendors: [nvidia, amd]
kueue_gpu_nodes_names: []
kueue_gpu_nodes_labels: {}
kueue_gpu_nodes_resource: ""
kueue_gpu_nodes_taints: null
kueue_gpu_nodes_remove_taints: []
kueue_gpu_nodes_allow_eviction: false
kueue_gpu_nodes_update_machine_sets: true
kueue_gpu_nodes_machine_sets: []
kueue_gpu_nodes_time_slicing_replicas: null
kueue_gpu_nodes_wait: "{{ true if kueue_wait | default('') in ['', none] else kueue_wait }}"
kueue_gpu_nodes_wait_timeout: "{{ 600 if kueue_wait_timeout | default('') in ['', none] else kueue_wait_timeout }}"
