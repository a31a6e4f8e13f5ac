---
- name: Install cert-manager and wait until its three Deployments are available
  gpuops.kueue.olm_operator:
    name: openshift-cert-manager-operator
    channel: "{{ kueue_lws_cert_manager_channel or omit }}"
    source: "{{ kueue_lws_source or omit }}"
    source_namespace: "{{ kueue_lws_source_namespace or omit }}"
    wait_timeout: "{{ kueue_lws_wait_timeout }}"
  when: "'cert-manager' in __kueue_lws_plan.pending"

- name: Install the LeaderWorkerSet operator and wait until its operand is available
  gpuops.kueue.olm_operator:
    name: leader-worker-set
  module_defaults:
    group/gpuops.kueue._installing: "{{ lookup('gpuops.kueue.playbook', 'options.of_role', 'kueue_lws', 'olm_operator') }}"
  when: "'operator' in __kueue_lws_plan.pending"

- name: Install upstream LeaderWorkerSet and wait until its controller is available
  gpuops.kueue.upstream_release:
    name: lws
  module_defaults:
    group/gpuops.kueue._installing: "{{ lookup('gpuops.kueue.playbook', 'options.of_role', 'kueue_lws', 'upstream_release') }}"
  when: "'release' in __kueue_lws_plan.pending"
