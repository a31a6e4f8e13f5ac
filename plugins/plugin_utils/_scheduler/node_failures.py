"""What becomes of running work when nodes of its topology fail."""

from __future__ import annotations

from dataclasses import replace

from ...module_utils._kueue.quota_tree import ResourceNode
from ...module_utils._kueue.workload import Admission, Workload
from .cache import ClusterQueue
from .requests import requests_of
from .state import State
from .topology.lost_nodes import lost_nodes, moved, replacements
from .topology.nodes import Nodes

NODE_FAILURES = "NodeFailures"


def replace_lost_nodes(state: State) -> bool:
    """Kueue moves the pods of one lost node before it schedules anything else. It evicts if it cannot, or for two.

    Returns whether it did either.
    """
    topologies, suspects = state.topologies, _suspects(state) if state.topologies else set()
    is_due = topologies and (suspects or state.may_have_unhealthy)
    ailing = _unready(state.nodes_checked) & _unready(state.nodes) if is_due else set()
    state.nodes_checked, state.has_restarted, state.may_have_unhealthy = state.nodes, False, False
    failing: list[tuple[Workload, Admission, set[str]]] = []
    for key in topologies.held if is_due else ():
        workload = state.workloads[key]
        admission = workload.admission
        if admission and admission.checks_passed and key not in state.evicting:
            names = suspects.union(admission.unhealthy_nodes) if admission.unhealthy_nodes else suspects
            is_new = admission.reserved_at > state.started_at or key in state.relocated
            lost = lost_nodes(topologies, workload, names, is_new)
            # A node that Kueue has not given up on yet may come back.
            if lost and (admission.unhealthy_nodes or not lost <= ailing or state.goes_usual_way()):
                failing.append((workload, admission, lost))
    # They are nominated in one cycle, so each sees what the others take only if that leaves it no room.
    nominated = {one.key: replacements(topologies, one, *lost) for one, _admission, lost in failing if len(lost) == 1}
    waiting = 0
    for workload, admission, lost in sorted(
        failing, key=lambda each: (-each[0].priority, each[0].queued_at, each[0].key)
    ):
        queue = state.queues.get(admission.cluster_queue)
        if len(lost) > 1:
            state.evict(workload.key, None, NODE_FAILURES)
        elif queue is None or queue.inactive or _is_crowded_out(queue):
            waiting += 1
            if set(admission.unhealthy_nodes) != lost:
                state.move(workload.key, replace(admission, unhealthy_nodes=tuple(lost)))
            state.may_have_unhealthy = True
        else:
            found = nominated[workload.key] if _keeps_its_flavors(state, queue, workload, admission) else None
            if found and not topologies.now.hold(found):
                found = replacements(topologies, workload, *lost)
            if found:
                state.move(workload.key, moved(workload, admission, lost.pop(), found))
                state.relocated |= {workload.key}
            else:
                state.evict(workload.key, None, NODE_FAILURES)
    return len(failing) > waiting


def _is_crowded_out(queue: ClusterQueue) -> bool:
    """Under fair sharing a cycle takes one workload of a queue, and that is its head for as long as it has one."""
    pending = queue.pending
    return queue.tree.fair_sharing and bool(pending.active if queue.spec.strict_fifo else pending.next_flavors)


def _keeps_its_flavors(state: State, queue: ClusterQueue, workload: Workload, admission: Admission) -> bool:
    """Older releases choose them anew for pods with several resources, as if the workload held no quota yet."""
    if state.features.replacement_needs_no_quota or len(admission.pod_sets) != len(workload.pod_sets):
        return True
    counts, used = tuple(one.count for one in admission.pod_sets), dict[ResourceNode, int]()
    for group in requests_of(queue, state.pod_sets_id_of(workload), workload.pod_sets, counts).pod_set_groups:
        own = {flavor for index in group.members for flavor in admission.pod_sets[index].flavors.values()}
        for choice in group.choices if len(group.total) > 1 else ():
            totals = ((option.flavor, option.on_top_of(used)) for option in choice.options)
            fitting = (each for each in totals if all(amount <= quota.available() for quota, amount in each[1].items()))
            flavor, total = next(fitting, ("", {}))
            if flavor not in own:
                return False
            used.update(total)
    return True


def _suspects(state: State) -> set[str]:
    """Kueue looks at a node when its readiness or its taints change, and at all of them when it starts."""
    was, now = state.nodes_checked, state.nodes
    if state.has_restarted:
        return was.by_name.keys() | now.by_name.keys()
    changed = {name for name in now.changed_since(was) if _health(was, name) != _health(now, name)}
    # One that is not ready in a snapshot fails its workloads soon, if it has not yet.
    return changed | _unready(now) if state.may_have_unhealthy else changed


def _unready(nodes: Nodes) -> set[str]:
    return {name for name, node in nodes.by_name.items() if not node.ready}


def _health(nodes: Nodes, name: str) -> object:
    node = nodes.by_name.get(name)
    return node and (node.ready, node.all_taints)
