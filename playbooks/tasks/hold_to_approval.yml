---
- name: Require the plan that was approved
  ansible.builtin.fail:
    msg: >-
      stale-approval: the plan for {{ inventory_hostname }} is not the one that was approved.
      It differs in {{ __kueue_stale_parts | join(', and in ') }}. Nothing was written. Launch the workflow again.
  vars:
    # A part with nothing left to do needs no approval, so that a job can be launched again for the rest of a fleet.
    __kueue_stale_parts: >-
      {{ ['the queues or the risks']
         * ((kueue_queues_result.plan.changes + __kueue_risks) | length > 0
            and __kueue_approved.digest != __kueue_artifact.digest)
         + ['the operators, settings, nodes or add-ons']
         * (__kueue_installation_steps.values() | select | list | length > 0
            and __kueue_approved.installation_digest != __kueue_artifact.installation_digest) }}
  when: __kueue_stale_parts | length > 0

- name: Bind the write of the queues to that plan
  ansible.builtin.set_fact:
    kueue_queues_approved_digest: "{{ __kueue_approved.digest }}"
