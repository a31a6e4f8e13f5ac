---
- name: End the sandbox
  hosts: sandbox
  gather_facts: false
  tasks:
    - name: Delete its kubeconfig, which ends it
      ansible.builtin.file:
        path: "{{ kueue_kubeconfig }}"
        state: absent
