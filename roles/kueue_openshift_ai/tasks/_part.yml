---
- name: Hand this role's options to the plan of site.yml
  ansible.builtin.set_fact:
    __kueue_site_openshift_ai: "{{ __kueue_openshift_ai_part }}"
