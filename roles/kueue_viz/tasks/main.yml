---
- name: Choose the release
  ansible.builtin.import_tasks: release.yml
  when: kueue_viz_state == 'present'

- name: Pass the gate
  ansible.builtin.include_role: {name: gpuops.kueue.kueue_queues, tasks_from: _gate}
  vars: {__kueue_step: viz, __kueue_part: viz}

# First, so that no Route ever leads to a backend that has just lost its login. The namespace may hold more, and stays.
- name: Remove what is not wanted of KueueViz
  gpuops.kueue.objects:
    definitions: "{{ __kueue_viz_unwanted }}"
    state: absent
    wait_timeout: "{{ kueue_viz_wait_timeout }}"
  when: kueue_viz_state != 'present' or not kueue_viz_routes | bool

- name: Install KueueViz and wait until it is available
  gpuops.kueue.objects:
    definitions: "{{ __kueue_viz_objects }}"
    wait_timeout: "{{ kueue_viz_wait_timeout }}"
  when: kueue_viz_state == 'present'

- name: Say how to reach KueueViz
  ansible.builtin.debug:
    msg: "{{ ([] if kueue_viz_routes | bool else __kueue_viz_commands) + ['Open ' ~ __kueue_viz_url] }}"
  vars:
    __kueue_viz_commands:
      - oc -n {{ kueue_viz_namespace }} port-forward service/kueueviz-backend 8080:8080 &
      - oc -n {{ kueue_viz_namespace }} port-forward service/kueueviz-frontend 3000:8080 &
  when: kueue_viz_state == 'present'
