---
# On top of site.yml.
kueue_layout: inputs/moved.yml
kueue_prune: true
kueue_allow: [evicts-running-work, exposes-running-work, over-quota, enables-fair-sharing]
kueue_scheduler: {preemption_policy: FairSharing}
kueue_gpu_nodes_taints: ["nvidia.com/gpu=Exists:NoSchedule", "tenant=ml:NoSchedule"]
kueue_viz_version: 0.17.8
kueue_appwrapper_wrapped_kinds: [{group: jobset.x-k8s.io, resource: jobsets}]
kueue_openshift_ai_hardware_profiles:
  - {name: queued-gpu, local_queue: local-queue, resources: {cpu: 4, nvidia.com/gpu: 1}}
