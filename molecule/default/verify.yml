---
- name: Verify the lab
  hosts: sandbox
  gather_facts: false
  module_defaults:
    group/gpuops.kueue.kueue:
      kubeconfig: "{{ kueue_kubeconfig }}"
  tasks:
    - name: Read the cluster
      gpuops.kueue.cluster_info:
      register: cluster

    - name: Check the operator, the nodes and the queues
      vars:
        objects: "{{ (cluster.snapshot | from_json)['items'] }}"
        queues: "{{ objects | selectattr('kind', 'in', ['ClusterQueue', 'LocalQueue']) }}"
        tainted: "{{ objects | selectattr('kind', 'eq', 'Node') | selectattr('spec.taints', 'defined') }}"
        openshift_ai: "{{ objects | selectattr('kind', 'eq', 'DataScienceCluster') | first }}"
      ansible.builtin.assert:
        that:
          - queues | map(attribute='metadata.name') | sort == ['local-queue', 'local-queue', 'team-a-cq', 'team-b-cq']
          - queues | map(attribute='status.conditions.0.status') | unique == ['True']
          - tainted | map(attribute='metadata.name') | sort == ['gpu-1', 'gpu-2']
          - openshift_ai.spec.components.kueue.managementState == 'Unmanaged'

    - name: Submit both RayClusters in a plan that knows only the cluster
      gpuops.kueue.quota_plan:
        what_if:
          - name: Team A takes its GPUs back
            steps:
              - submit: "{{ repository }}/examples/lab/raycluster-dev.yml"
                expect: {admitted: [team-b/raycluster-dev]}
              - submit: "{{ repository }}/examples/lab/raycluster-prod.yml"
                expect: {admitted: [team-a/raycluster-prod], evicted: [team-b/raycluster-dev]}
