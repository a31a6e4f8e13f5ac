---
__kueue_appwrapper_options:
  src: >-
    {{ [] if not kueue_appwrapper_manifest
       else [kueue_appwrapper_manifest if '://' in kueue_appwrapper_manifest
             else kueue_appwrapper_manifest | expanduser | realpath] }}
  definitions: "{{ lookup('ansible.builtin.template', 'rights.yml.j2') | from_yaml }}"
  wait_timeout: "{{ kueue_appwrapper_wait_timeout }}"

# What the gate plans.
__kueue_appwrapper_part:
  options: "{{ __kueue_appwrapper_options }}"
  frameworks: [AppWrapper]

__kueue_appwrapper_is_new: "{{ 'AppWrapper' not in kueue_operator_scheduler.frameworks | default([]) }}"
