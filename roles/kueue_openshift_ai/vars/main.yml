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

# An older Kueue does without these two.
__kueue_openshift_ai_optional: [SparkApplication, TrainJob]
__kueue_openshift_ai_required: >-
  {{ kueue_openshift_ai_result.frameworks | default(kueue_openshift_ai_frameworks)
     | reject('in', __kueue_openshift_ai_optional) | list }}

__kueue_openshift_ai_names_queues: "{{ (kueue_openshift_ai_hardware_profiles + kueue_openshift_ai_projects) | length > 0 }}"
