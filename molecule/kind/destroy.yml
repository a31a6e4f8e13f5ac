---
- name: Delete the cluster, unless it was given
  hosts: cluster
  gather_facts: false
  tasks:
    - name: Stop here if a cluster was given
      ansible.builtin.meta: end_host
      when: given_kubeconfig | length > 0

    - name: Delete the kind cluster
      ansible.builtin.command:
        argv: [kind, delete, cluster, "--name={{ kind_name }}", "--kubeconfig={{ kind_kubeconfig }}"]
      changed_when: true

    - name: Delete its kubeconfig
      ansible.builtin.file:
        path: "{{ kind_kubeconfig }}"
        state: absent
