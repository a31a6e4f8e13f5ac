---
- name: Pass the gate for cert-manager
  ansible.builtin.import_role: {name: gpuops.kueue.kueue_queues, tasks_from: _gate}
  vars: {__kueue_step: lws-cert-manager, __kueue_part: lws}

- name: Install cert-manager and wait until its three Deployments are available
  gpuops.kueue.olm_operator:
    name: openshift-cert-manager-operator
    channel: "{{ kueue_lws_cert_manager_channel or omit }}"
    source: "{{ kueue_lws_source or omit }}"
    source_namespace: "{{ kueue_lws_source_namespace or omit }}"
    wait_timeout: "{{ kueue_lws_wait_timeout }}"
