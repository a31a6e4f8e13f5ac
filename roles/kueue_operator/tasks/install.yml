---
- name: Install cert-manager and wait until its three Deployments are available
  gpuops.kueue.olm_operator:
    name: openshift-cert-manager-operator
    channel: "{{ kueue_operator_cert_manager_channel or omit }}"
    source: "{{ kueue_operator_source or omit }}"
    source_namespace: "{{ kueue_operator_source_namespace or omit }}"
    wait_timeout: "{{ kueue_operator_wait_timeout }}"
  when: "'cert-manager' in __kueue_operator_plan.pending"

- name: Install the JobSet operator and wait until its operand is available
  gpuops.kueue.olm_operator:
    name: job-set
    channel: "{{ kueue_operator_jobset_channel or omit }}"
    source: "{{ kueue_operator_source or omit }}"
    source_namespace: "{{ kueue_operator_source_namespace or omit }}"
    wait_timeout: "{{ kueue_operator_wait_timeout }}"
  when: "'jobset' in __kueue_operator_plan.pending"

- name: Install the Red Hat build of Kueue and wait until its ClusterServiceVersion has succeeded
  gpuops.kueue.olm_operator:
    name: kueue-operator
  module_defaults:
    group/gpuops.kueue._installing: "{{ lookup('gpuops.kueue.playbook', 'options.of_role', 'kueue_operator', 'olm_operator') }}"
  when: "'operator' in __kueue_operator_plan.pending"

- name: Install upstream Kueue and wait until its controller is available
  gpuops.kueue.upstream_release:
    name: kueue
  module_defaults:
    group/gpuops.kueue._installing: "{{ lookup('gpuops.kueue.playbook', 'options.of_role', 'kueue_operator', 'upstream_release') }}"
  when: "'release' in __kueue_operator_plan.pending"

# In check mode there is no ConfigMap to look at until the release is there, and the plan has said what would be set.
- name: Configure Kueue and wait until its controller has restarted with these settings
  gpuops.kueue.kueue_config:
    frameworks: "{{ __kueue_operator_plan.frameworks }}"
    frameworks_if_available: []  # the plan has chosen among them
    operator_settings: "{{ kueue_operator_settings }}"
    operator_version: "{{ __kueue_operator_plan.operator_version or omit }}"
  module_defaults:
    group/gpuops.kueue._installing: "{{ lookup('gpuops.kueue.playbook', 'options.of_role', 'kueue_operator', 'kueue_config') }}"
  when: not (ansible_check_mode and 'release' in __kueue_operator_plan.pending)
