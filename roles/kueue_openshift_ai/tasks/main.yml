---
# The switch waits for the operator before any project opts in.
- name: Connect OpenShift AI
  ansible.builtin.include_tasks: "{{ __kueue_openshift_ai_step }}.yml"
  loop: >-
    {{ ['_settled'] if not __kueue_openshift_ai_is_due
       else ['_switch', '_connect'] if __kueue_openshift_ai_switches_first else ['_connect'] }}
  loop_control: {loop_var: __kueue_openshift_ai_step, extended: true}  # or Ansible merges the loops of several clusters

- name: Add any frameworks that OpenShift AI needs
  ansible.builtin.include_tasks: "{{ __kueue_openshift_ai_step }}.yml"
  loop: >-
    {{ ['_frameworks' if __kueue_openshift_ai_lacks_frameworks else '',
        '_notes' if __kueue_openshift_ai_plan is not defined else ''] | select | list }}
  loop_control: {loop_var: __kueue_openshift_ai_step, extended: true}
