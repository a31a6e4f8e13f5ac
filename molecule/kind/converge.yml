---
- name: Install Kueue and LeaderWorkerSet, taint the GPU node, and apply the queues
  ansible.builtin.import_playbook: ../../playbooks/site.yml
  when: installs_kueue | bool

- name: Do the rest where Kueue runs already, outside the cluster or in it
  hosts: cluster
  gather_facts: false
  module_defaults:
    group/gpuops.kueue.kueue:
      kubeconfig: "{{ kueue_kubeconfig }}"
  tasks:
    - name: Taint the GPU node and apply the queues
      ansible.builtin.include_role:
        name: "{{ item }}"
      loop: [gpuops.kueue.kueue_gpu_nodes, gpuops.kueue.kueue_queues]
      when: not installs_kueue | bool
