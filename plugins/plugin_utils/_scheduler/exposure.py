"""Which running workloads a new submission could evict, and from which queues.

This goes by policies, quotas and who borrows now. It leaves out how much is idle and what the would-be preemptor's
queue runs at this moment, since the next submission or the next job to end changes both.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from ...module_utils._kueue.specs import NEVER, Slot
from .search import FAIR_SHARING, IN_QUEUE, RECLAMATION, WHILE_BORROWING
from .tree import UNLIMITED, Node, Queue, Tree


class Exposure(NamedTuple):
    by: tuple[str, ...]  # ClusterQueues, sorted; its own is among them if that preempts within itself
    reason: str  # of an eviction by another queue, if there can be one


class _Claim(NamedTuple):
    """What a queue may preempt for in the other branches of one of its ancestors."""

    owned: frozenset[Slot]  # its branch has quota of these, to take back
    wanted: frozenset[Slot]  # it may preempt to borrow these
    highest: int  # the highest priority that gives way when it borrows


def exposures(trees: Iterable[Tree]) -> dict[str, Exposure]:
    found = {}
    for tree in trees:
        threats = _Threats(tree)
        for queue in tree.active:
            known: dict[tuple[frozenset[Slot], int], Exposure | None] = {}
            for holder in queue.holders:
                used = frozenset([slot for slot, amount in holder.usage.items() if amount])
                question = (used, sum([holder.priority > highest for highest in threats.thresholds]))
                if question not in known:
                    known[question] = threats.exposure(queue, used, holder.priority)
                if holder.staying and (exposure := known[question]):
                    found[holder.key] = exposure
    return found


class _Threats:
    def __init__(self, tree: Tree) -> None:
        self.rules = tree.rules
        self.claims: dict[Node, dict[_Claim, set[str]]] = {}
        self.members: dict[Node, set[str]] = {}
        self.borrowed = {slot for queue in tree.queues.values() for slot in queue.cells if queue.borrows([slot])}
        for queue in tree.active:
            path = queue.path()
            for node in path:
                self.members.setdefault(node, set()).add(queue.name)
            if queue.spec.reclaim != NEVER and queue.spec.selector is not None:
                for depth, cohort in enumerate(path[1:], 1):
                    claim = self._claim(queue, path[:depth])
                    self.claims.setdefault(cohort, {}).setdefault(claim, set()).add(queue.name)
        self.thresholds = {claim.highest for claims in self.claims.values() for claim in claims}

    def _claim(self, queue: Queue, branch: list[Node]) -> _Claim:
        usable = frozenset(cell.slot for cell in queue.listed if cell.reach)
        owners = branch if self.rules.features.hierarchical_reclaim else branch[:1]
        owned = frozenset(slot for slot in usable if any(node.cells[slot].quota for node in owners))
        if self.rules.fair_sharing:
            return _Claim(owned, usable, UNLIMITED)
        threshold = UNLIMITED if queue.spec.borrow_threshold is None else queue.spec.borrow_threshold
        return _Claim(owned, usable if queue.spec.preempts_to_borrow else frozenset(), threshold)

    def exposure(self, queue: Queue, used: frozenset[Slot], priority: int) -> Exposure | None:
        by: set[str] = set()
        reasons = set()
        path = queue.path()
        for depth, cohort in enumerate(path[1:] if queue.borrows(queue.cells) else [], 1):
            for claim, names in self.claims.get(cohort, {}).items():
                reason = self._reason(claim, path[:depth], used, priority)
                if reason and (outsiders := names - self.members[path[depth - 1]]):
                    by |= outsiders
                    reasons.add(reason)
        spec = queue.spec
        if spec.within_queue != NEVER and spec.selector is not None and not used.isdisjoint(queue.quotas):
            by.add(queue.name)
        reason = next((each for each in (RECLAMATION, FAIR_SHARING, WHILE_BORROWING) if each in reasons), IN_QUEUE)
        return Exposure(tuple(sorted(by)), reason) if by else None

    def _reason(self, claim: _Claim, branch: list[Node], used: frozenset[Slot], priority: int) -> str | None:
        """Kueue asks that the queue borrow something that is short, and that the victim use something that is short.

        Those need not be the same. But a claimant within its quota is only short of what somebody borrows.
        """
        fair, features = self.rules.fair_sharing, self.rules.features
        helpful = {slot for slot in used if branch[0].cells[slot].usage > branch[0].cells[slot].kept}

        def yields(slots: frozenset[Slot]) -> bool:
            if fair:
                above = all(node.borrows(node.cells) for node in branch[1:])
            else:
                above = not features.hierarchical_reclaim or all(node.borrows(slots) for node in branch[1:])
            return above and branch[0].borrows(slots)

        if helpful & claim.owned & self.borrowed and yields(claim.owned):
            return FAIR_SHARING if fair and not features.nominal_before_share else RECLAMATION
        if priority <= claim.highest and helpful & claim.wanted and yields(claim.wanted):
            return FAIR_SHARING if fair else WHILE_BORROWING
        return None
