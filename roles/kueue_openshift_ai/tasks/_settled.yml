---
- name: Leave OpenShift AI alone, since a plan has just found nothing to do
  ansible.builtin.set_fact:
    kueue_openshift_ai_result: {changed: false, skipped: true}
