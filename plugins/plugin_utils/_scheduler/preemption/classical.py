"""Classical preemption: targets from borrowing queues first, then from the preemptor's own."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from heapq import merge
from itertools import chain, dropwhile, takewhile
from typing import NamedTuple

from ....module_utils._kueue.quota_tree import Node
from ....module_utils._kueue.specs import NEVER, UNLIMITED
from ..cache import ClusterQueue
from ..reservations import ReservingWorkload
from .borrowers import borrowing_queues, borrowing_workloads
from .context import IN_CLUSTER_QUEUE, RECLAMATION, WHILE_BORROWING, PreemptionContext, Target


class Level(NamedTuple):
    """An ancestor of the preemptor's queue, as a source of candidates."""

    cohort: Node
    branch: Node  # its child on the way to the preemptor
    advantaged: bool  # hierarchical advantage: the request fits the quota of the branch or of something in it


def find_targets(context: PreemptionContext) -> list[Target]:
    if not context.limits_allow(borrowing=True):
        return []
    if context.queue.parent is None or context.queue.spec.reclaim_within_cohort == NEVER:
        return _from_own_queue(context)
    if context.tree.features.hierarchical_reclaim:
        return _through_hierarchy(context)
    return _across_tree(context)


def _from_own_queue(context: PreemptionContext) -> list[Target]:
    for candidate in context.own_candidates():
        context.take(candidate, IN_CLUSTER_QUEUE)
        if context.workload_fits(borrowing=True):
            return context.fill_back(found=True)
    return context.fill_back(found=False)


def _through_hierarchy(context: PreemptionContext) -> list[Target]:
    """A preemptor that ends up borrowing takes only by hierarchical advantage, or by its policy."""
    levels = _levels(context)
    advantaged = [level for level in levels if level.advantaged]
    borrow_within_cohort = context.queue.spec.borrow_within_cohort
    may_stay_nominal = (borrow_within_cohort or _under_nominal(context)) and context.limits_allow(borrowing=False)
    if not (advantaged or borrow_within_cohort or may_stay_nominal):
        return _from_own_queue(context)

    attempts = [True]
    for level in levels:  # worked out before any usage is taken away
        borrowing_queues(context.tree, level.cohort, context.need_preemption)
    # Where it fits its own nominal quota already, both attempts are the same.
    if may_stay_nominal and not levels[0].advantaged and any(_cohort_candidates(context, levels)):
        borrowing_first = borrow_within_cohort or any(_cohort_candidates(context, advantaged))
        attempts = [borrowing_first, not borrowing_first]
    for borrowing in attempts:
        for candidate, reason in _in_order(context, levels, borrowing):
            context.take(candidate, reason)
            if context.workload_fits(borrowing):
                return context.fill_back(found=True, borrowing=borrowing)
        context.fill_back(found=False)
    return []


def _in_order(context: PreemptionContext, levels: list[Level], borrowing: bool) -> Iterator[Target]:
    """Those already marked for eviction, then the rest; each time by advantage, by priority, from the own queue."""
    advantaged = [level for level in levels if level.advantaged]
    others = [level for level in levels if not level.advantaged]
    highest = _highest_for_borrowing(context)
    for not_evicted in (False, True):
        for candidate in _cohort_candidates(context, advantaged, not_evicted) if advantaged else ():
            yield Target(candidate, RECLAMATION)
        for candidate in _cohort_candidates(context, others, not_evicted) if others else ():
            if borrowing and candidate.priority > highest:
                if context.tree.orders_victims_by_usage:  # and so not by priority
                    continue
                break
            yield Target(candidate, WHILE_BORROWING if candidate.priority <= highest else RECLAMATION)
        for candidate in _only(context.own_candidates(), not_evicted):
            yield Target(candidate, IN_CLUSTER_QUEUE)


def _only(in_order: Iterator[ReservingWorkload], not_evicted: bool | None) -> Iterator[ReservingWorkload]:
    if not_evicted is None:
        return in_order
    return (dropwhile if not_evicted else takewhile)(lambda candidate: not candidate.not_evicted, in_order)


def _levels(context: PreemptionContext) -> list[Level]:
    levels, advantaged = [], False
    branch: Node = context.queue
    rest = dict(context.usage)
    while branch.parent is not None:
        fits = True
        for key, amount in rest.items():
            quota = branch.resources[key]
            fits = fits and quota.usage + amount <= quota.subtree_quota
            if quota.local_quota > quota.usage:
                rest[key] = max(0, amount - quota.local_quota + quota.usage)
        advantaged = advantaged or fits
        levels.append(Level(branch.parent, branch, advantaged))
        branch = branch.parent
    return levels


def _cohort_candidates(
    context: PreemptionContext, levels: list[Level], not_evicted: bool | None = None
) -> Iterator[ReservingWorkload]:
    """Candidates in other branches, each only if its queue and the cohorts above it still borrow at its turn."""
    tree, keys, policy = context.tree, context.need_preemption, context.queue.spec.reclaim_within_cohort

    def gives_way(level: Level, queue: ClusterQueue) -> bool:
        node: Node | None = queue
        while node is not None and node is not level.branch and node is not level.cohort and node.borrows(keys):
            node = node.parent
        return node is level.cohort

    def below(level: Level) -> Iterator[tuple[ReservingWorkload, Level]]:
        candidates = _only(borrowing_workloads(tree, level.cohort, keys, partial(gives_way, level)), not_evicted)
        return ((candidate, level) for candidate in context.candidates(candidates, policy))

    in_order = below(levels[0]) if len(levels) == 1 else merge(*map(below, levels), key=lambda pair: pair[0])
    # A merge looks ahead, so a candidate may have come before the last target was taken.
    return (candidate for candidate, level in in_order if gives_way(level, tree.queues[candidate.queue]))


def _across_tree(context: PreemptionContext) -> list[Target]:
    """Before hierarchical reclaim, every borrowing queue of the tree was alike."""
    queue, tree, keys = context.queue, context.tree, context.need_preemption
    under_nominal = _under_nominal(context)
    may_stay_nominal = under_nominal and context.limits_allow(borrowing=False)
    if not (queue.spec.borrow_within_cohort or may_stay_nominal):
        return _from_own_queue(context)
    borrowing, highest = queue.spec.borrow_within_cohort, _highest_for_borrowing(context)
    pool = borrowing_workloads(tree, tree.root, keys, lambda other: other is not queue and other.borrows(keys))
    others = context.candidates(pool, queue.spec.reclaim_within_cohort)
    first = next(others, None)
    if first is None:
        return _from_own_queue(context)

    for candidate in merge(
        chain([first], others), context.own_candidates(), key=lambda candidate: candidate.not_evicted
    ):
        if candidate.queue == queue.name:
            context.take(candidate, IN_CLUSTER_QUEUE)
        elif tree.queues[candidate.queue].borrows(keys) and (under_nominal or candidate.priority <= highest):
            borrowing = borrowing and candidate.priority <= highest
            context.take(candidate, WHILE_BORROWING if candidate.priority <= highest else RECLAMATION)
        else:
            continue
        if context.workload_fits(borrowing):
            return context.fill_back(found=True, borrowing=borrowing)
    context.fill_back(found=False)
    return [] if queue.spec.borrow_within_cohort else _from_own_queue(context)


def _highest_for_borrowing(context: PreemptionContext) -> int:
    """The highest priority in another queue that gives way to a preemptor who borrows."""
    spec = context.queue.spec
    return min(context.preemptor.priority - 1, spec.max_priority_threshold) if spec.borrow_within_cohort else -UNLIMITED


def _under_nominal(context: PreemptionContext) -> bool:
    for key in context.need_preemption:
        quota = context.queue.resources[key]
        if quota.usage >= quota.subtree_quota:
            return False
    return True
