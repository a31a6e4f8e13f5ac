---
- name: Pass the gate for JobSet
  ansible.builtin.import_role: {name: gpuops.kueue.kueue_queues, tasks_from: _gate}
  vars: {__kueue_step: jobset, __kueue_part: operator}

- name: Install the JobSet operator and wait until its operand is available
  gpuops.kueue.olm_operator:
    name: job-set
    channel: "{{ kueue_operator_jobset_channel or omit }}"
    source: "{{ kueue_operator_source or omit }}"
    source_namespace: "{{ kueue_operator_source_namespace or omit }}"
    wait_timeout: "{{ kueue_operator_wait_timeout }}"
