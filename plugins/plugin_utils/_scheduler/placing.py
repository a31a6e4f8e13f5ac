"""From the flavors that were chosen for a workload to what it demands of their topologies."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .cache import ClusterQueue
from .requests import FlavorOption, Requests
from .topology.demands import Demand, demands_of

Chosen = Sequence[Sequence[FlavorOption]]  # for each pod set group


class Placing(NamedTuple):
    demands: tuple[Demand, ...] = ()
    later: tuple[int, ...] = ()  # the pod sets that are placed only after their admission checks
    undecided: tuple[str, tuple[str, ...]] | None = None  # a pod set with its flavors, which give it no one topology


def placing_of(queue: ClusterQueue, requests: Requests, chosen: Chosen) -> Placing:
    question = (id(requests), *[option.flavor for options in chosen for option in options])
    placing: Placing | None = queue.requests.get(question)
    if placing is None:
        placing = queue.requests[question] = _work_out(queue, requests, chosen)
    return placing


def flavors_by_pod_set(queue: ClusterQueue, requests: Requests, chosen: Chosen) -> Iterator[tuple[int, dict[str, str]]]:
    """The flavor of each resource. A leader that requests nothing may follow its workers into their topology."""
    for group, options in zip(requests.pod_set_groups, chosen, strict=True):
        flavors = {quota.key[1]: option.flavor for option in options for quota, _amount in option.amounts}
        for index in group.members:
            if requests.by_pod_set[index] or not queue.tree.features.leader_goes_where_it_fits:
                yield index, {resource: flavors[resource] for resource in requests.by_pod_set[index]}
            else:
                yield index, {key: name for key, name in flavors.items() if name in queue.tree.topologies.flavors}


def _work_out(queue: ClusterQueue, requests: Requests, chosen: Chosen) -> Placing:
    tree, pod_sets, known = queue.tree, requests.to_place, queue.tree.topologies.flavors
    now, later = {}, []
    for index, flavors in flavors_by_pod_set(queue, requests, chosen):
        if not (requests.counts[index] and (pod_sets[index].topology or queue.topology_only)):
            continue
        names = sorted(set(flavors.values()))
        deciding = [name for name in names if name in known] if tree.features.topology_beside_plain_flavors else names
        if len(deciding) != 1 or deciding[0] not in known:
            return Placing(undecided=(pod_sets[index].name, tuple(names)))
        if tree.configuration.places_later(queue.spec, deciding[0]):
            later.append(index)
        else:
            now[index] = known[deciding[0]]
    return Placing(demands_of(pod_sets, requests.counts, now, tree.features), tuple(later))
