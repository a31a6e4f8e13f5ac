"""Who borrows below a cohort, kept up to date one changed queue at a time.

Both lists must first be asked for before a search begins. A queue may borrow by what a cycle has promised it alone.
"""

from __future__ import annotations

from bisect import bisect_left, insort
from collections.abc import Callable, Iterator
from heapq import heappop, heappush
from typing import Any, NamedTuple

from ....module_utils._kueue.quota_tree import Node
from ....module_utils._kueue.specs import FlavorResource
from ..cache import ClusterQueue, CohortTree
from ..reservations import ReservingWorkload
from ..resource_shares import dominant_resource_share

_First = tuple[ReservingWorkload, ClusterQueue]  # a queue, by its first candidate


class Borrower(NamedTuple):
    negated_share: float
    order: tuple[Any, ...]  # among equal shares
    name: str
    node: Node


def borrowing_queues(tree: CohortTree, cohort: Node, keys: tuple[FlavorResource, ...]) -> list[_First]:
    """The active queues below a cohort that borrow one of these flavor resources, sorted."""
    stale = tree.changed_since((cohort, keys))
    known: tuple[list[_First], dict[ClusterQueue, _First]] = tree.indexes.setdefault((cohort, keys), ([], {}))
    ranked, entries = known
    for queue in stale:
        if queue in entries:
            del ranked[bisect_left(ranked, entries.pop(queue))]
    for queue in stale:
        borrows = queue.borrows(keys) and not queue.inactive and (cohort is tree.root or cohort in queue.path())
        if borrows and (users := queue.workloads.using(keys)):
            entries[queue] = (users[0], queue)
            insort(ranked, entries[queue])
    return ranked


def borrowing_workloads(
    tree: CohortTree, cohort: Node, keys: tuple[FlavorResource, ...], gives_way: Callable[[ClusterQueue], bool]
) -> Iterator[ReservingWorkload]:
    """Those queues' workloads that use any of these, in order. A queue drops out once it no longer gives way."""
    ranked, entered = borrowing_queues(tree, cohort, keys), 0
    heap: list[tuple[ReservingWorkload, ClusterQueue, int]] = []
    while heap or entered < len(ranked):
        if entered < len(ranked) and (not heap or ranked[entered][0] < heap[0][0]):
            (workload, queue), position = ranked[entered], 0
            entered += 1
        else:
            workload, queue, position = heappop(heap)
        if gives_way(queue):
            yield workload
            users = queue.workloads.using(keys)
            if position + 1 < len(users):
                heappush(heap, (users[position + 1], queue, position + 1))


def borrowers(tree: CohortTree, cohort: Node) -> list[Borrower]:
    """A cohort's borrowing children, sorted: none can lose a workload sooner than its place here says."""
    stale = tree.changed_since(cohort)
    known: tuple[list[Borrower], dict[Node, Borrower]] = tree.indexes.setdefault(cohort, ([], {}))
    ranked, entries = known
    for child in {node for queue in stale for node in queue.path() if node.parent is cohort}:
        if child in entries:
            del ranked[bisect_left(ranked, entries.pop(child))]
        share = dominant_resource_share(child, tree.features)
        if is_borrower(tree, child, share) and not (
            isinstance(child, ClusterQueue) and (child.inactive or not child.workloads)
        ):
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
