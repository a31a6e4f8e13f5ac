---
- name: Check the variables, and that a release of KueueViz fits them
  gpuops.kueue.checkpoint:
    refusal: >-
      {{ lookup('gpuops.kueue.playbook', 'options.fault_of_role', 'kueue_viz')
         or (__kueue_viz_refusal if kueue_viz_state == 'present' else '') }}

- name: Hand this role's options to the plan of site.yml
  ansible.builtin.set_fact:
    __kueue_site_viz: "{{ __kueue_viz_part }}"
