"""The targets, each judged from the costs if its part was measured."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from benchmarks.parts import (
    ADVICE,
    ADVICE_ALONE,
    ADVISED_TEAMS,
    EMPTY,
    FIRST_APPLY,
    LAB,
    LAB_TEAMS,
    NO_CHANGE,
    PLAN,
    PURE,
    RAW,
    SITE,
    Costs,
)
from benchmarks.scaling import GROWTH, PLACEMENT, SHAPES
from benchmarks.tools import ADVISE, K8S, KUBECTL, OURS

Key = tuple[str, int, str]


class Verdict(NamedTuple):
    work: str
    measure: str
    target: str
    figure: str
    met: bool


class Target(NamedTuple):
    work: str
    measure: str
    field: str
    of: Key
    over: Key | None  # what the figure is divided by
    bound: str
    limit: int


_BOUNDS: dict[str, Callable[[float, float], bool]] = {
    "at least": lambda figure, limit: figure >= limit,
    "at most": lambda figure, limit: figure <= limit,
    "under": lambda figure, limit: figure < limit,
}


def _faster(work: str, teams: int, peer: str, times: int) -> Target:
    ours, theirs = (work, teams, OURS), (work, teams, peer)
    return Target(f"{work}, {teams:,} teams", f"Times as fast as {peer}", "seconds", theirs, ours, "at least", times)


def _grown(work: str, workloads: int) -> Target:
    measure = f"Times the CPU at {GROWTH * workloads:,} Workloads as at {workloads:,}"
    return Target(
        work, measure, "cpu_seconds", (work, GROWTH * workloads, PURE), (work, workloads, PURE), "at most", 13
    )


_IDLE, _LARGE, _TENTH = (NO_CHANGE, 1000, OURS), (PLAN, 1000, OURS), (PLAN, 100, OURS)
_SITE, _EMPTY = (LAB, LAB_TEAMS, SITE), (LAB, LAB_TEAMS, EMPTY)
_PLACED = (PLACEMENT, GROWTH * SHAPES[PLACEMENT].workloads, PURE)
_idle = partial(Target, "No change, 1,000 teams")
_large = partial(Target, "Plan, 1,000 queues, 50,000 Workloads and as many pods")
_scaled = partial(Target, "That plan against one of a tenth the size")
_advice = partial(Target, "Advice, 100 teams and 5,000 Workloads")
_ADVISED, _ITS_PLAN, _ALONE, _ITS_PLAN_ALONE = (
    (ADVICE, ADVISED_TEAMS, tool) for tool in (ADVISE, OURS, ADVICE_ALONE, PURE)
)

TARGETS = (
    _faster(NO_CHANGE, 1000, K8S, 10),
    _faster(NO_CHANGE, 1000, KUBECTL, 3),
    _idle("Requests", "requests", _IDLE, None, "at most", 40),
    _idle("Writes", "writes", _IDLE, None, "at most", 0),
    _faster(FIRST_APPLY, 1000, K8S, 3),
    _faster(FIRST_APPLY, 1000, KUBECTL, 1),
    _faster(NO_CHANGE, 10, K8S, 1),
    Target("No change, site.yml on the lab", "Empty playbooks", "seconds", _SITE, _EMPTY, "at most", 5),
    _large("Times as long as reading raw JSON", "seconds", _LARGE, (PLAN, 1000, RAW), "at most", 2),
    _large("MiB", "mebibytes", _LARGE, None, "under", 1024),
    _scaled("Times as long", "seconds", _LARGE, _TENTH, "at most", 12),
    _scaled("Times the memory", "mebibytes", _LARGE, _TENTH, "at most", 12),
    _advice("Times as long as one plan", "seconds", _ADVISED, _ITS_PLAN, "at most", 10),
    _advice("The same, with no server or Ansible", "cpu_seconds", _ALONE, _ITS_PLAN_ALONE, "at most", 10),
    _advice("MiB", "mebibytes", _ADVISED, None, "under", 1024),
    *(_grown(name, shape.workloads) for name, shape in SHAPES.items()),
    Target(PLACEMENT, "MiB of the benchmark's process so far", "mebibytes", _PLACED, None, "under", 1024),
)


def verdicts(costs: Costs) -> Iterator[Verdict]:
    for work, measure, field, of, over, bound, limit in TARGETS:
        if of in costs and (over is None or over in costs):
            figure = getattr(costs[of], field) / (getattr(costs[over], field) if over else 1)
            text = format(figure, ".2f" if over else ",.0f")
            yield Verdict(work, measure, f"{bound} {limit:,}", text, _BOUNDS[bound](figure, limit))
