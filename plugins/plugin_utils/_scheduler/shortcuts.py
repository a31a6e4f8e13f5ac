"""Cheap proofs that a workload can neither fit nor preempt, so that a busy tree need not judge it again and again.

A proof is used only where the full judgement would also have left every other head's turn as it is.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ...module_utils._kueue.quota_tree import ResourceNode
from ...module_utils._kueue.specs import ANY, LOWER_OR_NEWER, NEVER, FlavorResource
from ...module_utils._kueue.workload import PodSet
from .cache import ClusterQueue
from .pending_queue import SchedulingHash
from .preemption.borrowers import borrowers
from .requests import smallest_requests
from .resource_shares import share_if_borrowing

_PodSetsById = Sequence[Sequence[PodSet]]
_Request = tuple[ResourceNode, int]
_FEW = 4  # scheduling hashes, which are sooner judged one by one


class _Proof(NamedTuple):
    """Why many workloads of a queue are inadmissible. Where an amount is out of reach, so is a larger one."""

    basis: object  # it outlives any change of the configuration that leaves this as it is
    hashes: frozenset[SchedulingHash]
    smallest: dict[tuple[int, FlavorResource], int]  # of the amounts that kept them out, by priority and quota


def is_surely_inadmissible(queue: ClusterQueue, scheduling_hash: SchedulingHash, pod_sets_by_id: _PodSetsById) -> bool:
    """False where there is no proof."""
    return _obstacles(queue, scheduling_hash, pod_sets_by_id, lasting=False) is not None


def are_surely_inadmissible(
    queue: ClusterQueue, hashes: frozenset[SchedulingHash], pod_sets_by_id: _PodSetsById, lasting: bool
) -> bool:
    """The same for all of these. A lasting proof must hold in later cycles too, so it has fewer ways."""
    if len(hashes) <= _FEW:
        return all(_obstacles(queue, each, pod_sets_by_id, lasting) is not None for each in hashes)
    basis = _basis_of(queue)
    proof: _Proof | None = queue.pending.proof
    if not (
        proof
        and proof.basis == basis
        and all(
            _is_out_of_reach(queue, priority, queue.resource(key), amount, lasting)
            for (priority, key), amount in proof.smallest.items()
        )
    ):
        proof = _Proof(basis, frozenset(), {})
    elif hashes is proof.hashes:
        return True
    smallest = dict(proof.smallest)
    for scheduling_hash in hashes - proof.hashes if proof.hashes else hashes:
        obstacles = _obstacles(queue, scheduling_hash, pod_sets_by_id, lasting)
        if obstacles is None:
            return False
        for quota, amount in obstacles:
            key = (scheduling_hash[0], quota.key)
            smallest[key] = min(amount, smallest.get(key, amount))
    queue.pending.proof = _Proof(basis, hashes, smallest)
    return True


def _obstacles(
    queue: ClusterQueue, scheduling_hash: SchedulingHash, pod_sets_by_id: _PodSetsById, lasting: bool
) -> list[_Request] | None:
    """For each flavor, a request that is out of reach. None if some flavor has none."""
    priority, pod_sets_id = scheduling_hash
    flavors: Sequence[Sequence[_Request]] | None = queue.requests_by_flavor.get(pod_sets_id)
    if flavors is None:
        flavors = queue.requests_by_flavor[pod_sets_id] = _requests_by_flavor(
            queue, pod_sets_id, pod_sets_by_id[pod_sets_id]
        )
    obstacles = []
    for requests in flavors:
        for quota, amount in requests:
            if _is_out_of_reach(queue, priority, quota, amount, lasting):
                obstacles.append((quota, amount))
                break
        else:
            return None
    return obstacles


def _basis_of(queue: ClusterQueue) -> object:
    """All that `_requests_by_flavor` goes by."""
    tree, spec = queue.tree, queue.spec
    flavors = [tree.configuration.flavors[name] for name in spec.flavors]
    return (
        spec,
        flavors,
        [tree.topologies.flavors.get(name) for name in spec.flavors],
        tree.features,
        tree.fair_sharing and tree.root.height > 1,
    )


def _requests_by_flavor(queue: ClusterQueue, pod_sets_id: int, pod_sets: Sequence[PodSet]) -> list[Sequence[_Request]]:
    """One flavor that requests nothing stands for a workload of which nothing can be proved."""
    tree = queue.tree
    if queue.prefers_preemption() or (tree.fair_sharing and tree.root.height > 1):
        return [()]
    pod_set_groups = smallest_requests(queue, pod_sets_id, pod_sets).pod_set_groups
    if len(pod_set_groups) != 1:
        return [()]
    choices = pod_set_groups[0].choices
    # A search that could stop early and resume takes more cycles than one.
    if all(len(choice.group.flavors) == 1 and choice.options for choice in choices):
        return [[request for choice in choices for request in choice.options[0].amounts]]
    if len(choices) == 1 and tree.features.flavors_need_victims:
        return [option.amounts for option in choices[0].options]
    return [()]


def _is_out_of_reach(queue: ClusterQueue, priority: int, quota: ResourceNode, amount: int, lasting: bool) -> bool:
    if amount > quota.potential_available:
        return True
    available = quota.available()
    if amount <= available or not amount:
        return False
    spec, tree = queue.spec, queue.tree
    only_within_nominal = tree.root.height <= 1 and not queue.can_preempt_while_borrowing()
    if amount > quota.subtree_quota and only_within_nominal:
        return True
    # A head that looks for candidates in vain holds quota back from the others, unless it could take it back.
    # In a topology it also holds room back, and may look for candidates by all that it requests.
    if queue.has_topology or quota.key[1] == "pods" or not (spec.reclaim_within_cohort == ANY or queue.parent is None):
        return False
    beyond_candidates = amount
    if spec.within_cluster_queue != NEVER:  # at most this much of its own usage gives way
        highest = priority - (spec.within_cluster_queue != LOWER_OR_NEWER)
        beyond_candidates -= queue.workloads.usage_up_to(highest, quota.key, all_evicted=lasting)
    if beyond_candidates <= available or queue.parent is None:
        return beyond_candidates > available
    # What is left to prove is that it takes no target from another queue.
    borrowed = quota.usage + beyond_candidates - quota.subtree_quota
    if borrowed <= 0 or only_within_nominal:
        return borrowed > 0
    if lasting:
        return False
    if tree.fair_sharing:
        return _would_have_the_highest_share(queue, {quota.key[1]: borrowed})
    subtree = quota.lowest_subtree_that_fits(amount)
    return not spec.borrow_within_cohort and (subtree is None or subtree.parent is None)


def _would_have_the_highest_share(queue: ClusterQueue, borrowed: dict[str, int]) -> bool:
    """No strategy of fair sharing takes from a lower share."""
    others = (-each.negated_share for each in borrowers(queue.tree, queue.tree.root) if each.node is not queue)
    return share_if_borrowing(queue, borrowed, queue.tree.features) > next(others, -1)
