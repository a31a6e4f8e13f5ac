---
- name: Read the cluster, and plan what is left from the step {{ __kueue_step }}
  gpuops.kueue.quota_plan:
  module_defaults:
    gpuops.kueue.quota_plan: "{{ lookup('gpuops.kueue.playbook', 'start.step', __kueue_step, __kueue_part) }}"
  check_mode: true
  diff: false
  changed_when: false
  register: __kueue_gate
