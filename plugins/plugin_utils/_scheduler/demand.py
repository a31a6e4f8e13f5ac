"""What a workload asks of a queue, and the flavors that its pods could run on. Usage plays no part."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from ...module_utils._k8s.selectors import Taint, untolerated
from ...module_utils._kueue.specs import FlavorSpec, ResourceGroup
from ...module_utils._kueue.workload import PodSet
from .tree import Cell, Queue

Counts = tuple[int, ...]


class Option(NamedTuple):
    position: int  # in its resource group
    flavor: str
    amounts: tuple[tuple[Cell, int], ...]


class Choice(NamedTuple):
    """One flavor is to be chosen for these resources."""

    place: tuple[int, int]  # the first pod set, and the resource group
    group: ResourceGroup
    options: tuple[Option, ...]  # less the flavors that the pods cannot run on


class Part(NamedTuple):
    """A pod set, or several that must share their flavors."""

    members: tuple[int, ...]
    choices: tuple[Choice, ...]
    uncovered: tuple[str, ...]


class Demand(NamedTuple):
    counts: Counts
    requests: tuple[Mapping[str, int], ...]  # of each pod set, for all its pods
    parts: tuple[Part, ...]  # none if Kueue refuses it outright


class _Sum(NamedTuple):
    """A part, before any flavor is considered."""

    members: tuple[int, ...]
    pods: list[PodSet]
    total: Mapping[str, int]
    uncovered: tuple[str, ...]


def demand_of(queue: Queue, shape: int, pod_sets: Sequence[PodSet], counts: Counts | None = None) -> Demand:
    """`shape` numbers the pod sets. Without counts, all their pods are asked for."""
    demand: Demand | None = queue.demands.get((shape, counts))
    if demand is None:
        demand = _work_out(queue, pod_sets, counts or tuple(pod_set.count for pod_set in pod_sets))
        queue.demands[shape, counts] = demand
    return demand


def smallest_demand(queue: Queue, shape: int, pod_sets: Sequence[PodSet]) -> Demand:
    partial = any(pod_set.min_count is not None for pod_set in pod_sets)
    return demand_of(queue, shape, pod_sets, smallest_counts(pod_sets) if partial else None)


def smallest_counts(pod_sets: Sequence[PodSet]) -> Counts:
    return tuple(each.count if each.min_count is None else min(each.count, each.min_count) for each in pod_sets)


def _work_out(queue: Queue, pod_sets: Sequence[PodSet], counts: Counts) -> Demand:
    # With no flavor that lacks a topology, Kueue takes a queue for topology-aware, even if it has no flavor at all.
    flavorless = not queue.spec.groups and queue.tree.rules.features.topologies
    if flavorless or any(pod_set.violation for pod_set in pod_sets):
        return Demand(counts, (), ())
    keep_zeros = not queue.tree.rules.features.uncovered_zero_is_ignored
    requests, sums = _added_up(tuple(pod_sets), counts, queue.spec.groups, keep_zeros)
    parts = []
    for members, pods, total, uncovered in sums:
        choices = [
            Choice((members[0], number), group, _options(queue, group, pods, total))
            for number, group in enumerate(queue.spec.groups)
            if not total.keys().isdisjoint(group.resources)
        ]
        parts.append(Part(members, tuple(choices), uncovered))
    return Demand(counts, requests, tuple(parts))


@lru_cache(maxsize=8192)
def _added_up(
    pod_sets: tuple[PodSet, ...], counts: Counts, groups: tuple[ResourceGroup, ...], keep_zeros: bool
) -> tuple[tuple[Mapping[str, int], ...], list[_Sum]]:
    """The requests of each pod set, and of each part. Queues that differ only in their quotas share this."""
    covered = {resource for group in groups for resource in group.resources}
    requests = []
    together: dict[str | int, list[int]] = {}
    for index, (pod_set, count) in enumerate(zip(pod_sets, counts, strict=True)):
        asked = {name: each * count for name, each in pod_set.requests if each * count or keep_zeros or name in covered}
        if "pods" in covered:
            asked["pods"] = count
        requests.append(asked)
        together.setdefault(pod_set.group or index, []).append(index)

    sums = []
    for members in together.values():
        total: dict[str, int] = {}
        for index in members:
            for resource, amount in requests[index].items():
                total[resource] = total.get(resource, 0) + amount
        uncovered = tuple(name for name in total if name not in covered)
        sums.append(_Sum(tuple(members), [pod_sets[index] for index in members], total, uncovered))
    return tuple(requests), sums


def _options(queue: Queue, group: ResourceGroup, pods: list[PodSet], total: Mapping[str, int]) -> tuple[Option, ...]:
    return tuple(
        Option(
            position, name, tuple((queue.cell((name, each)), total[each]) for each in group.resources if each in total)
        )
        for position, name in enumerate(group.flavors)
        if not any(barring_taints(queue, name, each) or not labels_suit(queue, group, name, each) for each in pods)
    )


def barring_taints(queue: Queue, name: str, pod_set: PodSet) -> list[Taint]:
    flavor = queue.tree.configuration.flavors[name]
    return untolerated(flavor.taints, (*pod_set.tolerations, *flavor.tolerations)) if flavor.taints else []


def labels_suit(queue: Queue, group: ResourceGroup, name: str, pod_set: PodSet) -> bool:
    if not pod_set.node_selector and not pod_set.affinity:
        return True
    flavors = queue.tree.configuration.flavors
    in_view = (name,) if queue.tree.rules.features.selectors_see_one_flavor else group.flavors
    return _matches(pod_set, flavors[name], {key for each in in_view for key in flavors[each].labels})


def _matches(pod_set: PodSet, flavor: FlavorSpec, keys: Collection[str]) -> bool:
    """Only demands on these label keys count; the rest is left to the nodes."""
    if any(key in keys and flavor.labels.get(key) != value for key, value in pod_set.node_selector):
        return False
    return not pod_set.affinity or any(
        all(requirement.matches(flavor.labels) for requirement in term if requirement.key in keys)
        for term in pod_set.affinity
    )
