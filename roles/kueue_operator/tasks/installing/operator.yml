---
- name: Pass the gate for the operator
  ansible.builtin.import_role: {name: gpuops.kueue.kueue_queues, tasks_from: _gate}
  vars: {__kueue_step: operator, __kueue_part: operator}

- name: Install the Red Hat build of Kueue and wait until its ClusterServiceVersion has succeeded
  gpuops.kueue.olm_operator:
    name: kueue-operator
    channel: "{{ kueue_operator_channel or omit }}"
    starting_csv: "{{ kueue_operator_starting_csv or omit }}"
    approval: "{{ kueue_operator_approval or omit }}"
    namespace: "{{ kueue_operator_namespace or omit }}"
    source: "{{ kueue_operator_source or omit }}"
    source_namespace: "{{ kueue_operator_source_namespace or omit }}"
    wait_timeout: "{{ kueue_operator_wait_timeout }}"
