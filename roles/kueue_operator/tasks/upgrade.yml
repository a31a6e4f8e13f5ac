---
- name: Plan the upgrade
  gpuops.kueue.install_info:
    upgrade: true
  module_defaults:
    group/gpuops.kueue._installing: >-
      {{ lookup('gpuops.kueue.playbook', 'options.of_role', 'kueue_operator', 'install_info',
                only=['method', 'channel', 'starting_csv', 'approval', 'source', 'source_namespace', 'manifest']) }}
  register: __kueue_operator_upgrade

- name: Say what the upgrade brings about
  ansible.builtin.debug:
    msg: "{{ __kueue_operator_upgrade.summary }}"

- name: Require a yes
  ansible.builtin.fail:
    msg: Nothing was written. If you accept the above, run again with kueue_upgrade_confirm=yes.
  when:
    - __kueue_operator_upgrade.pending | intersect(['operator', 'release']) | length > 0
    - not (ansible_check_mode or kueue_upgrade_confirm | default(false, true) | bool)

- name: Replace the operator and wait until its ClusterServiceVersion has succeeded
  gpuops.kueue.olm_operator:
    name: kueue-operator
    reinstall: true
  module_defaults:
    group/gpuops.kueue._installing: >-
      {{ lookup('gpuops.kueue.playbook', 'options.of_role', 'kueue_operator', 'olm_operator',
                only=['channel', 'starting_csv', 'approval', 'source', 'source_namespace', 'wait_timeout']) }}
  when: "'operator' in __kueue_operator_upgrade.pending"

- name: Apply the release and wait until its controller is available
  gpuops.kueue.upstream_release:
    name: kueue
    manifest: "{{ kueue_operator_manifest }}"
    wait_timeout: "{{ kueue_operator_wait_timeout }}"
  when: "'release' in __kueue_operator_upgrade.pending"

- name: Wait until the new controller runs and serves the queues
  gpuops.kueue.kueue_config:
    operator_version: "{{ __kueue_operator_upgrade.operator_version or omit }}"
    wait_timeout: "{{ kueue_operator_wait_timeout }}"
  when: __kueue_operator_upgrade.pending | length > 0 and __kueue_operator_upgrade.scheduler | length > 0
