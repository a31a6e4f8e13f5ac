---
# The queues may not exist yet. check.yml looks at them, once their plan is known.
- name: Plan OpenShift AI
  gpuops.kueue.openshift_ai:
    check_queues: false
  module_defaults:
    gpuops.kueue.openshift_ai: "{{ __kueue_openshift_ai_options }}"
  check_mode: true
  changed_when: false
  register: __kueue_openshift_ai_plan

- name: Publish the frameworks that OpenShift AI needs
  ansible.builtin.set_fact:
    kueue_openshift_ai_frameworks: "{{ __kueue_openshift_ai_frameworks.required if __kueue_openshift_ai_plan.installed else [] }}"
    kueue_openshift_ai_frameworks_if_available: >-
      {{ __kueue_openshift_ai_frameworks.if_available if __kueue_openshift_ai_plan.installed else [] }}
    __kueue_openshift_ai_settled: >-
      {{ __kueue_openshift_ai_options
         if not __kueue_openshift_ai_plan.installed
         or (__kueue_openshift_ai_plan.ready and not __kueue_openshift_ai_plan.changes) else {} }}

- name: Say what will change in OpenShift AI, and what is skipped
  ansible.builtin.debug:
    msg: "{{ __kueue_openshift_ai_plan.changes + __kueue_openshift_ai_plan.notes or 'Nothing.' }}"
