---
- name: Pass the gate for the release
  ansible.builtin.import_role: {name: gpuops.kueue.kueue_queues, tasks_from: _gate}
  vars: {__kueue_step: release, __kueue_part: operator}

- name: Install upstream Kueue and wait until its controller is available
  gpuops.kueue.upstream_release:
    name: kueue
    manifest: "{{ kueue_operator_manifest or omit }}"
    wait_timeout: "{{ kueue_operator_wait_timeout }}"
