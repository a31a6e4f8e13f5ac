---
- name: Take in LeaderWorkerSet
  ansible.builtin.include_role: {name: gpuops.kueue.kueue_lws, tasks_from: _part}
  when: __kueue_enabled.lws

- name: Take in AppWrapper
  ansible.builtin.include_role: {name: gpuops.kueue.kueue_appwrapper, tasks_from: _part}
  when: __kueue_enabled.appwrapper

- name: Find the version of Kueue that KueueViz will meet
  ansible.builtin.include_role: {name: gpuops.kueue.kueue_operator, tasks_from: plan}
  when:
    - __kueue_enabled.viz
    - not kueue_viz_version | default('', true) and kueue_viz_state | default('present') == 'present'

- name: Take in KueueViz
  ansible.builtin.include_role: {name: gpuops.kueue.kueue_viz, tasks_from: _part}
  when: __kueue_enabled.viz
