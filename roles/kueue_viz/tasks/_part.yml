---
- name: Choose the release
  ansible.builtin.import_tasks: release.yml
  when: kueue_viz_state == 'present'

- name: Hand this role's options to the plan of site.yml
  ansible.builtin.set_fact:
    __kueue_site_viz: "{{ __kueue_viz_part }}"
