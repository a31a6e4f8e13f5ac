---
# An empty value leaves the cluster's setting alone. meta/argument_specs.yml describes each variable.
kueue_operator_method: auto

kueue_operator_channel: ""
kueue_operator_starting_csv: ""
kueue_operator_approval: ""
kueue_operator_namespace: ""
kueue_operator_source: ""
kueue_operator_source_namespace: ""
kueue_operator_cert_manager_channel: ""
kueue_operator_jobset_channel: ""

kueue_operator_manifest: ""

kueue_operator_frameworks: []
kueue_operator_frameworks_if_available: >-
  {{ [] if kueue_operator_frameworks else
     ['BatchJob', 'MPIJob', 'RayJob', 'RayCluster', 'JobSet', 'Pod', 'PaddleJob', 'PyTorchJob', 'TFJob', 'XGBoostJob',
      'Deployment', 'AppWrapper'] }}
kueue_operator_remove_frameworks: []
kueue_operator_preemption_policy: "{{ kueue_scheduler.preemption_policy | default('') }}"
kueue_operator_label_policy: "{{ kueue_scheduler.label_policy | default('') }}"
kueue_operator_gang_scheduling: ""
kueue_operator_settings: {}

kueue_operator_wait_timeout: 900
