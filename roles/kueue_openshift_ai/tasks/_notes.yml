---
- name: Say what was skipped in OpenShift AI
  ansible.builtin.debug:
    msg: "{{ kueue_openshift_ai_result.notes or 'Nothing.' }}"
