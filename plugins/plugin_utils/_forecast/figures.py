"""The figures and the curves of some work on one side."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from ...module_utils._k8s.kinds import Obj
from .._inputs.history.records import HOUR, wait_figures
from .replay import Fate, Run


class Measure(NamedTuple):
    gpu_resources: Collection[str]
    start: int  # with the end, the history's own period, so that both sides are measured over the same time
    end: int
    resume: bool

    def gpus(self, run: Run) -> int:
        return sum(part.usage.get(name, 0) for part in run.admission.pod_sets for name in self.gpu_resources)


def figures_of(fates: Sequence[Fate], nominal: Mapping[str, int], measure: Measure) -> Obj:
    """`nominal` is the quota by resource, of all flavors."""
    useful = lost = 0
    used: Counter[str] = Counter()
    for fate in fates:
        for run in fate.runs:
            held = measure.gpus(run) * (run.end - run.start)
            if run.evicted and (fate.finished_at is None or not measure.resume):
                lost += held
            else:
                useful += held
            if (within := min(run.end, measure.end) - run.start) > 0:
                for part in run.admission.pod_sets:
                    for resource, amount in part.usage.items():
                        used[resource] += amount * within

    def use_of(resources: Collection[str]) -> float | None:
        room = sum(nominal.get(resource, 0) for resource in resources) * (measure.end - measure.start)
        return round(sum(used[resource] for resource in resources) / room, 4) if room else None

    waits = [wait for fate in fates if (wait := fate.wait) is not None]
    never = sum(not (fate.runs or fate.instant_preemptions) for fate in fates)
    return {
        "finished": len(waits),
        "never_admitted": never,
        "unfinished": len(fates) - len(waits) - never,
        **wait_figures(waits),
        "preemptions": sum(fate.preemptions for fate in fates),
        "instant_preemptions": sum(fate.instant_preemptions for fate in fates),
        "gpu_hours": round(useful / HOUR, 3),
        "gpu_hours_lost": round(lost / HOUR, 3),
        "gpu_quota": sum(nominal.get(resource, 0) for resource in measure.gpu_resources),
        "quota_use": use_of(measure.gpu_resources),
        "use_by_resource": {resource: use_of([resource]) for resource in sorted(nominal)},
    }


def curves_of(fates: Sequence[Fate], measure: Measure, step: int, steps: int) -> Obj:
    """The mean number of GPUs in use, and of waiting workloads, in each step from the first arrival."""
    origin = measure.start
    running = [(run.start - origin, run.end - origin, run) for fate in fates for run in fate.runs]
    present = [
        (fate.work.arrival - origin, step * steps if fate.finished_at is None else fate.finished_at - origin, 1)
        for fate in fates
    ]
    return {
        "gpus": _means([(start, end, measure.gpus(run)) for start, end, run in running], step, steps),
        "waiting": _means(present + [(start, end, -1) for start, end, _run in running], step, steps),
    }


def _means(spans: Iterable[tuple[int, int, int]], step: int, steps: int) -> list[float]:
    """Each span has a start, an end and a height."""
    rises, missed = [0] * (steps + 1), [0] * (steps + 1)
    for start, end, height in spans:
        for moment, rise in ((start, height), (end, -height)):
            index, into = divmod(moment, step)
            rises[index] += rise
            missed[index] += rise * into
    return [round(level - part / step, 2) for level, part in zip(accumulate(rises[:-1]), missed, strict=False)]
