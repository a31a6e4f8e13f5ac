"""What becomes of running work when nodes of its topology fail."""

from __future__ import annotations

from dataclasses import replace

from ...module_utils._kueue.workload import Admission, Workload
from .state import State
from .topology.lost_nodes import lost_nodes, with_replacement

NODE_FAILURES = "NodeFailures"


def replace_lost_nodes(state: State) -> None:
    """Kueue moves the pods of one lost node before it schedules anything else. It evicts if it cannot, or for two."""
    topologies, deleted = state.topologies, state.deleted_nodes
    state.nodes_changed, state.deleted_nodes = False, frozenset()
    failing: list[tuple[Workload, Admission, set[str]]] = []
    for key in topologies.held if topologies else ():
        workload = state.workloads[key]
        admission = workload.admission
        if admission and admission.checks_passed and key not in state.evicting:
            gone = deleted.union(admission.unhealthy_nodes) if admission.unhealthy_nodes else deleted
            if lost := lost_nodes(topologies, workload, gone, is_new=admission.reserved_at > state.started_at):
                failing.append((workload, admission, lost))
    for workload, admission, lost in sorted(
        failing, key=lambda each: (-each[0].priority, each[0].queued_at, each[0].key)
    ):
        queue = state.queues.get(admission.cluster_queue)
        if len(lost) == 1 and (queue is None or queue.inactive):  # it waits until its queue is active again
            state.move(workload.key, replace(admission, unhealthy_nodes=tuple(lost)))
        elif len(lost) == 1 and (pod_sets := with_replacement(topologies, workload, lost.pop())):
            state.move(workload.key, replace(admission, pod_sets=pod_sets, unhealthy_nodes=()))
        else:
            state.evict(workload.key, None, NODE_FAILURES)
