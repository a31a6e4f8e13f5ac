---
requires_ansible: ">=2.16.0"
action_groups:
  kueue:
    - checkpoint
    - cluster_info
    - doctor
    - install_info
    - job_info
    - kueue_config
    - migration
    - node_taints
    - objects
    - olm_operator
    - openshift_ai
    - plan_info
    - quota_advise
    - quota_export
    - quota_forecast
    - quota_plan
    - quota_render
    - uninstall
    - upstream_release
    - usage_info
    - workload
