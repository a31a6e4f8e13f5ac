"""The axes of a chart over time. A page that has one needs the style sheet axes.css."""

from __future__ import annotations

from collections.abc import Iterable

from markupsafe import Markup

from .._forecast.comparison import amount_text
from .page import tag

# Quota that is this many times larger than any use is not drawn, since it would flatten the chart.
DWARFED = 4


def amount_axis(top: float) -> Markup:
    return tag("div.levels", (tag("span", amount_text(level)) for level in (top, top / 2, 0)))


def time_axis(ticks: Iterable[tuple[float, str]]) -> Markup:
    """Each tick is a share of the chart's width, and a label."""
    return tag("div.ticks", (tag("span", label, style=f"left:{share:.2%}") for share, label in ticks))
