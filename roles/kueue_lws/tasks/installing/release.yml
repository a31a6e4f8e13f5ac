---
- name: Pass the gate for the release
  ansible.builtin.import_role: {name: gpuops.kueue.kueue_queues, tasks_from: _gate}
  vars: {__kueue_step: lws-release, __kueue_part: lws}

- name: Install upstream LeaderWorkerSet and wait until its controller is available
  gpuops.kueue.upstream_release:
    name: lws
    manifest: "{{ kueue_lws_manifest or omit }}"
    wait_timeout: "{{ kueue_lws_wait_timeout }}"
