---
- name: Taint and time-slice the GPU nodes, unless a plan has just found nothing to do
  ansible.builtin.import_tasks: _taint.yml
  when: __kueue_gpu_nodes_is_due

- name: Say which GPU nodes were left alone, unless a plan has said so
  ansible.builtin.debug:
    msg: "{{ kueue_gpu_nodes_result.notes or 'None.' }}"
  when: __kueue_gpu_nodes_plan is not defined
