"""Running work that Kueue has placed on nodes which are not ready, or gone."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.wording import listing
from ..._scheduler.node_failures import NODE_FAILURES
from ..world import Transition, World, queue_ref

_INACTIVE = "is stopped or inactive", "Keep the queue active until Kueue has moved that work."
_CROWDED_OUT = "has a head that keeps waiting, under fair sharing", "Deactivate that head, or use BestEffortFIFO."


def work_on_lost_nodes(world: World, settled: World) -> Iterator[Finding]:
    """`settled` is that world once Kueue has acted."""
    topologies = world.simulation.topologies
    lost = {key: hosts for key in (topologies.held if topologies else ()) if (hosts := topologies.lost_hosts(key))}
    evicted = {one.victim for one in settled.evictions if one.reason == NODE_FAILURES}
    by_queue: dict[str, dict[str, list[str]]] = {}
    for key in sorted(lost):
        if key in evicted:
            fate = "Kueue evicts {} once the pods there are gone, as it cannot move them."
        elif settled.simulation.topologies.lost_hosts(key):
            fate = "Kueue does not move {}, so the quota stays held."
        else:
            fate = "Kueue moves those pods of {} once they are gone."
        by_queue.setdefault(world.simulation.queue_of(key) or "", {}).setdefault(fate, []).append(key)
    for queue, by_fate in sorted(by_queue.items()):
        hosts = sorted({host for keys in by_fate.values() for key in keys for host in lost[key]})
        fates = " ".join(fate.format(listing(keys)) for fate, keys in by_fate.items())
        message = f"Admitted work is placed on nodes that are not ready or are gone: {listing(hosts)}. {fates}"
        remedy = "Bring those nodes back, or suspend and resume that work so that Kueue places it anew."
        yield Finding("work-on-lost-node", "warning", str(queue_ref(queue)), message, remedy).naming(*by_fate.values())


def replacements_held_up(transition: Transition) -> Iterator[Finding]:
    before, after = transition.before, transition.after
    topologies = after.simulation.topologies
    for queue, workloads in sorted(after.running.items()) if topologies and after is not before else ():
        waiting = (one.key for one in workloads if one.admission and one.admission.unhealthy_nodes)
        if keys := [key for key in waiting if not before.simulation.topologies.lost_hosts(key)]:
            is_active = queue in after.queues and after.queues[queue].active
            obstacle, remedy = _CROWDED_OUT if is_active else _INACTIVE
            message = (
                f"Kueue replaces no lost node while ClusterQueue {queue} {obstacle}. So the pods of "
                f"{listing(keys)} on such a node do not come back, and the quota stays held."
            )
            yield Finding("strands-running-work", "risk", str(queue_ref(queue)), message, remedy).naming(keys)
