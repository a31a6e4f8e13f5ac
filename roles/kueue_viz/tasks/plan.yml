---
- name: Plan to install KueueViz
  when: kueue_viz_state == 'present'
  block:
    - name: Choose the release
      ansible.builtin.import_tasks: release.yml

    - name: Plan KueueViz
      gpuops.kueue.objects:
        definitions: "{{ __kueue_viz_objects }}"
      check_mode: true
      diff: false
      changed_when: false
      register: __kueue_viz_plan

    - name: Say what is to be done for KueueViz
      ansible.builtin.debug:
        msg: "KueueViz {{ __kueue_viz_release }}: {{ __kueue_viz_plan.changes | length }} objects to write."
