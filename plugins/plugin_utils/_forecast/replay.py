"""Playing work through the model of Kueue on a simulated clock."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from heapq import heappop, heappush
from typing import NamedTuple

from ...module_utils._kueue.workload import Admission
from .._explain.explainer import Explainer
from .._explain.explanation import Explanation
from .._inputs.history.records import Work
from .._scheduler.admission_checks import ADMISSION_CHECKS
from .._scheduler.simulation import CUT_SHORT, Simulation


class Run(NamedTuple):
    start: int
    end: int
    admission: Admission
    evicted: bool


@dataclass(slots=True)
class Fate:
    """What became of one workload."""

    work: Work
    runs: list[Run] = field(default_factory=list)
    instant_preemptions: int = 0  # admitted and evicted in one turn of Kueue's, so with no run
    finished_at: int | None = None
    obstacle: Explanation | None = None  # why it had not finished when nothing more happened

    @property
    def preemptions(self) -> int:
        return sum(run.evicted for run in self.runs)

    @property
    def held(self) -> int:
        return sum(run.end - run.start for run in self.runs)

    @property
    def wait(self) -> int | None:
        """All its time in the queue, after preemptions too. One that never finishes has no such figure."""
        return None if self.finished_at is None else self.finished_at - self.work.arrival - self.held


class Replayed(NamedTuple):
    fates: list[Fate]  # in the order of the work
    end: int
    looping: set[str]  # keys
    unmodelled: set[str]


class OutOfTimeError(Exception):
    def __init__(self, arrived: int) -> None:
        super().__init__(arrived)
        self.arrived = arrived


def replay(
    simulation: Simulation, work: Sequence[Work], resume: bool = False, out_of_time: Callable[[], bool] = bool
) -> Replayed:
    """Evicted work starts again, or with `resume` goes on where it stopped.

    Kueue has a turn only when work arrives or finishes. Each workload does either once, so even a loop ends.
    """
    return _Replay(simulation, work, resume).play(out_of_time)


class _Replay:
    def __init__(self, simulation: Simulation, work: Sequence[Work], resume: bool) -> None:
        self._simulation, self._resume = simulation, resume
        self._fates = {one.workload.key: Fate(one) for one in work}
        self._running: dict[str, tuple[int, int, Admission]] = {}  # start, end and admission
        self._endings: list[tuple[int, str]] = []  # a heap, with stale entries for runs that were evicted
        self._looping: set[str] = set()
        self._unmodelled = {feature for one in work for feature in one.workload.unmodelled}

    def play(self, out_of_time: Callable[[], bool]) -> Replayed:
        simulation = self._simulation
        self._unmodelled.update(simulation.unmodelled())
        # A stack with the next arrival on top. Of equal times, the first in the history comes first.
        coming = sorted((fate.work for fate in self._fates.values()), key=lambda one: one.arrival)[::-1]
        now = 0
        while (ending := self._next_ending()) is not None or coming:
            if out_of_time():
                raise OutOfTimeError(len(self._fates) - len(coming))
            now = ending if ending is not None and not (coming and coming[-1].arrival < ending) else coming[-1].arrival
            while self._next_ending() == now:
                self._finish(heappop(self._endings)[1], now)
            while coming and coming[-1].arrival == now:
                simulation.submit(coming.pop().workload)
            self._settle(now)
        explainer = Explainer(simulation)
        for key in simulation.keys():  # noqa: SIM118
            self._fates[key].obstacle = explainer.explain(key)
        return Replayed(list(self._fates.values()), now, self._looping, self._unmodelled)

    def _next_ending(self) -> int | None:
        while self._endings:
            end, key = self._endings[0]
            if key in self._running and self._running[key][1] == end:
                return end
            heappop(self._endings)
        return None

    def _finish(self, key: str, now: int) -> None:
        self._stop(key, now, evicted=False)
        self._fates[key].finished_at = now
        self._simulation.remove(key)

    def _stop(self, key: str, now: int, evicted: bool) -> None:
        start, _end, admission = self._running.pop(key)
        self._fates[key].runs.append(Run(start, now, admission, evicted))

    def _settle(self, now: int) -> None:
        settled = self._simulation.settle()
        for eviction in settled.evictions:
            if eviction.victim in self._running:
                self._stop(eviction.victim, now, evicted=True)
            else:
                self._fates[eviction.victim].instant_preemptions += 1
        self._looping.update(settled.loop)
        if settled.gave_up:
            self._unmodelled.add(CUT_SHORT)
        for key in settled.touched:
            fate = self._fates[key]
            if fate.finished_at is None and key not in self._running:
                admission = self._simulation.workload(key).admission
                if admission:
                    end = now + fate.work.duration - (fate.held if self._resume else 0)
                    self._running[key] = (now, end, admission)
                    heappush(self._endings, (end, key))
                    if not admission.checks_passed:
                        self._unmodelled.add(ADMISSION_CHECKS)
