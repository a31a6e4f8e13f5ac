---
- name: Give a node pretend GPUs
  hosts: cluster
  gather_facts: false
  vars:
    gpus: {nvidia.com/gpu: "4"}
    patch:
      metadata:
        labels: {gpuops.kueue/pretend-gpus: "true"}
      status: {capacity: "{{ gpus }}", allocatable: "{{ gpus }}"}
  tasks:
    # An extended resource needs no device plugin: pods that ask for it are scheduled and started.
    - name: Label the node and advertise the GPUs
      ansible.builtin.command:
        argv: "{{ kubectl + ['patch', 'node', gpu_node, '--subresource=status', '--patch=' ~ patch | to_json] }}"
      register: patched
      changed_when: "'no change' not in patched.stdout"
