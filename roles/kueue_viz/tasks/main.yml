---
- name: Choose the release
  ansible.builtin.import_tasks: release.yml
  when: __kueue_viz_present | bool

# First, so that no Route ever leads to a backend that has just lost its login. The namespace may hold more, and stays.
- name: Remove what is not wanted of KueueViz
  gpuops.kueue.objects:
    definitions: "{{ __kueue_viz_route_objects + ([] if __kueue_viz_present | bool else __kueue_viz_objects) }}"
    state: absent
    wait_timeout: "{{ kueue_viz_wait_timeout }}"
  when: not __kueue_viz_routed | bool

- name: Install KueueViz and wait until it is available
  gpuops.kueue.objects:
    definitions: "{{ __kueue_viz_wanted }}"
    wait_timeout: "{{ kueue_viz_wait_timeout }}"
  when: __kueue_viz_present | bool

- name: Say how to reach KueueViz
  ansible.builtin.debug:
    msg: "{{ ([] if kueue_viz_routes | bool else __kueue_viz_commands) + ['Open ' ~ __kueue_viz_url] }}"
  vars:
    __kueue_viz_commands:
      - oc -n {{ kueue_viz_namespace }} port-forward service/kueueviz-backend 8080:8080 &
      - oc -n {{ kueue_viz_namespace }} port-forward service/kueueviz-frontend 3000:8080 &
  when: __kueue_viz_present | bool
