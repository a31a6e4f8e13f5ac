"""A plan for the terminal, and the parts that a forecast and a diagnosis share with it."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence

from ...module_utils._k8s.wording import listing
from . import outline
from .outline import Data, Limits, printable
from .timetable import timetable

Paint = Callable[[str, str], str]  # text and role: ok, changed, error, warn, add, remove or title

_LIMITS = Limits(errors=20, findings=3, changes=20, fields=16, workloads=8, steps=16, quota_rows=18)
_WIDTH = 110
_VERDICT_ROLES = {"invalid": "error", "refused": "error", "accepted": "changed", "unverified": "warn", "safe": "ok"}
_ACTION_ROLES = {"create": "add", "update": "changed", "replace": "remove", "delete": "remove"}
_STATE_ROLES = {"admitted": "ok", "reserved": "changed", "pending": "changed", "stuck": "error", "ignored": "warn"}
_LABEL_WIDTH = len("admitted  ")


def render_text(plan: Data, paint: Paint) -> str:
    status = plan["verdict"]["status"]
    return paragraphs(
        verdict_lines(plan, outline.VERDICTS[status], _VERDICT_ROLES[status], outline.cluster_facts(plan), paint),
        *finding_sections(plan, paint),
        bullets("Installation", plan.get("notes") or (), paint),
        _changes(plan, paint),
        *(bullets(title, lines, paint) for title, lines in timetable(plan)),
        _impact(plan, paint),
        *(_what_if(name, steps, rest, paint) for name, steps, rest in outline.chosen_what_ifs(plan, _LIMITS)),
        _quota(plan, paint),
        _footer(plan),
    )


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
    for severity, title in outline.SEVERITIES.items():
        if findings := outline.findings_of(result, severity):
            yield [paint(f"{title} ({len(findings):,})", "title"), *_finding_lines(findings, 2, paint, gated=True)]


def _finding_lines(findings: Sequence[Data], indent: int, paint: Paint, gated: bool) -> Iterator[str]:
    for group in outline.finding_groups(findings, _LIMITS):
        for finding in group.shown:
            standing = outline.standing(finding)
            title = f"! {finding['code']}  {finding['subject']}" + (f"  ({standing})" if standing else "")
            yield " " * indent + paint(printable(title), _finding_role(finding))
            yield from wrapped(finding["message"], indent + 2)
            for label, detail in outline.details_of(finding, gated).items():
                yield from wrapped(detail, indent + 2, f"{label}:".ljust(9))
        if group.rest:
            role = _finding_role(group.rest[0])
            yield from (paint(line, role) for line in wrapped(outline.rest_of_group(group), indent, "! "))
            if gated and outline.blocks(group.rest[0]):
                yield from wrapped(f"{group.code} (accepts every risk of this code)", indent + 2, "allow:   ")


def _finding_role(finding: Data) -> str:
    return "warn" if finding["severity"] == "warning" else "changed" if finding.get("allowed") else "error"


def bullets(title: str, sentences: Sequence[str], paint: Paint) -> Iterator[str]:
    if sentences:
        yield paint(title, "title")
        yield from (line for sentence in sentences for line in wrapped(sentence, 2, "- "))


def _changes(plan: Data, paint: Paint) -> Iterator[str]:
    changes = outline.changes_of(plan)
    if changes or plan["verdict"]["status"] != "invalid":
        yield paint(f"Changes: {outline.changes_summary(changes)}", "title")
    for action, depth, text in outline.change_lines(changes, _LIMITS):
        line = f"{outline.SIGNS[action]} {printable(text)}"
        yield "  " + "    " * depth + (line if depth and action == "create" else paint(line, _ACTION_ROLES[action]))


def _impact(plan: Data, paint: Paint) -> Iterator[str]:
    if impact := outline.impact_of(plan):
        yield paint("Impact", "title")
        if not outline.is_eventful(impact):
            yield f"  {outline.calm_impact(plan)}"
        yield from _outcome(impact, 2, paint)


def _what_if(name: str, steps: list[Data], rest: str, paint: Paint) -> Iterator[str]:
    yield paint(f"What if: {printable(name)}", "title")
    for number, step in enumerate(steps, 1):
        yield from wrapped(step.get("step") or "step", 2, f"{number}. ")
        if not outline.is_eventful(step):
            yield "     No other workload changes."
        yield from _outcome(step, 5, paint)
    yield from wrapped(rest, 2)


def _outcome(outcome: Data, indent: int, paint: Paint) -> Iterator[str]:
    evictions = outcome.get("evictions") or []
    for eviction in evictions[: _LIMITS.workloads]:
        by = f"by {eviction['preemptor']}, " if eviction.get("preemptor") else ""
        yield " " * indent + paint(f"{'evicted':<{_LABEL_WIDTH}}{printable(eviction['victim'])}", "remove")
        yield from wrapped(by + outline.eviction_cause(eviction), indent + _LABEL_WIDTH)
    if more := evictions[_LIMITS.workloads :]:
        yield from (paint(line, "remove") for line in wrapped(outline.rest_of_evictions(more), indent))
    workloads, rest = outline.chosen_workloads(outcome, _LIMITS)
    for key, state, detail in workloads:
        start = " " * indent + paint(state, _STATE_ROLES[state]) + " " * (_LABEL_WIDTH - len(state))
        if indent + _LABEL_WIDTH + len(f"{key}: {detail}") <= _WIDTH:
            yield start + printable(f"{key}: {detail}")
        else:
            yield start + printable(key)
            yield from wrapped(detail, indent + _LABEL_WIDTH)
    yield from wrapped(rest, indent)
    yield from _finding_lines(outcome.get("findings") or (), indent, paint, gated=False)
    yield from (paint(line, "warn") for line in wrapped(outline.estimate_note(outcome), indent))


def _quota(plan: Data, paint: Paint) -> Iterator[str]:
    rows, rest = outline.chosen_quota(plan.get("quota") or [], _LIMITS.quota_rows)
    if not rows:
        return
    cells = [
        [
            "" if position and rows[position - 1]["cluster_queue"] == row["cluster_queue"] else row["cluster_queue"],
            row["flavor"],
            row["resource"],
            *(" -> ".join(filter(None, outline.quota_cell(row, column))) for column in outline.QUOTA_COLUMNS),
        ]
        for position, row in enumerate(rows)
    ]
    header, *lines = text_table(["Queue", "Flavor", "Resource", *outline.QUOTA_COLUMNS.values()], cells, 3)
    yield paint("Quota", "title")
    yield f"  {header}"
    for row, line in zip(rows, lines, strict=True):
        yield "  " + (paint(line, "changed") if row["before"] and row["before"] != row["after"] else line)
    yield from wrapped(rest, 2)


def _footer(plan: Data) -> Iterator[str]:
    if plan.get("skipped"):
        yield from wrapped(listing(plan["skipped"]), 0, "Skipped, as neither queues nor jobs: ")
    if digest := outline.whole_digest(plan):
        yield f"Digest: {digest}"


def wrapped(text: str, indent: int, label: str = "") -> list[str]:
    """Names and paths are never broken, so that they can be copied."""
    return textwrap.wrap(
        printable(text),
        _WIDTH,
        initial_indent=" " * indent + label,
        subsequent_indent=" " * (indent + len(label)),
        break_long_words=False,
        break_on_hyphens=False,
    )
