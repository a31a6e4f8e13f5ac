"""A forecast for the terminal, and in Markdown."""

from __future__ import annotations

from collections.abc import Iterator

from ..markdown import code, finding_items, markdown_table, prose
from ..outline import SEVERITIES, Data, Limits, findings_of
from ..text import Paint, findings_section, text_table, wrapped
from . import outline
from .outline import Column

_MOST_TEAMS_IN_TERMINAL = 20
_MOST_TEAMS_IN_MARKDOWN = 60
_LIMITS = Limits(errors=10, findings=5, changes=0, fields=0, workloads=0, steps=0, quota_rows=0)
_ROLES = {"invalid": "error", "estimate": "warn", "complete": "ok"}
_ALERTS = {"invalid": "CAUTION", "estimate": "IMPORTANT", "complete": "NOTE"}


def render_text(forecast: Data, paint: Paint) -> str:
    status = forecast["verdict"]["status"]
    verdict = wrapped(f"{outline.TITLES[status].upper()}: {forecast['verdict']['summary']}", 0)
    assumptions = [line for text in forecast.get("assumptions", ()) for line in wrapped(text, 2, "- ")]
    sections = [
        [*(paint(line, _ROLES[status]) for line in verdict), *wrapped(", ".join(outline.facts_of(forecast)), 0)],
        _terminal_table(forecast, paint) if "teams" in forecast else (),
        *(findings_section(forecast, severity, paint) for severity in SEVERITIES),
        [paint("Assumptions", "title"), *assumptions] if assumptions else (),
    ]
    return "\n\n".join(filter(None, map("\n".join, sections)))


def _terminal_table(forecast: Data, paint: Paint) -> Iterator[str]:
    """Each team has two lines, which keeps the table narrow."""
    rows, rest = outline.chosen_rows(forecast, _MOST_TEAMS_IN_TERMINAL)
    columns = outline.columns_of(forecast)
    cells = [
        [row["name"] * first, side, f"{row['workloads']:,}" * first, *(one.text(row[side][one.key]) for one in columns)]
        for row in rows
        for side, first in (("baseline", True), ("proposed", False))
    ]
    header, *lines = text_table(["Team", "Layout", "Work", *(column.title for column in columns)], cells, 2)
    yield paint(header, "title")
    for row, before, after in zip(rows, lines[::2], lines[1::2], strict=True):
        trends = frozenset(outline.trend(row, column) for column in columns) - {0}
        yield before
        yield paint(after, "changed" if len(trends) > 1 else "add" if 1 in trends else "remove") if trends else after
    for note in (rest, *outline.notes_of(forecast)):
        yield from (paint(line, "warn") for line in wrapped(note, 0))


def render_markdown(forecast: Data) -> str:
    return "\n\n".join(filter(None, _blocks(forecast))) + "\n"


def _blocks(forecast: Data) -> Iterator[str]:
    status = forecast["verdict"]["status"]
    yield f"## Kueue: {outline.TITLES[status].lower()}"
    yield f"> [!{_ALERTS[status]}]\n> {prose(forecast['verdict']['summary'])}"
    yield prose(", ".join(outline.facts_of(forecast)))
    if "teams" in forecast:
        rows, rest = outline.chosen_rows(forecast, _MOST_TEAMS_IN_MARKDOWN)
        columns = outline.columns_of(forecast)
        names = [*(code(row["name"]) for row in rows[:-1]), f"**{outline.EVERYONE}**"]
        cells = [
            [name, f"{row['workloads']:,}", *(_cell(row, column) for column in columns)]
            for name, row in zip(names, rows, strict=True)
        ]
        yield markdown_table(["Team", "Workloads", *(column.title for column in columns)], cells, 1)
        yield "Where the layouts differ: baseline \N{RIGHTWARDS ARROW} **proposed**."
        yield from map(prose, (rest, *outline.notes_of(forecast)))
    for severity, title in SEVERITIES.items():
        if findings := findings_of(forecast, severity):
            yield f"### {title} ({len(findings):,})"
            yield "\n".join(finding_items(findings, _LIMITS, gated=False))
    if "assumptions" in forecast:
        yield "### Assumptions"
        yield "\n".join(f"- {prose(text)}" for text in forecast["assumptions"])


def _cell(row: Data, column: Column) -> str:
    before, after = (prose(column.text(value)) for value in outline.pair(row, column.key))
    return after if before == after else f"{before} \N{RIGHTWARDS ARROW} **{after}**"
