"""Requests that do not fit however much running work ends."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ....module_utils._kueue.quota_tree import ResourceNode
from ....module_utils._kueue.workload import PodSet
from ..cache import ClusterQueue
from ..requests import (
    PodSetGroup,
    Requests,
    ResourceGroupRequest,
    matches_node_labels,
    topology_mismatch,
    untolerated_taints,
)
from .values import Excess, Impossible, InvalidResources, Mismatch, NoFlavor, NotCovered, PodSetsExceedTogether

# Beyond this many combinations of flavors, a workload is taken to fit one of them.
_MOST_COMBINATIONS = 4096

_Amounts = Iterable[tuple[ResourceNode, int]]


def why_no_fit(queue: ClusterQueue, requests: Requests, pod_sets: Sequence[PodSet]) -> Impossible | None:
    """None if some assignment of flavors fits the idle tree."""
    groups = requests.pod_set_groups
    if not groups and queue.spec.resource_groups:
        return InvalidResources(next((pod_set.violation for pod_set in pod_sets if pod_set.violation), None))
    if (uncovered := sorted({resource for group in groups for resource in group.uncovered})) or not groups:
        return NotCovered(tuple(uncovered) if queue.spec.resource_groups else ())
    totals: dict[ResourceNode, int] = {}
    for group in groups:
        for choice in group.choices:
            option = next((each for each in choice.options if _could_fit(each.amounts)), None)
            if option is None:
                return _no_flavor(queue, group, choice, pod_sets)
            totals.update(option.on_top_of(totals))
    if _could_fit(totals.items()) or _fit_together([choice for group in groups for choice in group.choices]):
        return None
    return PodSetsExceedTogether(_excesses(queue, totals.items()))


def _could_fit(amounts: _Amounts) -> bool:
    return all(amount <= quota.potential_available for quota, amount in amounts)


def _fit_together(choices: list[ResourceGroupRequest]) -> bool:
    stack: list[tuple[int, dict[ResourceNode, int]]] = [(0, {})]
    for _attempt in range(_MOST_COMBINATIONS):
        if not stack or stack[-1][0] == len(choices):
            break
        depth, used = stack.pop()
        for option in choices[depth].options:
            more = option.on_top_of(used)
            if _could_fit(more.items()):
                stack.append((depth + 1, used | more))
    return bool(stack)


def _no_flavor(
    queue: ClusterQueue, group: PodSetGroup, choice: ResourceGroupRequest, pod_sets: Sequence[PodSet]
) -> NoFlavor:
    mismatches = []
    for flavor in choice.group.flavors:
        for pod_set in (pod_sets[index] for index in group.members):
            if taints := untolerated_taints(queue, flavor, pod_set):
                mismatches.append(Mismatch(flavor, taints[0]))
            elif not matches_node_labels(queue, choice.group, flavor, pod_set):
                mismatches.append(Mismatch(flavor, None))
            elif cause := topology_mismatch(queue, choice.group, flavor, pod_set):
                levels = tuple(pod_set.topology.levels) if pod_set.topology else ()
                mismatches.append(Mismatch(flavor, None, cause, levels))
    excesses = tuple(_excesses(queue, option.amounts)[0] for option in choice.options)
    return NoFlavor(
        pod_sets[group.members[0]].name if len(pod_sets) > 1 else None, excesses, tuple(dict.fromkeys(mismatches))
    )


def _excesses(queue: ClusterQueue, amounts: _Amounts) -> tuple[Excess, ...]:
    return tuple(_excess(queue, quota, amount) for quota, amount in amounts if amount > quota.potential_available)


def _excess(queue: ClusterQueue, quota: ResourceNode, amount: int) -> Excess:
    key, most = quota.key, quota.potential_available
    tree, path, listed = queue.tree, queue.path(), queue.spec.flavors
    if ("limited", key) not in tree.memo:
        tree.memo["limited", key] = [
            node for node in tree.nodes if key in node.resources and node.resources[key].local_quota
        ]
    lenders = sorted(node.name for node in tree.memo["limited", key] if node not in path)
    unlisted = (
        flavor
        for (flavor, resource), shared in (queue.parent.resources.items() if queue.parent else ())
        if resource == key[1] and flavor not in listed and shared.potential_available >= amount
    )
    return Excess(key, amount, most, most == quota.max_usage, tuple(lenders), min(unlisted, default=None))
