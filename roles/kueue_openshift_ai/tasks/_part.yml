---
- name: Hand this role's options to the plan of site.yml
  ansible.builtin.set_fact:
    __kueue_site_openshift_ai: "{{ lookup('gpuops.kueue.playbook', 'gate.part_of', 'kueue_openshift_ai') if __kueue_enabled.openshift_ai else {} }}"
