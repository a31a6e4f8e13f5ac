---
- name: Require the plan that was approved with release 1.0
  ansible.builtin.fail:
    msg: >-
      stale-approval: the plan for {{ inventory_hostname }} is not the one that was approved.
      It differs in {{ lookup('gpuops.kueue.playbook', 'approval.stale_parts') | join(', and in ') }}.
      Nothing was written. Launch the workflow again.
  when: lookup('gpuops.kueue.playbook', 'approval.stale_parts') | length > 0

- name: Hold the later gates to that plan
  ansible.builtin.set_fact:
    kueue_queues_approved_digest: "{{ kueue_queues_result.plan.digest }}"
