"""Who borrows below a cohort, kept up to date one changed queue at a time.

Both lists must first be asked for while the tree's usage is the real one, not in the middle of a search.
"""

from __future__ import annotations

from bisect import bisect_left, insort
from typing import Any, NamedTuple

from ...module_utils._kueue.specs import Slot
from .shares import share_of
from .tree import Holder, Node, Queue, Tree


class Debtor(NamedTuple):
    lead: float  # its share, negated
    order: tuple[Any, ...]  # among equal shares
    name: str
    node: Node


def borrowing_holders(tree: Tree, cohort: Node, slots: tuple[Slot, ...]) -> list[Holder]:
    """The holders in the active queues below a cohort that borrow one of these slots, sorted."""
    stale = tree.changed_since((cohort, slots))
    known: tuple[list[Holder], dict[Queue, list[Holder]]] = tree.indexes.setdefault((cohort, slots), ([], {}))
    pool, parts = known
    one_by_one = 8 * len(stale) < len(parts)
    for queue in stale:
        old = parts.pop(queue, [])
        if queue.borrows(slots) and not queue.fault and (cohort is tree.root or cohort in queue.path()):
            parts[queue] = queue.holders[:]
        if one_by_one:
            for holder in old:
                del pool[bisect_left(pool, holder)]
            for holder in parts.get(queue, ()):
                insort(pool, holder)
    if stale and not one_by_one:
        pool[:] = sorted([holder for part in parts.values() for holder in part])
    return pool


def debtors(tree: Tree, cohort: Node) -> list[Debtor]:
    """A cohort's borrowing children, sorted: none can lose a workload sooner than its place here says."""
    stale = tree.changed_since(cohort)
    known: tuple[list[Debtor], dict[Node, Debtor]] = tree.indexes.setdefault(cohort, ([], {}))
    ranked, entries = known
    for child in {node for queue in stale for node in queue.path() if node.parent is cohort}:
        if child in entries:
            del ranked[bisect_left(ranked, entries.pop(child))]
        share = share_of(child, tree.rules.features)
        if in_debt(tree, child, share) and not (isinstance(child, Queue) and child.fault):
            order = (child.holders[0].staying, False, child.holders[0]) if isinstance(child, Queue) else ()
            entries[child] = Debtor(-share, order, child.name, child)
            insort(ranked, entries[child])
    return ranked


def in_debt(tree: Tree, node: Node, share: float) -> bool:
    if share or not tree.rules.features.shareless_borrowers_yield:
        return bool(share)
    return any(cell.usage > cell.quota for cell in node.listed)
