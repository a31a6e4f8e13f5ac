---
# First, so that no Route ever leads to a backend that has just lost its login. The namespace may hold more, and stays.
- name: Remove what is not wanted of KueueViz
  gpuops.kueue.objects:
    definitions: "{{ __kueue_viz_unwanted }}"
    state: absent
    wait_timeout: "{{ kueue_viz_wait_timeout }}"
