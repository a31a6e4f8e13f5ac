---
- name: Give and return the layout's transfers
  ansible.builtin.import_playbook: gpuops.kueue.apply
  vars:
    kueue_apply: true
    kueue_pace: gradual
    kueue_wait_timeout: 3000  # ends before the next run of the schedule
    kueue_prune: false
    # Nobody approves this job, so other kinds of change are left to the workflow.
    kueue_guards:
      - name: Only ClusterQueues are updated
        query: "changes[?kind != 'ClusterQueue' || action != 'update'].name"
