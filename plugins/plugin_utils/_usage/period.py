"""The GPU-hours and the waits of each team in a period."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta, tzinfo
from itertools import pairwise
from typing import NamedTuple

from ...module_utils._k8s.kinds import Obj
from ...module_utils._kueue.specs import FlavorResource
from .._inputs.history.period import Period, midnight
from .._inputs.history.records import DAY, HOUR, SECOND, wait_figures
from .._inputs.history.stays import Span, Stay
from .._plan.capacity import nominal_totals
from .._plan.world import World
from .resources import NO_FLAVOR, demand_of, presumed_usage
from .teams import address_of

_MOST_STEPS = 62
MOST_SERIES = 6  # teams; the others are drawn as one


class Charge(NamedTuple):
    """One run of a workload on one flavor, less what lies outside the period."""

    start: int
    end: int
    gpus: int


class Entry(NamedTuple):
    """What one workload had of one flavor and resource."""

    team: str
    key: FlavorResource
    stay: Stay
    charges: list[Charge]
    arrived: bool  # in the period

    @property
    def gpu_time(self) -> int:
        return sum((one.end - one.start) * one.gpus for one in self.charges)


def entries_in(
    period: Period, stays: Iterable[Stay], world: World, names: Mapping[str, str], resources: Collection[str]
) -> Iterator[Entry]:
    """Of the work that ran or arrived in the period."""
    for stay in stays:
        queue, workload = stay.cluster_queue, stay.work.workload
        arrived = period.start <= stay.work.arrival < period.end
        charges: dict[FlavorResource, list[Charge]] = {}
        for span in stay.spans:
            start, end = max(span.start, period.start), min(span.end, period.end)
            for key, gpus in _usage(span, stay, world, resources).items() if arrived or start < end else ():
                charges.setdefault(key, []).extend([Charge(start, end, gpus)] * (start < end))
        if arrived and not stay.spans:
            charges = {key: [] for key in demand_of(world, queue, workload, resources)}
        team = names.get(queue, queue) or stay.work.team or address_of(workload)
        yield from (Entry(team, key, stay, its, arrived) for key, its in charges.items())


def _usage(span: Span, stay: Stay, world: World, resources: Collection[str]) -> Counter[FlavorResource]:
    if span.admission is None:
        return presumed_usage(world, stay.cluster_queue, stay.work.workload, resources)
    usage: Counter[FlavorResource] = Counter()
    for pods in span.admission.pod_sets:
        usage.update({(pods.flavors.get(name, NO_FLAVOR), name): pods.usage.get(name, 0) for name in resources})
    return +usage


def period_rows(period: Period, entries: Sequence[Entry], world: World, names: Mapping[str, str]) -> Obj:
    """The totals of each resource, and its teams, with the most GPU-hours first. A team with quota always has a row."""
    of_resource = _grouped((entry.key[1], entry) for entry in entries)
    everyone = nominal_totals(world, "ClusterQueue", "Cohort")
    queue_of = {team: queue for queue, team in names.items()}
    totals, teams = [], []
    for resource, all_entries in sorted(of_resource.items()):
        whole = sum(entry.gpu_time for entry in all_entries)
        of_team = _grouped((entry.team, entry) for entry in all_entries)
        quotas = {
            names[queue]: {key[0]: quota.nominal for key, quota in spec.quotas.items() if key[1] == resource}
            for queue, spec in world.queue_specs.items()
        }
        rows: list[Obj] = [
            {"team": team, "cluster_queue": queue_of.get(team), "resource": resource}
            | _team_figures(of_team.get(team, []), quotas.get(team, {}), whole, period)
            for team in sorted(of_team.keys() | {team for team, quota in quotas.items() if any(quota.values())})
        ]
        teams += sorted(rows, key=lambda row: -row["gpu_hours"])
        nominal = sum(amount for key, amount in everyone.items() if key[1] == resource)
        totals.append({"resource": resource, **_figures(all_entries, nominal, whole, period)})
    return {"totals": totals, "teams": teams}


def _team_figures(entries: list[Entry], quota: Mapping[str, int], whole: int, period: Period) -> Obj:
    of_flavor = {flavor: list[Entry]() for flavor, nominal in quota.items() if nominal}
    of_flavor |= _grouped((entry.key[0], entry) for entry in entries)
    flavors = [
        {"flavor": flavor or None, **_figures(its, quota.get(flavor, 0), whole, period)}
        for flavor, its in sorted(of_flavor.items())
    ]
    return _figures(entries, sum(quota.values()), whole, period) | {"flavors": flavors}


def _figures(entries: Sequence[Entry], nominal: int, whole: int, period: Period) -> Obj:
    """A wait belongs to the period in which its workload arrived."""
    gpu_time, room = sum(entry.gpu_time for entry in entries), nominal * (period.end - period.start)
    arrivals = {entry.stay.work.workload.key: entry.stay for entry in entries if entry.arrived}.values()
    return {
        "workloads": len({entry.stay.work.workload.key for entry in entries}),
        "gpu_hours": round(gpu_time / HOUR, 3),
        "share": round(gpu_time / whole, 4) if whole else None,
        "nominal": nominal,
        "quota_use": round(gpu_time / room, 4) if room else None,
        **wait_figures(stay.wait for stay in arrivals if stay.wait is not None),
        "never_started": sum(not stay.spans for stay in arrivals),
    }


def timeline_of(period: Period, entries: Sequence[Entry], zone: tzinfo) -> Obj:
    """The mean number of GPUs in use on each day of the calendar, or in steps of several days."""
    days = -(-(period.end - period.start) // (DAY * _MOST_STEPS))
    dates = [datetime.fromtimestamp(period.start // SECOND, zone).date()]
    while midnight(following := dates[-1] + timedelta(days=days), zone) < period.end:
        dates.append(following)
    edges = [period.start, *(midnight(day, zone) for day in dates[1:]), period.end]
    series = []
    for resource, all_entries in sorted(_grouped((entry.key[1], entry) for entry in entries).items()):
        of_team = _grouped((entry.team, entry) for entry in all_entries if entry.charges)
        ranked = sorted(of_team, key=lambda team: (-sum(entry.gpu_time for entry in of_team[team]), team))
        drawn: list[tuple[str | None, list[Entry]]] = [(team, of_team[team]) for team in ranked[:MOST_SERIES]]
        if others := [entry for team in ranked[MOST_SERIES:] for entry in of_team[team]]:
            drawn.append((None, others))
        series += [{"resource": resource, "team": team, "gpus": _means(its, edges)} for team, its in drawn]
    return {"days": days, "dates": [day.isoformat() for day in dates], "series": series}


def _means(entries: Iterable[Entry], edges: Sequence[int]) -> list[float]:
    sums = [0] * (len(edges) - 1)
    for start, end, gpus in (charge for entry in entries for charge in entry.charges):
        for step in range(bisect_right(edges, start) - 1, bisect_right(edges, end - 1)):
            sums[step] += (min(end, edges[step + 1]) - max(start, edges[step])) * gpus
    return [round(held / (end - start), 2) for held, (start, end) in zip(sums, pairwise(edges), strict=True)]


def _grouped(pairs: Iterable[tuple[str, Entry]]) -> dict[str, list[Entry]]:
    groups: dict[str, list[Entry]] = {}
    for name, entry in pairs:
        groups.setdefault(name, []).append(entry)
    return groups
