"""The curves of a forecast: GPUs in use and workloads waiting, over time and under both layouts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from markupsafe import Markup

from ....module_utils._k8s.wording import counted, duration_text
from ..._forecast.comparison import amount_text, pair
from ..._forecast.sides import SIDES
from ..axes import DWARFED, amount_axis, time_axis
from ..outline import Data
from ..page import legend, note, section, tag
from .outline import EVERYONE

_MOST_TICKS = 7
_DAY = 86_400
_TICK_STEPS = (1, 5, 10, 30, 60, 300, 600, 1800, 3600, 3 * 3600, 6 * 3600, 12 * 3600, _DAY, 2 * _DAY)


def timeline_section(forecast: Data) -> Markup:
    timeline, teams = forecast["timeline"], {team["name"]: team for team in forecast["teams"]}
    ticks = list(_ticks(forecast["history"]["start"], timeline["step"] * len(timeline["total"]["baseline"]["gpus"])))
    cards = [(EVERYONE, forecast["total"], timeline["total"])]
    cards += [(name, teams[name], curves) for name, curves in timeline["teams"].items() if len(teams) > 1]
    undrawn = sum(bool(team["workloads"]) for team in teams.values()) - len(timeline["teams"])
    return section(
        "Over time",
        (
            tag(
                "div.card",
                tag("h3", name),
                tag(
                    "div.charts",
                    _chart("GPUs in use", curves, "gpus", ticks, pair(row, "gpu_quota")),
                    _chart("Workloads waiting", curves, "waiting", ticks, ()),
                ),
            )
            for name, row, curves in cards
        ),
        note(
            f"Each step is the mean over {duration_text(timeline['step'])}."
            + " Times are in UTC." * bool(forecast["history"]["start"])
            + f" Not drawn: {counted(undrawn, 'team')} with smaller changes." * bool(undrawn)
        ),
        aside=legend([("baseline", "baseline"), ("curve", "proposed"), ("limit", "nominal quota")]),
    )


def _chart(title: str, curves: Data, key: str, ticks: Sequence[tuple[float, str]], quotas: Sequence[int]) -> Markup:
    before, after = pair(curves, key)
    peak = max(*before, *after)
    limits = {quota: side for side, quota in zip(SIDES, quotas, strict=False) if 0 < quota <= DWARFED * peak}
    top = _round_above(max([peak, *limits]))
    peaks = f"peak {amount_text(max(before))} \N{RIGHTWARDS ARROW} {amount_text(max(after))}"
    drawing = tag(
        "svg",
        tag("path.grid", d=f"M0 0H{len(before)}M0 50H{len(before)}M0 100H{len(before)}"),
        tag("path.grid", d="".join(f"M{share * len(before):.2f} 0V100" for share, _label in ticks)),
        tag("path.area", d=f"M0 100{_steps(before, top)}V100Z"),
        (tag(f"path.limit.{side}", d=f"M0 {_height(quota, top)}H{len(before)}") for quota, side in limits.items()),
        tag("path.curve", d=f"M0 {_height(after[0], top)}{_steps(after, top)}"),
        viewBox=f"0 0 {len(before)} 100",
        preserveAspectRatio="none",
        role="img",
        aria_label=f"{title}, {peaks}",
    )
    return tag(
        "figure",
        tag("figcaption", title, tag("small", peaks)),
        amount_axis(top),
        drawing,
        time_axis(ticks),
    )


def _steps(values: Sequence[float], top: int) -> str:
    return "".join(f"V{_height(value, top)}h1" for value in values)


def _height(value: float, top: int) -> str:
    return f"{100 - 100 * value / top:.3g}"


def _round_above(value: float) -> int:
    """One whose half is a whole number too."""
    scale = 1
    while 32 * scale < value:
        scale *= 10
    return next(digit * scale for digit in (2, 4, 6, 8, 10, 12, 16, 20, 24, 32) if digit * scale >= value)


def _ticks(start: str | None, length: float) -> Iterator[tuple[float, str]]:
    """Each is a share of the width and a label, at round times."""
    week = 7 * _DAY
    step = next((step for step in _TICK_STEPS if step * _MOST_TICKS >= length), 0)
    step = step or int(-(-length // (_MOST_TICKS * week))) * week
    origin = datetime.fromisoformat(start.replace("Z", "+00:00")) if start else None
    offset = -origin.timestamp() % min(step, _DAY) if origin else 0
    while offset < length:
        label = duration_text(offset)
        if origin:
            moment = origin + timedelta(seconds=offset)
            midnight = moment.timestamp() % _DAY == 0
            label = f"{moment.day} {moment:%b}" if midnight else f"{moment:%H:%M}" + f":{moment:%S}" * (step < 60)
        yield offset / length, label
        offset += step
