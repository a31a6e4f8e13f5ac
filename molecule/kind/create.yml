---
- name: Create the cluster, unless one was given
  hosts: cluster
  gather_facts: false
  tasks:
    - name: Stop here if a cluster was given
      ansible.builtin.meta: end_host
      when: given_kubeconfig | length > 0

    - name: Make a folder for the kubeconfig
      ansible.builtin.file:
        path: "{{ kind_kubeconfig | dirname }}"
        state: directory
        mode: "0755"

    - name: Create the kind cluster
      ansible.builtin.command:
        argv:
          - kind
          - create
          - cluster
          - --name={{ kind_name }}
          - --config={{ scenario_files }}/kind.yml
          - --kubeconfig={{ kind_kubeconfig }}
          - --wait=5m
        creates: "{{ kind_kubeconfig }}"
