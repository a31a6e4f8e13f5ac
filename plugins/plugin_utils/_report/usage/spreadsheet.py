"""Usage as one CSV table. It has no totals, so that a spreadsheet can add up any column of GPUs or hours."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator

from ..._usage.teams import FIGURES
from ..outline import Data, printable

_NAMES = ("kind", "name", "cluster_queue", "cohort", "flavor", "resource")
_NOW = (*FIGURES, "waiting_workloads")
_LOST = ("outside_kueue", "dead", "cordoned")
_WAITS = ("wait_median", "wait_p95", "wait_max")
_PERIOD = ("first_day", "last_day", "covered", "workloads", "gpu_hours")
COLUMNS = (*_NAMES, *_NOW, *_LOST, *_PERIOD, *(f"{wait}_seconds" for wait in _WAITS), "suggested")

_MONTH = "jan|feb|fev|mar|mrz|apr|avr|abr|may|mai|jun|jul|aug|ago|sep|oct|okt|nov|dec|dez|dic"
_WEEKDAY = r"(mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}[., ]+"
_DATE = rf"({_MONTH})[a-z]{{0,6}}[-./ ,]*\d(st|nd|rd|th|[ap]m|[-./ ,:\d])*$"
# What a spreadsheet would run, or read as a number, a truth value or a date.
_NO_TEXT = re.compile(rf"[\W\d]|(true|false|nan|inf|infinity)$|({_WEEKDAY})?(\d|{_DATE})", re.IGNORECASE)
# Where the semicolon is the separator, what follows one starts a cell.
_LATER_FORMULA = re.compile(r'(?<=;)(?=[ "]*[-=+@])')


def render_csv(usage: Data) -> str:
    """Without figures there is only the header, so that no older file passes for the new one."""
    file = io.StringIO()
    writer = csv.DictWriter(file, COLUMNS)
    writer.writeheader()
    for row in _rows(usage) if "teams" in usage else ():
        writer.writerow(row | {key: as_text(row[key]) for key in _NAMES if row.get(key)})
    text = file.getvalue()
    # Without the mark, Excel does not take a file to be UTF-8.
    return text if text.isascii() else f"\ufeff{text}"


def as_text(name: str) -> str:
    name = _LATER_FORMULA.sub("'", printable(name))
    return f"'{name}" if _NO_TEXT.match(name) else name


def _rows(usage: Data) -> Iterator[Data]:
    rows: dict[tuple[object, ...], Data] = {}

    def row_of(holder: Data, flavor: str | None) -> Data:
        kind, name = ("cohort", holder["cohort"]) if holder["team"] is None else ("team", holder["team"])
        names = {"kind": kind, "name": name, "cluster_queue": holder["cluster_queue"], "flavor": flavor}
        names["resource"] = holder["resource"]
        return rows.setdefault(tuple(names.values()), names)

    for team in usage["teams"]:
        known = _NOW if usage["has_present"] else ("nominal", "guaranteed")
        row_of(team, team["flavor"]).update({key: team[key] for key in ("cohort", *known)})
    period = usage["period"]
    for team in period["teams"] if period else ():
        for one in team["flavors"]:
            row = row_of(team, one["flavor"])
            row |= {"first_day": period["first_day"], "last_day": period["last_day"]}
            row |= {"covered": "yes" if period["covered"] else "no"}
            row |= {"workloads": one["workloads"], "gpu_hours": one["gpu_hours"]}
            row |= {f"{wait}_seconds": None if one[wait] is None else round(one[wait]) for wait in _WAITS}
    for quota in usage["suggestion"]["quota"] if usage["suggestion"] else ():
        row_of(quota, quota["flavor"])["suggested"] = quota["suggested"]
    yield from rows.values()
    for one in usage["outside_kueue"]:
        yield {"kind": "job", "name": one["job"], "resource": one["resource"], "outside_kueue": one["gpus"]}
    for one in usage["unavailable_nodes"]:
        column = "cordoned" if one["state"] == "cordoned" else "dead"
        yield {"kind": "node", "name": one["node"], "resource": one["resource"], column: one["gpus"]}
