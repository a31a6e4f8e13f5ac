"""Preemption under fair sharing: victims come from whichever branch of the tree has the highest share."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from heapq import heappop, heappush
from typing import Any

from ...module_utils._kueue.specs import ANY, NEVER
from .borrowers import Debtor, debtors, in_debt
from .search import FAIR_SHARING, IN_QUEUE, RECLAMATION, Search, Victim
from .shares import share_of
from .tree import Holder, Node, Queue


def find_victims(search: Search) -> list[Victim]:
    own = search.own_candidates()
    if not search.limits_allow(own, borrowing=True) or not (own or search.queue.spec.reclaim != NEVER):
        return []
    contest = _Contest(search, own)
    search.queue.add(search.usage)  # shares are compared as if the claimant were admitted
    found = contest.run()
    search.queue.add(search.usage, -1)
    return search.close(found)


class _Contest:
    def __init__(self, search: Search, own: list[Holder]) -> None:
        self.search = search
        self.tree = search.queue.tree
        self.features = self.tree.rules.features
        path = search.queue.path()
        self.branches = dict(zip(path[1:], path, strict=False))  # by ancestor: its child on the way to the claimant
        self.untried: dict[Node, deque[Holder]] = {search.queue: deque(own)}
        self.reclaims = False
        for cohort in self.branches:
            debtors(self.tree, cohort)  # worked out before the claimant's usage is added

    def run(self) -> bool:
        search, strategies = self.search, self.tree.rules.strategies
        self.reclaims = self.features.nominal_before_share and not search.queue.borrows(search.short)
        spared: dict[Node, list[Holder]] = {}
        for queue in self._turns(self.tree.root):
            untried = self.untried[queue]
            if queue is search.queue or self.reclaims:
                search.take(untried.popleft(), IN_QUEUE if queue is search.queue else RECLAMATION)
            elif not self._take_by_share(queue, strategies[0], spared.setdefault(queue, [])):
                continue
            if self._has_room():
                return True
        if len(strategies) < 2 or self.reclaims:
            return False

        # The second strategy takes at most one of those that the first spared, from each queue.
        self.untried.update({node: deque(holders[:1]) for node, holders in spared.items()})
        for queue in self._turns(self.tree.root):
            holder = self.untried[queue].popleft()
            self.untried[queue].clear()
            ours, theirs = self._rivals(queue)
            if share_of(ours, self.features) < share_of(theirs, self.features):
                search.take(holder, FAIR_SHARING)
                if self._has_room():
                    return True
        return False

    def _take_by_share(self, queue: Node, strategy: str, spared: list[Holder]) -> bool:
        ours, theirs = self._rivals(queue)
        claimed, initial = share_of(ours, self.features), share_of(theirs, self.features)
        untried, refused = self.untried[queue], None
        while untried and claimed <= initial:
            holder = untried.popleft()
            if strategy == "LessThanInitialShare":
                fair = claimed < initial
            elif refused == holder.usage:
                fair = False
            else:
                queue.add(holder.usage, -1)
                fair = claimed <= share_of(theirs, self.features)
                queue.add(holder.usage)
            if fair:
                self.search.take(holder, FAIR_SHARING)
                return True
            spared.append(holder)
            refused = holder.usage
        spared += untried
        untried.clear()
        return False

    def _has_room(self) -> bool:
        self.search.queue.add(self.search.usage, -1)
        room = self.search.has_room(borrowing=True)
        self.search.queue.add(self.search.usage)
        return room

    def _rivals(self, queue: Node) -> tuple[Node, Node]:
        """The claimant's branch and this queue's, just below the cohort where they meet."""
        while queue.parent is not None and queue.parent not in self.branches:
            queue = queue.parent
        return self.branches[queue.parent or queue], queue

    def _turns(self, node: Node) -> Iterator[Node]:
        """Again and again, the queue below this node that is next to lose a workload."""
        if isinstance(node, Queue):
            while self._candidates(node):
                yield node
            return
        ours = self.branches.get(node)
        # Shares only fall during a search, so a debtor need not be looked at until its first share leads.
        ranked = self._open_debtors(node)
        position = 0
        heap: list[Any] = []
        if ours is not None:
            self._enter(heap, ours, self._turns(ours), ours=True)
        while True:
            floor = None
            while position < len(ranked) and (not heap or ranked[position][:3] <= heap[0][:3]):
                share, child = -ranked[position].lead, ranked[position].node
                if not heap and ours is not None and not self.reclaims:
                    floor = share_of(ours, self.features) if floor is None else floor
                    if share < floor:
                        return  # no strategy takes from a lower share
                position += 1
                if child is not ours:
                    self._enter(heap, child, self._turns(child), ours=False)
            if not heap:
                return
            child, turns = heappop(heap)[-2:]
            queue = next(turns, None)
            if queue is not None:
                yield queue
                self._enter(heap, child, turns, ours=child is ours)

    def _open_debtors(self, cohort: Node) -> list[Debtor]:
        """Less the queues that have nothing of a priority that the claimant could take."""
        policy, priority = self.search.queue.spec.reclaim, self.search.claimant.priority
        if policy in (NEVER, ANY):
            return debtors(self.tree, cohort) if policy == ANY else []
        ranked: list[Debtor] | None = self.tree.memo.get((cohort, priority))
        if ranked is None:
            ranked = self.tree.memo[cohort, priority] = [
                debtor
                for debtor in debtors(self.tree, cohort)
                if not isinstance(debtor.node, Queue) or debtor.node.holders[0][:2] < (True, priority)
            ]
        return ranked

    def _enter(self, heap: list[Any], child: Node, turns: Iterator[Node], ours: bool) -> None:
        """At equal shares a cohort goes before a queue, and queues go by their next candidate."""
        self.tree.search_steps += 1
        order: tuple[Any, ...] = ()
        if isinstance(child, Queue):
            candidates = self._candidates(child)
            if not candidates:
                return
            order = (candidates[0].staying, ours, candidates[0])
        share = share_of(child, self.features)
        if ours or in_debt(self.tree, child, share):
            heappush(heap, (-share, order, child.name, child, turns))

    def _candidates(self, queue: Queue) -> deque[Holder]:
        if queue not in self.untried:
            holders = queue.holders if queue.borrows(self.search.short) else []
            self.untried[queue] = deque(self.search.candidates(holders, self.search.queue.spec.reclaim))
        return self.untried[queue]
