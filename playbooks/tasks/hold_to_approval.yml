---
- name: Require the plan that was approved with release 1.0
  gpuops.kueue.checkpoint:
    refusal: "{{ lookup('gpuops.kueue.playbook', 'approval.refusal_of_stale_parts') }}"

- name: Hold the later gates to that plan
  ansible.builtin.set_fact:
    kueue_queues_approved_digest: "{{ kueue_queues_result.plan.digest }}"
