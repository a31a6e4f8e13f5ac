---
- name: Pass the gate for cert-manager
  ansible.builtin.import_role: {name: gpuops.kueue.kueue_queues, tasks_from: _gate}
  vars: {__kueue_step: cert-manager, __kueue_part: operator}

- name: Install cert-manager and wait until its three Deployments are available
  gpuops.kueue.olm_operator:
    name: openshift-cert-manager-operator
    channel: "{{ kueue_operator_cert_manager_channel or omit }}"
    source: "{{ kueue_operator_source or omit }}"
    source_namespace: "{{ kueue_operator_source_namespace or omit }}"
    wait_timeout: "{{ kueue_operator_wait_timeout }}"
