---
requires_ansible: ">=2.16.0"
action_groups:
  kueue:
    - cluster_info
    - kueue_config
    - node_taints
    - objects
    - olm_operator
    - openshift_ai
    - quota_plan
