---
kueue_clusters:
  hosts:
    sandbox:
  vars:
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    repository: "{{ inventory_dir | dirname | dirname | dirname }}"
    kueue_kubeconfig: "{{ lookup('ansible.builtin.env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/kubeconfig"
    kueue_layout: "{{ repository }}/examples/lab/layout.yml"
