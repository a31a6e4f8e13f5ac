"""The pictures of a report on usage: a bar for each team, and the GPUs in use day by day."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import accumulate, pairwise
from math import ceil

from markupsafe import Markup

from ..._forecast.comparison import amount_text
from ..._usage.period import MOST_SERIES
from ..axes import DWARFED, amount_axis, time_axis
from ..outline import Data
from ..page import legend, tag, track

QUOTA_LEGEND = {
    "own": "own quota in use",
    "lent": "lent",
    "idle": "idle",
    "extra": "borrowed",
    "over": "over quota",
    "queued": "waiting",
}
_MOST_TICKS = 5


def quota_bars(rows: Sequence[Data]) -> list[Markup]:
    """The teams are drawn to one scale, and their total to its own. The mark is where the quota ends."""
    parts = [_quota_parts(row) for row in rows]
    scale = max(sum(its.values()) for row, its in zip(rows, parts, strict=True) if "team" in row)
    return [
        _stacked(its, scale if "team" in row else sum(its.values()), row["nominal"] or None)
        for row, its in zip(rows, parts, strict=True)
    ]


def _quota_parts(row: Data) -> dict[str, int]:
    own = row["used"] - row["borrowed"] - row["over_quota"]
    last = {"over": row["over_quota"], "queued": row["waiting"]}
    if "team" in row:
        return {"own": own, "lent": row["lent"], "idle": row["idle"], "extra": row["borrowed"], **last}
    # In the total, what is lent is what is borrowed, and is drawn once.
    return {"own": own, "extra": row["borrowed"], "idle": row["idle"], **last}


def _stacked(parts: dict[str, int], scale: int, mark: int | None) -> Markup:
    edges = pairwise([0, *accumulate(parts.values())])
    label = ", ".join(f"{count:,} {QUOTA_LEGEND[name]}" for name, count in parts.items() if count)
    return track(label, scale, [(name, *edge) for name, edge in zip(parts, edges, strict=True)], mark)


def hour_bars(rows: Sequence[Data]) -> list[Markup | None]:
    """Of the teams, which come largest first and so get the colours of `daily_chart`. Their flavors have none."""
    teams = [row for row in rows if "team" in row]
    bars = (
        track(f"{amount_text(hours)} GPU-hours", teams[0]["gpu_hours"], [(f"s{min(at, MOST_SERIES)}", 0, hours)])
        for at, hours in enumerate(row["gpu_hours"] for row in teams)
    )
    return [next(bars) if "team" in row else None for row in rows]


def split_bars(rows: Sequence[Data]) -> list[Markup]:
    scale = max(max(row["today"], row["suggested"]) for row in rows)
    return [
        track(f"from {row['today']:,} to {row['suggested']:,}", scale, [("own", 0, row["suggested"])], row["today"])
        for row in rows
    ]


def daily_chart(timeline: Data | None, total: Data) -> Markup:
    series = [one for one in timeline["series"] if one["resource"] == total["resource"]] if timeline else []
    if not (timeline and series):
        return Markup()
    names = [one["team"] or "other teams" for one in series]
    columns = list(zip(*(one["gpus"] for one in series), strict=True))
    peak = max(map(sum, columns))
    quota = total["nominal"] if total["nominal"] <= DWARFED * peak else 0
    top = _even_above(max(peak, quota) or 1)
    step = "day" if timeline["days"] == 1 else f"{timeline['days']} days"
    drawn = (_column(day, names, gpus, top) for day, gpus in zip(timeline["dates"], columns, strict=True))
    limit = bool(quota) and tag("i.limit", style=f"bottom:{quota / top:.2%}")
    title = f"GPUs in use, as the mean of each {step}"
    keys = [(f"s{at}", name) for at, name in enumerate(names)] + [("limit", "quota")] * bool(quota)
    return tag(
        "figure.days",
        tag("figcaption", title, legend(keys)),
        amount_axis(top),
        tag("div.columns", drawn, limit, role="img", aria_label=f"{title}. The peak is {amount_text(peak)}."),
        time_axis(_ticks(timeline["dates"])),
    )


def _even_above(gpus: float) -> float:
    """The top of an axis whose half needs no rounding either."""
    return ceil(gpus / 2) * 2 if gpus > 1 else ceil(gpus * 5) / 5


def _column(day: str, names: Sequence[str], gpus: Sequence[float], top: float) -> Markup:
    label = ", ".join(f"{name} {amount_text(mean)}" for name, mean in zip(names, gpus, strict=True) if mean)
    parts = (tag(f"i.s{at}", style=f"height:{mean / top:.2%}") for at, mean in enumerate(gpus) if mean)
    return tag("div", parts, title=f"{day}: {label or 'none'}")


def _ticks(days: Sequence[str]) -> Iterator[tuple[float, str]]:
    for at in range(0, len(days), -(-len(days) // _MOST_TICKS)):
        day = date.fromisoformat(days[at])
        yield (at + 0.5) / len(days), f"{day.day} {day:%b}"
