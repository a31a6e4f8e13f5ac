"""Admitted work that will not run where, or as, its owner expects."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from functools import cache

from ....module_utils._k8s.finding import Finding, Severity
from ....module_utils._k8s.kinds import WRITTEN_KINDS
from ....module_utils._k8s.quantity import format_amount
from ....module_utils._k8s.selectors import Toleration, untolerated
from ....module_utils._k8s.wording import listing
from ....module_utils._kueue.workload import AddedRequest, Workload
from ..capacity import on_demand
from ..maintenance import after_maintenance
from ..pods.admissions import admissions_to_come
from ..pods.census import Census
from ..pods.node_change import NodeChange
from ..pods.node_pools import ANY_TAINT, Demand, NodePools, Pool, Requests, Shape
from ..pods.shapes import Assigned, assigned, flavor_labels, on_flavors
from ..pods.stranding import loses_its_nodes
from ..rehearsal import Rehearsal, as_stored
from ..world import Transition, World
from .flavors import IF_AUTOSCALED, label_mismatch

_Fault = tuple[str, str]  # the cause and the remedy
_NO_NODE = "no node of the flavor takes the pods", "Check the flavor against its nodes."
_WRITTEN_BEFORE_FLAVORS = tuple(WRITTEN_KINDS)[: tuple(WRITTEN_KINDS).index("ResourceFlavor")]


def pods_without_a_node(world: World, workloads: Collection[Workload]) -> Iterator[Finding]:
    if not (workloads and world.hardware):
        return
    # Pods keep the tolerations that maintenance has since set aside.
    faults = _Faults(after_maintenance(world), NodePools(world.hardware.nodes.values()))
    stuck: dict[_Fault, list[str]] = {}
    for workload in workloads:
        if fault := next(filter(None, map(faults.of, assigned(workload))), None):
            stuck.setdefault(fault, []).append(workload.key)
    for (cause, remedy), keys in stuck.items():
        message = f"Kueue admits {listing(keys)} and holds the quota, but the pods cannot be scheduled: {cause}."
        yield Finding("pod-fits-no-node", "warning", keys[0], message, remedy).naming(keys)


def work_that_loses_its_nodes(transition: Transition) -> Iterator[Finding]:
    """Kueue would still admit it, and it would then hold its quota without running."""
    before, after = transition.before, transition.after
    change = NodeChange(before, after)
    wanted = admissions_to_come(transition, change)
    if not wanted:
        return
    census, faults = Census(change), _Faults(after, change.lasting[1])
    stuck: dict[tuple[str, bool], dict[str, Assigned]] = {}
    for workloads, was, will, or_else, is_remote in wanted:
        workload = workloads[0]
        old = census.admitted(workload, *was) if was else None
        new = (census.admitted(workload, one, after) for one in (will, *or_else))
        # Where Kueue looks at the nodes itself, such work is not admitted, and is stranded as any other.
        is_placed = after.simulation.topologies.flavor_of(will.flavors) and workload.key in after.workloads
        if is_placed and after.simulation.never_admissible(workload.key):
            continue
        if all(loses_its_nodes(change, old, shape, will.count) for shape in new):
            case = _to_blame(change, will.flavors), is_remote
            stuck.setdefault(case, {}).update((one.key, will) for one in workloads)
    for (flavor, is_remote), victims in sorted(stuck.items()):
        cause, remedy = next(filter(None, map(faults.of, victims.values())), _NO_NODE)
        keys = listing(victims)
        message = (
            f"Kueue cannot admit {keys} as things stand. Should it do so on flavor {flavor}, the pods would not run"
            if is_remote
            else f"After this change, {keys} can be admitted on flavor {flavor} but not run"
        )
        severity: Severity = "warning" if is_remote else "risk"
        subject = f"ResourceFlavor/{flavor}"
        yield Finding("strands-pending-work", severity, subject, f"{message}: {cause}.", remedy).naming(victims)


def _to_blame(change: NodeChange, flavors: tuple[str, ...]) -> str:
    """One that the change alters, or else one that chooses the nodes."""
    return max(flavors, key=lambda name: (name in change.flavors, bool(flavor_labels(change.after, [name]))))


def admitted_before_its_flavor(transition: Transition) -> Iterator[Finding]:
    """Kueue's settings, namespaces and priority classes are written first, and may get work admitted at once."""
    before, after = transition.before, transition.after
    change = NodeChange(before, after)
    first = [as_stored(one) for one in transition.changes if one.after and one.ref.kind in _WRITTEN_BEFORE_FLAVORS]
    if not (change.flavors and change and (first or transition.restarts or before.installation != after.installation)):
        return
    rehearsal = Rehearsal(before)
    rehearsal.reconfigure(after.installation)
    rehearsal.write(first)
    rehearsal.settle()
    census, running = Census(change), {workload.key for workload in before.reserving}
    stuck: dict[str, list[str]] = {}
    for workload in (one for one in rehearsal.world().reserving if one.key not in running):
        for flavor in {
            name for each in assigned(workload) if _misses(change, census, workload, each) for name in each.flavors
        }:
            stuck.setdefault(flavor, []).append(workload.key)
    for flavor in sorted(stuck.keys() & change.flavors):
        yield Finding(
            "strands-running-work",
            "risk",
            f"ResourceFlavor/{flavor}",
            f"This run gets {listing(stuck[flavor])} admitted before it writes flavor {flavor}. The pods keep the old "
            "flavor's tolerations and node labels, with which they cannot run on the nodes as they will be.",
            "Apply the change of the flavor alone first, with playbooks/apply.yml.",
        ).naming(stuck[flavor])


def _misses(change: NodeChange, census: Census, workload: Workload, each: Assigned) -> bool:
    """Whether the pods need what only the new flavors would have given them."""
    old, new = (census.admitted(workload, each, world) for world in (change.before, change.after))
    pools = change.lasting[1]
    if pools.holds(old, each.count) < pools.holds(new, each.count):
        return True
    taints = {one for name in pools.pool(new.demand).names for one in change.gained.get(name, ())}
    return any(one.effect == "NoExecute" for one in untolerated(taints, old.demand.tolerations))


def admitted_without_flavor(_world: World, workloads: Collection[Workload]) -> Iterator[Finding]:
    keys = [
        one.key for one in workloads if one.admission and not any(given.flavors for given in one.admission.pod_sets)
    ]
    if keys:
        yield Finding(
            "admitted-without-flavor",
            "warning",
            keys[0],
            f"Kueue admits {listing(keys)} without a flavor, as it requests nothing. It uses no quota and gets none "
            "of a flavor's node labels, so it can run anywhere.",
            'Give its containers requests, or cover the resource "pods" in the queue.',
        ).naming(keys)


class _Faults:
    """Why pods that Kueue starts in a world cannot be scheduled, even on empty nodes."""

    def __init__(self, world: World, pools: NodePools) -> None:
        self._world, self._pools, self._elastic = world, pools, on_demand(world)
        self._of_flavors = cache(self._flavor_fault)
        self._of_taints = cache(self._taint_fault)
        self._known: dict[tuple[Assigned, int], _Fault | None] = {}

    def of(self, each: Assigned) -> _Fault | None:
        """Pod sets that are equal to Kueue may differ in their RuntimeClass. Those that are alike share one spec."""
        same = each, id(each.pod_set.pod_spec)
        if same not in self._known:
            self._known[same] = self._fault(each)
        return self._known[same]

    def _fault(self, each: Assigned) -> _Fault | None:
        world, pools = self._world, self._pools
        flavors = tuple(name for name in each.flavors if name in world.flavors)
        shape = on_flavors(each, world, world.hardware)
        room = pools.holds(shape, each.count)
        if room == each.count or self._gets_more_nodes(flavors, shape, room):
            return None
        where = f"of flavor {listing(flavors)}" if flavors else "of the cluster"
        if room:
            name = each.pod_set.name
            cause = f"even when empty, the nodes {where} have room for {room} of the {each.count} pods of {name}"
            return cause, "Ask for fewer or smaller pods, or add nodes."
        if fault := self._of_flavors(flavors):
            return fault
        untainted = shape.demand._replace(tolerations=ANY_TAINT)
        selected = pools.pool(untainted._replace(resources=()))
        if not selected.nodes:
            remedy = "Correct the job's selector, or put a flavor for the nodes that it selects first in its queue."
            return f"no node {where} matches the pods' own node selector and affinity", remedy
        if not pools.pool(untainted).holds(shape.requests, 1):
            cause = _too_large(selected, shape.requests, where, each.pod_set.added)
            return cause, "Ask for less in each pod, or add a larger node."
        return self._of_taints(pools.pool(untainted), shape.demand.tolerations, where)

    def _gets_more_nodes(self, flavors: tuple[str, ...], shape: Shape, room: int) -> bool:
        """New nodes are like those of the pool that exist, so what keeps a pod off all of these is still a fault."""
        if self._elastic.flavors.isdisjoint(flavors):
            return False
        alike = self._pools.pool(shape.demand._replace(tolerations=ANY_TAINT))
        return bool(room or not alike.nodes or self._elastic.remote.intersection(flavors))

    def _flavor_fault(self, flavors: tuple[str, ...]) -> _Fault | None:
        world = self._world
        for name in flavors:
            if not world.hardware.of_flavor[name]:
                cause = f"no node matches flavor {name}: {label_mismatch(world, name)}"
                return cause, f"Correct its nodeLabels. {IF_AUTOSCALED}"
        if self._pools.pool(Demand(tuple(flavor_labels(world, flavors)), (), ANY_TAINT, ())).nodes:
            return None
        cause = f"they get the node labels of flavors {listing(flavors)}, and no node has them all"
        return cause, "Cover those resources with one flavor, or take the node labels off one of them."

    def _taint_fault(self, pool: Pool, tolerations: tuple[Toleration, ...], where: str) -> _Fault:
        barred = {node.name: taints for node in pool.nodes if (taints := untolerated(node.taints, tolerations))}
        taints_there = sorted({str(taint) for taints in barred.values() for taint in taints})
        cause = f"nothing tolerates the taint {listing(taints_there)} on {listing(barred)}"
        return f"{cause}, and no other node {where} could take them", "Add that toleration to the flavor."


def _too_large(pool: Pool, requests: Requests, where: str, added: tuple[AddedRequest, ...]) -> str:
    for resource, amount in requests:
        largest = pool.largest.get(resource, 0)
        if largest < amount:
            sources = [one.source for one in added if one.source and one.resource == resource and not one.is_stated]
            because = f" with what {listing(f'{one.kind} {one.name}' for one in sources)} adds" if sources else ""
            return (
                f"one pod asks for {format_amount(resource, amount)} {resource}{because}, and the largest node {where} "
                f"offers {format_amount(resource, largest)}"
            )
    return f"no node {where} has all that one pod asks for"
