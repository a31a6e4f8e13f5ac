---
# Before each step, the run reads the cluster and passes the gate again.
- name: Write what is pending
  ansible.builtin.include_role:
    name: gpuops.kueue.{{ __kueue_site_step.role }}
    tasks_from: "{{ __kueue_site_step.tasks }}"
    rolespec_validate: false
  loop: "{{ __kueue_site_steps }}"
  loop_control: {loop_var: __kueue_site_step, label: "{{ __kueue_site_step.role }}", extended: true}
