"""What a workload asks of a queue, and the flavors that its pods could run on. Usage plays no part."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from ...module_utils._k8s.selectors import Taint
from ...module_utils._kueue.quota_tree import ResourceNode
from ...module_utils._kueue.specs import ResourceGroup
from ...module_utils._kueue.workload import PodSet
from .cache import ClusterQueue

Counts = tuple[int, ...]
TopologyMismatch = Literal["NoTopology", "NoSuchLevel", "NotRequested"]


class FlavorOption(NamedTuple):
    position: int  # in its resource group
    flavor: str
    amounts: tuple[tuple[ResourceNode, int], ...]

    def on_top_of(self, used: Mapping[ResourceNode, int]) -> dict[ResourceNode, int]:
        """Its amounts, with what earlier pod sets take of the same quotas."""
        return {quota: used.get(quota, 0) + amount for quota, amount in self.amounts}


class ResourceGroupRequest(NamedTuple):
    """One flavor is to be chosen for these resources."""

    place: tuple[int, int]  # the first pod set, and the resource group
    group: ResourceGroup
    options: tuple[FlavorOption, ...]  # less the flavors that the pods cannot run on
    resumes: bool = True  # if not, each search starts at the first flavor again


class PodSetGroup(NamedTuple):
    """A pod set, or several that must share their flavors."""

    members: tuple[int, ...]
    total: Mapping[str, int]  # by resource
    uncovered: tuple[str, ...]
    choices: tuple[ResourceGroupRequest, ...] = ()


class Requests(NamedTuple):
    counts: Counts
    by_pod_set: tuple[Mapping[str, int], ...]  # for all its pods
    pod_set_groups: tuple[PodSetGroup, ...]  # none if Kueue refuses it outright
    to_place: Sequence[PodSet] = ()  # all its pod sets, if any of them is to be placed in a topology


def requests_of(
    queue: ClusterQueue, pod_sets_id: int, pod_sets: Sequence[PodSet], counts: Counts | None = None
) -> Requests:
    """Equal pod sets have one id. Without counts, all their pods are asked for."""
    requests: Requests | None = queue.requests.get((pod_sets_id, counts))
    if requests is None:
        requests = _work_out(queue, pod_sets, counts or tuple(pod_set.count for pod_set in pod_sets))
        queue.requests[pod_sets_id, counts] = requests
    return requests


def smallest_requests(queue: ClusterQueue, pod_sets_id: int, pod_sets: Sequence[PodSet]) -> Requests:
    partial = any(pod_set.min_count is not None for pod_set in pod_sets)
    return requests_of(queue, pod_sets_id, pod_sets, smallest_counts(pod_sets) if partial else None)


def smallest_counts(pod_sets: Sequence[PodSet]) -> Counts:
    return tuple(each.count if each.min_count is None else min(each.count, each.min_count) for each in pod_sets)


def _work_out(queue: ClusterQueue, pod_sets: Sequence[PodSet], counts: Counts) -> Requests:
    # With no flavor that lacks a topology, Kueue takes a queue for topology-aware, even if it has no flavor at all.
    flavorless = not queue.spec.resource_groups and queue.tree.features.topologies
    if flavorless or any(pod_set.violation for pod_set in pod_sets):
        return Requests(counts, (), ())
    keep_zeros = not queue.tree.features.uncovered_zero_is_ignored
    by_pod_set, sums = _added_up(tuple(pod_sets), counts, queue.spec.resource_groups, keep_zeros)
    pod_set_groups = []
    for members, total, uncovered, _no_choices in sums:
        pods = [pod_sets[index] for index in members]
        choices = [
            ResourceGroupRequest(
                (members[0], number),
                group,
                _options(queue, group, pods, total),
                _resumes(queue, group, by_pod_set[members[0]], total),
            )
            for number, group in enumerate(queue.spec.resource_groups)
            if not total.keys().isdisjoint(group.resources)
        ]
        pod_set_groups.append(PodSetGroup(members, total, uncovered, tuple(choices)))
    is_placed = queue.topology_only or (queue.tree.features.topologies and any(each.topology for each in pod_sets))
    return Requests(counts, by_pod_set, tuple(pod_set_groups), pod_sets if is_placed else ())


@lru_cache(maxsize=8192)
def _added_up(
    pod_sets: tuple[PodSet, ...], counts: Counts, groups: tuple[ResourceGroup, ...], keep_zeros: bool
) -> tuple[tuple[Mapping[str, int], ...], list[PodSetGroup]]:
    """The requests of each pod set, and of each group. Queues that differ only in their quotas share this."""
    covered = {resource for group in groups for resource in group.resources}
    by_pod_set = []
    together: dict[str | int, list[int]] = {}
    for index, (pod_set, count) in enumerate(zip(pod_sets, counts, strict=True)):
        asked = {name: each * count for name, each in pod_set.requests if each * count or keep_zeros or name in covered}
        if "pods" in covered:
            asked["pods"] = count
        by_pod_set.append(asked)
        together.setdefault(pod_set.group or index, []).append(index)

    sums = []
    for members in together.values():
        total: dict[str, int] = {}
        for index in members:
            for resource, amount in by_pod_set[index].items():
                total[resource] = total.get(resource, 0) + amount
        uncovered = tuple(name for name in total if name not in covered)
        sums.append(PodSetGroup(tuple(members), total, uncovered))
    return tuple(by_pod_set), sums


def _resumes(queue: ClusterQueue, group: ResourceGroup, first: Mapping[str, int], total: Mapping[str, int]) -> bool:
    """Kueue looks up how far a pod set group has come under one resource of its first member, which may lack it."""
    if not first or len(first) == len(total) or not queue.tree.features.resources_go_in_hash_order:
        return True
    return min(total.keys() & group.resources, key=_fnv1a) in first


def _fnv1a(name: str) -> int:
    digest = 0xCBF29CE484222325
    for byte in name.encode():
        digest = (digest ^ byte) * 0x100000001B3 % 2**64
    return digest


def _options(
    queue: ClusterQueue, group: ResourceGroup, pods: list[PodSet], total: Mapping[str, int]
) -> tuple[FlavorOption, ...]:
    return tuple(
        FlavorOption(
            position,
            name,
            tuple((queue.resource((name, each)), total[each]) for each in group.resources if each in total),
        )
        for position, name in enumerate(group.flavors)
        if not any(
            untolerated_taints(queue, name, each)
            or not matches_node_labels(queue, group, name, each)
            or topology_mismatch(queue, group, name, each)
            for each in pods
        )
    )


def untolerated_taints(queue: ClusterQueue, name: str, pod_set: PodSet) -> list[Taint]:
    return queue.tree.configuration.flavors[name].untolerated_by(pod_set.tolerations)


def topology_mismatch(queue: ClusterQueue, group: ResourceGroup, name: str, pod_set: PodSet) -> TopologyMismatch | None:
    features, flavor = queue.tree.features, queue.tree.topologies.flavors.get(name)
    if pod_set.topology is None or not features.topologies:
        return "NotRequested" if flavor and not queue.topology_only else None
    if flavor:
        return None if set(pod_set.topology.levels) <= set(flavor.levels) else "NoSuchLevel"
    on_nodes = any(resource in group.resources for resource, _amount in pod_set.node_requests or pod_set.requests)
    return "NoTopology" if on_nodes or not features.topology_beside_plain_flavors else None


def matches_node_labels(queue: ClusterQueue, group: ResourceGroup, name: str, pod_set: PodSet) -> bool:
    if not pod_set.node_selector and not pod_set.affinity:
        return True
    flavors = queue.tree.configuration.flavors
    in_view = (name,) if queue.tree.features.selectors_see_one_flavor else group.flavors
    # Only requirements on these label keys count; the rest is left to the nodes.
    return selects_labels(pod_set, flavors[name].labels, {key for each in in_view for key in flavors[each].labels})


def selects_labels(pod_set: PodSet, labels: Mapping[str, str], keys: Collection[str] | None = None) -> bool:
    """Whether its node selector and affinity match, as far as they are about these keys, or about any."""
    if any((keys is None or key in keys) and labels.get(key) != value for key, value in pod_set.node_selector):
        return False
    return not pod_set.affinity or any(
        all(requirement.matches(labels) for requirement in term if keys is None or requirement.key in keys)
        for term in pod_set.affinity
    )
