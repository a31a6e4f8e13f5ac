---
- name: Publish what the roles' own plans would
  vars:
    __kueue_found: "{{ kueue_queues_result['_parts'] }}"
  ansible.builtin.set_fact:
    __kueue_site_plan: {_first_plan: "{{ kueue_queues_result['_first_plan'] }}", _steps: "{{ kueue_queues_result['_steps'] }}"}
    __kueue_operator_plan: "{{ __kueue_found.operator }}"
    __kueue_lws_plan: "{{ __kueue_found.lws | default({'pending': []}) }}"
    __kueue_gpu_nodes_plan: {}
    __kueue_openshift_ai_plan: "{{ __kueue_found.openshift_ai | default({}) }}"
    kueue_operator_scheduler: "{{ __kueue_found.operator.scheduler }}"
    kueue_lws_frameworks: "{{ __kueue_site_parts.lws.frameworks | default([]) }}"
    kueue_appwrapper_frameworks: "{{ __kueue_site_parts.appwrapper.frameworks | default([]) }}"
    kueue_openshift_ai_frameworks: "{{ __kueue_site_openshift_ai.frameworks if __kueue_found.openshift_ai.installed | default(false) else [] }}"
    kueue_openshift_ai_frameworks_if_available: >-
      {{ __kueue_site_openshift_ai.frameworks_if_available if __kueue_found.openshift_ai.installed | default(false) else [] }}
    kueue_gpu_nodes_upcoming: "{{ __kueue_found.nodes.upcoming | default([]) }}"
    kueue_gpu_nodes_result: {changed: false, skipped: true}
    kueue_openshift_ai_result: {changed: false, skipped: true}
