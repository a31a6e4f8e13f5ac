"""The workloads that hold quota in one ClusterQueue, kept so that no question about them takes a pass over all."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections.abc import Iterable
from typing import NamedTuple

from ...module_utils._kueue.quota_tree import Usage
from ...module_utils._kueue.specs import FlavorResource


class ReservingWorkload(NamedTuple):
    """A workload with a quota reservation. Sorts in the order of candidates for preemption."""

    not_evicted: bool
    priority: int
    negated_reserved_at: int
    uid: str
    key: str
    queue: str
    queued_at: int
    usage: Usage


class Reservations(list[ReservingWorkload]):
    """Sorted, and altered only by `reserve` and `release`. Each index is made when it is first needed."""

    __slots__ = ("_ages", "_amounts", "_ranked_usage", "_usage", "_users")

    def __init__(self, in_order: Iterable[ReservingWorkload] = ()) -> None:
        super().__init__(in_order)
        self._users: dict[tuple[FlavorResource, ...], list[ReservingWorkload]] = {}
        self._ranked_usage: dict[FlavorResource, dict[tuple[bool, int], int]] = {}  # by not_evicted and priority
        self._amounts: dict[tuple[tuple[FlavorResource, ...], FlavorResource], list[int]] = {}  # sorted
        self._ages: list[tuple[int, int]] | None = None  # priority and queued_at, sorted
        self._usage: Usage | None = in_order._usage if isinstance(in_order, Reservations) else None  # never altered

    def reserve(self, workload: ReservingWorkload) -> None:
        insort(self, workload)
        self._usage = None
        for keys, users in self._users.items():
            if not workload.usage.keys().isdisjoint(keys):
                insort(users, workload)
        for key, by_rank in self._ranked_usage.items():
            _count(by_rank, workload, workload.usage.get(key, 0))
        for (keys, key), amounts in self._amounts.items():
            if not workload.usage.keys().isdisjoint(keys):
                insort(amounts, workload.usage.get(key, 0))
        if self._ages is not None:
            insort(self._ages, (workload.priority, workload.queued_at))

    def release(self, workload: ReservingWorkload) -> None:
        del self[bisect_left(self, workload)]
        self._usage = None
        for keys, users in self._users.items():
            if not workload.usage.keys().isdisjoint(keys):
                del users[bisect_left(users, workload)]
        for key, by_rank in self._ranked_usage.items():
            _count(by_rank, workload, -workload.usage.get(key, 0))
        for (keys, key), amounts in self._amounts.items():
            if not workload.usage.keys().isdisjoint(keys):
                del amounts[bisect_left(amounts, workload.usage.get(key, 0))]
        if self._ages is not None:
            del self._ages[bisect_left(self._ages, (workload.priority, workload.queued_at))]

    def using(self, keys: tuple[FlavorResource, ...]) -> list[ReservingWorkload]:
        """Those that are charged for any of these, sorted."""
        if keys not in self._users:
            self._users[keys] = [workload for workload in self if not workload.usage.keys().isdisjoint(keys)]
        return self._users[keys]

    def least(self, keys: tuple[FlavorResource, ...], key: FlavorResource) -> int:
        """The least of `key` that one of those is charged for. There must be one."""
        if (keys, key) not in self._amounts:
            self._amounts[keys, key] = sorted(workload.usage.get(key, 0) for workload in self.using(keys))
        return self._amounts[keys, key][0]

    def usage_up_to(self, priority: int, key: FlavorResource, all_evicted: bool) -> int:
        """Of those with at most this priority, and perhaps of all that are marked for eviction."""
        by_rank = self._ranked_usage.get(key)
        if by_rank is None:
            by_rank = self._ranked_usage[key] = {}
            for workload in self:
                _count(by_rank, workload, workload.usage.get(key, 0))
        return sum(
            [amount for (stays, each), amount in by_rank.items() if each <= priority or (all_evicted and not stays)]
        )

    def has_newer(self, priority: int, queued_at: int) -> bool:
        """Whether one of just this priority was queued later."""
        if self._ages is None:
            self._ages = sorted((workload.priority, workload.queued_at) for workload in self)
        position = bisect_left(self._ages, (priority, queued_at + 1))
        return position < len(self._ages) and self._ages[position][0] == priority

    def usage(self) -> Usage:
        if self._usage is None:
            total: dict[FlavorResource, int] = {}
            for workload in self:
                for key, amount in workload.usage.items():
                    total[key] = total.get(key, 0) + amount
            self._usage = total
        return self._usage


def _count(by_rank: dict[tuple[bool, int], int], workload: ReservingWorkload, amount: int) -> None:
    rank = (workload.not_evicted, workload.priority)
    if total := by_rank.pop(rank, 0) + amount:
        by_rank[rank] = total
