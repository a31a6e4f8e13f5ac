"""Classical preemption: victims from borrowing queues first, then from the claimant's own."""

from __future__ import annotations

from collections.abc import Iterator
from heapq import merge
from itertools import chain, dropwhile, takewhile
from typing import NamedTuple

from ...module_utils._kueue.specs import NEVER
from .borrowers import borrowing_holders
from .search import IN_QUEUE, RECLAMATION, WHILE_BORROWING, Search, Victim
from .tree import UNLIMITED, Holder, Node


class Level(NamedTuple):
    """An ancestor of the claimant's queue, as a source of victims."""

    cohort: Node
    branch: Node  # its child on the way to the claimant
    entitled: bool  # the request fits the quota of the branch or of something in it


def find_victims(search: Search) -> list[Victim]:
    own = search.own_candidates()
    if not search.limits_allow(own, borrowing=True):
        return []
    if search.queue.parent is None or search.queue.spec.reclaim == NEVER:
        return _from_own_queue(search, own)
    if search.queue.tree.rules.features.hierarchical_reclaim:
        return _through_hierarchy(search, own)
    return _across_tree(search, own)


def _from_own_queue(search: Search, own: list[Holder]) -> list[Victim]:
    for holder in own:
        search.take(holder, IN_QUEUE)
        if search.has_room(borrowing=True):
            return search.close(found=True)
    return search.close(found=False) if own else []


def _through_hierarchy(search: Search, own: list[Holder]) -> list[Victim]:
    """A claimant that ends up borrowing may take only what its branch is entitled to, or what its policy names."""
    levels = _levels(search)
    entitled = [level for level in levels if level.entitled]
    preempts_to_borrow = search.queue.spec.preempts_to_borrow
    may_stay_nominal = (preempts_to_borrow or _under_nominal(search)) and search.limits_allow(own, borrowing=False)
    if not (entitled or preempts_to_borrow or may_stay_nominal):
        return _from_own_queue(search, own)

    attempts = [True]
    for level in levels:
        borrowing_holders(search.queue.tree, level.cohort, search.short)  # worked out before any usage is taken away
    # Where it fits its own nominal quota already, both attempts are the same.
    if may_stay_nominal and not levels[0].entitled and any(_outsiders(search, levels)):
        attempts = [True, False] if preempts_to_borrow or any(_outsiders(search, entitled)) else [False, True]
    for borrowing in attempts:
        for holder, reason in _in_order(search, own, levels, borrowing):
            search.take(holder, reason)
            if search.has_room(borrowing):
                return search.close(found=True, borrowing=borrowing)
        search.close(found=False)
    return []


def _in_order(search: Search, own: list[Holder], levels: list[Level], borrowing: bool) -> Iterator[Victim]:
    """Those already marked for eviction, then the rest; each time by entitlement, by priority, from the own queue."""
    entitled = [level for level in levels if level.entitled]
    others = [level for level in levels if not level.entitled]
    highest = _highest_for_borrowing(search)
    for staying in (False, True):
        for holder in _outsiders(search, entitled, staying) if entitled else ():
            yield Victim(holder, RECLAMATION)
        for holder in _outsiders(search, others, staying) if others else ():
            if borrowing and holder.priority > highest:
                break
            yield Victim(holder, WHILE_BORROWING if holder.priority <= highest else RECLAMATION)
        for holder in own:
            if holder.staying == staying:
                yield Victim(holder, IN_QUEUE)


def _levels(search: Search) -> list[Level]:
    levels, entitled = [], False
    branch: Node = search.queue
    rest = dict(search.usage)
    while branch.parent is not None:
        fits = True
        for slot, amount in rest.items():
            cell = branch.cells[slot]
            fits = fits and cell.usage + amount <= cell.quota
            if cell.kept > cell.usage:
                rest[slot] = max(0, amount - cell.kept + cell.usage)
        entitled = entitled or fits
        levels.append(Level(branch.parent, branch, entitled))
        branch = branch.parent
    return levels


def _outsiders(search: Search, levels: list[Level], staying: bool | None = None) -> Iterator[Holder]:
    """Candidates in other branches, each only if its queue and the cohorts above it still borrow at its turn."""
    tree, short = search.queue.tree, search.short

    def below(level: Level) -> Iterator[tuple[Holder, Level]]:
        holders: Iterator[Holder] = iter(borrowing_holders(tree, level.cohort, short))
        if staying is not None:
            holders = (dropwhile if staying else takewhile)(lambda holder: not holder.staying, holders)
        return ((holder, level) for holder in search.candidates(holders, search.queue.spec.reclaim))

    for holder, level in below(levels[0]) if len(levels) == 1 else merge(*map(below, levels), key=lambda pair: pair[0]):
        node: Node | None = tree.queues[holder.queue]
        while node is not None and node is not level.branch and node is not level.cohort and node.borrows(short):
            node = node.parent
        if node is level.cohort:
            yield holder


def _across_tree(search: Search, own: list[Holder]) -> list[Victim]:
    """Before hierarchical reclaim, every borrowing queue of the tree was alike."""
    queue, tree = search.queue, search.queue.tree
    under_nominal = _under_nominal(search)
    may_stay_nominal = under_nominal and search.limits_allow(own, borrowing=False)
    if not (queue.spec.preempts_to_borrow or may_stay_nominal):
        return _from_own_queue(search, own)
    borrowing, highest = queue.spec.preempts_to_borrow, _highest_for_borrowing(search)
    pool = search.candidates(borrowing_holders(tree, tree.root, search.short), queue.spec.reclaim)
    others = (holder for holder in pool if holder.queue != queue.name)
    first = next(others, None)
    if first is None:
        return _from_own_queue(search, own)

    for holder in merge(chain([first], others), own, key=lambda holder: holder.staying):
        if holder.queue == queue.name:
            search.take(holder, IN_QUEUE)
        elif tree.queues[holder.queue].borrows(search.short) and (under_nominal or holder.priority <= highest):
            borrowing = borrowing and holder.priority <= highest
            search.take(holder, WHILE_BORROWING if holder.priority <= highest else RECLAMATION)
        else:
            continue
        if search.has_room(borrowing):
            return search.close(found=True, borrowing=borrowing)
    search.close(found=False)
    return [] if queue.spec.preempts_to_borrow else _from_own_queue(search, own)


def _highest_for_borrowing(search: Search) -> int:
    """The highest priority in another queue that gives way to a claimant who borrows."""
    spec = search.queue.spec
    if not spec.preempts_to_borrow:
        return -UNLIMITED
    return min(search.claimant.priority - 1, UNLIMITED if spec.borrow_threshold is None else spec.borrow_threshold)


def _under_nominal(search: Search) -> bool:
    for slot in search.short:
        cell = search.queue.cells[slot]
        if cell.usage >= cell.quota:
            return False
    return True
