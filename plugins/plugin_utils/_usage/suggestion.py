"""The search for a better split of the same quota. Every split is judged by a replay, which the caller provides."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence

from ...module_utils._k8s.kinds import Obj
from ...module_utils._k8s.quantity import format_amount
from ...module_utils._k8s.wording import counted, duration_text, listing
from ...module_utils._kueue.specs import FlavorResource
from .._inputs.history.records import HOUR, MINUTE, SECOND, Trial, wait_figures
from .._inputs.history.stays import Stay
from .._plan.world import World
from .companions import amounts_per_gpu, lowers_lending_limit
from .resources import demand_of
from .shares import apportioned

Holding = tuple[str, FlavorResource]  # with its ClusterQueue
Split = Mapping[Holding, int]
Replay = Callable[[Split], Trial | None]  # None once the time is up

MOST_TRIALS = 24
_LEAST_GAIN = 0.1  # of the mean wait, and at least a minute: less is not worth a change


class _Search:
    def __init__(self, world: World, stays: Sequence[Stay], resources: Sequence[str], today: Trial) -> None:
        self.stays, self.today = stays, today
        self._asks = [demand_of(world, stay.cluster_queue, stay.work.workload, resources) for stay in stays]
        self._gpu_time: Counter[Holding] = Counter()
        largest: Counter[Holding] = Counter()
        for stay, asks in zip(stays, self._asks, strict=True):
            for key, gpus in asks.items():
                self._gpu_time[stay.cluster_queue, key] += gpus * stay.work.duration
                largest[stay.cluster_queue, key] = max(largest[stay.cluster_queue, key], gpus)
        asked = {key for _queue, key in largest}
        self.nominal = {
            (queue, key): quota.nominal
            for queue, spec in world.queue_specs.items()
            for key, quota in spec.quotas.items()
            if key in asked and not spec.stop_policy
        }
        # One period says little about the next, so a team keeps half its quota, and room for its largest workload.
        self._least = {one: max(-(-had // 2), min(had, largest[one])) for one, had in self.nominal.items()}
        self._pools: dict[FlavorResource, list[Holding]] = {}
        for holding in self.nominal:
            self._pools.setdefault(holding[1], []).append(holding)
        self.per_gpu = {
            key: amounts_per_gpu([world.queue_specs[queue] for queue, _key in holdings], key, self._pools)
            for key, holdings in self._pools.items()
        }
        finishing = [at for at, wait in enumerate(today.waits) if wait is not None]
        self._compared = [at for at in finishing if self._asks[at]]
        self._without_gpus = [at for at in finishing if not self._asks[at]]
        self._worst = max(map(_p95, self.waits_by_queue(today).values()), default=0)

    def with_companions(self, key: FlavorResource, gpus: int) -> dict[FlavorResource, int]:
        return {key: gpus} | {(key[0], name): amount * gpus for name, amount in self.per_gpu[key].items()}

    def changes(self, split: Split) -> Split:
        return {
            (queue, changed): amount
            for (queue, key), gpus in split.items()
            if gpus != self.nominal[queue, key]
            for changed, amount in self.with_companions(key, gpus).items()
        }

    def waits_by_queue(self, trial: Trial) -> dict[str, list[int]]:
        """Of the work with GPUs that finishes today, so that both sides are about the same."""
        waits: dict[str, list[int]] = {}
        for at in self._compared:
            waits.setdefault(self.stays[at].cluster_queue, []).append(trial.waits[at] or 0)
        return waits

    def waits(self, trial: Trial) -> list[int]:
        return [trial.waits[at] or 0 for at in self._compared]

    def cost(self, trial: Trial) -> tuple[int, int]:
        return trial.waits.count(None), sum(self.waits(trial))

    def does_no_harm(self, trial: Trial) -> bool:
        before, after = ([one.waits[at] or 0 for at in self._without_gpus] for one in (self.today, trial))
        return (
            all(trial.waits[at] is not None for at in (*self._compared, *self._without_gpus))
            and _p95(after) <= _p95(before)
            and trial.gpu_time_lost <= self.today.gpu_time_lost
            and _p95(self.waits(trial)) <= _p95(self.waits(self.today))
            and max(map(_p95, self.waits_by_queue(trial).values()), default=0) <= self._worst
        )

    def is_worth_it(self, trial: Trial) -> bool:
        (stuck, waited), (stays_stuck, waits) = self.cost(self.today), self.cost(trial)
        return stays_stuck < stuck or waited - waits >= max(_LEAST_GAIN * waited, MINUTE * len(self._compared), 1)

    def by_demand(self) -> Iterator[Split]:
        """Some of the way, and all the way, to quota in proportion to GPU-hours."""
        for quarters in (2, 1, 3, 4):
            split: dict[Holding, int] = {}
            for holdings in self._pools.values():
                total, whole = (sum(amounts[one] for one in holdings) for amounts in (self.nominal, self._gpu_time))
                aims = [
                    (4 - quarters) * self.nominal[one] * whole + quarters * self._gpu_time[one] * total
                    for one in holdings
                ]
                above = [max(aim - 4 * whole * self._least[one], 0) for one, aim in zip(holdings, aims, strict=True)]
                spare = apportioned(total - sum(self._least[one] for one in holdings), above)
                split |= {one: self._least[one] + part for one, part in zip(holdings, spare, strict=True) if any(above)}
            yield self.nominal | split

    def neighbours(self, split: Split, trial: Trial) -> Iterator[Split]:
        """Moves to a queue that waits much from one that waits less, the most promising first."""
        waited: Counter[Holding] = Counter()
        longest = max(self.waits(trial), default=0) + HOUR
        for stay, asks, wait in zip(self.stays, self._asks, trial.waits, strict=True):
            waited.update({(stay.cluster_queue, key): longest if wait is None else wait for key in asks})
        moves = []
        for holdings in self._pools.values():
            ranked = sorted(holdings, key=lambda one: (waited[one], self._least[one] - split[one]))
            givers = [one for one in ranked if split[one] > self._least[one]][:3]
            moves += [(giver, taker) for taker in ranked[-3:] for giver in givers if waited[taker] > waited[giver]]
        moves.sort(key=lambda move: waited[move[0]] - waited[move[1]])
        for part in (1, 2, 4):
            for giver, taker in moves:
                gpus = -(-(split[giver] - self._least[giver]) // part)
                yield {**split, giver: split[giver] - gpus, taker: split[taker] + gpus}


def suggestion_of(
    world: World,
    names: Mapping[str, str],
    stays: Sequence[Stay],
    resources: Sequence[str],
    today: Trial,
    replay: Replay,
) -> Obj:
    """`today` and each replay have the waits of these stays, in their order."""
    search = _Search(world, stays, resources, today)
    best: tuple[Split, Trial] = (search.nominal, today)
    tried, in_time = {_identity(search.nominal)}, True
    coming = list(search.by_demand()) if any(search.cost(today)) else []
    while in_time and len(tried) <= MOST_TRIALS:
        fresh = (split for each in (coming, search.neighbours(*best)) for split in each)
        split = next((split for split in fresh if _identity(split) not in tried), None)
        if split is None:
            break
        trial = replay(search.changes(split))
        if in_time := trial is not None:
            tried.add(_identity(split))
        if trial and search.cost(trial) < search.cost(best[1]) and search.does_no_harm(trial):
            best = split, trial
    frame = {"tried": len(tried) - 1, "complete": in_time, "doubts": sorted({*today.doubts, *best[1].doubts})}
    if not search.is_worth_it(best[1]):
        return no_suggestion(_why_none(len(tried) - 1, in_time, any(search.cost(today)))) | frame
    found = _suggested(search, *best, world, names)
    found["summary"] += " The time ran out, so another run may suggest another split." * (not in_time)
    return found | frame


def no_suggestion(summary: str) -> Obj:
    empty: Obj = {"quota": [], "teams": [], "total": None, "tried": 0, "complete": False, "doubts": []}
    return {"better": False, "summary": summary, **empty}


def _why_none(tried: int, in_time: bool, has_waits: bool) -> str:
    if not has_waits:
        return "Keep today's split: in the forecast, no workload waits."
    if not tried:
        return "No split is suggested: " + ("no team can spare any quota." if in_time else "the time ran out.")
    others = f"{counted(tried, 'other split')}" + ("" if in_time else " before the time ran out")
    return f"Keep today's split. The forecast tried {others}, and found none that is clearly better."


def _suggested(search: _Search, split: Split, trial: Trial, world: World, names: Mapping[str, str]) -> Obj:
    today = search.today
    moved = {key for (queue, key), had in search.nominal.items() if split[queue, key] != had}
    quota = [
        {"team": names[queue], "cluster_queue": queue, "flavor": key[0], "resource": key[1]}
        | {"today": had, "suggested": split[queue, key]}
        | {"per_gpu": {name: format_amount(name, amount) for name, amount in search.per_gpu[key].items()}}
        | {
            "lowers_lending_limit": lowers_lending_limit(
                world.queue_specs[queue], search.with_companions(key, split[queue, key])
            )
        }
        for (queue, key), had in search.nominal.items()
        if key in moved
    ]
    before, after = search.waits_by_queue(today), search.waits_by_queue(trial)
    teams = [{"team": names[one], "today": _waits(before[one]), "suggested": _waits(after[one])} for one in before]
    total = {
        side: _waits(search.waits(one))
        | {"never_finished": one.waits.count(None), "gpu_hours_lost": round(one.gpu_time_lost / HOUR, 3)}
        for side, one in (("today", today), ("suggested", trial))
    }
    return {
        "better": True,
        "summary": _summary(quota, teams, total),
        "quota": sorted(quota, key=lambda row: (row["resource"], row["flavor"], row["team"])),
        "teams": sorted(teams, key=lambda row: row["team"]),
        "total": total,
    }


def _summary(quota: list[Obj], teams: list[Obj], total: Obj) -> str:
    moved = sum(max(row["suggested"] - row["today"], 0) for row in quota)
    takers = listing(sorted({row["team"] for row in quota if row["suggested"] > row["today"]}), 3)
    before, after = (duration_text(total[side]["wait_mean"]) for side in ("today", "suggested"))
    summary = f"Move {counted(moved, 'GPU')} of quota to {takers}. In the forecast, "
    summary += (
        f"the mean wait stays at {after}." if before == after else f"the mean wait goes from {before} to {after}."
    )
    if freed := total["today"]["never_finished"] - total["suggested"]["never_finished"]:
        summary += f" The split makes room for {counted(freed, 'workload')} that today's quota cannot hold."
    if longer := sorted(row["team"] for row in teams if row["suggested"]["wait_mean"] > row["today"]["wait_mean"]):
        summary += f" Waits grow for {listing(longer, 3)}."
    if companions := sorted({name for row in quota for name in row["per_gpu"]}):
        summary += f" Each GPU takes its share of {listing(companions)} along, as `per_gpu` does in a layout."
    if lenders := sorted({row["team"] for row in quota if row["lowers_lending_limit"]}):
        summary += f" Also lower the lending limit of {listing(lenders, 3)} to the new quota, or Kueue refuses it."
    return summary


def _waits(waits: list[int]) -> Obj:
    return {"wait_mean": round(sum(waits) / len(waits) / SECOND, 3) if waits else None, **wait_figures(waits)}


def _p95(waits: list[int]) -> float:
    return float(wait_figures(waits)["wait_p95"] or 0)


def _identity(split: Split) -> frozenset[tuple[Holding, int]]:
    return frozenset(split.items())
