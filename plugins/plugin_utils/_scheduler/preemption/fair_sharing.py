"""Preemption under fair sharing: targets come from whichever branch of the tree has the highest share."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from heapq import heappop, heappush
from typing import Any

from ....module_utils._kueue.quota_tree import Node, Usage
from ....module_utils._kueue.specs import ANY, NEVER
from ..cache import ClusterQueue
from ..reservations import ReservingWorkload
from ..resource_shares import dominant_resource_share
from .borrowers import Borrower, borrowers, is_borrower
from .context import FAIR_SHARING, IN_CLUSTER_QUEUE, RECLAMATION, PreemptionContext, Target


def find_targets(context: PreemptionContext) -> list[Target]:
    queue, tree = context.queue, context.tree
    own = _Candidates(context.own_candidates())
    if not context.limits_allow(borrowing=True) or not (own.first or queue.spec.reclaim_within_cohort != NEVER):
        return []
    preemption = _FairPreemption(context, own)
    share = dominant_resource_share(queue, tree.features)
    queue.add_usage(context.usage)  # shares are compared as if the preemptor were admitted
    question = preemption.question(share)
    found = question not in tree.memo and preemption.run()
    if question and not context.targets:
        tree.memo[question] = None
    queue.add_usage(context.usage, -1)
    return context.fill_back(found)


class _Candidates:
    """Those of one queue, in order, and worked out only as far as the search goes."""

    __slots__ = ("_rest", "first")

    def __init__(self, in_order: Iterable[ReservingWorkload] = ()) -> None:
        self._rest = iter(in_order)
        self.first = next(self._rest, None)

    def pop(self) -> ReservingWorkload:
        candidate, self.first = self.first, next(self._rest, None)
        if candidate is None:
            raise IndexError
        return candidate


class _FairPreemption:
    def __init__(self, context: PreemptionContext, own: _Candidates) -> None:
        self.context = context
        self.tree = context.tree
        self.features = self.tree.features
        path = context.queue.path()
        self.branches = dict(zip(path[1:], path, strict=False))  # by ancestor: its child on the way to the preemptor
        self.untried: dict[Node, _Candidates] = {context.queue: own}
        self.spared: dict[Node, ReservingWorkload] = {}  # each queue's first that the first strategy did not take
        self.policy = context.queue.spec.reclaim_within_cohort
        self.reclaims = self.features.nominal_before_share and not any(
            quota.usage + context.usage.get(quota.key, 0) > quota.subtree_quota
            for quota in map(context.queue.resource, context.need_preemption)
        )
        for cohort in self.branches:
            borrowers(self.tree, cohort)  # worked out before the preemptor's usage is added

    def question(self, share_without: float) -> Hashable | None:
        """If this search takes no target at all, then neither does a sibling's with the same question."""
        context = self.context
        if self.reclaims or self.untried[context.queue].first:
            return None
        shares = tuple([dominant_resource_share(branch, self.features) for branch in self.branches.values()])
        if not shares or share_without >= shares[0]:  # a sibling might take from this queue
            return None
        priority = None if self.policy == ANY else context.preemptor.priority
        return context.queue.parent, shares, context.need_preemption, priority

    def run(self) -> bool:
        context, strategies = self.context, self.tree.preemption_strategies
        for queue in self._turns():
            if queue is context.queue or self.reclaims:
                context.take(self.untried[queue].pop(), IN_CLUSTER_QUEUE if queue is context.queue else RECLAMATION)
            elif not self._take_by_share(queue, strategies[0]):
                continue
            if self._workload_fits():
                return True
        if len(strategies) < 2 or self.reclaims:
            return False

        # The second strategy takes at most one of those that the first spared, from each queue.
        self.untried.update({node: _Candidates([candidate]) for node, candidate in self.spared.items()})
        for queue in self._turns():
            candidate, self.untried[queue] = self.untried[queue].pop(), _Candidates()
            ours, theirs = self._almost_lcas(queue)
            if dominant_resource_share(ours, self.features) < dominant_resource_share(theirs, self.features):
                context.take(candidate, FAIR_SHARING)
                if self._workload_fits():
                    return True
        return False

    def _take_by_share(self, queue: ClusterQueue, strategy: str) -> bool:
        ours, theirs = self._almost_lcas(queue)
        preemptor_share = dominant_resource_share(ours, self.features)
        target_share = dominant_resource_share(theirs, self.features)
        untried, refused = self.untried[queue], None
        by_initial_share = strategy == "LessThanInitialShare"
        possible = preemptor_share < target_share if by_initial_share else preemptor_share <= target_share

        def is_fair_without(usage: Usage) -> bool:
            queue.add_usage(usage, -1)
            fair = preemptor_share <= dominant_resource_share(theirs, self.features)
            queue.add_usage(usage)
            return fair

        while untried.first and possible:
            candidate = untried.pop()
            if by_initial_share or (refused != candidate.usage and is_fair_without(candidate.usage)):
                self.context.take(candidate, FAIR_SHARING)
                return True
            self.spared.setdefault(queue, candidate)
            if refused is None:  # perhaps even the smallest is too large
                keys = self.context.need_preemption
                possible = is_fair_without({key: queue.workloads.least(keys, key) for key in candidate.usage})
            refused = candidate.usage
        if untried.first:
            self.spared.setdefault(queue, untried.first)
        self.untried[queue] = _Candidates()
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

    def _turns(self) -> Iterator[ClusterQueue]:
        """Again and again, the queue that is next to lose a workload. Each is found from the root down."""
        children: dict[Node, Iterator[Node]] = {}
        exhausted: set[Node] = set()
        node: Node | None = self.tree.root
        while node is not None:
            if isinstance(node, ClusterQueue):
                following = self.tree.root if self._candidates(node).first else None
                if following:
                    yield node
            else:
                if node not in children:
                    children[node] = self._children_in_turn(node, exhausted)
                following = next(children[node], None)
            if following is None:
                exhausted.add(node)
            node = following or node.parent

    def _children_in_turn(self, cohort: Node, exhausted: set[Node]) -> Iterator[Node]:
        ours = self.branches.get(cohort)
        # Shares only fall during a search, so a borrower need not be looked at until its first share leads.
        ranked = self._preemptible_borrowers(cohort)
        position = 0
        heap: list[Any] = []
        if ours is not None:
            self._enter(heap, ours, ours=True)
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
                    self._enter(heap, child, ours=False)
            if not heap:
                return
            child = heappop(heap)[-1]
            yield child
            if child not in exhausted:
                self._enter(heap, child, ours=child is ours)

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

    def _enter(self, heap: list[Any], child: Node, ours: bool) -> None:
        """At equal shares a cohort goes before a queue, and queues go by their next candidate."""
        self.tree.search_steps += 1
        order: tuple[Any, ...] = ()
        if isinstance(child, ClusterQueue):
            first = self._candidates(child).first
            if first is None:
                return
            order = (first.not_evicted, ours, first)
        share = dominant_resource_share(child, self.features)
        if ours or is_borrower(self.tree, child, share):
            heappush(heap, (-share, order, child.name, child))

    def _candidates(self, queue: ClusterQueue) -> _Candidates:
        if queue not in self.untried:
            keys = self.context.need_preemption
            workloads = queue.workloads.using(keys) if queue.borrows(keys) else []
            self.untried[queue] = _Candidates(self.context.candidates(workloads, self.policy))
        return self.untried[queue]
