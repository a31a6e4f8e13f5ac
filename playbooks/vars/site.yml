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

# A check writes nothing, so its first plan needs no later gate.
__kueue_gate_tasks: "{{ '_nothing' if ansible_check_mode else '_plan_again' }}"

# The later plans of a run keep to the settings of the first, and each foresees the nodes by itself.
kueue_queues_scheduler: "{{ kueue_scheduler | default({}, true) | combine(kueue_operator_scheduler | default({})) }}"
kueue_queues_upcoming: []

__kueue_add_ons: "{{ lookup('gpuops.kueue.playbook', 'site.add_ons', __kueue_enabled) }}"
__kueue_site_steps: >-
  {{ lookup('gpuops.kueue.playbook', 'site.steps', __kueue_enabled, kueue_queues_result['_steps'], kueue_queues_result['_parts']) }}
# propose.yml writes nothing, whatever the extra variables say.
__kueue_site_applies: >-
  {{ __kueue_approval_step | default('') != 'propose' and kueue_queues_apply | default(kueue_apply) | default(true) | bool }}
__kueue_site_closes: >-
  {{ __kueue_site_applies | bool and not ansible_check_mode and kueue_queues_result['_first_plan']['closing'] | default('') != '' }}
