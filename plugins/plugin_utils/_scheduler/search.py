"""What both ways of finding victims share: who may be one, whether there is room, and sparing the needless."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...module_utils._kueue.specs import ANY, LOWER_OR_NEWER, NEVER, Slot
from .tree import UNLIMITED, Holder, Queue, Usage

IN_QUEUE = "InClusterQueue"
RECLAMATION = "InCohortReclamation"
WHILE_BORROWING = "InCohortReclaimWhileBorrowing"
FAIR_SHARING = "InCohortFairSharing"


class Victim(NamedTuple):
    holder: Holder
    reason: str


class Claimant(NamedTuple):
    queue: Queue
    priority: int
    queued_at: int

    def outranks(self, holder: Holder, policy: str) -> bool:
        if policy == NEVER:
            return False
        if policy == LOWER_OR_NEWER and holder.priority == self.priority:
            return holder.queued_at > self.queued_at
        return policy == ANY or holder.priority < self.priority


class Search:
    """One attempt to make room. It takes victims' usage out of the tree, and `close` puts it back."""

    __slots__ = ("claimant", "queue", "short", "taken", "usage")

    def __init__(self, claimant: Claimant, usage: Usage, short: tuple[Slot, ...]) -> None:
        self.claimant = claimant
        self.queue = claimant.queue
        self.usage = usage
        self.short = short  # the slots that need preemption
        self.taken: list[Victim] = []

    def candidates(self, holders: Iterable[Holder], policy: str) -> Iterator[Holder]:
        """Those of these sorted holders that the policy gives up, and that use something that is short."""
        claimant, short = self.claimant, self.short
        highest = UNLIMITED if policy == ANY else claimant.priority - (policy != LOWER_OR_NEWER)
        for holder in holders:
            if holder.priority > highest and holder.staying:
                return
            if not holder.usage.keys().isdisjoint(short) and claimant.outranks(holder, policy):
                yield holder

    def own_candidates(self) -> list[Holder]:
        policy = self.queue.spec.within_queue
        return [] if policy == NEVER else list(self.candidates(self.queue.holders, policy))

    def limits_allow(self, own: list[Holder], borrowing: bool) -> bool:
        """Whether the queue's own limits leave room once all these are gone. No other queue's victims help there."""
        for slot, amount in self.usage.items():
            cell = self.queue.cells[slot]
            excess = cell.usage + amount - (cell.ceiling if borrowing else cell.quota)
            if excess > 0 and (amount or not borrowing) and excess > sum([each.usage.get(slot, 0) for each in own]):
                return False
        return True

    def has_room(self, borrowing: bool) -> bool:
        for slot, amount in self.usage.items():
            cell = self.queue.cells[slot]
            if (amount and amount > cell.free()) or (not borrowing and cell.usage + amount > cell.quota):
                return False
        return True

    def take(self, holder: Holder, reason: str) -> None:
        self.shift(holder, -1)
        self.queue.tree.search_steps += 1
        self.taken.append(Victim(holder, reason))

    def shift(self, holder: Holder, sign: int) -> None:
        self.queue.tree.queues[holder.queue].add(holder.usage, sign)

    def close(self, found: bool, borrowing: bool = True) -> list[Victim]:
        """The victims that are needed. The last one made the room; the others are spared, latest first, if it stays."""
        taken, self.taken = self.taken, []
        needed = taken[-1:] if found else taken
        for victim in reversed(taken[:-1] if found else []):
            self.shift(victim.holder, 1)
            if not self.has_room(borrowing):
                self.shift(victim.holder, -1)
                needed.append(victim)
        for victim in needed:
            self.shift(victim.holder, 1)
        return needed[::-1] if found else []
