---
# docs/testing-on-kind.md describes the environment variables.
kueue_clusters:
  hosts:
    cluster:
  vars:
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    scenario_files: "{{ inventory_dir | dirname }}/files"
    kind_name: gpuops-kueue
    kind_kubeconfig: "{{ inventory_dir | dirname | dirname | dirname }}/.cache/kind.kubeconfig"
    given_kubeconfig: "{{ lookup('ansible.builtin.env', 'KUEUE_KIND_KUBECONFIG') }}"
    installs_kueue: "{{ lookup('ansible.builtin.env', 'KUEUE_KIND_INSTALL') | default(true, true) }}"
    gpu_node: "{{ lookup('ansible.builtin.env', 'KUEUE_KIND_NODE') | default(kind_name ~ '-worker2', true) }}"
    kubectl: [kubectl, --kubeconfig, "{{ kueue_kubeconfig }}"]

    kueue_kubeconfig: >-
      {{ undef(hint='Unset the K8S_AUTH_* variables. They would aim the run at another cluster.')
         if query('ansible.builtin.env', 'K8S_AUTH_HOST', 'K8S_AUTH_API_KEY', 'K8S_AUTH_CONTEXT') is any
         else given_kubeconfig or kind_kubeconfig }}
    kueue_layout: "{{ scenario_files }}/layout.yml"
    kueue_lws_enabled: true
    kueue_gpu_nodes_names: ["{{ gpu_node }}"]
