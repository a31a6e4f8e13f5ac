---
__kueue_enabled:
  operator: true
  lws: "{{ kueue_lws_enabled | default(false) | bool }}"
  appwrapper: "{{ kueue_appwrapper_enabled | default(false) | bool }}"
  viz: "{{ kueue_viz_enabled | default(false) | bool }}"
  nodes: "{{ kueue_gpu_nodes_enabled | default(true) | bool }}"
  openshift_ai: "{{ kueue_openshift_ai_enabled | default(true) | bool }}"

# What each role's tasks/_part.yml has handed in. With this set, every gate plans the whole run.
__kueue_site_parts: "{{ lookup('gpuops.kueue.playbook', 'gate.enabled_parts', __kueue_enabled) }}"

# The later plans of a run keep to the settings of the first, and each foresees the nodes by itself.
kueue_queues_scheduler: "{{ kueue_scheduler | default({}, true) | combine(kueue_operator_scheduler | default({})) }}"
kueue_queues_upcoming: []
