"""Who borrows below a cohort, kept up to date one changed queue at a time.

Both lists must first be asked for while the tree's usage is the real one, not in the middle of a search.
"""

from __future__ import annotations

from bisect import bisect_left, insort
from typing import Any, NamedTuple

from ....module_utils._kueue.quota_tree import Node
from ....module_utils._kueue.specs import FlavorResource
from ..cache import ClusterQueue, CohortTree, ReservingWorkload
from ..resource_shares import dominant_resource_share

_Pool = tuple[list[ReservingWorkload], dict[ClusterQueue, list[ReservingWorkload]]]  # all, and by queue


class Borrower(NamedTuple):
    negated_share: float
    order: tuple[Any, ...]  # among equal shares
    name: str
    node: Node


def borrowing_workloads(tree: CohortTree, cohort: Node, keys: tuple[FlavorResource, ...]) -> list[ReservingWorkload]:
    """The workloads in the active queues below a cohort that borrow one of these flavor resources, sorted."""
    stale = tree.changed_since((cohort, keys))
    known: _Pool = tree.indexes.setdefault((cohort, keys), ([], {}))
    pool, by_queue = known
    one_by_one = 8 * len(stale) < len(by_queue)
    for queue in stale:
        old = by_queue.pop(queue, [])
        if queue.borrows(keys) and not queue.inactive and (cohort is tree.root or cohort in queue.path()):
            by_queue[queue] = queue.workloads[:]
        if one_by_one:
            for workload in old:
                del pool[bisect_left(pool, workload)]
            for workload in by_queue.get(queue, ()):
                insort(pool, workload)
    if stale and not one_by_one:
        pool[:] = sorted([workload for workloads in by_queue.values() for workload in workloads])
    return pool


def borrowers(tree: CohortTree, cohort: Node) -> list[Borrower]:
    """A cohort's borrowing children, sorted: none can lose a workload sooner than its place here says."""
    stale = tree.changed_since(cohort)
    known: tuple[list[Borrower], dict[Node, Borrower]] = tree.indexes.setdefault(cohort, ([], {}))
    ranked, entries = known
    for child in {node for queue in stale for node in queue.path() if node.parent is cohort}:
        if child in entries:
            del ranked[bisect_left(ranked, entries.pop(child))]
        share = dominant_resource_share(child, tree.features)
        if is_borrower(tree, child, share) and not (isinstance(child, ClusterQueue) and child.inactive):
            order = (
                (child.workloads[0].not_evicted, False, child.workloads[0]) if isinstance(child, ClusterQueue) else ()
            )
            entries[child] = Borrower(-share, order, child.name, child)
            insort(ranked, entries[child])
    return ranked


def is_borrower(tree: CohortTree, node: Node, share: float) -> bool:
    if share or not tree.features.shareless_borrowers_yield:
        return bool(share)
    return any(quota.usage > quota.subtree_quota for quota in node.listed)
