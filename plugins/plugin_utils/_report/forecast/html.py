"""A forecast as one self-contained page."""

from __future__ import annotations

from collections.abc import Iterator

from markupsafe import Markup

from ....module_utils._k8s.wording import counted
from ..._forecast.comparison import COLUMNS, Column, pair, trend
from ..findings import HARM, WARNINGS
from ..html import finding_sections
from ..outline import Data
from ..page import banner, joined, legend, note, page, prose, section, table, tag, tiles, track
from . import outline
from .charts import timeline_section

_MOST_TEAMS = 100
_TONES = {"invalid": "bad", "estimate": "warn", "complete": "info"}
_TREND_TONES = {1: "good", 0: "quiet", -1: "bad"}


def render_html(forecast: Data) -> str:
    status, summary = forecast["verdict"]["status"], forecast["verdict"]["summary"]
    title, valid = outline.TITLES[status], "teams" in forecast
    head = banner(_TONES[status], "Kueue, over time", title, summary, outline.facts_of(forecast))
    assumptions = [tag("li", prose(text)) for text in forecast.get("assumptions", ())]
    return page(
        f"Kueue: {title.lower()}",
        tag("div.top.forecast", head, tiles(_figures(forecast["total"]))) if valid else head,
        finding_sections(forecast, HARM),
        valid and _teams(forecast),
        finding_sections(forecast, WARNINGS),
        valid and timeline_section(forecast),
        section("Assumptions", valid and tag("div.card", tag("ul.assumptions", assumptions))),
        sheets=["axes.css", "forecast/page.css"],
    )


def _figures(total: Data) -> Iterator[tuple[str, str, str]]:
    for column in COLUMNS[:4]:
        before, after = column.texts(total)
        caption = f"{column.title}, {'unchanged' if before == after else f'from {before}'}"
        yield _TREND_TONES[trend(total, column)], after, caption


def _teams(forecast: Data) -> Markup:
    rows, rest = outline.chosen_rows(forecast, _MOST_TEAMS)
    columns = outline.columns_of(forecast)
    # Both waits are drawn to one scale, so that they can be compared.
    scales = {column.key: max(value or 0 for row in rows for value in pair(row, column.key)) for column in columns}
    scales |= {"wait_median": scales["wait_p95"], "quota_use": max(scales["quota_use"], 1)}
    lines = ([_name(row), *(_cell(row, column, scales[column.key]) for column in columns)] for row in rows)
    return section(
        "Teams",
        tag(
            "div.card.teams",
            table(["Team", *(column.title for column in columns)], lines, 1 + len(columns)),
            note(rest),
            (note(text, "warn") for text in outline.notes_of(forecast)),
        ),
        aside=legend([("baseline", "baseline"), ("proposed", "proposed"), ("capacity", "nominal quota")]),
    )


def _name(row: Data) -> Markup:
    before, after = pair(row, "gpu_quota")
    quota = f"{before:,}" if before == after else f"{before:,} \N{RIGHTWARDS ARROW} {after:,}"
    return joined(
        tag("b", row["name"]), tag("small", counted(row["workloads"], "workload")), tag("small", f"GPU quota {quota}")
    )


def _cell(row: Data, column: Column, scale: float) -> Markup:
    mark = 1 if column.key == "quota_use" else None
    tones = {"baseline": "quiet", "proposed": _TREND_TONES[trend(row, column)]}
    parts = []
    for side, tone in tones.items():
        value = row[side][column.key]
        text = column.text(value)
        parts += [tag(f"span.{side}.{tone}", text), track(f"{side}: {text}", scale, [(side, 0, value or 0)], mark)]
    return tag("div.pair", parts)
