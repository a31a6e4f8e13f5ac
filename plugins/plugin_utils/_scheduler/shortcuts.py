"""Cheap proofs that a workload can neither fit nor preempt, so that a busy tree need not judge it again and again.

A proof is used only where the full judgement would also have left every other head's turn as it is.
"""

from __future__ import annotations

from collections.abc import Sequence

from ...module_utils._kueue.quota_tree import ResourceNode
from ...module_utils._kueue.specs import ANY, LOWER_OR_NEWER, NEVER, UNLIMITED
from ...module_utils._kueue.workload import PodSet
from .cache import ClusterQueue
from .pending_queue import SchedulingHash
from .requests import FlavorOption, smallest_requests

# For each flavor, what must be available at the least. Good until the queue's own workloads change.
Minimums = list[list[tuple[ResourceNode, int]]]


def is_surely_inadmissible(
    queue: ClusterQueue, scheduling_hash: SchedulingHash, pod_sets_by_id: Sequence[Sequence[PodSet]]
) -> bool:
    """False where there is no proof."""
    minimums: Minimums | None = queue.memo.get(scheduling_hash)
    if minimums is None:
        minimums = queue.memo[scheduling_hash] = _minimums(queue, scheduling_hash, pod_sets_by_id[scheduling_hash[1]])
    for flavor in minimums:
        for quota, least in flavor:
            if quota.available() < least:
                break
        else:
            return False
    return True


def _minimums(queue: ClusterQueue, scheduling_hash: SchedulingHash, pod_sets: Sequence[PodSet]) -> Minimums:
    tree, spec = queue.tree, queue.spec
    priority, pod_sets_id = scheduling_hash
    pod_set_groups = smallest_requests(queue, pod_sets_id, pod_sets).pod_set_groups
    if len(pod_set_groups) != 1 or spec.prefers_preemption or (tree.fair_sharing and tree.root.height > 1):
        return [[]]
    choices = pod_set_groups[0].choices
    # A search that could stop early and resume takes more cycles than one.
    if all(len(choice.group.flavors) == 1 and choice.options for choice in choices):
        return [[minimum for choice in choices for minimum in _of_option(queue, priority, choice.options[0])]]
    if len(choices) == 1 and tree.features.flavors_need_victims:
        return [_of_option(queue, priority, option) for option in choices[0].options]
    return [[]]


def _of_option(queue: ClusterQueue, priority: int, option: FlavorOption) -> list[tuple[ResourceNode, int]]:
    spec, tree = queue.spec, queue.tree
    only_within_nominal = tree.root.height <= 1 and not queue.can_preempt_while_borrowing()
    # A head that looks for candidates in vain holds quota back from the others, unless it could take it back.
    harmless = spec.reclaim_within_cohort == ANY or queue.parent is None
    minimums = []
    for quota, amount in option.amounts:
        if amount > quota.potential_available:
            minimums.append((quota, UNLIMITED))
        elif amount > quota.subtree_quota and only_within_nominal:
            minimums.append((quota, amount))
        elif harmless and amount and quota.key[1] != "pods":
            beyond_candidates = amount - _preemptible(queue, priority, quota)
            if queue.parent is None or (only_within_nominal and quota.usage + beyond_candidates > quota.subtree_quota):
                minimums.append((quota, beyond_candidates))
    return minimums


def _preemptible(queue: ClusterQueue, priority: int, quota: ResourceNode) -> int:
    """At most this much of the queue's own usage gives way."""
    policy, total = queue.spec.within_cluster_queue, 0
    highest = priority - (policy != LOWER_OR_NEWER)
    for candidate in queue.workloads if policy != NEVER else ():
        if candidate.priority > highest and candidate.not_evicted:
            break
        total += candidate.usage.get(quota.key, 0)
    return total
