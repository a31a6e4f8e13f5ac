---
- name: Plan the removal, and pass the gate
  gpuops.kueue.quota_plan:
  module_defaults:
    gpuops.kueue.quota_plan: >-
      {{ lookup('gpuops.kueue.playbook', 'gate.before_uninstall', __kueue_uninstall_delete_jobs | bool) }}
  check_mode: true
  diff: false
  changed_when: false
  register: __kueue_uninstall_gate

- name: Remove it all, and wait for each controller to take its finalizers off
  gpuops.kueue.uninstall:
    confirm: "{{ kueue_uninstall_confirm | default(false, true) }}"
    # The gate may have let their deletion through by kueue_allow.
    delete_jobs: >-
      {{ __kueue_uninstall_delete_jobs | bool or (__kueue_passed.deletes_jobs | default(false) and not ansible_check_mode) }}
    _planned: "{{ __kueue_passed.planned | default(omit) }}"
  vars:
    __kueue_passed: "{{ __kueue_uninstall_gate._parts.uninstall | default({}) }}"
