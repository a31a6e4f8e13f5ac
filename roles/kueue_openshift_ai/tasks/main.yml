---
- name: Wait for the operator before any project opts in
  ansible.builtin.import_tasks: _switch.yml
  when: __kueue_openshift_ai_is_due and __kueue_openshift_ai_switches_first

- name: Connect OpenShift AI, unless a plan has just found nothing to do
  ansible.builtin.import_tasks: _connect.yml
  when: __kueue_openshift_ai_is_due

- name: Add the frameworks that OpenShift AI needs
  ansible.builtin.import_tasks: _frameworks.yml
  when:
    - kueue_openshift_ai_result.installed | default(__kueue_openshift_ai_plan.installed)
    - __kueue_openshift_ai_frameworks.required is not subset(kueue_operator_scheduler.frameworks | default([]))

- name: Say what was skipped in OpenShift AI
  ansible.builtin.debug:
    msg: "{{ kueue_openshift_ai_result.notes }}"
  when: __kueue_openshift_ai_plan is not defined and kueue_openshift_ai_result.notes | length > 0
