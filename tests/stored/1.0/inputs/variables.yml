---
# The sets of variables, one for each host. `short` also gets kueue_<option> for every option of every module, and
# `long` gets every role variable on top of that.
least:
  kueue_dest: a-folder
  kueue_workload: job.yml
  kueue_upgrade_confirm: true
  kueue_lws_enabled: true
  kueue_appwrapper_enabled: true
  kueue_viz_enabled: true
"off":
  kueue_lws_enabled: false
  kueue_appwrapper_enabled: false
  kueue_viz_enabled: false
  kueue_gpu_nodes_enabled: false
  kueue_openshift_ai_enabled: false
  kueue_viz_state: absent
  kueue_apply: false
# As a survey leaves them.
blank:
  [kueue_allow, kueue_prune, kueue_retire, kueue_show, kueue_wait, kueue_wait_timeout, kueue_host, kueue_api_key,
   kueue_ignore, kueue_grace_period, kueue_time_limit, kueue_workload_queue, kueue_uninstall_also,
   kueue_uninstall_wait_timeout, kueue_uninstall_confirm, kueue_approved_digest]
short:
  kueue_scheduler: {preemption_policy: FairSharing, label_policy: None}
  kueue_workload: {kind: Job}
  kueue_workload_namespace: a-namespace
  kueue_workload_queue: a-queue
  kueue_workload_priority_class: a-class
  kueue_uninstall_also: [job-set]
  kueue_uninstall_confirm: true
  kueue_uninstall_delete_jobs: true
  kueue_uninstall_wait_timeout: 77
long:
  kueue_apply: false
  kueue_prune: false
  kueue_wait: true
  kueue_show: false
  kueue_queues_retire: drain
  kueue_gpu_nodes_wait: false
  kueue_openshift_ai_wait: false
  kueue_queues_wait: false
  kueue_operator_preemption_policy: Classical
  kueue_operator_label_policy: QueueName
  kueue_lws_method: olm
  kueue_viz_state: present
  kueue_viz_version: 0.17.8
  kueue_viz_login: false
  kueue_appwrapper_wrapped_kinds: [{group: example.com, resource: things}]
# The role kueue_lws follows these.
operator:
  [kueue_operator_method, kueue_operator_source, kueue_operator_source_namespace, kueue_operator_cert_manager_channel,
   kueue_operator_wait_timeout]

# Playbooks, and lists of roles' entry points. apply_approved.yml is run on the sandbox.
runs:
  site: {hosts: [least, blank, "off", short, long]}
  propose: {hosts: [least, long]}
  plan: {hosts: [least, blank, short, long]}
  doctor: {hosts: [least, blank, short]}
  export: {hosts: [least, short]}
  forecast: {hosts: [least, blank, short]}
  render: {hosts: [least, short]}
  snapshot: {hosts: [least, short]}
  submit: {hosts: [least, blank, short]}
  uninstall: {hosts: [least, blank, short]}
  upgrade: {hosts: [least, long]}
  roles:
    hosts: [least, "off", long]
    roles: [kueue_viz, kueue_appwrapper, kueue_openshift_ai, kueue_lws, kueue_operator, kueue_gpu_nodes, kueue_queues]
  entry_points:
    hosts: [operator]
    roles:
      [kueue_viz/plan, kueue_appwrapper/plan, kueue_lws/plan, kueue_lws/install, kueue_openshift_ai/plan,
       kueue_operator/plan, kueue_operator/install, kueue_operator/upgrade, kueue_gpu_nodes/plan, kueue_queues/plan,
       kueue_openshift_ai/check, kueue_queues/apply]
