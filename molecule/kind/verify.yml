---
- name: Verify that the predicted preemption happens
  hosts: cluster
  gather_facts: false
  module_defaults:
    group/gpuops.kueue.kueue:
      kubeconfig: "{{ kueue_kubeconfig }}"
  vars:
    jobs: ["{{ scenario_files }}/job-borrower.yml", "{{ scenario_files }}/job-owner.yml"]
  tasks:
    - name: Check that both controllers are available
      ansible.builtin.command:
        argv: >-
          {{ kubectl + ['wait', '--for=condition=Available', '--timeout=5m', '--namespace=' ~ item ~ '-system',
                        'deployment/' ~ item ~ '-controller-manager'] }}
      loop: [kueue, lws]
      changed_when: false
      when: installs_kueue | bool

    - name: Predict what the two Jobs do
      gpuops.kueue.quota_plan:
        what_if:
          - name: The owner takes its GPUs back
            steps:
              - submit: "{{ jobs[0] }}"
                expect: {admitted: [borrower/train], evicted: []}
              - submit: "{{ jobs[1] }}"
                expect: {admitted: [owner/train], evicted: [borrower/train]}
      register: predicted

    - name: Submit them, and compare
      block:
        - name: Run each Job in turn
          ansible.builtin.include_tasks: tasks/run_job.yml
          loop: "{{ jobs }}"
          loop_control: {loop_var: job_file}

        # With kubectl, so that the collection is not its own witness.
        - name: Read what happened, once the victim's pod is gone
          ansible.builtin.command:
            argv: "{{ kubectl + ['get', 'workloads.kueue.x-k8s.io,jobs,pods', '--namespace=' ~ item, '--output=json'] }}"
          loop: [borrower, owner]
          register: seen
          changed_when: false
          until: item == 'owner' or 'Pod' not in (seen.stdout | from_json)['items'] | map(attribute='kind')
          retries: 30
          delay: 2

        - name: Compare it with the prediction
          vars:
            outcome: "{{ predicted.plan.what_if[0].steps[1] }}"
            borrower: "{{ dict((seen.results[0].stdout | from_json)['items'] | groupby('kind')) }}"
            owner: "{{ dict((seen.results[1].stdout | from_json)['items'] | groupby('kind')) }}"
            victim: "{{ borrower.Workload[0].status }}"
            preempted: "{{ victim.conditions | selectattr('type', 'eq', 'Preempted') | first }}"
            assignment: "{{ owner.Workload[0].status.admission.podSetAssignments[0] }}"
          ansible.builtin.assert:
            that:
              - not outcome.estimate
              - outcome.evictions | map(attribute='victim') | list == ['Job/borrower/train']
              - outcome.evictions[0].preemptor == 'Job/owner/train'
              - outcome.evictions[0].reason == preempted.reason
              - preempted.status == 'True'
              - owner.Workload[0].metadata.uid in preempted.message
              - outcome.workloads['Job/borrower/train'].state == 'pending'
              - victim.admission is not defined
              - borrower.Job[0].spec.suspend
              - not owner.Job[0].spec.suspend
              - outcome.workloads['Job/owner/train'].pod_sets.main.count == assignment['count']
              - outcome.workloads['Job/owner/train'].pod_sets.main.flavors == assignment.flavors

      always:
        - name: Delete the Jobs, with their pods and Workloads
          ansible.builtin.command:
            argv: "{{ kubectl + ['delete', '--ignore-not-found', '--cascade=foreground', '--timeout=2m', '--filename=' ~ jobs | join(',')] }}"
          register: deleted
          changed_when: deleted.stdout | length > 0
