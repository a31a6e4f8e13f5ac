"""A wait for quota: what is short, who holds it, and why they are not preempted."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby, islice

from ....module_utils._kueue.quota_tree import ResourceNode
from ....module_utils._kueue.specs import NEVER, FlavorResource
from ..cache import ClusterQueue, CohortTree
from ..preemption.context import Preemptor
from ..requests import Requests
from ..reservations import ReservingWorkload
from .values import Blockers, InsufficientQuota, Protection, Shortage

# The size of the sample of blockers.
_MOST_QUEUES = 5
_MOST_PER_QUEUE = 4


def insufficient_quota(preemptor: Preemptor, requests: Requests) -> InsufficientQuota | None:
    """What is short in each flavor of the resource groups where no flavor has room. None if there is enough."""
    used: dict[ResourceNode, int] = {}
    for group in requests.pod_set_groups:
        lacking: list[tuple[ResourceNode, int]] = []
        for choice in group.choices:
            options = [option.on_top_of(used) for option in choice.options]
            short = [[pair for pair in each.items() if pair[1] > max(0, pair[0].available())] for each in options]
            if all(short):
                lacking += [pair for pairs in short for pair in pairs]
            else:
                used.update(options[short.index([])])
        if lacking:
            lacking.sort(key=lambda pair: pair[1] > pair[0].potential_available)
            return InsufficientQuota(preemptor.priority, tuple(_shortage(preemptor, *pair) for pair in lacking))
    return None


def _shortage(preemptor: Preemptor, quota: ResourceNode, amount: int) -> Shortage:
    available, nominal = quota.available(), quota.subtree_quota
    at_limit = quota.parent is not None and available == quota.max_usage - quota.usage
    limit = quota.max_usage - nominal if at_limit else None
    blockers = tuple(_blockers(preemptor, quota, amount)) if amount <= quota.potential_available else ()
    return Shortage(quota.key, amount, available, quota.usage, nominal, quota.potential_available, limit, blockers)


def _blockers(preemptor: Preemptor, quota: ResourceNode, amount: int) -> Iterator[Blockers]:
    """Workloads whose end would help: the queue's own, then borrowers', then other neighbours'."""
    own, key = preemptor.queue, quota.key
    queues = [own]
    if quota.parent is not None and quota.parent.available() + max(0, quota.local_quota - quota.usage) < amount:
        queues += [other for other in _users(own.tree, key)[:_MOST_QUEUES] if other is not own]
    for queue in queues:
        sample = islice((each for each in queue.workloads.using((key,)) if each.usage[key]), _MOST_PER_QUEUE)
        yield from _of_queue(preemptor, quota, amount, queue, sample)


def blockers_among(
    preemptor: Preemptor, quota: ResourceNode, amount: int, workloads: Iterable[ReservingWorkload]
) -> Iterator[Blockers]:
    """For workloads that hold room, and so may be in any queue and flavor."""
    groups: dict[tuple[str, bool], list[ReservingWorkload]] = {}
    for workload in workloads:
        same_flavor = any(flavor == quota.key[0] for flavor, _resource in workload.usage)
        groups.setdefault((workload.queue, same_flavor), []).append(workload)
    for (name, same_flavor), alike in groups.items():
        queue = preemptor.queue.tree.queues.get(name)
        if queue and same_flavor:
            yield from _of_queue(preemptor, quota, amount, queue, alike)
        else:
            protection = Protection.OTHER_FLAVOR if queue else Protection.OTHER_COHORT
            yield Blockers(tuple([workload.key for workload in alike]), name, protection, 0, 0, None, None)


def _of_queue(
    preemptor: Preemptor, quota: ResourceNode, amount: int, queue: ClusterQueue, sample: Iterable[ReservingWorkload]
) -> Iterator[Blockers]:
    key, path = quota.key, preemptor.queue.path()
    theirs = queue.resource(key)
    cohort = next((node.name for node in queue.path()[1:] if node not in path and not node.borrows([key])), None)
    if queue is preemptor.queue:
        protection_of = partial(_protection_within_queue, preemptor, quota, amount)
    else:
        protection_of = partial(_protection_in_cohort, preemptor, quota, amount, cohort)
    for protection, alike in groupby(sample, protection_of):
        keys = tuple([workload.key for workload in alike])
        yield Blockers(keys, queue.name, protection, theirs.usage, theirs.subtree_quota, queue.inactive, cohort)


def _users(tree: CohortTree, key: FlavorResource) -> list[ClusterQueue]:
    """The queues that draw on the shared quota, the largest borrower first."""
    users: list[ClusterQueue] | None = tree.memo.get(("users", key))
    if users is None:
        quotas = {queue: queue.resources[key] for queue in tree.queues.values() if key in queue.resources}
        users = tree.memo["users", key] = [queue for queue, quota in quotas.items() if quota.usage > quota.local_quota]
        users.sort(key=lambda queue: (quotas[queue].subtree_quota - quotas[queue].usage, queue.name))
    return users


def _protection_within_queue(
    preemptor: Preemptor, quota: ResourceNode, amount: int, workload: ReservingWorkload
) -> Protection:
    spec = preemptor.queue.spec
    if spec.within_cluster_queue == NEVER:
        outranked = workload.priority < preemptor.priority
        return Protection.NEVER_WITHIN_QUEUE if outranked else Protection.NEVER_WITHIN_QUEUE_NOR_OUTRANKED
    if not preemptor.outranks(workload, spec.within_cluster_queue):
        return Protection.PRIORITY_WITHIN_QUEUE
    if amount > quota.subtree_quota and not spec.borrow_within_cohort and not preemptor.queue.tree.fair_sharing:
        return Protection.REQUEST_ABOVE_NOMINAL
    return Protection.TOO_FEW_CANDIDATES


def _protection_in_cohort(
    preemptor: Preemptor, quota: ResourceNode, amount: int, cohort: str | None, workload: ReservingWorkload
) -> Protection:
    spec, tree = preemptor.queue.spec, preemptor.queue.tree
    queue = tree.queues[workload.queue]
    if not queue.borrows([quota.key]):
        return Protection.NOT_BORROWING
    if queue.inactive:
        return Protection.INACTIVE_QUEUE
    if spec.reclaim_within_cohort == NEVER:
        return Protection.NEVER_RECLAIMED
    if not preemptor.outranks(workload, spec.reclaim_within_cohort):
        return Protection.PRIORITY_IN_RECLAIM
    if cohort and tree.features.hierarchical_reclaim:
        return Protection.COHORT_NOT_BORROWING
    if quota.usage + amount <= quota.subtree_quota:
        return Protection.TOO_FEW_CANDIDATES
    if tree.fair_sharing:
        return Protection.FAIR_SHARE
    if not spec.borrow_within_cohort:
        return Protection.NEVER_WHILE_BORROWING
    if workload.priority >= preemptor.priority:
        return Protection.PRIORITY_WHILE_BORROWING
    if workload.priority > spec.max_priority_threshold:
        return Protection.ABOVE_THRESHOLD
    return Protection.TOO_FEW_CANDIDATES
