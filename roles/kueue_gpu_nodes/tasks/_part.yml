---
- name: Hand this role's options to the plan of site.yml
  ansible.builtin.set_fact:
    __kueue_site_nodes: "{{ __kueue_gpu_nodes_part }}"
