---
# A workflow's answers are fixed at its launch, so an approval could not save this plan.
- name: Refuse to propose a plan that the gate would stop
  ansible.builtin.fail:
    msg: >-
      {{ __kueue_artifact.summary }} To accept them, launch again with these in kueue_allow:
      {{ __kueue_open_entries | unique | join(' ') }}
  vars:
    __kueue_open_entries: >-
      {{ __kueue_open_risks | map(attribute='code') | zip(__kueue_open_risks | map(attribute='subject'))
         | map('join', ':') | list }}
    __kueue_open_risks: "{{ __kueue_risks | rejectattr('allowed', 'defined') | list }}"
  when: kueue_queues_result.plan.verdict.status == 'refused'

- name: Hand the digests to the next job
  ansible.builtin.set_stats:
    data: "{{ {__kueue_artifact_name: __kueue_artifact} }}"
    aggregate: false
    per_host: false

- name: Stop here, whatever the extra variables say
  ansible.builtin.meta: end_host
