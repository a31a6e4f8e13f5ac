---
- name: Say what the upgrade brings about
  ansible.builtin.debug:
    msg: "{{ __kueue_operator_upgrade.summary }}"
