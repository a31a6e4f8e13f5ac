---
__kueue_operator_options: "{{ lookup('gpuops.kueue.playbook', 'options.of_role', 'kueue_operator', 'install_info') }}"

# What the gate plans.
__kueue_operator_part:
  options: "{{ __kueue_operator_options | combine({'operator_settings': kueue_operator_settings}) }}"
  # A playbook that was modelled on site.yml of release 1.0 hands in the add-ons' frameworks with these two.
  frameworks: "{{ __kueue_operator_needed_frameworks | default([]) }}"
  frameworks_if_available: "{{ __kueue_operator_welcome_frameworks | default([]) }}"
__kueue_operator_upgrade_part:
  options: >-
    {{ __kueue_operator_options | dict2items
       | selectattr('key', 'in', ['method', 'channel', 'starting_csv', 'approval', 'source', 'source_namespace', 'manifest'])
       | items2dict | combine({'upgrade': true}) }}
