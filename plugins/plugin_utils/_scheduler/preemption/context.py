"""What both ways of finding targets share: who may be one, whether there is room, and sparing the needless."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import NamedTuple

from ....module_utils._kueue.quota_tree import Usage
from ....module_utils._kueue.specs import ANY, LOWER_OR_NEWER, NEVER, UNLIMITED, FlavorResource
from ..cache import ClusterQueue
from ..reservations import ReservingWorkload
from ..topology.demands import Demand

IN_CLUSTER_QUEUE = "InClusterQueue"
RECLAMATION = "InCohortReclamation"
WHILE_BORROWING = "InCohortReclaimWhileBorrowing"
FAIR_SHARING = "InCohortFairSharing"


class Target(NamedTuple):
    workload: ReservingWorkload
    reason: str


class Preemptor(NamedTuple):
    queue: ClusterQueue
    priority: int
    queued_at: int

    def outranks(self, candidate: ReservingWorkload, policy: str) -> bool:
        if policy == NEVER:
            return False
        if policy == LOWER_OR_NEWER and candidate.priority == self.priority:
            return candidate.queued_at > self.queued_at
        return policy == ANY or candidate.priority < self.priority


class PreemptionContext:
    """One attempt to make room. It takes targets' usage out of the tree, and `fill_back` puts it back."""

    __slots__ = ("demands", "need_preemption", "preemptor", "queue", "targets", "tree", "usage")

    def __init__(
        self,
        preemptor: Preemptor,
        usage: Usage,
        need_preemption: tuple[FlavorResource, ...],
        demands: Sequence[Demand] = (),
    ) -> None:
        self.preemptor = preemptor
        self.queue = preemptor.queue
        self.tree = preemptor.queue.tree
        self.usage = usage
        self.need_preemption = need_preemption  # the part of the usage that does not fit
        self.demands = demands
        self.targets: list[Target] = []

    def candidates(self, workloads: Iterable[ReservingWorkload], policy: str) -> Iterator[ReservingWorkload]:
        """Those of these sorted workloads that the policy gives up."""
        allowed = self._allowed(workloads, policy)
        return self._by_usage(allowed) if self.tree.orders_victims_by_usage else allowed

    def _by_usage(self, in_order: Iterator[ReservingWorkload]) -> Iterator[ReservingWorkload]:
        """Each queue keeps its turns. Under admission fair sharing, its busiest LocalQueue takes the first of them."""
        turns = list(in_order)
        of_queue: dict[str, list[ReservingWorkload]] = {}
        for candidate in turns:
            of_queue.setdefault(candidate.queue, []).append(candidate)
        for name, candidates in of_queue.items():
            if usage_behind := self.tree.queues[name].usage_behind:
                ranks = {one.key: (one.not_evicted, -usage_behind(one.key)) for one in candidates}
                of_queue[name] = sorted(candidates, key=partial(_rank_in, ranks))
        rest = {name: iter(candidates) for name, candidates in of_queue.items()}
        return (next(rest[turn.queue]) for turn in turns)

    def _allowed(self, workloads: Iterable[ReservingWorkload], policy: str) -> Iterator[ReservingWorkload]:
        preemptor = self.preemptor
        highest = UNLIMITED if policy == ANY else preemptor.priority - (policy != LOWER_OR_NEWER)
        for candidate in workloads:
            if candidate.priority > highest and candidate.not_evicted:
                return
            if preemptor.outranks(candidate, policy):
                yield candidate

    def own_candidates(self) -> Iterator[ReservingWorkload]:
        workloads, policy = self.queue.workloads, self.queue.spec.within_cluster_queue
        if policy == LOWER_OR_NEWER and not workloads.has_newer(self.preemptor.priority, self.preemptor.queued_at):
            policy = "LowerPriority"  # which need not look at each of its equals
        return self.candidates(() if policy == NEVER else workloads.using(self.need_preemption), policy)

    def limits_allow(self, borrowing: bool) -> bool:
        """Whether the queue's limits leave room once its own candidates are gone. No other queue's help there."""
        for key, amount in self.usage.items():
            quota = self.queue.resources[key]
            excess = quota.usage + amount - (quota.max_usage if borrowing else quota.subtree_quota)
            if excess > 0 and (amount or not borrowing):
                freed = accumulate(each.usage.get(key, 0) for each in self.own_candidates())
                if not any(total >= excess for total in freed):
                    return False
        return True

    def workload_fits(self, borrowing: bool) -> bool:
        for key, amount in self.usage.items():
            quota = self.queue.resources[key]
            above_nominal = not borrowing and quota.usage + amount > quota.subtree_quota
            if above_nominal or (amount and amount > quota.available()):
                return False
        return not self.demands or self.tree.topologies.find(self.demands).unmet is None

    def take(self, candidate: ReservingWorkload, reason: str) -> None:
        self.tree.add_workload(candidate, -1)
        self.tree.search_steps += 1
        self.targets.append(Target(candidate, reason))

    def fill_back(self, found: bool, borrowing: bool = True) -> list[Target]:
        """The targets that are needed. The last one made the room; the others are spared, latest first, if it stays."""
        targets, self.targets = self.targets, []
        needed = targets[-1:] if found else targets
        for target in reversed(targets[:-1] if found else []):
            self.tree.add_workload(target.workload)
            if not self.workload_fits(borrowing):
                self.tree.add_workload(target.workload, -1)
                needed.append(target)
        for target in needed:
            self.tree.add_workload(target.workload)
        return needed[::-1] if found else []


def _rank_in(ranks: dict[str, tuple[bool, float]], candidate: ReservingWorkload) -> tuple[bool, float]:
    return ranks[candidate.key]
