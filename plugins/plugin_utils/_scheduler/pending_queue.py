"""The workloads that wait in one ClusterQueue, in batches of one scheduling hash."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections.abc import Callable, Set
from heapq import heappop, heappush
from typing import Any, NamedTuple

from .configuration import LocalQueueKey

SchedulingHash = tuple[int, int]  # priority, and the id of its pod sets
NextFlavors = tuple[tuple[tuple[int, int], int], ...]  # by pod set and resource group: the next flavor to try


class QueuedWorkload(NamedTuple):
    """Sorts in queue order."""

    negated_priority: int
    queued_at: int
    uid: str
    key: str
    scheduling_hash: SchedulingHash


class _Batches(dict[SchedulingHash, list[QueuedWorkload]]):
    """Each batch is sorted, and none is empty."""

    __slots__ = ("_firsts", "_hashes")

    def __init__(self) -> None:
        super().__init__()
        self._firsts: list[QueuedWorkload] = []  # a heap with the first of every batch, and stale entries
        self._hashes: frozenset[SchedulingHash] | None = None

    def copy(self) -> _Batches:
        twin = _Batches()
        twin.update({scheduling_hash: batch[:] for scheduling_hash, batch in self.items()})
        twin._firsts = sorted(batch[0] for batch in self.values())
        return twin

    def hashes(self) -> frozenset[SchedulingHash]:
        """The very same set for as long as they stay the same."""
        if self._hashes is None:
            self._hashes = frozenset(self)
        return self._hashes

    def first(self) -> QueuedWorkload | None:
        firsts = self._firsts
        while firsts:
            batch = self.get(firsts[0].scheduling_hash)
            if batch and batch[0] == firsts[0]:
                return batch[0]
            heappop(firsts)
        return None

    def add(self, batch: list[QueuedWorkload]) -> None:
        """Takes the list over."""
        first = batch[0]
        present = self.setdefault(first.scheduling_hash, batch)
        if present is batch:
            self._hashes = None
        else:
            if len(batch) > len(present):
                self[first.scheduling_hash], present, batch = batch, batch, present
            for workload in batch:
                insort(present, workload)
        if present[0] is first:
            heappush(self._firsts, first)

    def take(self, workload: QueuedWorkload) -> bool:
        batch = self.get(workload.scheduling_hash, [])
        position = _position(batch, workload)
        if position is None:
            return False
        del batch[position]
        if not batch:
            self.take_batch(workload.scheduling_hash)
        elif position == 0:
            heappush(self._firsts, batch[0])
        return True

    def take_batch(self, scheduling_hash: SchedulingHash) -> list[QueuedWorkload]:
        self._hashes = None
        return self.pop(scheduling_hash)

    def joined(self, other: _Batches) -> _Batches:
        """Uses both up, and takes as long as the smaller needs."""
        larger, smaller = (self, other) if len(self) >= len(other) else (other, self)
        for batch in smaller.values():
            larger.add(batch)
        return larger


class UsageOrder:
    """Under admission fair sharing, the LocalQueue with the least usage goes first."""

    def __init__(
        self, local_queue_of: Callable[[str], LocalQueueKey], usage_of: Callable[[LocalQueueKey], float]
    ) -> None:
        self.local_queue_of, self.usage_of = local_queue_of, usage_of
        self.heaps: dict[LocalQueueKey, list[QueuedWorkload]] | None = None  # with stale entries; None until needed

    def add(self, workload: QueuedWorkload) -> None:
        if self.heaps is not None:
            heappush(self.heaps.setdefault(self.local_queue_of(workload.key), []), workload)

    def head(self, pending: PendingQueue) -> QueuedWorkload | None:
        if self.heaps is None:
            self.heaps = {}
            for batch in pending.active.values():
                for workload in batch:
                    self.add(workload)
        ranked = []
        for local_key, heap in self.heaps.items():
            while heap and not (pending.is_active(heap[0]) and self.local_queue_of(heap[0].key) == local_key):
                heappop(heap)
            ranked += [(self.usage_of(local_key), True, first) for first in heap[:1]]
        if (sticky := pending.preemptor) and pending.is_active(sticky):
            ranked.append((self.usage_of(self.local_queue_of(sticky.key)), False, sticky))
        return min(ranked)[-1] if ranked else None


class PendingQueue:
    """Active workloads take turns as the head. Inadmissible ones sit out until they are requeued."""

    __slots__ = ("active", "inadmissible", "next_flavors", "no_fit_hashes", "order", "outdated", "preemptor", "proof")

    def __init__(self) -> None:
        self.active = _Batches()
        self.inadmissible = _Batches()
        self.no_fit_hashes: Set[SchedulingHash] = set()  # newcomers with these are inadmissible without a try
        self.preemptor: QueuedWorkload | None = None  # goes first whenever it is active
        self.next_flavors: dict[str, NextFlavors] = {}
        self.outdated: frozenset[str] = frozenset()  # of those searches, the ones that began before the last change
        self.proof: Any = None  # see shortcuts
        self.order: UsageOrder | None = None  # not copied, as it belongs to a ledger

    def copy(self) -> PendingQueue:
        twin = PendingQueue()
        twin.active, twin.inadmissible = self.active.copy(), self.inadmissible.copy()
        twin.no_fit_hashes, twin.preemptor = set(self.no_fit_hashes), self.preemptor
        twin.next_flavors, twin.proof = dict(self.next_flavors), self.proof
        twin.outdated = self.outdated
        return twin

    def add(self, workload: QueuedWorkload, inadmissible: bool = False) -> None:
        (self.inadmissible if inadmissible else self.active).add([workload])
        if self.order and not inadmissible:
            self.order.add(workload)

    def remove(self, workload: QueuedWorkload) -> None:
        if not self.active.take(workload):
            self.inadmissible.take(workload)
        self.next_flavors.pop(workload.key, None)
        if self.preemptor == workload:
            self.preemptor = None

    def head(self) -> QueuedWorkload | None:
        if self.order:
            return self.order.head(self)
        return self.preemptor if self.preemptor and self.is_active(self.preemptor) else self.active.first()

    def forget_outdated_searches(self, head: QueuedWorkload) -> None:
        """At the start of a cycle. Only a head that also had the last one goes on with its search after a change."""
        is_resumed = next(reversed(self.next_flavors), None) == head.key
        for key in self.outdated - {head.key} if is_resumed else self.outdated:
            self.next_flavors.pop(key, None)
        self.outdated = frozenset()

    def is_active(self, workload: QueuedWorkload) -> bool:
        return _position(self.active.get(workload.scheduling_hash, []), workload) is not None

    def mark_inadmissible(self, workload: QueuedWorkload, with_equals: bool) -> None:
        self.next_flavors.pop(workload.key, None)
        if with_equals:
            self.no_fit_hashes |= {workload.scheduling_hash}
            self.inadmissible.add(self.active.take_batch(workload.scheduling_hash))
        else:
            self.active.take(workload)
            self.inadmissible.add([workload])

    def mark_all_inadmissible(self, with_equals: bool) -> None:
        """As if each had been the head in its turn. None of them may be part of the way through its flavors."""
        if with_equals:
            self.no_fit_hashes |= self.active.hashes()
        self.active, self.inadmissible = _Batches(), self.inadmissible.joined(self.active)

    def requeue_inadmissible(self) -> None:
        self.active, self.inadmissible = self.active.joined(self.inadmissible), _Batches()
        self.no_fit_hashes = set()
        if self.order:
            self.order.heaps = None


def _position(batch: list[QueuedWorkload], workload: QueuedWorkload) -> int | None:
    if batch and batch[0] is workload:
        return 0
    position = bisect_left(batch, workload)
    return position if position < len(batch) and batch[position] == workload else None
