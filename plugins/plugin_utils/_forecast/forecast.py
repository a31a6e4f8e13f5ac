"""The forecast: one history, replayed under two layouts."""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...module_utils._k8s.capacity import GPU_RESOURCES
from ...module_utils._k8s.finding import Finding, errors_in
from ...module_utils._k8s.kinds import Obj
from ...module_utils._k8s.wording import counted, option_text
from .._inputs.history.records import DAY, HOUR, MINUTE, SECOND, History, wait_figures
from .._plan.capacity import nominal_totals
from .._plan.checks.capacity import quota_above_capacity
from .._plan.outcome import cluster_of
from .caveats import assumptions_of, stuck_work, unmodelled_on
from .comparison import doubt_of, most_affected, summary_of
from .figures import Measure, curves_of, figures_of
from .replay import OutOfTimeError, Replayed, replay
from .sides import SIDES, Side, Team, route, teams_of

FORMAT = 1

_MOST_STEPS = 180
_MOST_CURVES = 24  # teams
_ROUND_STEPS = (
    *(1, 10, 100),
    *(count * unit for unit in (SECOND, MINUTE) for count in (1, 2, 5, 10, 15, 30)),
    *(count * HOUR for count in (1, 2, 3, 6, 12)),
)


@dataclass(frozen=True)
class Request:
    history: History
    baseline: Side
    proposed: Side
    findings: Sequence[Finding] = ()  # about the rest of the input
    gpu_resources: Sequence[str] = GPU_RESOURCES
    resume: bool = False
    time_limit: float = math.inf  # seconds
    live: bool = False


def make_forecast(request: Request) -> tuple[Obj, list[Finding]]:
    """The forecast's data, and the errors that left it without figures."""
    history, sides = request.history, (request.baseline, request.proposed)
    findings = [*request.findings, *history.findings]
    routed = route(history, sides)
    # With part of a layout missing, a queue that is not found says nothing new.
    findings += routed.findings if not errors_in(request.findings) else ()
    if errors_in(findings):
        return _invalid(request, findings)

    deadline = time.monotonic() + request.time_limit
    replays = []
    for name, side, work in zip(SIDES, sides, routed.work, strict=True):
        try:
            simulation = side.world.simulation.with_prompt_pods()
            replays.append(replay(simulation, work, request.resume, lambda: time.monotonic() > deadline))
        except OutOfTimeError as error:
            return _invalid(request, [*findings, _out_of_time(request, name, error.arrived)])

    teams = teams_of(sides, routed)
    noted = [finding.as_data() for finding in findings]
    for name, replayed in zip(SIDES, replays, strict=True):
        noted += [finding.as_data() | {"side": name} for finding in stuck_work(name, replayed, teams)]
    noted += [finding.as_data() | {"side": SIDES[1]} for finding in quota_above_capacity(request.proposed.world)]
    lacking = [*(replayed.unmodelled for replayed in replays), *(unmodelled_on(side.world, history) for side in sides)]
    unmodelled = sorted({feature for features in lacking for feature in features})
    data = _frame(request, noted) | _results(request, replays, teams) | {"unmodelled": unmodelled}
    data["assumptions"] = assumptions_of(
        history, request.proposed.world.installation, request.gpu_resources, request.resume
    )
    data["verdict"] = {"status": "estimate" if doubt_of(data) else "complete", "summary": summary_of(data)}
    return data, []


def _invalid(request: Request, findings: list[Finding]) -> tuple[Obj, list[Finding]]:
    errors = errors_in(findings)
    summary = f"There is no forecast, because of {counted(len(errors), 'error')}."
    data = _frame(request, [finding.as_data() for finding in sorted(findings, key=lambda one: one.severity)])
    return data | {"verdict": {"status": "invalid", "summary": summary}}, errors


def _out_of_time(request: Request, side: str, arrived: int) -> Finding:
    message = (
        f"After {request.time_limit:g} seconds, the replay of the {side} layout had reached {arrived:,} of "
        f"{len(request.history.work):,} arrivals. Part of a history would mislead, so no figures are given."
    )
    return Finding(
        "time-limit", "error", "time_limit", message, f"Raise {option_text('time_limit')}, or give a shorter history."
    )


def _frame(request: Request, findings: list[Obj]) -> Obj:
    world = request.proposed.world
    cluster = cluster_of(world.snapshot, world.installation, request.live)
    return {"format": FORMAT, "cluster": cluster, "findings": findings}


def _results(request: Request, replays: Sequence[Replayed], teams: Sequence[Team]) -> Obj:
    history, sides = request.history, (request.baseline, request.proposed)
    start, end = min(one.arrival for one in history.work), max(one.arrival + one.duration for one in history.work)
    measure = Measure(request.gpu_resources, start, end, request.resume)

    def counts(members: Sequence[int]) -> Obj:
        on_both = sum(all(one.fates[position].finished_at is not None for one in replays) for position in members)
        return {"workloads": len(members), "finished_on_both": on_both}

    total = counts(range(len(history.work)))
    rows = [{"name": team.name, **counts(team.members)} for team in teams]
    for index, (name, side, replayed) in enumerate(zip(SIDES, sides, replays, strict=True)):
        everything = _by_resource(nominal_totals(side.world, "ClusterQueue", "Cohort"))
        total[name] = figures_of(replayed.fates, everything, measure) | {"span": (replayed.end - start) / SECOND}
        for team, row in zip(teams, rows, strict=True):
            status = side.world.queues.get(team.queues[index])
            fates = [replayed.fates[position] for position in team.members]
            figures = figures_of(fates, _by_resource(status.nominal if status else {}), measure)
            row[name] = {"cluster_queue": team.queues[index] or None, **figures}
    drawn = {row["name"] for row in most_affected([row for row in rows if row["workloads"]], _MOST_CURVES)}
    return {
        "history": {
            "file": history.source or None,
            "start": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(start // SECOND)) if history.dated else None,
            "period": (end - start) / SECOND,
            "recorded": wait_figures(history.recorded_waits) if history.recorded_waits else None,
        },
        "total": total,
        "teams": rows,
        "timeline": _timeline(replays, [team for team in teams if team.name in drawn], measure),
    }


def _by_resource(quota: Mapping[tuple[str, str], int]) -> Counter[str]:
    sums: Counter[str] = Counter()
    for (_flavor, resource), amount in quota.items():
        sums[resource] += amount
    return sums


def _timeline(replays: Sequence[Replayed], teams: Sequence[Team], measure: Measure) -> Obj:
    length = max(1, *(replayed.end - measure.start for replayed in replays))
    least = -(-length // _MOST_STEPS)
    step = next((step for step in _ROUND_STEPS if step >= least), -(-least // DAY) * DAY)

    def curves(members: Sequence[int]) -> Obj:
        return {
            name: curves_of([replayed.fates[position] for position in members], measure, step, -(-length // step))
            for name, replayed in zip(SIDES, replays, strict=True)
        }

    return {
        "step": step / SECOND,
        "total": curves(range(len(replays[0].fates))),
        "teams": {team.name: curves(team.members) for team in teams},
    }
