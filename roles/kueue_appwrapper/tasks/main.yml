---
- name: Check that Kueue can take the framework
  gpuops.kueue.kueue_config:
    frameworks: [AppWrapper]
  check_mode: true
  diff: false
  changed_when: false
  when: "'AppWrapper' not in kueue_operator_scheduler.frameworks | default([])"

- name: Pass the gate for the controller
  ansible.builtin.include_role: {name: gpuops.kueue.kueue_queues, tasks_from: _gate}
  vars: {__kueue_step: appwrapper, __kueue_part: appwrapper}

- name: Install the AppWrapper controller and its rights over wrapped kinds, and wait until it is available
  gpuops.kueue.objects:
  module_defaults:
    gpuops.kueue.objects: "{{ __kueue_appwrapper_options }}"

- name: Pass the gate for the framework
  ansible.builtin.include_role: {name: gpuops.kueue.kueue_queues, tasks_from: _gate}
  vars: {__kueue_step: frameworks, __kueue_part: appwrapper}
  when: "'AppWrapper' not in kueue_operator_scheduler.frameworks | default([])"

- name: Add the framework and wait until Kueue has restarted with it
  gpuops.kueue.kueue_config:
    frameworks: [AppWrapper]
    wait_timeout: "{{ kueue_appwrapper_wait_timeout }}"
  when: "'AppWrapper' not in kueue_operator_scheduler.frameworks | default([])"
