---
- name: Replace the operator and wait until its ClusterServiceVersion has succeeded
  gpuops.kueue.olm_operator:
    name: kueue-operator
    reinstall: true
    channel: "{{ kueue_operator_channel }}"
    starting_csv: "{{ kueue_operator_starting_csv or omit }}"
    approval: "{{ kueue_operator_approval or omit }}"
    source: "{{ kueue_operator_source or omit }}"
    source_namespace: "{{ kueue_operator_source_namespace or omit }}"
    wait_timeout: "{{ kueue_operator_wait_timeout }}"
