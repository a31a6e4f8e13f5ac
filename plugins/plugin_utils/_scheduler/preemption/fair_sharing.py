"""Preemption under fair sharing: targets come from whichever branch of the tree has the highest share."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from heapq import heappop, heappush
from typing import Any

from ....module_utils._kueue.quota_tree import Node
from ....module_utils._kueue.specs import ANY, NEVER
from ..cache import ClusterQueue, ReservingWorkload
from ..resource_shares import dominant_resource_share
from .borrowers import Borrower, borrowers, is_borrower
from .context import FAIR_SHARING, IN_CLUSTER_QUEUE, RECLAMATION, PreemptionContext, Target


def find_targets(context: PreemptionContext) -> list[Target]:
    own = context.own_candidates()
    if not context.limits_allow(own, borrowing=True) or not (own or context.queue.spec.reclaim_within_cohort != NEVER):
        return []
    preemption = _FairPreemption(context, own)
    context.queue.add_usage(context.usage)  # shares are compared as if the preemptor were admitted
    found = preemption.run()
    context.queue.add_usage(context.usage, -1)
    return context.fill_back(found)


class _FairPreemption:
    def __init__(self, context: PreemptionContext, own: list[ReservingWorkload]) -> None:
        self.context = context
        self.tree = context.tree
        self.features = self.tree.features
        path = context.queue.path()
        self.branches = dict(zip(path[1:], path, strict=False))  # by ancestor: its child on the way to the preemptor
        self.untried: dict[Node, deque[ReservingWorkload]] = {context.queue: deque(own)}
        self.policy = context.queue.spec.reclaim_within_cohort
        self.reclaims = False
        for cohort in self.branches:
            borrowers(self.tree, cohort)  # worked out before the preemptor's usage is added

    def run(self) -> bool:
        context, strategies = self.context, self.tree.preemption_strategies
        self.reclaims = self.features.nominal_before_share and not context.queue.borrows(context.need_preemption)
        retry: dict[Node, list[ReservingWorkload]] = {}
        for queue in self._turns(self.tree.root):
            untried = self.untried[queue]
            if queue is context.queue or self.reclaims:
                context.take(untried.popleft(), IN_CLUSTER_QUEUE if queue is context.queue else RECLAMATION)
            elif not self._take_by_share(queue, strategies[0], retry.setdefault(queue, [])):
                continue
            if self._workload_fits():
                return True
        if len(strategies) < 2 or self.reclaims:
            return False

        # The second strategy takes at most one of those that the first spared, from each queue.
        self.untried.update({node: deque(candidates[:1]) for node, candidates in retry.items()})
        for queue in self._turns(self.tree.root):
            candidate = self.untried[queue].popleft()
            self.untried[queue].clear()
            ours, theirs = self._almost_lcas(queue)
            if dominant_resource_share(ours, self.features) < dominant_resource_share(theirs, self.features):
                context.take(candidate, FAIR_SHARING)
                if self._workload_fits():
                    return True
        return False

    def _take_by_share(self, queue: Node, strategy: str, retry: list[ReservingWorkload]) -> bool:
        ours, theirs = self._almost_lcas(queue)
        preemptor_share = dominant_resource_share(ours, self.features)
        target_share = dominant_resource_share(theirs, self.features)
        untried, refused = self.untried[queue], None
        while untried and preemptor_share <= target_share:
            candidate = untried.popleft()
            if strategy == "LessThanInitialShare":
                fair = preemptor_share < target_share
            elif refused == candidate.usage:
                fair = False
            else:
                queue.add_usage(candidate.usage, -1)
                fair = preemptor_share <= dominant_resource_share(theirs, self.features)
                queue.add_usage(candidate.usage)
            if fair:
                self.context.take(candidate, FAIR_SHARING)
                return True
            retry.append(candidate)
            refused = candidate.usage
        retry += untried
        untried.clear()
        return False

    def _workload_fits(self) -> bool:
        self.context.queue.add_usage(self.context.usage, -1)
        room = self.context.workload_fits(borrowing=True)
        self.context.queue.add_usage(self.context.usage)
        return room

    def _almost_lcas(self, queue: Node) -> tuple[Node, Node]:
        """The preemptor's branch and this queue's, just below the cohort where they meet."""
        while queue.parent is not None and queue.parent not in self.branches:
            queue = queue.parent
        return self.branches[queue.parent or queue], queue

    def _turns(self, node: Node) -> Iterator[Node]:
        """Again and again, the queue below this node that is next to lose a workload."""
        if isinstance(node, ClusterQueue):
            while self._candidates(node):
                yield node
            return
        ours = self.branches.get(node)
        # Shares only fall during a search, so a borrower need not be looked at until its first share leads.
        ranked = self._preemptible_borrowers(node)
        position = 0
        heap: list[Any] = []
        if ours is not None:
            self._enter(heap, ours, self._turns(ours), ours=True)
        while True:
            floor = None
            while position < len(ranked) and (not heap or ranked[position][:3] <= heap[0][:3]):
                share, child = -ranked[position].negated_share, ranked[position].node
                if not heap and ours is not None and not self.reclaims:
                    floor = dominant_resource_share(ours, self.features) if floor is None else floor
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

    def _preemptible_borrowers(self, cohort: Node) -> list[Borrower]:
        """Less the queues that have nothing of a priority that the preemptor could take."""
        policy, priority = self.policy, self.context.preemptor.priority
        if policy in (NEVER, ANY):
            return borrowers(self.tree, cohort) if policy == ANY else []
        ranked: list[Borrower] | None = self.tree.memo.get((cohort, priority))
        if ranked is None:
            ranked = self.tree.memo[cohort, priority] = [
                borrower
                for borrower in borrowers(self.tree, cohort)
                if not isinstance(borrower.node, ClusterQueue) or borrower.node.workloads[0][:2] < (True, priority)
            ]
        return ranked

    def _enter(self, heap: list[Any], child: Node, turns: Iterator[Node], ours: bool) -> None:
        """At equal shares a cohort goes before a queue, and queues go by their next candidate."""
        self.tree.search_steps += 1
        order: tuple[Any, ...] = ()
        if isinstance(child, ClusterQueue):
            candidates = self._candidates(child)
            if not candidates:
                return
            order = (candidates[0].not_evicted, ours, candidates[0])
        share = dominant_resource_share(child, self.features)
        if ours or is_borrower(self.tree, child, share):
            heappush(heap, (-share, order, child.name, child, turns))

    def _candidates(self, queue: ClusterQueue) -> deque[ReservingWorkload]:
        if queue not in self.untried:
            workloads = queue.workloads if queue.borrows(self.context.need_preemption) else []
            self.untried[queue] = deque(self.context.candidates(workloads, self.policy))
        return self.untried[queue]
