"""How the two sides of a forecast compare. Figures that read the same count as the same."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ...module_utils._k8s.kinds import Obj
from ...module_utils._k8s.wording import counted, duration_text


def amount_text(amount: float) -> str:
    if 0 < amount < 0.05:
        return "<0.1"
    return f"{amount:,.0f}" if amount >= 100 else f"{amount:.1f}".removesuffix(".0")


def share_text(share: float | None) -> str:
    return "-" if share is None else f"{share:,.0%}"


class Column(NamedTuple):
    key: str
    title: str
    text: Callable[[Any], str]
    subject: str  # in a sentence
    less_is_better: bool = True

    def texts(self, row: Obj) -> tuple[str, str]:
        before, after = pair(row, self.key)
        return self.text(before), self.text(after)


COLUMNS = (
    Column("wait_median", "Median wait", duration_text, "the median wait"),
    Column("wait_p95", "95% wait", duration_text, "the 95th percentile"),
    Column("preemptions", "Preemptions", amount_text, "preemptions"),
    Column("gpu_hours_lost", "GPU-hours lost", amount_text, "GPU-hours lost"),
    Column("quota_use", "Quota use", share_text, "use of quota", less_is_better=False),
    Column("never_admitted", "Never admitted", amount_text, "never admitted"),
)
UNFINISHED = Column("unfinished", "Never finished", amount_text, "never finished")


def pair(row: Obj, key: str) -> tuple[Any, Any]:
    return row["baseline"][key], row["proposed"][key]


def is_same_work(row: Obj) -> bool:
    return set(pair(row, "finished")) == {row["finished_on_both"]}


def stranded(row: Obj) -> int:
    """The workloads that finish under the baseline only."""
    return int(row["baseline"]["finished"] - row["finished_on_both"])


def trend(row: Obj, column: Column) -> int:
    """1 for better, -1 for worse. Waits say nothing once the sides finish different work."""
    before, after = pair(row, column.key)
    if not column.less_is_better or None in (before, after) or column.text(before) == column.text(after):
        return 0
    if column.key.startswith("wait") and not is_same_work(row):
        return 0
    return 1 if after < before else -1


def most_affected(teams: Sequence[Obj], most: int) -> list[Obj]:
    """In their order. Work that no longer finishes counts most, then the change in waiting."""

    def change(team: Obj) -> tuple[float, ...]:
        (waited, waits), (lost, loses) = pair(team, "wait_p95"), pair(team, "gpu_hours_lost")
        return stranded(team), abs((waits or 0) - (waited or 0)), abs(loses - lost), team["workloads"]

    chosen = {team["name"] for team in sorted(teams, key=change, reverse=True)[:most]}
    return [team for team in teams if team["name"] in chosen]


def summary_of(forecast: Obj) -> str:
    total = forecast["total"]
    changes = []
    for column in (*COLUMNS, UNFINISHED):
        before, after = column.texts(total)
        if column.less_is_better and before != after:
            changes.append(f"{column.subject} from {before} to {after}")
    alike = all(team["baseline"] == team["proposed"] for team in forecast["teams"])
    outcome = "changes nothing" if alike else "leaves the totals as they are"
    summary = f"Over {counted(total['workloads'], 'workload')}, the proposal "
    summary += f"takes {', '.join(changes)}." if changes else f"{outcome}."
    if longer := sum(trend(team, COLUMNS[1]) < 0 for team in forecast["teams"]):
        summary += f" The 95th percentile grows for {counted(longer, 'team')}."
    if stranded(total):
        summary += f" It strands {counted(stranded(total), 'workload')} that the baseline finishes."
    if neither := total["workloads"] - stranded(total) - total["proposed"]["finished"]:
        summary += f" Neither layout finishes {counted(neither, 'workload')}."
    return summary + " This is a rough estimate." * bool(doubt_of(forecast))


def doubt_of(forecast: Obj) -> str:
    codes = {finding["code"] for finding in forecast["findings"]}
    doubts = [f"{feature} is not modelled" for feature in forecast.get("unmodelled") or ()]
    doubts += ["workloads evict one another in a loop"] * ("eviction-loop" in codes)
    doubts += ["part of the cluster could not be read"] * ("incomplete-snapshot" in codes)
    return f"The figures are a rough estimate: {'; '.join(doubts)}." if doubts else ""
