---
- name: Say what would be lost
  ansible.builtin.debug:
    msg:
      lost: "{{ __kueue_uninstall_plan.lost }}"
      kept: "{{ __kueue_uninstall_plan.kept }}"
      obstacles: "{{ __kueue_uninstall_plan.obstacles }}"
