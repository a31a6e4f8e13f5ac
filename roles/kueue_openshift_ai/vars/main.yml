---
__kueue_openshift_ai_options:
  queues: "{{ kueue_openshift_ai_queues }}"
  default_cluster_queue: "{{ kueue_openshift_ai_default_cluster_queue }}"
  default_local_queue: "{{ kueue_openshift_ai_default_local_queue }}"
  existing_default_queue: "{{ kueue_openshift_ai_existing_default_queue }}"
  dashboard: "{{ kueue_openshift_ai_dashboard }}"
  projects: "{{ kueue_openshift_ai_projects }}"
  hardware_profiles: "{{ kueue_openshift_ai_hardware_profiles }}"
  wait: "{{ kueue_openshift_ai_wait }}"
  wait_timeout: "{{ kueue_openshift_ai_wait_timeout }}"

# What OpenShift AI puts in a Kueue resource of its own making, and never adds to one that exists.
__kueue_openshift_ai_frameworks: [Deployment, Pod, PyTorchJob, RayCluster, RayJob, StatefulSet]
__kueue_openshift_ai_frameworks_if_available: [SparkApplication, TrainJob]

__kueue_openshift_ai_names_queues: "{{ (kueue_openshift_ai_hardware_profiles + kueue_openshift_ai_projects) | length > 0 }}"
