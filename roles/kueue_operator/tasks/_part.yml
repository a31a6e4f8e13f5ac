---
- name: Hand this role's options to the plan of site.yml
  ansible.builtin.set_fact:
    __kueue_site_operator: "{{ __kueue_operator_part }}"
