"""The workloads that wait in one ClusterQueue, in batches of one scheduling hash."""

from __future__ import annotations

from bisect import bisect_left, insort
from heapq import heappop, heappush
from typing import NamedTuple

SchedulingHash = tuple[int, int]  # priority, and the id of its pod sets
NextFlavors = tuple[tuple[tuple[int, int], int], ...]  # by pod set and resource group: the next flavor to try


class QueuedWorkload(NamedTuple):
    """Sorts in queue order."""

    negated_priority: int
    queued_at: int
    uid: str
    key: str
    scheduling_hash: SchedulingHash


_Batches = dict[SchedulingHash, list[QueuedWorkload]]


class PendingQueue:
    """Active workloads take turns as the head. Inadmissible ones sit out until they are requeued."""

    __slots__ = ("_firsts", "active", "inadmissible", "next_flavors", "no_fit_hashes", "preemptor")

    def __init__(self) -> None:
        self.active: _Batches = {}
        self.inadmissible: _Batches = {}
        self.no_fit_hashes: set[SchedulingHash] = set()  # newcomers with these are inadmissible without a try
        self.preemptor: QueuedWorkload | None = None  # goes first whenever it is active
        self.next_flavors: dict[str, NextFlavors] = {}
        self._firsts: list[QueuedWorkload] = []  # a heap with the first of every active batch, and stale entries

    def copy(self) -> PendingQueue:
        twin = PendingQueue()
        twin.active = {scheduling_hash: batch[:] for scheduling_hash, batch in self.active.items()}
        twin.inadmissible = {scheduling_hash: batch[:] for scheduling_hash, batch in self.inadmissible.items()}
        twin.no_fit_hashes, twin.preemptor = set(self.no_fit_hashes), self.preemptor
        twin.next_flavors, twin._firsts = dict(self.next_flavors), self._firsts[:]
        return twin

    def add(self, workload: QueuedWorkload, inadmissible: bool = False) -> None:
        if inadmissible:
            insort(self.inadmissible.setdefault(workload.scheduling_hash, []), workload)
            return
        batch = self.active.setdefault(workload.scheduling_hash, [])
        insort(batch, workload)
        if batch[0] is workload:
            heappush(self._firsts, workload)

    def remove(self, workload: QueuedWorkload) -> None:
        if not self._take(self.active, workload):
            self._take(self.inadmissible, workload)
        self.next_flavors.pop(workload.key, None)
        if self.preemptor == workload:
            self.preemptor = None

    def head(self) -> QueuedWorkload | None:
        if self.preemptor and self.is_active(self.preemptor):
            return self.preemptor
        firsts = self._firsts
        while firsts:
            batch = self.active.get(firsts[0].scheduling_hash)
            if batch and batch[0] == firsts[0]:
                return batch[0]
            heappop(firsts)
        return None

    def is_active(self, workload: QueuedWorkload) -> bool:
        return _position(self.active.get(workload.scheduling_hash, []), workload) is not None

    def mark_inadmissible(self, workload: QueuedWorkload, with_equals: bool) -> None:
        self.next_flavors.pop(workload.key, None)
        if with_equals:
            self.no_fit_hashes.add(workload.scheduling_hash)
            _merge(self.inadmissible, workload.scheduling_hash, self.active.pop(workload.scheduling_hash))
        else:
            self._take(self.active, workload)
            self.add(workload, inadmissible=True)

    def requeue_inadmissible(self) -> None:
        for scheduling_hash, batch in self.inadmissible.items():
            heappush(self._firsts, batch[0])
            _merge(self.active, scheduling_hash, batch)
        self.inadmissible.clear()
        self.no_fit_hashes.clear()

    def _take(self, batches: _Batches, workload: QueuedWorkload) -> bool:
        batch = batches.get(workload.scheduling_hash, [])
        position = _position(batch, workload)
        if position is None:
            return False
        del batch[position]
        if not batch:
            del batches[workload.scheduling_hash]
        elif position == 0 and batches is self.active:
            heappush(self._firsts, batch[0])
        return True


def _position(batch: list[QueuedWorkload], workload: QueuedWorkload) -> int | None:
    if batch and batch[0] is workload:
        return 0
    position = bisect_left(batch, workload)
    return position if position < len(batch) and batch[position] == workload else None


def _merge(batches: _Batches, scheduling_hash: SchedulingHash, batch: list[QueuedWorkload]) -> None:
    present = batches.setdefault(scheduling_hash, batch)
    if present is not batch:
        present += batch
        present.sort()
