"""The search: likely moves first, then every division of the quota if they are few, or else those near the best.

It has no clock and draws nothing, so the same question gets the same answer.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import product

from ...module_utils._k8s.capacity import is_accelerator
from ...module_utils._k8s.kinds import Ref
from ...module_utils._kueue.specs import FlavorResource
from .divisions import contended, count_of, divisions
from .following import by_per_gpu, in_proportion
from .proposing import Cost, cheapest, needs_of, proposed, sacrifices
from .situation import NO_QUOTA, Demand, Moves, Situation, Slot, main_keys, moves_of
from .trials import OutOfTrials, Trial, Trials

MOST_OPTIONS = 3
_MOST_ALONE = 4  # queues that are each tried as the only one to lose work
_MOST_SPARINGS = 3  # rounds of sparing the queues in which Kueue took other victims than were meant
_FOR_TRIMMING = 0.25  # of the trials


class Search:
    def __init__(self, situation: Situation, trials: Trials) -> None:
        self._situation, self._trials = situation, trials
        self._demands, self._has_all_demands = situation.demands()
        slots = {*situation.guaranteed, *(slot for demand in self._demands for slot in demand)}
        self._keys = main_keys(sorted({key for _ref, key in slots}))
        self._needs: list[dict[Slot, int]] = []

    def run(self) -> bool:
        """Returns whether no move that was left out could do less harm."""
        trials, is_whole = self._trials, False
        kept = min(int(trials.left * _FOR_TRIMMING), 200)
        trials.left -= kept
        with suppress(OutOfTrials):
            if self._is_enough(self._try(())):
                return True
            self._propose()
            is_whole = self._sweep()
            if not is_whole:
                self._climb()
        trials.left += kept
        with suppress(OutOfTrials):
            for trial in differing(trials.ranked()):
                self._try(in_proportion(self._situation, self._trim(trial).moves))
        return is_whole or self._has_least_harm()

    def _try(self, moves: Moves) -> Trial | None:
        """With the amounts of the layout's `per_gpu`. Only where those do not meet the goals, as they are."""
        followed = by_per_gpu(self._situation, moves)
        trial = self._try_exactly(followed)
        if followed == moves or (trial and trial.succeeds):
            return trial
        return self._try_exactly(moves) or trial

    def _try_exactly(self, moves: Moves) -> Trial | None:
        """None for moves that leave somebody less than they must have."""
        situation, gains = self._situation, dict(moves)
        slots = (*gains, *situation.guaranteed)
        if any(
            situation.nominal[key][ref] + gains.get((ref, key), 0) < situation.least(ref, key) for ref, key in slots
        ):
            return None
        return None if any(ref == NO_QUOTA and gain > 0 for (ref, _key), gain in moves) else self._trials(moves)

    @staticmethod
    def _is_enough(trial: Trial | None) -> bool:
        return trial is not None and trial.is_harmless

    def _propose(self) -> None:
        self._needs = [self._least_needs(demand) for demand in self._demands]
        for needs in self._needs:
            plain = self._try(proposed(self._situation, needs))
            if self._is_enough(plain):
                self._from_others(needs)
        for needs in (
            self._needs if len(list(filter(self._is_enough, differing(self._trials.ranked())))) < MOST_OPTIONS else ()
        ):
            for key in main_keys(sorted({key for _ref, key in needs})):
                for sacrifice in sacrifices(self._situation, needs, key, _MOST_ALONE):
                    self._steer(needs, sacrifice)

    def _least_needs(self, demand: Demand) -> dict[Slot, int]:
        """Work that waits before a goal takes new quota first. This bisects for how much of it must get some."""
        situation = self._situation

        def admits(backlog: int) -> bool:
            trial = self._try(proposed(situation, needs_of(situation, demand, backlog)))
            return trial is not None and trial.admits

        low, high = 0, max((len(situation.backlog_before(ref)) for ref, _key in demand), default=0)
        if admits(low) or not admits(high):
            return needs_of(situation, demand)
        while low + 1 < high:
            middle = high - 1 if low == 0 and high > 2 and not admits(high - 1) else (low + high) // 2
            low, high = (low, middle) if admits(middle) else (middle, high)
        return needs_of(situation, demand, high)

    def _from_others(self, needs: Mapping[Slot, int]) -> None:
        """The same quota from those with the most of it idle."""
        situation = self._situation
        for key in main_keys(sorted({key for _ref, key in needs})):
            idle = {
                ref: amount - max(situation.usage(ref, key), situation.least(ref, key))
                for ref, amount in situation.nominal[key].items()
            }
            givers = sorted(
                (ref for ref in idle if idle[ref] > 0 and (ref, key) not in needs), key=lambda ref: (-idle[ref], ref)
            )
            for ref in givers[:_MOST_ALONE]:
                self._try(proposed(situation, needs, first=[ref]))
            for count in range(1, min(len(givers), MOST_OPTIONS)):
                used = {ref for trial in differing(self._trials.ranked()) for (ref, _key), _gain in trial.moves}
                self._try(proposed(situation, needs, first=[ref for ref in givers[count:] if ref not in used]))

    def _steer(self, needs: Mapping[Slot, int], sacrifice: Mapping[Slot, int]) -> None:
        """Kueue takes its victims from any queue that borrows."""
        meant, spared = {ref.name for ref, _key in sacrifice}, set[str]()
        for attempt in range(_MOST_SPARINGS + 1):
            trial = self._try(proposed(self._situation, needs, sacrifice, spared))
            if trial is None or (trial.succeeds and trial.losing <= meant and (attempt or len(meant) == 1)):
                return
            is_last = attempt + 1 == _MOST_SPARINGS or not trial.losing - spared
            spared |= {ref.name for ref in self._situation.holders} if is_last else trial.losing | meant

    def _sweep(self) -> bool:
        """Every division of all that could decide, or else of as much as the trials allow. Returns whether of all."""
        situation, left = self._situation, self._trials.left
        deciding = sorted({*self._keys, *contended(situation, self._demands)})
        is_whole = count_of(situation, deciding) <= left
        groups = (
            [deciding]
            if is_whole
            else [self._keys]
            if count_of(situation, self._keys) <= left
            else [[key] for key in self._keys]
        )
        for keys in (keys for keys in groups if count_of(situation, keys) <= left):
            for gains in divisions(situation, keys):
                self._try(self._completed(gains, keys))
        return is_whole and self._has_all_demands

    def _completed(self, gains: dict[Slot, int], keys: Sequence[FlavorResource]) -> Moves:
        """With what the goals need of the other resources, in the flavors that gain most."""
        needs = max(self._needs, key=lambda needs: sum(gains.get(slot, 0) for slot in needs))
        others = {slot: amount for slot, amount in needs.items() if slot[1] not in keys}
        givers = [ref for (ref, _key), gain in gains.items() if gain < 0]
        return moves_of(gains | dict(proposed(self._situation, others, first=givers) if others else ()))

    def _climb(self) -> None:
        """From each of the best, to the first neighbour that is better, for as long as there is one."""
        ranked = self._trials.ranked()
        for trial in () if self._has_least_harm() else differing(ranked):
            best: Trial | None = self._trim(trial)
            while best and not self._has_least_harm():
                best = self._better(best, self._neighbours(best))
        if not ranked:  # perhaps only all of one queue's quota makes room on the nodes
            for needs, key in product(self._needs, self._keys):
                for ref in (ref for ref in self._situation.nominal[key] if (ref, key) not in needs):
                    self._steer(needs, {(ref, key): self._situation.usage(ref, key)})

    def _neighbours(self, trial: Trial) -> Iterator[Moves]:
        gains = Counter(dict(trial.moves))
        for key in (key for key in self._keys if is_accelerator(key[1])):
            holders = list(self._situation.nominal[key])
            involved = [ref for ref in holders if gains[ref, key] or ref.name in trial.losing]
            for amount, one, other in product((1, 2, 4, 8), involved, holders):
                yield from (
                    _shifted(gains, key, *pair, amount) for pair in ((one, other), (other, one)) if one != other
                )

    def _trim(self, trial: Trial) -> Trial:
        """Gives back what the goals do not need."""
        while better := self._better(trial, _smaller(trial.moves)):
            trial = better
        return trial

    def _better(self, trial: Trial, others: Iterator[Moves]) -> Trial | None:
        tried = filter(None, map(self._try, others))
        return next((one for one in tried if one.succeeds and one.rank[:-1] < trial.rank[:-1]), None)

    def _has_least_harm(self) -> bool:
        best = next(iter(self._trials.ranked()), None)
        if best is None or not best.runs_at_once:
            return False
        demands, is_whole = self._situation.demands(fewest_pods=True)
        bound = min(map(self._least_cost, demands)) if is_whole and best.victims else (0, 0)
        return not best.victims or (0, 0) < (best.rank.gpu_seconds, best.rank.gpus) <= bound

    def _least_cost(self, demand: Demand) -> Cost:
        """Of making room for the goals, were Kueue to evict just the work that has least to lose."""
        situation, costs = self._situation, [(0, 0)]
        for key in {key for _ref, key in demand if is_accelerator(key[1])}:
            lacking = sum(amount for (_ref, of), amount in demand.items() if of == key) - situation.free(key).total()
            by_size: dict[int, list[Cost]] = {}
            for amount, loss in (one for name in situation.baseline.running for one in situation.candidates(name, key)):
                by_size.setdefault(amount, []).append((loss.gpu_seconds, loss.gpus))
            offers = {
                (Ref("", "", str(size)), key): _sums(size, each, lacking) for size, each in by_size.items() if size
            }
            costs += [found[0]] if (found := cheapest(offers, lacking)) else []
        return max(costs)


def differing(ranked: Sequence[Trial]) -> list[Trial]:
    """The best that really differ: none both takes from a better one's givers and evicts its victims."""
    chosen: list[Trial] = []
    for trial in ranked:
        if len(chosen) < MOST_OPTIONS and not any(_is_more_of(trial, one) for one in chosen):
            chosen.append(trial)
    return chosen


def _is_more_of(trial: Trial, better: Trial) -> bool:
    givers, theirs = ({slot for slot, gain in one.moves if gain < 0} for one in (trial, better))
    gpus = {slot for slot in theirs if is_accelerator(slot[1][1])}
    return (gpus or theirs) <= givers and better.victims <= trial.victims


def _smaller(moves: Moves) -> Iterator[Moves]:
    gains = Counter(dict(moves))
    keys = sorted({key for _ref, key in gains})
    for key in keys if len(keys) > 1 else ():
        yield tuple(move for move in moves if move[0][1] != key)
    for key in (key for key in keys if is_accelerator(key[1])):
        givers, takers = ([ref for (ref, of), gain in moves if of == key and gain * sign > 0] for sign in (-1, 1))
        for taker, giver in product(takers, givers):
            most = min(gains[taker, key], -gains[giver, key])
            yield from (_shifted(gains, key, taker, giver, n) for n in sorted({most, most // 2 or 1, 1}, reverse=True))


def _shifted(gains: Counter[Slot], key: FlavorResource, giver: Ref, taker: Ref, amount: int) -> Moves:
    return moves_of({**gains, (giver, key): gains[giver, key] - amount, (taker, key): gains[taker, key] + amount})


def _sums(size: int, costs: list[Cost], lacking: int) -> Iterator[tuple[int, Cost]]:
    """Of the cheapest one, two and so on of the workloads of one size."""
    seconds = gpus = 0
    for count, cost in enumerate(sorted(costs)[: max(0, -(-lacking // size))], 1):
        seconds, gpus = seconds + cost[0], gpus + cost[1]
        yield count * size, (seconds, gpus)
