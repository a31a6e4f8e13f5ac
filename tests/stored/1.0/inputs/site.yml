---
kueue_layout: inputs/layout.yml
kueue_operator_frameworks: [BatchJob, JobSet]
kueue_lws_enabled: true
kueue_appwrapper_enabled: true
kueue_appwrapper_manifest: inputs/appwrapper-release.yml
kueue_viz_enabled: true
kueue_viz_routes: true
kueue_viz_domain: apps.example.com
kueue_gpu_nodes_taints: ["nvidia.com/gpu=Exists:NoSchedule", "restricted=yes:NoSchedule"]
kueue_gpu_nodes_remove_taints: [old]
kueue_gpu_nodes_time_slicing_replicas: 4
kueue_openshift_ai_projects: [vision]
kueue_openshift_ai_hardware_profiles:
  - {name: queued-gpu, local_queue: local-queue, resources: {cpu: 2, nvidia.com/gpu: {default: 1, max: 2}}}
