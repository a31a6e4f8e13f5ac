---
# What propose.yml hands to apply_approved.yml.

# The artifacts of job slices merge by their top-level keys, so each host has one. The hash keeps a-b apart from a.b.
__kueue_artifact_name: >-
  kueue_plan_{{ inventory_hostname | regex_replace('[^A-Za-z0-9]', '_') }}_{{ (inventory_hostname | hash('sha256'))[:8] }}
__kueue_approved: "{{ lookup('ansible.builtin.vars', __kueue_artifact_name, default={}) }}"

# The rest needs the plans of site.yml.
__kueue_artifact:
  digest: "{{ kueue_queues_result.plan.digest }}"
  installation_digest: >-
    sha256:{{ [kueue_queues_result.plan.cluster.id, __kueue_installation_steps] | to_json(sort_keys=true) | hash('sha256') }}
  summary: "{{ kueue_queues_result.plan.verdict.summary }}"

# The plan's digest knows these only by their risks.
__kueue_installation_steps:
  operator: "{{ __kueue_operator_plan.summary if __kueue_operator_plan.pending else [] }}"
  lws: "{{ __kueue_lws_plan.summary if __kueue_lws_plan.pending | default([]) else [] }}"
  nodes: "{{ __kueue_gpu_nodes_plan.changes | default([]) + __kueue_gpu_nodes_plan.upcoming | default([]) }}"
  openshift_ai: "{{ __kueue_openshift_ai_check.changes | default(__kueue_openshift_ai_plan.changes) | default([]) }}"
  appwrapper: "{{ __kueue_appwrapper_plan.changes | default([]) }}"
  viz: "{{ __kueue_viz_plan.changes | default([]) }}"

__kueue_risks: "{{ kueue_queues_result.plan.findings | selectattr('severity', 'eq', 'risk') | list }}"
