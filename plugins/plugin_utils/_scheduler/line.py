"""The workloads that wait in one ClusterQueue, in batches of equals."""

from __future__ import annotations

from bisect import bisect_left, insort
from heapq import heappop, heappush
from typing import NamedTuple

Kind = tuple[int, int]  # priority, and the number given to its pod sets
Resume = tuple[tuple[tuple[int, int], int], ...]  # by pod set and resource group: the next flavor to try


class Ticket(NamedTuple):
    """Sorts in queue order."""

    urgency: int  # the priority, negated
    queued_at: int
    uid: str
    key: str
    kind: Kind


class Line:
    """Ready workloads take turns as the head. Parked ones sit out until they are woken."""

    __slots__ = ("_firsts", "hopeless", "parked", "preemptor", "ready", "resumes")

    def __init__(self) -> None:
        self.ready: dict[Kind, list[Ticket]] = {}
        self.parked: dict[Kind, list[Ticket]] = {}
        self.hopeless: set[Kind] = set()  # newcomers of these kinds are parked untried
        self.preemptor: Ticket | None = None  # goes first whenever it is ready
        self.resumes: dict[str, Resume] = {}
        self._firsts: list[Ticket] = []  # a heap with the first of every ready batch, and stale tickets

    def copy(self) -> Line:
        twin = Line()
        twin.ready = {kind: batch[:] for kind, batch in self.ready.items()}
        twin.parked = {kind: batch[:] for kind, batch in self.parked.items()}
        twin.hopeless, twin.preemptor = set(self.hopeless), self.preemptor
        twin.resumes, twin._firsts = dict(self.resumes), self._firsts[:]
        return twin

    def add(self, ticket: Ticket, parked: bool = False) -> None:
        if parked:
            insort(self.parked.setdefault(ticket.kind, []), ticket)
            return
        batch = self.ready.setdefault(ticket.kind, [])
        insort(batch, ticket)
        if batch[0] is ticket:
            heappush(self._firsts, ticket)

    def remove(self, ticket: Ticket) -> None:
        if not self._take(self.ready, ticket):
            self._take(self.parked, ticket)
        self.resumes.pop(ticket.key, None)
        if self.preemptor == ticket:
            self.preemptor = None

    def head(self) -> Ticket | None:
        if self.preemptor and self.is_ready(self.preemptor):
            return self.preemptor
        firsts = self._firsts
        while firsts:
            batch = self.ready.get(firsts[0].kind)
            if batch and batch[0] == firsts[0]:
                return batch[0]
            heappop(firsts)
        return None

    def is_ready(self, ticket: Ticket) -> bool:
        return _position(self.ready.get(ticket.kind, []), ticket) is not None

    def park(self, ticket: Ticket, with_equals: bool) -> None:
        self.resumes.pop(ticket.key, None)
        if with_equals:
            self.hopeless.add(ticket.kind)
            _merge(self.parked, ticket.kind, self.ready.pop(ticket.kind))
        else:
            self._take(self.ready, ticket)
            self.add(ticket, parked=True)

    def wake(self) -> None:
        for kind, batch in self.parked.items():
            heappush(self._firsts, batch[0])
            _merge(self.ready, kind, batch)
        self.parked.clear()
        self.hopeless.clear()

    def _take(self, batches: dict[Kind, list[Ticket]], ticket: Ticket) -> bool:
        batch = batches.get(ticket.kind, [])
        position = _position(batch, ticket)
        if position is None:
            return False
        del batch[position]
        if not batch:
            del batches[ticket.kind]
        elif position == 0 and batches is self.ready:
            heappush(self._firsts, batch[0])
        return True


def _position(batch: list[Ticket], ticket: Ticket) -> int | None:
    if batch and batch[0] is ticket:
        return 0
    position = bisect_left(batch, ticket)
    return position if position < len(batch) and batch[position] == ticket else None


def _merge(batches: dict[Kind, list[Ticket]], kind: Kind, batch: list[Ticket]) -> None:
    present = batches.setdefault(kind, batch)
    if present is not batch:
        present += batch
        present.sort()
