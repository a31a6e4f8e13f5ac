---
- name: Find the version of Kueue that KueueViz will meet
  ansible.builtin.include_role: {name: gpuops.kueue.kueue_operator, tasks_from: plan}
  when: not kueue_viz_version | default('', true) and kueue_viz_state | default('present') == 'present'

- name: Take in KueueViz
  ansible.builtin.include_role: {name: gpuops.kueue.kueue_viz, tasks_from: _part}
