"""A plan for the terminal."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._k8s.wording import listing
from ..outline import Data, cluster_facts, printable
from ..text import (
    LIMITS,
    WIDTH,
    Paint,
    bullets,
    finding_lines,
    finding_sections,
    paragraphs,
    text_table,
    verdict_lines,
    wrapped,
)
from .changes import SIGNS, change_lines, changes_of, changes_summary
from .outcomes import (
    calm_impact,
    chosen_what_ifs,
    chosen_workloads,
    estimate_note,
    eviction_cause,
    impact_of,
    is_eventful,
    rest_of_evictions,
)
from .quota import QUOTA_COLUMNS, chosen_quota, quota_cell
from .timetable import timetable
from .verdict import VERDICTS, whole_digest

_VERDICT_ROLES = {"invalid": "error", "refused": "error", "accepted": "changed", "unverified": "warn", "safe": "ok"}
_ACTION_ROLES = {"create": "add", "update": "changed", "replace": "remove", "delete": "remove"}
_STATE_ROLES = {"admitted": "ok", "reserved": "changed", "pending": "changed", "stuck": "error", "ignored": "warn"}
_LABEL_WIDTH = len("admitted  ")


def render_text(plan: Data, paint: Paint) -> str:
    status = plan["verdict"]["status"]
    return paragraphs(
        verdict_lines(plan, VERDICTS[status], _VERDICT_ROLES[status], cluster_facts(plan), paint),
        *finding_sections(plan, paint),
        bullets("Installation", plan.get("notes") or (), paint),
        _changes(plan, paint),
        *(bullets(title, lines, paint) for title, lines in timetable(plan)),
        _impact(plan, paint),
        *(_what_if(name, steps, rest, paint) for name, steps, rest in chosen_what_ifs(plan, LIMITS)),
        _quota(plan, paint),
        _footer(plan),
    )


def _changes(plan: Data, paint: Paint) -> Iterator[str]:
    changes = changes_of(plan)
    if changes or plan["verdict"]["status"] != "invalid":
        yield paint(f"Changes: {changes_summary(changes)}", "title")
    for action, depth, text in change_lines(changes, LIMITS):
        line = f"{SIGNS[action]} {printable(text)}"
        yield "  " + "    " * depth + (line if depth and action == "create" else paint(line, _ACTION_ROLES[action]))


def _impact(plan: Data, paint: Paint) -> Iterator[str]:
    if impact := impact_of(plan):
        yield paint("Impact", "title")
        if not is_eventful(impact):
            yield f"  {calm_impact(plan)}"
        yield from _outcome(impact, 2, paint)


def _what_if(name: str, steps: list[Data], rest: str, paint: Paint) -> Iterator[str]:
    yield paint(f"What if: {printable(name)}", "title")
    for number, step in enumerate(steps, 1):
        yield from wrapped(step.get("step") or "step", 2, f"{number}. ")
        if not is_eventful(step):
            yield "     No other workload changes."
        yield from _outcome(step, 5, paint)
    yield from wrapped(rest, 2)


def _outcome(outcome: Data, indent: int, paint: Paint) -> Iterator[str]:
    evictions = outcome.get("evictions") or []
    for eviction in evictions[: LIMITS.workloads]:
        by = f"by {eviction['preemptor']}, " if eviction.get("preemptor") else ""
        yield " " * indent + paint(f"{'evicted':<{_LABEL_WIDTH}}{printable(eviction['victim'])}", "remove")
        yield from wrapped(by + eviction_cause(eviction), indent + _LABEL_WIDTH)
    if more := evictions[LIMITS.workloads :]:
        yield from (paint(line, "remove") for line in wrapped(rest_of_evictions(more), indent))
    workloads, rest = chosen_workloads(outcome, LIMITS)
    for key, state, detail in workloads:
        start = " " * indent + paint(state, _STATE_ROLES[state]) + " " * (_LABEL_WIDTH - len(state))
        if indent + _LABEL_WIDTH + len(f"{key}: {detail}") <= WIDTH:
            yield start + printable(f"{key}: {detail}")
        else:
            yield start + printable(key)
            yield from wrapped(detail, indent + _LABEL_WIDTH)
    yield from wrapped(rest, indent)
    yield from finding_lines(outcome.get("findings") or (), indent, paint, gated=False)
    yield from (paint(line, "warn") for line in wrapped(estimate_note(outcome), indent))


def _quota(plan: Data, paint: Paint) -> Iterator[str]:
    rows, rest = chosen_quota(plan.get("quota") or [], LIMITS.quota_rows)
    if not rows:
        return
    cells = [
        [
            "" if position and rows[position - 1]["cluster_queue"] == row["cluster_queue"] else row["cluster_queue"],
            row["flavor"],
            row["resource"],
            *(" -> ".join(filter(None, quota_cell(row, column))) for column in QUOTA_COLUMNS),
        ]
        for position, row in enumerate(rows)
    ]
    header, *lines = text_table(["Queue", "Flavor", "Resource", *QUOTA_COLUMNS.values()], cells, 3)
    yield paint("Quota", "title")
    yield f"  {header}"
    for row, line in zip(rows, lines, strict=True):
        yield "  " + (paint(line, "changed") if row["before"] and row["before"] != row["after"] else line)
    yield from wrapped(rest, 2)


def _footer(plan: Data) -> Iterator[str]:
    if plan.get("skipped"):
        yield from wrapped(listing(plan["skipped"]), 0, "Skipped, as neither queues nor jobs: ")
    if digest := whole_digest(plan):
        yield f"Digest: {digest}"
