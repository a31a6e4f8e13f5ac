"""Moves that are likely to be good: idle quota first, and then the quota of whoever has least to lose."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import accumulate

from ...module_utils._k8s.kinds import Ref
from ...module_utils._kueue.specs import FlavorResource
from ...module_utils._kueue.workload import Workload
from .._plan.harm import Loss
from .situation import NO_QUOTA, Demand, Moves, Situation, Slot, moves_of

Cost = tuple[int, int]  # GPU-seconds and GPUs
Sacrifice = dict[Slot, int]  # how much each queue is to lose of what it runs

_MOST_WEIGHED = 12  # queues whose work is combined


def needs_of(situation: Situation, demand: Demand, backlog: int = 0) -> dict[Slot, int]:
    """The nominal quotas that the goals call for, if so many workloads before them take theirs too."""
    wanted = Demand(demand)
    for ref in {ref for ref, _key in demand}:
        for workload in situation.backlog_before(ref)[:backlog] if backlog else ():
            wanted.update({slot: _asks(workload, slot[1][1]) for slot in demand if slot[0] == ref})
    needs = {slot: situation.usage(*slot) + amount for slot, amount in wanted.items()}
    return needs | {slot: max(amount, needs.get(slot, 0)) for slot, amount in situation.guaranteed.items()}


def proposed(
    situation: Situation,
    needs: Mapping[Slot, int],
    sacrifice: Mapping[Slot, int] | None = None,
    spared: Collection[str] = (),
    first: Sequence[Ref] = (),
) -> Moves:
    """The `spared` queues get quota for what they borrow, so that Kueue takes no victim there.

    The idle quota of the `first` goes before that of the others.
    """
    gains: dict[Slot, int] = {}
    for key in sorted({key for _ref, key in needs}, key=lambda key: (key not in (k for _r, k in sacrifice or ()), key)):
        givers = [*first, *(ref for (ref, _key), gain in gains.items() if gain < 0)]
        shares = _Shares(situation, key, {ref: amount for (ref, of), amount in needs.items() if of == key})
        losing = {ref: amount for (ref, of), amount in (sacrifice or {}).items() if of == key}
        shares.steer(losing, spared if losing else ())
        shares.balance(givers, list(losing))
        gains |= {(ref, key): amount - situation.nominal[key][ref] for ref, amount in shares.amounts.items()}
    return moves_of(gains)


def sacrifices(situation: Situation, needs: Mapping[Slot, int], key: FlavorResource, most: int) -> list[Sacrifice]:
    """The cheapest ways to free what is lacking, going by the order in which Kueue takes victims from a queue."""
    receivers = {ref: amount for (ref, of), amount in needs.items() if of == key}
    lacking = sum(max(0, amount - situation.usage(ref, key)) for ref, amount in receivers.items())
    lacking -= sum(max(0, free) for free in situation.free(key).values())
    trees = {situation.tree_of(ref) for ref in receivers}
    queues = [ref for ref in situation.nominal[key] if situation.tree_of(ref) in trees and ref not in receivers]
    # With quota free, it is room on the nodes or a policy that is lacking.
    lacking = lacking if lacking > 0 else max(amount - situation.usage(ref, key) for ref, amount in receivers.items())
    offers = {ref: offer for ref in queues if (offer := _offers(situation, ref, key))}
    alone = [
        (*min(enough), ref) for ref in offers if (enough := [(cost, n) for n, cost in offers[ref] if n >= lacking])
    ]
    ways = [(cost, {(ref, key): amount}) for cost, amount, ref in sorted(alone)[:most]]
    cheap = sorted(offers, key=lambda ref: min(cost[0] / amount for amount, cost in offers[ref]))[:_MOST_WEIGHED]
    if together := cheapest({(ref, key): offers[ref] for ref in cheap}, lacking):
        ways.append(together)
    return [way for _cost, way in sorted(ways, key=lambda way: way[0])]


def cheapest(offers: Mapping[Slot, Iterable[tuple[int, Cost]]], lacking: int) -> tuple[Cost, Sacrifice] | None:
    """At most one offer of each, so that together they free enough."""
    best: dict[int, tuple[Cost, Sacrifice]] = {0: ((0, 0), {})}
    for slot, of_slot in offers.items():
        earlier = list(best.items())
        for amount, cost in of_slot:
            for freed, (spent, way) in earlier:
                total, reached = (spent[0] + cost[0], spent[1] + cost[1]), min(freed + amount, lacking)
                if freed < lacking and (reached not in best or total < best[reached][0]):
                    best[reached] = total, way | {slot: amount}
    return best.get(max(lacking, 0))


def _offers(situation: Situation, ref: Ref, key: FlavorResource) -> list[tuple[int, Cost]]:
    """Its first victims together, for each number of them. One alone spares the smaller ones before it."""
    candidates = situation.candidates(ref.name, key) if ref.kind == "ClusterQueue" else []
    most = situation.usage(ref, key) - situation.least(ref, key)
    sums = accumulate(candidates, lambda a, b: (a[0] + b[0], Loss(*map(sum, zip(a[1], b[1], strict=True)))))
    within = [(amount, loss) for amount, loss in sums if amount]
    within = within[: sum(amount < most for amount, _loss in within) + 1] if most > 0 else []
    return [(amount, (loss.gpu_seconds, loss.gpus)) for amount, loss in within]


def _asks(workload: Workload, resource: str) -> int:
    return sum(
        one.count * (1 if resource == "pods" else dict(one.requests).get(resource, 0)) for one in workload.pod_sets
    )


class _Shares:
    """The nominal quotas of one flavor and resource, on their way to a move."""

    def __init__(self, situation: Situation, key: FlavorResource, needs: Mapping[Ref, int]) -> None:
        self._situation, self._key, self._needs = situation, key, needs
        self._nominal, self._trees = situation.nominal[key], {situation.tree_of(ref) for ref in needs}
        self.amounts = {ref: max(amount, needs.get(ref, 0)) for ref, amount in self._nominal.items()}

    def steer(self, losing: Mapping[Ref, int], spared: Collection[str]) -> None:
        for ref in self.amounts:
            stays = self._usage(ref) - losing.get(ref, 0)
            if ref.name in spared and ref.kind == "ClusterQueue":
                self.amounts[ref] = max(self.amounts[ref], stays)
            if ref in losing:
                self.amounts[ref] = max(min(self.amounts[ref], stays), self._least(ref))

    def balance(self, first: Sequence[Ref], losing: Sequence[Ref]) -> None:
        near = [ref for ref in self.amounts if self._situation.tree_of(ref) in self._trees]
        idle = sorted(self.amounts, key=lambda ref: (ref not in first, ref != NO_QUOTA, -self._idle(ref), ref))
        free = Counter(self._situation.free(self._key))
        # Idle quota that another tree has not lent brings GPUs with it. In the receiver's own, it may be on loan.
        own_suffices = sum(free[tree] for tree in self._trees) >= self._deficit()
        for ref in idle:
            if (tree := self._situation.tree_of(ref)) not in self._trees or own_suffices:
                free[tree] -= self._take(ref, min(self._idle(ref), free[tree]))
        for ref in (ref for ref in idle if ref in near):
            self._take(ref, self._idle(ref))
        busy = sorted(
            self.amounts, key=lambda ref: (ref not in losing, ref not in near, ref not in first, self._rate(ref))
        )
        for ref in busy:
            self._take(ref, self.amounts[ref])
        for ref in sorted(self._needs, reverse=True):  # there is not enough
            self.amounts[ref] -= max(0, min(self._deficit(), self.amounts[ref] - self._situation.least(ref, self._key)))
        for ref in (ref for ref in near if ref not in losing):
            self.amounts[ref] += max(0, min(-self._deficit(), self._usage(ref) - self.amounts[ref]))
        self.amounts[min(self._needs)] -= self._deficit()

    def _take(self, ref: Ref, most: int) -> int:
        taken = max(0, min(most, self.amounts[ref] - self._least(ref), self._deficit())) if most > 0 else 0
        self.amounts[ref] -= taken
        return taken

    def _deficit(self) -> int:
        return sum(self.amounts.values()) - sum(self._nominal.values())

    def _least(self, ref: Ref) -> int:
        return max(self._situation.least(ref, self._key), self._needs.get(ref, 0))

    def _idle(self, ref: Ref) -> int:
        return self.amounts[ref] - max(self._usage(ref), self._least(ref))

    def _usage(self, ref: Ref) -> int:
        return self._situation.usage(ref, self._key)

    def _rate(self, ref: Ref) -> tuple[float, Ref]:
        """What its first victim would lose for each unit that it frees."""
        candidates = self._situation.candidates(ref.name, self._key) if ref.kind == "ClusterQueue" else []
        return next((loss.gpu_seconds / amount for amount, loss in candidates if amount), float("inf")), ref
