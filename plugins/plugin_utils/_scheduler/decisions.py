"""Carrying out a cycle's decisions under `blockAdmission`, where each admission waits for all earlier pods."""

from __future__ import annotations

from dataclasses import replace

from .admitting import admission_of
from .cache import ClusterQueue
from .flavor_assigner import FIT, Assignment
from .pending_queue import QueuedWorkload
from .state import Decision, State


def decision_of(state: State, queue: ClusterQueue, head: QueuedWorkload, assignment: Assignment) -> Decision:
    if assignment.mode == FIT:
        return Decision(head, admission_of(queue, state.workloads[head.key], assignment, state.clock), assignment.usage)
    return Decision(head, None, {}, tuple((target.key, reason) for target, reason in assignment.targets))


def unready(state: State) -> list[str]:
    """The workloads that hold quota and whose pods are not all ready, oldest first."""
    holders = (state.workloads[key] for key, one in state.reserving.items() if one.queue in state.queues)
    found = ((one.admission, one.key) for one in holders if one.active and one.admission)
    return [key for _at, key in sorted((one.reserved_at, key) for one, key in found if not one.pods_ready)]


def carry_out(state: State) -> bool:
    """As far as it can, and however the queues have changed since. Returns whether anything happened."""
    progress = False
    while state.held and not (state.held[0].admission and state.waits_for_pods and unready(state)):
        (head, admission, usage, targets), state.held = state.held[0], state.held[1:]
        workload = state.workloads.get(head.key)
        if workload is None or workload.queued_at != head.queued_at:  # deleted, and perhaps submitted anew
            continue
        if admission and (queue := state.queues.get(admission.cluster_queue)):
            state.clock += 1
            queue.add_usage(usage)
            state.admit(queue, head, replace(admission, reserved_at=state.clock), usage)
            state.needs_reconciling = progress = True
        for key, reason in targets:
            if key in state.reserving and key not in state.evicting:
                state.evict(key, head.key, reason)
                progress = True
    return progress
