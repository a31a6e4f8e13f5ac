---
- name: Install the AppWrapper controller and its rights over wrapped kinds, and wait until it is available
  gpuops.kueue.objects:
  module_defaults:
    gpuops.kueue.objects: "{{ __kueue_appwrapper_options }}"
