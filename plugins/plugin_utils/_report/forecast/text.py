"""A forecast for the terminal, and in Markdown."""

from __future__ import annotations

from collections.abc import Iterator

from ..._forecast.comparison import trend
from ..findings import HARM, WARNINGS
from ..markdown import bullet_list, code, compared, document, finding_blocks, markdown_table, prose, verdict_blocks
from ..outline import Data, Limits
from ..text import Paint, bullets, finding_sections, paragraphs, text_table, verdict_lines, wrapped
from . import outline

_MOST_TEAMS_IN_TERMINAL = 20
_MOST_TEAMS_IN_MARKDOWN = 60
_LIMITS = Limits(errors=10, findings=4)
_ROLES = {"invalid": "error", "estimate": "warn", "complete": "ok"}
_ALERTS = {"invalid": "CAUTION", "estimate": "IMPORTANT", "complete": "NOTE"}


def render_text(forecast: Data, paint: Paint) -> str:
    status = forecast["verdict"]["status"]
    return paragraphs(
        verdict_lines(forecast, outline.TITLES[status], _ROLES[status], outline.facts_of(forecast), paint),
        *finding_sections(forecast, paint, HARM),
        _terminal_table(forecast, paint) if "teams" in forecast else (),
        *finding_sections(forecast, paint, WARNINGS),
        bullets("Assumptions", forecast.get("assumptions", ()), paint),
    )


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
        trends = frozenset(trend(row, column) for column in columns) - {0}
        yield before
        yield paint(after, "changed" if len(trends) > 1 else "add" if 1 in trends else "remove") if trends else after
    for note in (rest, *outline.notes_of(forecast)):
        yield from (paint(line, "warn") for line in wrapped(note, 0))


def render_markdown(forecast: Data) -> str:
    return document(_blocks(forecast))


def _blocks(forecast: Data) -> Iterator[str]:
    status = forecast["verdict"]["status"]
    title = f"Kueue: {outline.TITLES[status].lower()}"
    yield from verdict_blocks(forecast, title, _ALERTS[status], outline.facts_of(forecast))
    yield from finding_blocks(forecast, _LIMITS, HARM)
    if "teams" in forecast:
        rows, rest = outline.chosen_rows(forecast, _MOST_TEAMS_IN_MARKDOWN)
        columns = outline.columns_of(forecast)
        names = [*(code(row["name"]) for row in rows[:-1]), f"**{outline.EVERYONE}**"]
        cells = [
            [name, f"{row['workloads']:,}", *(compared(*one.texts(row)) for one in columns)]
            for name, row in zip(names, rows, strict=True)
        ]
        yield markdown_table(["Team", "Workloads", *(column.title for column in columns)], cells, 1)
        yield "Where the layouts differ: baseline \N{RIGHTWARDS ARROW} **proposed**."
        yield from map(prose, (rest, *outline.notes_of(forecast)))
    yield from finding_blocks(forecast, _LIMITS, WARNINGS)
    if "assumptions" in forecast:
        yield "### Assumptions"
        yield bullet_list(forecast["assumptions"])
