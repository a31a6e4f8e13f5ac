---
__kueue_operator_options: "{{ lookup('gpuops.kueue.playbook', 'options.of_role', 'kueue_operator', 'install_info') }}"

# What the gate plans.
__kueue_operator_part:
  options: "{{ __kueue_operator_options | combine({'operator_settings': kueue_operator_settings}) }}"
__kueue_operator_upgrade_part:
  options: >-
    {{ __kueue_operator_options | dict2items
       | selectattr('key', 'in', ['method', 'channel', 'starting_csv', 'approval', 'source', 'source_namespace', 'manifest'])
       | items2dict | combine({'upgrade': true}) }}
