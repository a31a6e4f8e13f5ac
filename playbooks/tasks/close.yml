---
- name: Say that the run has applied its plan
  ansible.builtin.debug:
    msg: "{{ __kueue_site_plan['_first_plan']['closing'] }}"
