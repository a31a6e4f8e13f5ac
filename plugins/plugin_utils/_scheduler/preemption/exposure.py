"""Which running workloads a new submission could evict, and from which queues.

This goes by policies, quotas and who borrows now. It leaves out how much is idle and what the would-be preemptor's
queue runs at this moment, since the next submission or the next job to end changes both.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from ....module_utils._kueue.quota_tree import Node
from ....module_utils._kueue.specs import NEVER, UNLIMITED, FlavorResource
from ..cache import ClusterQueue, CohortTree
from .context import FAIR_SHARING, IN_CLUSTER_QUEUE, RECLAMATION, WHILE_BORROWING


class Exposure(NamedTuple):
    by: tuple[str, ...]  # ClusterQueues, sorted; its own is among them if that preempts within itself
    reason: str  # of an eviction by another queue, if there can be one


class _PreemptionScope(NamedTuple):
    """What a queue may preempt for in the other branches of one of its ancestors."""

    owned: frozenset[FlavorResource]  # its branch has quota of these, to take back
    wanted: frozenset[FlavorResource]  # it may preempt to borrow these
    highest: int  # the highest priority that gives way when it borrows


def exposures(trees: Iterable[CohortTree]) -> dict[str, Exposure]:
    found = {}
    for tree in trees:
        preemptors = _Preemptors(tree)
        for queue in tree.active:
            known: dict[tuple[frozenset[FlavorResource], int], Exposure | None] = {}
            for workload in queue.workloads:
                used = frozenset([key for key, amount in workload.usage.items() if amount])
                question = (used, sum([workload.priority > highest for highest in preemptors.thresholds]))
                if question not in known:
                    known[question] = preemptors.exposure(queue, used, workload.priority)
                if workload.not_evicted and (exposure := known[question]):
                    found[workload.key] = exposure
    return found


class _Preemptors:
    def __init__(self, tree: CohortTree) -> None:
        self.tree = tree
        self.scopes_below: dict[Node, dict[_PreemptionScope, set[str]]] = {}
        self.members: dict[Node, set[str]] = {}
        self.borrowed = {key for queue in tree.queues.values() for key in queue.resources if queue.borrows([key])}
        for queue in tree.active:
            path = queue.path()
            for node in path:
                self.members.setdefault(node, set()).add(queue.name)
            if queue.spec.reclaim_within_cohort != NEVER and queue.spec.namespace_selector is not None:
                for depth, cohort in enumerate(path[1:], 1):
                    scope = self._scope_of(queue, path[:depth])
                    self.scopes_below.setdefault(cohort, {}).setdefault(scope, set()).add(queue.name)
        self.thresholds = {scope.highest for below in self.scopes_below.values() for scope in below}

    def _scope_of(self, queue: ClusterQueue, branch: list[Node]) -> _PreemptionScope:
        usable = frozenset(quota.key for quota in queue.listed if quota.potential_available)
        owners = branch if self.tree.features.hierarchical_reclaim else branch[:1]
        owned = frozenset(key for key in usable if any(node.resources[key].subtree_quota for node in owners))
        if self.tree.fair_sharing:
            return _PreemptionScope(owned, usable, UNLIMITED)
        wanted = usable if queue.spec.borrow_within_cohort else frozenset()
        return _PreemptionScope(owned, wanted, queue.spec.max_priority_threshold)

    def exposure(self, queue: ClusterQueue, used: frozenset[FlavorResource], priority: int) -> Exposure | None:
        by: set[str] = set()
        reasons = {IN_CLUSTER_QUEUE}
        path = queue.path()
        for depth, cohort in enumerate(path[1:] if queue.borrows(queue.resources) else [], 1):
            for scope, names in self.scopes_below.get(cohort, {}).items():
                reason = self._reason(scope, path[:depth], used, priority)
                if reason and (outsiders := names - self.members[path[depth - 1]]):
                    by |= outsiders
                    reasons.add(reason)
        preempts_itself = queue.spec.within_cluster_queue != NEVER and queue.spec.namespace_selector is not None
        if preempts_itself and not used.isdisjoint(queue.spec.quotas):
            by.add(queue.name)
        reason = min(reasons, key=(RECLAMATION, FAIR_SHARING, WHILE_BORROWING, IN_CLUSTER_QUEUE).index)
        return Exposure(tuple(sorted(by)), reason) if by else None

    def _reason(
        self, scope: _PreemptionScope, branch: list[Node], used: frozenset[FlavorResource], priority: int
    ) -> str | None:
        """Kueue asks that the queue borrow something that is short, and that the target use something that is short.

        Those need not be the same. But a preemptor within its quota is only short of what somebody borrows.
        """
        fair, features = self.tree.fair_sharing, self.tree.features
        helpful = {key for key in used if branch[0].resources[key].usage > branch[0].resources[key].local_quota}

        def yields(keys: frozenset[FlavorResource]) -> bool:
            if fair:
                above = all(node.borrows(node.resources) for node in branch[1:])
            else:
                above = not features.hierarchical_reclaim or all(node.borrows(keys) for node in branch[1:])
            return above and branch[0].borrows(keys)

        if helpful & scope.owned & self.borrowed and yields(scope.owned):
            return FAIR_SHARING if fair and not features.nominal_before_share else RECLAMATION
        if priority <= scope.highest and helpful & scope.wanted and yields(scope.wanted):
            return FAIR_SHARING if fair else WHILE_BORROWING
        return None
