---
# A workflow's answers are fixed at its launch, so an approval could not save this plan.
- name: Refuse to propose a plan that the gate would stop
  ansible.builtin.fail:
    msg: >-
      {{ kueue_queues_result.plan.verdict.summary }} To accept them, launch again with these in kueue_allow:
      {{ lookup('gpuops.kueue.playbook', 'approval.allow_entries') | join(' ') }}
  when: kueue_queues_result.plan.verdict.status == 'refused'

- name: Hand the digests to the next job
  ansible.builtin.set_stats:
    data: >-
      {{ {lookup('gpuops.kueue.playbook', 'approval.artifact_name'): lookup('gpuops.kueue.playbook', 'approval.artifact')} }}
    aggregate: false
    per_host: false

- name: Stop here, whatever the extra variables say
  ansible.builtin.meta: end_host
