---
- name: Say what is to be done for Kueue
  ansible.builtin.debug:
    msg: "{{ __kueue_operator_plan.summary }}"
