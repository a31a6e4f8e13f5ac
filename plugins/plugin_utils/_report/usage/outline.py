"""The tables that every report on usage has. Nothing here is escaped yet."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from heapq import nlargest
from typing import NamedTuple

from ....module_utils._k8s.wording import counted, duration_text, listing
from ..._forecast.comparison import amount_text, share_text
from ..outline import Data, cluster_facts, left_out

TITLES = {"invalid": "No figures", "partial": "Incomplete usage", "complete": "Usage"}
EVERYONE = "All teams"
KEY = (
    "Guaranteed is the quota that a team can get whatever the others do. Lent is the part of its quota that others "
    "use, and Idle the part that nobody uses. Waiting is what its queued jobs ask for."
)
_SIDES = ("today", "suggested")
_NOW = {
    "nominal": "Quota",
    **{key: key.capitalize() for key in ("guaranteed", "used", "borrowed", "lent", "idle", "waiting")},
}
_OVER_QUOTA = "Over quota is use that nobody's quota covers, as after a cut."
_STATES = {"not_ready": "not ready", "unhealthy": "unhealthy GPUs", "cordoned": "takes no new pods"}
_ON_NODES = {"usable": "usable", "outside_kueue": "held outside Kueue", "dead": "dead", "cordoned": "cordoned"}


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str]  # an empty one stands for nothing
    text_columns: int = 1
    sources: Sequence[Data] = ()  # the data of each row, for charts


def facts_of(usage: Data) -> list[str]:
    period = usage.get("period")
    facts = cluster_facts(usage)[:2] if usage.get("has_present", True) else ["Queues of a layout"]
    if period:
        facts.append(f"past work from {period['history'] or 'its Workloads'}")
        facts += [f"days in {period['time_zone']}"] if period["time_zone"] else []
    return facts


def _name_of(row: Data) -> str:
    if row["team"] is None:
        return f"cohort {row['cohort']}"
    return str(row["team"] if row["cluster_queue"] else f"{row['team']} (no queue)")


def flavor_tables(usage: Data, most_flavors: int, most_teams: int) -> tuple[list[Table], str]:
    """With a line about the flavors that are left out."""
    teams: dict[tuple[str, str], list[Data]] = {}
    for row in usage["teams"] if usage["has_present"] else ():
        if any(row[key] for key in _NOW):
            teams.setdefault((row["flavor"], row["resource"]), []).append(row)
    flavors = [one for one in usage["flavors"] if (one["flavor"], one["resource"]) in teams]
    shown, rest = _largest(flavors, most_flavors, _activity, "flavor")
    return [_flavor_table(one, teams[one["flavor"], one["resource"]], most_teams) for one in shown], rest


def _activity(row: Data) -> tuple[int, int]:
    return row["used"] + row["waiting"], row["nominal"]


def _flavor_table(flavor: Data, teams: list[Data], most: int) -> Table:
    shown, rest = _largest(teams, most, _activity, "team")
    columns = _NOW | ({"over_quota": "Over quota"} if flavor["over_quota"] else {})
    named = [(_name_of(row), row) for row in shown] + [(EVERYONE, flavor)] * (len(teams) > 1)
    return Table(
        f"{flavor['flavor'] or 'No flavor suits this work'} ({flavor['resource']})",
        ["Team", *columns.values()],
        [[name, *(f"{row[key]:,}" for key in columns)] for name, row in named],
        [rest, _nodes_note(flavor), _OVER_QUOTA * bool(flavor["over_quota"])],
        sources=[row for _name, row in named],
    )


def _nodes_note(flavor: Data) -> str:
    if flavor["on_nodes"] is None:
        return ""
    if not flavor["on_nodes"]:
        return "No node of this flavor has any."
    parts = listing(f"{flavor[key]:,} {words}" for key, words in _ON_NODES.items() if flavor[key])
    note = f"Its nodes have {flavor['on_nodes']:,}"
    note += "." if flavor["usable"] == flavor["on_nodes"] else f": {parts}."
    return note + f" Of those, {flavor['slices']:,} are slices of a GPU, not whole ones." * bool(flavor["slices"])


def lost_tables(usage: Data, most: int) -> Iterator[Table]:
    """The GPUs that Kueue's work cannot get."""
    if holders := usage["outside_kueue"]:
        shown, rest = _largest(holders, most, lambda row: row["gpus"], "job")
        rows = [[row["job"], row["resource"], f"{row['gpus']:,}"] for row in shown]
        yield Table("Held outside Kueue", ["Job", "Resource", "GPUs"], rows, [rest], 2)
    if nodes := usage["unavailable_nodes"]:
        shown, rest = _largest(nodes, most, lambda row: (row["state"] != "cordoned", row["gpus"]), "node")
        rows = [[row["node"], _STATES[row["state"]], row["resource"], f"{row['gpus']:,}"] for row in shown]
        yield Table("Dead or cordoned", ["Node", "State", "Resource", "GPUs"], rows, [rest], 3)


def blind_spot(usage: Data) -> str:
    """So that an empty list is not read as good news."""
    totals = usage["totals"] if usage["has_present"] else []
    nodeless = listing(one["resource"] for one in totals if one["on_nodes"] is None)
    podless = listing(one["resource"] for one in totals if one["on_nodes"] and one["outside_kueue"] is None)
    of_nodes = f"No node was seen with {nodeless}, so what is dead or held outside Kueue is unknown. "
    of_pods = f"It could not be seen whether pods hold {podless} outside Kueue."
    return (of_nodes * bool(nodeless) + of_pods * bool(podless)).strip()


def period_tables(usage: Data, most: int) -> Iterator[Table]:
    period = usage["period"]
    for total in period["totals"] if period else ():
        teams = [row for row in period["teams"] if row["resource"] == total["resource"]]
        shown, rest = _largest(teams, most, lambda row: row["gpu_hours"], "team")
        flavor, *others = {one["flavor"] for row in teams for one in row["flavors"]}
        by_flavor = bool(others)
        named = [line for row in shown for line in _team_lines(row, by_flavor)]
        named += [([EVERYONE, *[""] * by_flavor], total)] * (len(teams) > 1)
        waits = ["Median wait", "95% wait", "Longest wait"]
        yield Table(
            f"GPU-hours: {flavor} ({total['resource']})"
            if flavor and not others
            else f"GPU-hours: {total['resource']}",
            ["Team", *["Flavor"] * by_flavor, "Workloads", "GPU-hours", "Share", "Quota use", *waits],
            [[*names, *_period_cells(row)] for names, row in named],
            [rest, *_period_notes(period, total)],
            1 + by_flavor,
            [row for _names, row in named],
        )


def _team_lines(team: Data, by_flavor: bool) -> Iterator[tuple[list[str], Data]]:
    name, flavors = _name_of(team), [one for one in team["flavors"] if one["workloads"]]
    if not by_flavor:
        yield [name], team
    elif len(flavors) == 1 and flavors[0]["nominal"] == team["nominal"]:
        yield [name, flavors[0]["flavor"] or "unknown"], team
    else:
        yield [name, "all"], team
        yield from ((["", one["flavor"] or "unknown"], one) for one in flavors)


def _period_cells(row: Data) -> list[str]:
    shares = (share_text(row[key]) for key in ("share", "quota_use"))
    waits = (duration_text(row[key]) for key in ("wait_median", "wait_p95", "wait_max"))
    return [f"{row['workloads']:,}", amount_text(row["gpu_hours"]), *shares, *waits]


def _period_notes(period: Data, total: Data) -> Iterator[str]:
    yield "Quota use is the average over the whole period, as a share of today's quota."
    if not period["history"]:
        yield "These figures are a lower bound: the Workloads of jobs that have been deleted are missing."
    if period["simulated_waits"]:
        yield "The history has no start times, so the waits are the forecast's."
    if never := total["never_started"]:
        yield f"The waits include {counted(never, 'workload')} that had not started when last seen."


def suggestion_tables(suggestion: Data, most: int) -> Iterator[Table]:
    if not suggestion["better"]:
        return
    shown, rest = _largest(suggestion["quota"], most, lambda row: abs(row["suggested"] - row["today"]), "team")
    rows = [[row["team"], row["flavor"], row["resource"], *(f"{row[side]:,}" for side in _SIDES)] for row in shown]
    step = "To take this split, put it in your layout and run plan.yml."
    if kept := [name for name in ("cpu", "memory") if any(name not in row["per_gpu"] for row in suggestion["quota"])]:
        step += f" The forecast did not move {' or '.join(kept)} with every GPU, as a flavor's `per_gpu` would."
        step += " If your layout has that, try the edited layout with forecast.yml first."
    yield Table("Quota", ["Team", "Flavor", "Resource", "Today", "Suggested"], rows, [rest, step], 3, shown)

    def change(row: Data) -> float:
        return abs(float(row["suggested"]["wait_mean"] - row["today"]["wait_mean"]))

    shown, rest = _largest(suggestion["teams"], most, change, "team")
    shown.append({"team": EVERYONE, **suggestion["total"]})
    waits = [(side, key) for key in ("wait_mean", "wait_p95") for side in _SIDES]
    yield Table(
        "Waits in the forecast",
        ["Team", "Mean today", "Mean suggested", "95% today", "95% suggested"],
        [[row["team"], *(duration_text(row[side][key]) for side, key in waits)] for row in shown],
        [rest, f"The forecast tried {counted(suggestion['tried'], 'split')}."],
    )


def suggestion_text(suggestion: Data) -> str:
    doubts = f" The forecast is a rough estimate: {'; '.join(suggestion['doubts'])}." if suggestion["doubts"] else ""
    return f"{suggestion['summary']}{doubts}"


def _largest(
    rows: Sequence[Data], most: int, size: Callable[[Data], float | tuple[int, int]], noun: str
) -> tuple[list[Data], str]:
    """In their order, with a line about the rest."""
    chosen = set(nlargest(most, range(len(rows)), key=lambda at: size(rows[at])))
    rest = len(rows) - len(chosen)
    return [rows[at] for at in sorted(chosen)], left_out(f"Not shown: {counted(rest, f'more {noun}')}" * bool(rest))
