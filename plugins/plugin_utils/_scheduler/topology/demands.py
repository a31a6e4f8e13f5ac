"""What a workload's pod sets ask of the topologies of the flavors that they were given."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from ....module_utils._k8s.selectors import Toleration
from ....module_utils._kueue.releases import Features
from ....module_utils._kueue.topology import PREFERRED, REQUIRED, UNCONSTRAINED, TopologyRequest
from ....module_utils._kueue.workload import PodSet
from .domains import Amounts, NodeFilter, with_a_pod
from .placement import Search
from .room import PodKind

# For a pod set that asks for nothing, in a queue whose flavors all have a topology.
IMPLIED = TopologyRequest(UNCONSTRAINED)


class TopologyFlavor(NamedTuple):
    name: str
    levels: tuple[str, ...]
    tolerations: tuple[Toleration, ...]


class Demand(NamedTuple):
    """Of one pod set, or of the workers of a group."""

    flavor: str
    pod_set: int
    leader: int | None
    kind: PodKind
    search: Search | None  # None if no nodes could ever meet it


def demands_of(
    pod_sets: Sequence[PodSet], counts: Sequence[int], flavors: Mapping[int, TopologyFlavor], features: Features
) -> tuple[Demand, ...]:
    """`flavors` has the pod sets that are to be placed. They take their turns by flavor, and then in order."""
    groups: dict[tuple[str, str | int], list[int]] = {}
    for index, flavor in sorted(flavors.items(), key=lambda pair: (pair[1].name, pair[0])):
        groups.setdefault((flavor.name, pod_sets[index].group or index), []).append(index)
    demands = []
    for members in groups.values():
        workers, *leaders = sorted(members[:2], key=lambda index: -counts[index])
        pod_set = pod_sets[workers]
        demand = demand_of(pod_set, pod_set.topology or IMPLIED, counts[workers], flavors[workers], features)
        for leader in leaders:
            kind = demand.kind._replace(leader=placed_by(pod_sets[leader], features))
            demand = demand._replace(leader=leader, kind=kind)
        demands.append(demand._replace(pod_set=workers))
    return tuple(demands)


@lru_cache(maxsize=4096)
def demand_of(
    pod_set: PodSet, request: TopologyRequest, pods: int, flavor: TopologyFlavor, features: Features
) -> Demand:
    levels, lowest = flavor.levels, len(flavor.levels)
    affinity = (pod_set.affinity, pod_set.node_fields) if features.placement_sees_affinity else ((), ())
    node_filter = NodeFilter(pod_set.tolerations + flavor.tolerations, pod_set.node_selector, *affinity)
    kind = PodKind(placed_by(pod_set, features), node_filter, (1,) * (lowest + 1), lowest)
    if not set(request.levels) <= set(levels):
        return Demand(flavor.name, 0, None, kind, None)

    layers = [(levels.index(level) + 1, size) for level, size in request.slices[: None if features.slices_nest else 1]]
    is_bound = request.mode in (REQUIRED, PREFERRED)
    depth = levels.index(request.level) + 1 if is_bound else 1 if layers else lowest
    nested = all(outer[0] < inner[0] and not outer[1] % inner[1] for outer, inner in pairwise(layers))
    if layers and (depth > layers[0][0] or not nested):
        return Demand(flavor.name, 0, None, kind, None)
    if layers and not pod_set.group:
        sizes = [next((size for at, size in layers if at >= each), 1) for each in range(lowest + 1)]
        kind = kind._replace(slice_sizes=tuple(sizes), slice_depth=layers[0][0])
    fills_gaps = not is_bound and features.unconstrained_fills_gaps
    search = Search(pods, depth, request.mode == PREFERRED, request.mode != REQUIRED, fills_gaps)
    return Demand(flavor.name, 0, None, kind, search)


def placed_by(pod_set: PodSet, features: Features) -> Amounts:
    """What Kueue looks for room for, for one pod."""
    return _amounts(pod_set, features.placement_sees_uncharged_resources)


def held_by(pod_set: PodSet, features: Features) -> Amounts:
    """What Kueue counts as taken once the pod is placed."""
    return _amounts(pod_set, features.uncharged_resources_take_room)


def _amounts(pod_set: PodSet, uncharged_too: bool) -> Amounts:
    whole = pod_set.node_requests if uncharged_too else None
    return with_a_pod(pod_set.requests if whole is None else whole)
