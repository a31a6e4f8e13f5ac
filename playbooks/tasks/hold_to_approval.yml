---
- name: Require the plan that was approved
  ansible.builtin.fail:
    msg: >-
      stale-approval: the plan for {{ inventory_hostname }} is not the one that was approved.
      It differs in {{ lookup('gpuops.kueue.playbook', 'approval.stale_parts') | join(', and in ') }}.
      Nothing was written. Launch the workflow again.
  when: lookup('gpuops.kueue.playbook', 'approval.stale_parts') | length > 0

- name: Bind the write of the queues to that plan
  ansible.builtin.set_fact:
    kueue_queues_approved_digest: "{{ lookup('gpuops.kueue.playbook', 'approval.approved').digest }}"
