"""Usage for the terminal, and in Markdown."""

from __future__ import annotations

from collections.abc import Iterator

from ..findings import HARM, WARNINGS
from ..markdown import bullet_list, document, finding_blocks, fold, markdown_table, prose, verdict_blocks
from ..outline import Data, Limits
from ..text import Paint, bullets, finding_sections, paragraphs, text_table, verdict_lines, wrapped
from . import outline
from .outline import Table

_LIMITS = Limits(errors=10, findings=5)
_ROLES = {"invalid": "error", "partial": "warn", "complete": "ok"}
_ALERTS = {"invalid": "CAUTION", "partial": "IMPORTANT", "complete": "NOTE"}


def _parts(usage: Data, most_flavors: int, most_rows: int) -> Iterator[Table]:
    """A part with no rows is a paragraph."""
    yield from outline.period_tables(usage, most_rows)
    if suggestion := usage["suggestion"]:
        yield Table("Suggested split", [], [], [outline.suggestion_text(suggestion)])
        yield from outline.suggestion_tables(suggestion, most_rows)
    tables, rest = outline.flavor_tables(usage, most_flavors, most_rows)
    yield from (table._replace(title=f"Now: {table.title}") for table in tables)
    yield Table("", [], [], [rest, outline.KEY * bool(tables), outline.blind_spot(usage)])
    yield from outline.lost_tables(usage, most_rows // 2)


def render_text(usage: Data, paint: Paint) -> str:
    status = usage["verdict"]["status"]
    return paragraphs(
        verdict_lines(usage, outline.TITLES[status], _ROLES[status], outline.facts_of(usage), paint),
        *(_lines(table, paint) for table in _parts(usage, 8, 16)),
        *finding_sections(usage, paint),
        bullets("Assumptions", usage["assumptions"], paint),
    )


def _lines(table: Table, paint: Paint) -> Iterator[str]:
    yield from (paint(line, "title") for line in wrapped(table.title, 0))
    if table.rows:
        yield from (f"  {line}" for line in text_table(table.header, table.rows, table.text_columns))
    yield from (line for note in table.notes for line in wrapped(note, 2 if table.title else 0))


def render_markdown(usage: Data) -> str:
    return document(_blocks(usage))


def _blocks(usage: Data) -> Iterator[str]:
    status = usage["verdict"]["status"]
    title = f"Kueue: {outline.TITLES[status].lower()}"
    yield from verdict_blocks(usage, title, _ALERTS[status], outline.facts_of(usage))
    yield from finding_blocks(usage, _LIMITS, HARM)
    for table in _parts(usage, 12, 40) if status != "invalid" else ():
        yield table.title and f"### {prose(table.title)}"
        if table.rows:
            names = table.text_columns
            yield markdown_table(table.header, [[*map(prose, row[:names]), *row[names:]] for row in table.rows], names)
        yield from map(prose, table.notes)
    yield from finding_blocks(usage, _LIMITS, WARNINGS)
    yield fold("Assumptions", [bullet_list(usage.get("assumptions", ()))])
