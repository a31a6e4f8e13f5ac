---
argument_specs:
  main:
    short_description: Plan, gate and apply flavors, cohorts and queues
    description:
      - Runs M(gpuops.kueue.quota_plan), whose documentation explains each option, and keeps its result in C(kueue_queues_result).
      - An option that is not set here is read from C(kueue_<option>).
    options:
      kueue_queues_layout:
        description: The layout, or the path of a file that holds it.
        type: raw
      kueue_queues_manifests:
        description: Objects, files, folders and kustomize overlays.
        type: list
      kueue_queues_namespace:
        description: The namespace of the manifests that have none.
        type: str
      kueue_queues_variables:
        description: Values for C(${NAME}) in the manifests.
        type: dict
      kueue_queues_snapshot:
        description: The state to plan against, in place of a cluster.
        type: list
      kueue_queues_scheduler:
        description: The settings that Kueue will run with.
        type: dict
      kueue_queues_upcoming:
        description: Changes to Nodes and to the ClusterPolicy that are about to be written.
        type: list
      kueue_queues_what_if:
        description: Scenarios to play after the change.
        type: list
      kueue_queues_guards:
        description: Queries on the plan that must find nothing.
        type: list
      kueue_queues_allow:
        description: The risks that are accepted.
        type: list
      kueue_queues_apply:
        description: Whether to write the changes. Unlike the action, the role does so by default.
        type: bool
      kueue_queues_fail_on:
        description: The mildest verdict that fails a run which only plans.
        type: str
        choices: [invalid, refused, unverified]
      kueue_queues_prune:
        description: Whether to delete the owner's objects that the input no longer has.
        type: bool
      kueue_queues_retire:
        description: How a queue with running work is pruned.
        type: str
        choices: [wait, drain, hold]
      kueue_queues_pace:
        description: Whether quota moves at once, or as running work ends.
        type: str
        choices: [now, gradual]
      kueue_queues_at:
        description: The time as of which to plan.
        type: raw
      kueue_queues_undo_file:
        description: Where to save what rollback.yml needs to go back.
        type: path
      kueue_queues_owner:
        description: The value of the owner label.
        type: str
      kueue_queues_approved_digest:
        description: Apply only the plan that has this digest.
        type: str
      kueue_queues_wait:
        description: Whether to verify that the queues become active.
        type: bool
      kueue_queues_wait_timeout:
        description: Seconds to wait.
        type: int
      kueue_queues_reports:
        description: Files to save the plan in.
        type: list
      kueue_queues_show:
        description: Whether to print the plan.
        type: bool
