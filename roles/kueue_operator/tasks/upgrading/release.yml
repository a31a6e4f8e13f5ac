---
- name: Apply the release and wait until its controller is available
  gpuops.kueue.upstream_release:
    name: kueue
    manifest: "{{ kueue_operator_manifest }}"
    wait_timeout: "{{ kueue_operator_wait_timeout }}"
