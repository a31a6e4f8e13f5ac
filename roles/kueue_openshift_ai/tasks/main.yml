---
# A plan that found nothing to do saves one call, if it had these options and nothing has run since.
- name: Connect OpenShift AI to Kueue
  gpuops.kueue.openshift_ai:
    queue_plan: "{{ kueue_queues_result.plan | default(omit) if ansible_check_mode else omit }}"
  module_defaults:
    gpuops.kueue.openshift_ai: "{{ __kueue_openshift_ai_options }}"
  register: kueue_openshift_ai_result
  when: __kueue_openshift_ai_settled | default({}) != __kueue_openshift_ai_options or kueue_openshift_ai_result is defined

- name: Add the frameworks that OpenShift AI needs
  gpuops.kueue.kueue_config:
    frameworks: "{{ __kueue_openshift_ai_frameworks.required }}"
    frameworks_if_available: "{{ __kueue_openshift_ai_frameworks.if_available }}"
    wait_timeout: "{{ kueue_openshift_ai_wait_timeout }}"
  when:
    - kueue_openshift_ai_result.installed | default(__kueue_openshift_ai_plan.installed)
    - __kueue_openshift_ai_frameworks.required is not subset(kueue_operator_scheduler.frameworks | default([]))

- name: Say what was skipped in OpenShift AI
  ansible.builtin.debug:
    msg: "{{ kueue_openshift_ai_result.notes }}"
  when: __kueue_openshift_ai_plan is not defined and kueue_openshift_ai_result.notes | length > 0
