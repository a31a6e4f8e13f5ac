---
- name: Hand this role's options to the plan of site.yml
  ansible.builtin.set_fact:
    __kueue_site_nodes: "{{ lookup('gpuops.kueue.playbook', 'gate.part_of', 'kueue_gpu_nodes') if __kueue_enabled.nodes else {} }}"
