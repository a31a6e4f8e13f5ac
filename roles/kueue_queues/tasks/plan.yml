---
- name: Plan the queues, and what everything does to running work
  gpuops.kueue.quota_plan:
  module_defaults:
    gpuops.kueue.quota_plan: "{{ lookup('gpuops.kueue.playbook', 'gate.of_queues') }}"
  check_mode: true
  diff: false
  changed_when: false
  register: kueue_queues_result

- name: Say that no queues were asked for
  ansible.builtin.debug:
    msg: No queues were asked for. Give kueue_layout or kueue_manifests to make some.
  when: >-
    not (kueue_queues_layout | default(kueue_layout) | default('', true)
         or kueue_queues_manifests | default(kueue_manifests) | default('', true))
