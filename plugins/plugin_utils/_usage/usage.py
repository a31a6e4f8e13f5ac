"""Who has the GPUs: now, and over a period."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timezone, tzinfo
from itertools import groupby

from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import Obj
from ...module_utils._k8s.snapshot import Snapshot
from ...module_utils._k8s.wording import counted, grant_listing, moment_text
from .._inputs.history.period import Period
from .._inputs.history.records import SECOND
from .._inputs.history.stays import Ledger
from .._plan.checks.capacity import gpus_in_no_quota, quota_above_capacity
from .._plan.checks.left_out import ADD_THEM, gaps_of
from .._plan.world import World
from .coverage import gaps_in
from .nodes import Inventory
from .period import Entry, entries_in, period_rows, timeline_of
from .summary import summary_of
from .teams import sums_of, team_rows

FORMAT = 1

_LOST_WITHOUT = {
    **dict.fromkeys(("Workload", "ClusterQueue", "Cohort", "LocalQueue", "ResourceFlavor"), ""),
    "Node": "dead GPUs and those held outside Kueue are unknown",
    "Pod": "GPUs held outside Kueue are unknown",
}


@dataclass(frozen=True)
class Past:
    ledger: Ledger  # each stay names its ClusterQueue, if it has one
    period: Period
    asked_until: int  # later than the period's end, where the snapshots end too early
    zone: tzinfo = timezone.utc
    simulated_waits: bool = False
    suggestion: Obj | None = None


@dataclass(frozen=True)
class Request:
    world: World
    cluster: Obj
    names: Mapping[str, str]  # of teams, by ClusterQueue
    resources: Sequence[str]
    past: Past | None = None
    has_present: bool = True  # false where a layout stands for the cluster, so that nothing is known to run
    findings: Sequence[Finding] = field(default_factory=list)


def make_usage(request: Request) -> Obj:
    world, resources, past = request.world, request.resources, request.past
    findings = [*request.findings, *_left_out(world), *_of_capacity(world, resources)]
    usage = {"format": FORMAT, "cluster": request.cluster, "has_present": request.has_present, **_present(request)}
    usage |= {"period": None, "suggestion": None, "assumptions": []}
    if past:
        entries = list(entries_in(past.period, past.ledger.stays, world, request.names, resources))
        gaps = list(gaps_in(past.ledger, past.period, past.asked_until, entries, past.zone))
        findings = [*gaps, *past.ledger.findings, *findings]
        usage["period"] = _period(request, past, entries) | {"covered": not gaps}
        usage |= {"suggestion": past.suggestion, "assumptions": past.ledger.assumptions}
    is_unseen = any(finding.code == "incomplete-snapshot" for finding in findings)
    has_gaps = past is not None and not usage["period"]["covered"]
    summary = summary_of(usage) + " Part of the cluster was not seen." * is_unseen
    verdict = {"status": "partial" if is_unseen or has_gaps else "complete", "summary": summary}
    return usage | {"verdict": verdict, "findings": [finding.as_data() for finding in findings]}


def invalid_usage(cluster: Obj, errors: Sequence[Finding]) -> Obj:
    verdict = {"status": "invalid", "summary": f"There are no figures, because of {counted(len(errors), 'error')}."}
    return {"format": FORMAT, "cluster": cluster, "verdict": verdict, "findings": [one.as_data() for one in errors]}


def unread_kinds(snapshot: Snapshot) -> Iterator[Finding]:
    reasons = {**snapshot.unseen, **snapshot.unreadable}
    for kind in (kind for kind in _LOST_WITHOUT if kind in reasons):
        loss = _LOST_WITHOUT[kind]
        message = f"{kind} objects could not be read, so {loss or 'every figure could be wrong'}. {reasons[kind]}"
        remedy = grant_listing(kind)
        yield Finding("incomplete-snapshot", "warning" if loss else "error", kind, message, remedy)


def _left_out(world: World) -> Iterator[Finding]:
    """Files that hold part of a cluster would pass for an idle one."""
    signs = {gap.kind: gap.sign for gap in gaps_of(world) if gap.certain and gap.kind not in world.snapshot.unreadable}
    for kind, sign in signs.items():
        yield Finding("incomplete-snapshot", "warning", kind, f"{sign}, so the figures may be wrong.", ADD_THEM)


def _of_capacity(world: World, resources: Sequence[str]) -> Iterator[Finding]:
    """Idle quota is no idle GPU where the quota and the nodes differ."""
    for finding in (*quota_above_capacity(world), *gpus_in_no_quota(world)):
        if not finding.extent.keys().isdisjoint(resources):
            yield finding


def _present(request: Request) -> Obj:
    inventory, resources = Inventory(request.world), request.resources
    teams = team_rows(request.world, request.names, resources)
    flavors = [
        {"flavor": flavor, "resource": resource, **sums_of(rows), **inventory.of_flavor(flavor, resource)}
        for (flavor, resource), rows in groupby(teams, key=lambda row: (row["flavor"], row["resource"]))
    ]
    totals = [
        {"resource": name, **sums_of(row for row in flavors if row["resource"] == name), **inventory.of_cluster(name)}
        for name in resources
    ]
    return {
        "totals": [one for one in totals if any(one[key] for key in ("nominal", "used", "waiting", "on_nodes"))],
        "flavors": flavors,
        "teams": teams,
        "outside_kueue": inventory.holder_rows(resources),
        "unavailable_nodes": inventory.node_rows(resources),
    }


def _period(request: Request, past: Past, entries: Sequence[Entry]) -> Obj:
    ledger, period = past.ledger, past.period
    first, last = (datetime.fromtimestamp(at // SECOND, past.zone) for at in (period.start, period.end - 1))
    dates = {
        "start": moment_text(period.start // SECOND),
        "end": moment_text(period.end // SECOND),
        "first_day": f"{first:%Y-%m-%d}",
        "last_day": f"{last:%Y-%m-%d}",
        "time_zone": str(past.zone),
        "timeline": timeline_of(period, entries, past.zone),
    }
    return {
        "history": ledger.source or None,
        "length": (period.end - period.start) / SECOND,
        "simulated_waits": past.simulated_waits,
        **(dates if ledger.dated else dict.fromkeys(dates)),
        **period_rows(period, entries, request.world, request.names),
    }
