---
# Every role comes here before it writes, with the step that is next. Time has passed since any earlier plan.
# Only a check of site.yml leaves the gate out. An import is settled for all hosts at once, so no host's variable may choose.
- name: Plan what is left
  ansible.builtin.import_role:  # import_tasks would warn of an empty file
    name: gpuops.kueue.kueue_queues
    tasks_from: "{{ __kueue_gate_tasks | default('_plan_again') }}"
