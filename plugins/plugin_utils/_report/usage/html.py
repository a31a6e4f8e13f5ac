"""Usage as one self-contained page."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from markupsafe import Markup

from ....module_utils._k8s.wording import duration_text
from ..._forecast.comparison import amount_text, share_text
from ..._usage.resources import leading
from ..findings import HARM, WARNINGS
from ..html import finding_sections
from ..outline import Data
from ..page import banner, fold, legend, note, page, prose, section, sentences, table, tag, tiles
from . import charts, outline
from .outline import Table

_MOST_FLAVORS, _MOST_ROWS = 30, 60
_TONES = {"invalid": "bad", "partial": "warn", "complete": "info"}


def render_html(usage: Data) -> str:
    status = usage["verdict"]["status"]
    title = outline.TITLES[status]
    head = banner(_TONES[status], "Who has the GPUs", title, usage["verdict"]["summary"], outline.facts_of(usage))
    figures = list(_figures(usage)) if status != "invalid" else []
    return page(
        f"Kueue: {title.lower()}",
        tag("div.top", head, tiles(figures)) if figures else head,
        finding_sections(usage, HARM),
        status != "invalid" and [_period(usage), _suggestion(usage["suggestion"]), _now(usage)],
        finding_sections(usage, WARNINGS),
        bool(usage.get("assumptions")) and fold("Assumptions", tag("div.card", sentences(usage["assumptions"]))),
        sheets=["axes.css", "usage/page.css"],
    )


def _figures(usage: Data) -> Iterator[tuple[str, str, str]]:
    """Of one resource: a slice and a whole GPU cannot be added."""
    if usage["period"] and usage["period"]["totals"]:
        totals = usage["period"]["totals"]
        total = leading(totals, "gpu_hours")[0]
        yield "info", amount_text(total["gpu_hours"]), "GPU-hours" + f" of {total['resource']}" * (len(totals) > 1)
        yield "info", share_text(total["quota_use"]), "of today's quota, on average"
        yield "quiet", duration_text(total["wait_median"]), "median wait"
        yield "quiet", duration_text(total["wait_p95"]), "95% wait"
    elif usage["totals"] and usage["has_present"]:
        total = leading(usage["totals"], "nominal")[0]
        yield "info", f"{total['used']:,}", f"{total['resource']} in use" if usage["totals"][1:] else "GPUs in use"
        yield "quiet", f"{total['idle']:,}", "idle"
        yield "warn" if total["waiting"] else "quiet", f"{total['waiting']:,}", "waited for"
        lost = (total["dead"] or 0) + (total["outside_kueue"] or 0)
        is_unknown = not lost and total["outside_kueue"] is None
        yield "bad" if lost else "quiet", "?" if is_unknown else f"{lost:,}", "dead, or outside Kueue"


def _period(usage: Data) -> Markup:
    period = usage["period"]
    if not period:
        return Markup()
    cards = (
        _card(one, charts.hour_bars(one.sources), charts.daily_chart(period["timeline"], total))
        for one, total in zip(outline.period_tables(usage, _MOST_ROWS), period["totals"], strict=True)
    )
    days = dict.fromkeys(filter(None, (period["first_day"], period["last_day"])))
    return section(" to ".join(days) or "The history", cards)


def _suggestion(suggestion: Data | None) -> Markup:
    if not suggestion:
        return Markup()
    tables = outline.suggestion_tables(suggestion, _MOST_ROWS)
    return section(
        "Suggested split",
        tag("div.card", tag("p", prose(outline.suggestion_text(suggestion)))),
        (_card(one, charts.split_bars(one.sources) if one.sources else ()) for one in tables),
        aside=suggestion["better"] and legend([("own", "suggested"), ("capacity", "today")]),
    )


def _now(usage: Data) -> Markup:
    tables, rest = outline.flavor_tables(usage, _MOST_FLAVORS, _MOST_ROWS)
    is_over = any(total["over_quota"] for total in usage["totals"])
    parts = [part for part in charts.QUOTA_LEGEND.items() if is_over or part[0] != "over"]
    return section(
        "Now",
        (_card(one, charts.quota_bars(one.sources)) for one in tables),
        map(_card, outline.lost_tables(usage, _MOST_ROWS // 3)),
        map(note, (rest, outline.KEY * bool(tables), outline.blind_spot(usage))),
        aside=bool(tables) and legend([*parts, ("capacity", "quota")]),
    )


def _card(one: Table, bars: Sequence[Markup | None] = (), chart: Markup | None = None) -> Markup:
    names = one.text_columns
    rows = [[*row[:names], *bars[at : at + 1], *row[names:]] for at, row in enumerate(one.rows)]
    header = [*one.header[:names], *[""] * bool(bars), *one.header[names:]]
    classes = "div.card.figures" + ".totalled" * (one.rows[-1][0] == outline.EVERYONE)
    return tag(classes, tag("h3", one.title), chart, table(header, rows, names + bool(bars)), map(note, one.notes))
