---
- name: Take in the add-ons
  ansible.builtin.include_role: {name: "gpuops.kueue.{{ __kueue_add_on.role }}", tasks_from: "{{ __kueue_add_on.tasks }}"}
  loop: "{{ __kueue_add_ons }}"
  loop_control: {loop_var: __kueue_add_on, label: "{{ __kueue_add_on.role }}", extended: true}
