---
- name: Start the sandbox
  hosts: sandbox
  gather_facts: false
  tasks:
    - name: Make sure that no variable aims the run at another cluster
      ansible.builtin.assert:
        that: lookup('ansible.builtin.env', 'K8S_AUTH_HOST', 'K8S_AUTH_API_KEY', 'K8S_AUTH_CONTEXT', wantlist=true) is not any
        fail_msg: Unset the K8S_AUTH_* variables. They would take the place of the sandbox's kubeconfig.
        quiet: true

    - name: Run the sandbox until its kubeconfig is deleted, or for an hour
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, tests.sandbox.serve, "{{ kueue_kubeconfig }}"]
        chdir: "{{ repository }}"
        creates: "{{ kueue_kubeconfig }}"
      async: 3600
      poll: 0

    - name: Wait for the sandbox
      ansible.builtin.wait_for:
        path: "{{ kueue_kubeconfig }}"
        search_regex: current-context
        timeout: 300
        msg: The sandbox did not start. `make sandbox` shows why.
