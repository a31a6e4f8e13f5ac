---
- name: Check OpenShift AI against the queues as they will be
  when:
    - __kueue_openshift_ai_plan.installed | default(true)
    - (kueue_openshift_ai_hardware_profiles + kueue_openshift_ai_projects) | length > 0
      or kueue_queues_result.plan.changes | default([]) | length > 0
  block:
    - name: Check the hardware profiles, the projects and the operator's default queue
      gpuops.kueue.openshift_ai:
        queue_plan: "{{ kueue_queues_result.plan | default(omit) }}"
      module_defaults:
        gpuops.kueue.openshift_ai: "{{ __kueue_openshift_ai_options }}"
      check_mode: true
      changed_when: false
      register: __kueue_openshift_ai_check

    - name: Remember that the new queues leave something to do
      ansible.builtin.set_fact:
        __kueue_openshift_ai_settled: {}
      when: __kueue_openshift_ai_check.changes | length > 0
