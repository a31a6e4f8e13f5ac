---
- name: Pass the gate for the operator
  ansible.builtin.import_role: {name: gpuops.kueue.kueue_queues, tasks_from: _gate}
  vars: {__kueue_step: lws-operator, __kueue_part: lws}

- name: Install the LeaderWorkerSet operator and wait until its operand is available
  gpuops.kueue.olm_operator:
    name: leader-worker-set
    channel: "{{ kueue_lws_channel or omit }}"
    starting_csv: "{{ kueue_lws_starting_csv or omit }}"
    approval: "{{ kueue_lws_approval or omit }}"
    source: "{{ kueue_lws_source or omit }}"
    source_namespace: "{{ kueue_lws_source_namespace or omit }}"
    wait_timeout: "{{ kueue_lws_wait_timeout }}"
