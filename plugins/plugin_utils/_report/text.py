"""The parts that reports for the terminal are made of."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence

from .findings import SEVERITIES, blocks, details_of, finding_groups, findings_of, rest_of_group, standing
from .outline import Data, Limits, printable

Paint = Callable[[str, str], str]  # text and role: ok, changed, error, warn, add, remove or title
LIMITS = Limits(errors=20, findings=3, changes=20, fields=16, workloads=8, steps=16, quota_rows=18)
WIDTH = 110


def paragraphs(*sections: Iterable[str]) -> str:
    return "\n\n".join(filter(None, map("\n".join, sections)))


def text_table(header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int) -> list[str]:
    """The first columns hold text; the others hold numbers, and are aligned to the right."""
    cells = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [
        "  ".join(
            cell.ljust(width) if position < text_columns else cell.rjust(width)
            for position, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in cells
    ]


def verdict_lines(result: Data, title: str, role: str, facts: Iterable[str], paint: Paint) -> Iterator[str]:
    yield from (paint(line, role) for line in wrapped(f"{title.upper()}: {result['verdict']['summary']}", 0))
    yield from wrapped(", ".join(facts), 0)


def finding_sections(result: Data, paint: Paint) -> Iterator[list[str]]:
    for severity, title in SEVERITIES.items():
        if findings := findings_of(result, severity):
            yield [paint(f"{title} ({len(findings):,})", "title"), *finding_lines(findings, 2, paint, gated=True)]


def finding_lines(findings: Sequence[Data], indent: int, paint: Paint, gated: bool) -> Iterator[str]:
    for group in finding_groups(findings, LIMITS):
        for finding in group.shown:
            remark = standing(finding)
            title = f"! {finding['code']}  {finding['subject']}" + (f"  ({remark})" if remark else "")
            yield " " * indent + paint(printable(title), _finding_role(finding))
            yield from wrapped(finding["message"], indent + 2)
            for label, detail in details_of(finding, gated).items():
                yield from wrapped(detail, indent + 2, f"{label}:".ljust(9))
        if group.rest:
            role = _finding_role(group.rest[0])
            yield from (paint(line, role) for line in wrapped(rest_of_group(group), indent, "! "))
            if gated and blocks(group.rest[0]):
                yield from wrapped(f"{group.code} (accepts every risk of this code)", indent + 2, "allow:   ")


def _finding_role(finding: Data) -> str:
    return "warn" if finding["severity"] == "warning" else "changed" if finding.get("allowed") else "error"


def bullets(title: str, sentences: Sequence[str], paint: Paint) -> Iterator[str]:
    if sentences:
        yield paint(title, "title")
        yield from (line for sentence in sentences for line in wrapped(sentence, 2, "- "))


def wrapped(text: str, indent: int, label: str = "") -> list[str]:
    """Names and paths are never broken, so that they can be copied."""
    return textwrap.wrap(
        printable(text),
        WIDTH,
        initial_indent=" " * indent + label,
        subsequent_indent=" " * (indent + len(label)),
        break_long_words=False,
        break_on_hyphens=False,
    )
