---
- name: Install KueueViz and wait until it is available
  gpuops.kueue.objects:
    definitions: "{{ __kueue_viz_objects }}"
    wait_timeout: "{{ kueue_viz_wait_timeout }}"

- name: Say how to reach KueueViz
  ansible.builtin.debug:
    msg: "{{ ([] if kueue_viz_routes | bool else __kueue_viz_commands) + ['Open ' ~ __kueue_viz_url] }}"
  vars:
    __kueue_viz_commands:
      - oc -n {{ kueue_viz_namespace }} port-forward service/kueueviz-backend 8080:8080 &
      - oc -n {{ kueue_viz_namespace }} port-forward service/kueueviz-frontend 3000:8080 &
