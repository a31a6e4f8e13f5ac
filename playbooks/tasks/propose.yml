---
- name: Refuse to propose a plan that the gate would stop
  gpuops.kueue.checkpoint:
    refusal: "{{ lookup('gpuops.kueue.playbook', 'approval.refusal_to_propose') }}"

- name: Hand the digests to the next job
  ansible.builtin.set_stats:
    data: >-
      {{ {lookup('gpuops.kueue.playbook', 'approval.artifact_name'): lookup('gpuops.kueue.playbook', 'approval.artifact')} }}
    aggregate: false
    per_host: false
