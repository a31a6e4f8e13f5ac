---
- name: Plan the AppWrapper controller
  gpuops.kueue.objects:
  module_defaults:
    gpuops.kueue.objects: "{{ __kueue_appwrapper_options }}"
  check_mode: true
  diff: false
  changed_when: false
  register: __kueue_appwrapper_plan

- name: Say what is to be done for AppWrapper
  ansible.builtin.debug:
    msg: "AppWrapper: {{ __kueue_appwrapper_plan.changes | length }} objects to write."

- name: Publish the framework that Kueue needs
  ansible.builtin.set_fact:
    kueue_appwrapper_frameworks: [AppWrapper]
