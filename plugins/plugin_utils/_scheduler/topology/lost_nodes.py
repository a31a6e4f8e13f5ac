"""Which nodes a running workload has lost, and where Kueue puts the pods that were there."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace

from ....module_utils._k8s.node import CORDON, Node
from ....module_utils._k8s.selectors import untolerated
from ....module_utils._kueue.topology import ONLY_SLICES, REQUIRED, Placement, Slice, TopologyRequest
from ....module_utils._kueue.workload import Admission, PodSet, Workload
from .demands import IMPLIED, demand_of
from .domains import DomainTree
from .rooms import Occupancy, Topologies, place_in


def lost_nodes(topologies: Topologies, workload: Workload, suspects: Collection[str], is_new: bool) -> set[str]:
    """`is_new` is for one whose admission is not the snapshot's, so that its pods are not there either."""
    return {
        name
        for held in topologies.held.get(workload.key, ())
        if topologies.now[held.flavor].tree.has_hosts
        for name, _pods in held.placement
        if name in suspects
        and (not (node := topologies.nodes.by_name.get(name)) or _has_failed(topologies, node, workload, held, is_new))
    }


def _has_failed(topologies: Topologies, node: Node, workload: Workload, held: Occupancy, is_new: bool) -> bool:
    """A node that is unready or tainted fails a workload once the pods there are gone."""
    if not node.ready or not node.all_taints or not topologies.features.taints_fail_nodes:
        return not node.ready
    pods = topologies.pods
    tolerations = workload.pod_sets[held.pod_set].tolerations + topologies.flavors[held.flavor].tolerations
    taints = untolerated(node.all_taints, tolerations)
    if any(taint.effect == "NoExecute" for taint in taints):
        return True
    if workload.key.startswith("Workload/"):  # it has no job, and so no pods
        return any(taint != CORDON for taint in taints)
    return bool(taints) and not is_new and bool(pods.objects) and (workload.key, node.name) not in pods.running


def replacements(topologies: Topologies, workload: Workload, lost: str) -> list[Occupancy] | None:
    """Where the pods of that node go. None if Kueue finds no room, and so evicts the workload."""
    affected = [held for held in topologies.held[workload.key] if lost in dict(held.placement)]
    found: list[Occupancy] = []
    for held in affected:
        pod_set, rest = workload.pod_sets[held.pod_set], tuple(each for each in held.placement if each[0] != lost)
        more = _replacement(topologies, pod_set, held.flavor, rest, dict(held.placement)[lost])
        if more is None:
            break
        topologies.now.take([more], in_cycle=True)
        found.append(more._replace(pod_set=held.pod_set))
    topologies.now.take(found, -1, in_cycle=True)
    return found if len(found) == len(affected) else None


def moved(workload: Workload, admission: Admission, lost: str, found: list[Occupancy]) -> Admission:
    assignments = {one.name: one for one in admission.pod_sets}
    for more in found:
        old = assignments[workload.pod_sets[more.pod_set].name]
        pods = Counter({name: n for name, n in old.placement or () if name != lost}) + Counter(dict(more.placement))
        assignments[old.name] = replace(old, placement=tuple(sorted(pods.items())))
    return replace(admission, pod_sets=tuple(assignments.values()), unhealthy_nodes=())


def _replacement(topologies: Topologies, pod_set: PodSet, flavor: str, rest: Placement, pods: int) -> Occupancy | None:
    room, features, request = topologies.now[flavor], topologies.features, pod_set.topology or IMPLIED
    tree = room.tree
    # A cordoned node is as good as lost here, and Kueue replaces only one.
    if not (all(name in tree.leaf_named for name, _pods in rest) and set(request.levels) <= set(tree.levels)):
        return None
    layers = request.slices[: None if features.slices_nest else 1]
    if broken := [layer for layer in layers if pods % layer.size]:
        within = next(_with_a_broken_slice(tree, rest, broken[-1], pods), None)
    elif request.mode == REQUIRED and rest:
        within = tree.ancestor(tree.leaf_named[rest[0][0]], tree.depth_of(request.level))
    else:
        within = None
    if within is not None:
        room = room.part([within] if features.replacement_keeps_to_its_domain else _named_alike(tree, within))
        if broken:
            request = _in_smaller_slices(request, layers, pods, features.broken_slices_lose_their_level)
    demand = demand_of(pod_set, request, pods, topologies.flavors[flavor], features)
    placed = place_in(room, demand, features)
    return placed[0] if placed and placed[0].placement else None


def _with_a_broken_slice(tree: DomainTree, rest: Placement, layer: Slice, missing: int) -> Iterator[int]:
    held: Counter[int] = Counter()
    for name, pods in rest:
        held[tree.ancestor(tree.leaf_named[name], tree.depth_of(layer.level))] += pods
    return (domain for domain, pods in sorted(held.items()) if not (pods + missing) % layer.size)


def _in_smaller_slices(request: TopologyRequest, layers: tuple[Slice, ...], pods: int, drops: bool) -> TopologyRequest:
    whole = tuple(layer for layer in layers if not pods % layer.size)[-1:]
    slices = whole or (() if drops else (Slice(layers[0].level, 1),))
    # Slices were all that it asked for, and Kueue cannot place a request for nothing.
    return TopologyRequest(REQUIRED) if request.mode == ONLY_SLICES and not slices else request._replace(slices=slices)


def _named_alike(tree: DomainTree, domain: int) -> list[int]:
    """Older releases go by the start of a name, and so take rack 10 for a part of rack 1."""
    path = tree.paths[domain]
    return [one for one in tree.children[tree.parent[domain]] if tree.paths[one][-1].startswith(path[-1])]
