---
- name: Pass the gate for cert-manager
  ansible.builtin.include_role: {name: gpuops.kueue.kueue_queues, tasks_from: _gate}
  vars: {__kueue_step: lws-cert-manager, __kueue_part: lws}
  when: "'cert-manager' in __kueue_lws_plan.pending"

- name: Install cert-manager and wait until its three Deployments are available
  gpuops.kueue.olm_operator:
    name: openshift-cert-manager-operator
    channel: "{{ kueue_lws_cert_manager_channel or omit }}"
    source: "{{ kueue_lws_source or omit }}"
    source_namespace: "{{ kueue_lws_source_namespace or omit }}"
    wait_timeout: "{{ kueue_lws_wait_timeout }}"
  when: "'cert-manager' in __kueue_lws_plan.pending"

- name: Pass the gate for the operator
  ansible.builtin.include_role: {name: gpuops.kueue.kueue_queues, tasks_from: _gate}
  vars: {__kueue_step: lws-operator, __kueue_part: lws}
  when: "'operator' in __kueue_lws_plan.pending"

- name: Install the LeaderWorkerSet operator and wait until its operand is available
  gpuops.kueue.olm_operator:
    name: leader-worker-set
    channel: "{{ kueue_lws_channel or omit }}"
    starting_csv: "{{ kueue_lws_starting_csv or omit }}"
    approval: "{{ kueue_lws_approval or omit }}"
    source: "{{ kueue_lws_source or omit }}"
    source_namespace: "{{ kueue_lws_source_namespace or omit }}"
    wait_timeout: "{{ kueue_lws_wait_timeout }}"
  when: "'operator' in __kueue_lws_plan.pending"

- name: Pass the gate for the release
  ansible.builtin.include_role: {name: gpuops.kueue.kueue_queues, tasks_from: _gate}
  vars: {__kueue_step: lws-release, __kueue_part: lws}
  when: "'release' in __kueue_lws_plan.pending"

- name: Install upstream LeaderWorkerSet and wait until its controller is available
  gpuops.kueue.upstream_release:
    name: lws
    manifest: "{{ kueue_lws_manifest or omit }}"
    wait_timeout: "{{ kueue_lws_wait_timeout }}"
  when: "'release' in __kueue_lws_plan.pending"
