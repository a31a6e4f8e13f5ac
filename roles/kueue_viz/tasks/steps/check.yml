---
- name: Check that a release of KueueViz fits, and has what is asked of it
  gpuops.kueue.checkpoint:
    refusal: "{{ __kueue_viz_refusal }}"
