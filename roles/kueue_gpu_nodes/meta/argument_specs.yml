---
argument_specs:
  main:
    short_description: Taint and time-slice GPU nodes
    description: The module M(gpuops.kueue.node_taints) describes each setting in full.
    options: &options
      kueue_gpu_nodes_vendors:
        description: Whose GPU nodes to find, unless names, labels or a resource select the nodes.
        type: list
        elements: str
        choices: [nvidia, amd]
        default: [nvidia, amd]
      kueue_gpu_nodes_names:
        description: Select these nodes.
        type: list
        elements: str
        default: []
      kueue_gpu_nodes_labels:
        description: Select the nodes that have all of these labels.
        type: dict
        default: {}
      kueue_gpu_nodes_resource:
        description: Select the nodes that offer this resource.
        type: str
        default: ""
      kueue_gpu_nodes_taints:
        description: Taints to add. When unset, NVIDIA nodes get C(nvidia.com/gpu=Exists:NoSchedule).
        type: list
        elements: raw
      kueue_gpu_nodes_remove_taints:
        description: Taints to remove. A key alone stands for any value and effect.
        type: list
        elements: raw
        default: []
      kueue_gpu_nodes_allow_eviction:
        description: Allow a C(NoExecute) taint, which evicts running pods.
        type: bool
        default: false
      kueue_gpu_nodes_update_machine_sets:
        description: Whether the nodes' MachineSets change too.
        type: bool
        default: true
      kueue_gpu_nodes_machine_sets:
        description: More MachineSets to change, such as those that are scaled to zero.
        type: list
        elements: str
        default: []
      kueue_gpu_nodes_time_slicing_replicas:
        description: The slices of each NVIDIA GPU; V(1) for whole GPUs. When unset, slicing is left as it is.
        type: int
      kueue_gpu_nodes_wait:
        description: Wait until the nodes offer their slices. Defaults to C(kueue_wait), or true.
        type: bool
      kueue_gpu_nodes_wait_timeout:
        description: The seconds to wait at most. Defaults to C(kueue_wait_timeout), or 600.
        type: int
  plan:
    short_description: Work out the changes, write nothing, and set kueue_gpu_nodes_upcoming
    description: It finds the nodes and checks the taints, so that a mistake can end a run before any write.
    options: *options
