"""Noticing that a tree is back where it was some rounds ago, at a cost that goes by what each round changed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import NamedTuple

from .cache import CohortTree
from .reservations import ReservingWorkload


class _Visit(NamedTuple):
    tree: CohortTree
    rounds: int
    evictions: int


class History:
    """The look of a tree is its heads, and the reservations that this settling touched, in their order."""

    def __init__(self) -> None:
        self._reserving: dict[str, ReservingWorkload] = {}
        self._replaced: list[dict[str, ReservingWorkload | None]] = []  # by round, to go back
        self._checksums: Counter[str] = Counter()  # by queue
        self._visits: dict[Hashable, list[_Visit]] = {}

    def add_round(self, touched: Iterable[str], reserving: Mapping[str, ReservingWorkload]) -> None:
        replaced = {key: self._reserving.pop(key, None) for key in touched}
        self._replaced.append(replaced)
        for key, old in replaced.items():
            if old:
                self._checksums[old.queue] -= hash(_look_of(old))
            if new := reserving.get(key):
                self._checksums[new.queue] += hash(_look_of(new))
                self._reserving[key] = new

    def visit(self, tree: CohortTree, evictions: int) -> int:
        """How many evictions there had been when the tree first looked as it does now."""
        heads = tuple(
            (len(queue.workloads), pending.preemptor, pending.head(), tuple(pending.next_flavors.items()))
            for queue, pending in ((queue, queue.pending) for queue in tree.active)
        )
        alike = self._visits.setdefault((sum(self._checksums[name] for name in tree.queues), heads), [])
        # A checksum leaves out the order, and can be equal by chance.
        for earlier, look in self._looks_at(alike):
            if look == _look_of_all(self._reserving.values(), tree):
                return earlier.evictions
        alike.append(_Visit(tree, len(self._replaced), evictions))
        return evictions

    def _looks_at(self, visits: list[_Visit]) -> Iterator[tuple[_Visit, list[Hashable]]]:
        """The latest first."""
        then: dict[str, ReservingWorkload | None] = dict(self._reserving) if visits else {}
        rounds = len(self._replaced)
        for visit in reversed(visits):
            for replaced in reversed(self._replaced[visit.rounds : rounds]):
                then.update(replaced)
            rounds = visit.rounds
            yield visit, _look_of_all(filter(None, then.values()), visit.tree)


def _look_of(workload: ReservingWorkload) -> Hashable:
    return workload.key, workload.not_evicted, tuple(workload.usage.items())


def _look_of_all(workloads: Iterable[ReservingWorkload], tree: CohortTree) -> list[Hashable]:
    return [_look_of(workload) for workload in sorted(each for each in workloads if each.queue in tree.queues)]
