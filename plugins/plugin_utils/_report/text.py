"""The parts that reports for the terminal are made of."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence

from ...module_utils._k8s.wording import counted
from .findings import (
    SEVERITIES,
    FindingGroup,
    details_of,
    entries_to_allow,
    finding_groups,
    rest_of_group,
    standing,
    subject_of,
    titled_findings,
)
from .outline import Data, Limits, left_out, printable, sample

Paint = Callable[[str, str], str]  # text and role: ok, changed, error, warn, add, remove or title
LIMITS = Limits(errors=20, findings=4, changes=20, fields=16, workloads=8, steps=16, quota_rows=18)
WIDTH = 110
_LABEL_WIDTH = len("affects: ")
_MOST_ALLOW_LINES = 12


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


def finding_sections(result: Data, paint: Paint, severities: Iterable[str] = SEVERITIES) -> Iterator[list[str]]:
    for title, findings in titled_findings(result, severities):
        yield [paint(title, "title"), *finding_lines(findings, 2, paint, gated=True)]


def finding_lines(findings: Sequence[Data], indent: int, paint: Paint, gated: bool) -> Iterator[str]:
    for group in finding_groups(findings, LIMITS):
        for finding in group.shown:
            remark = standing(finding)
            title = f"! {finding['code']}  {subject_of(finding, group)}" + (f"  ({remark})" if remark else "")
            yield " " * indent + paint(printable(title), _finding_role(finding))
            yield from wrapped(finding["message"], indent + 2)
            for label, detail in details_of(finding, gated).items():
                yield from wrapped(detail, indent + 2, f"{label}:".ljust(_LABEL_WIDTH))
        if group.is_one_entry:
            yield from wrapped(left_out(rest_of_group(group)), indent + 2, "also:".ljust(_LABEL_WIDTH))
        elif group.rest:
            role = _finding_role(group.rest[0])
            yield from (paint(line, role) for line in wrapped(left_out(rest_of_group(group)), indent, "! "))
            yield from _allow_lines(group, indent + 2) if gated else ()


def _allow_lines(group: FindingGroup, indent: int) -> Iterator[str]:
    entries = entries_to_allow(group)
    most = sample(len(entries), _MOST_ALLOW_LINES)
    for entry in entries[:most]:
        yield from wrapped(entry, indent, "allow:".ljust(_LABEL_WIDTH))
    if entries[most:]:
        yield from wrapped(f"and {counted(len(entries) - most, 'more such line')}.", indent)
    if entries:
        yield from wrapped(f"To accept every risk of this code, allow {group.code}", indent)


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
