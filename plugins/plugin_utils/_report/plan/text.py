"""A plan for the terminal."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._k8s.wording import listing
from ..findings import HARM, WARNINGS
from ..outline import Data, cluster_facts, left_out, printable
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
from .changes import SIGNS, brevity_note, change_lines, changes_of, changes_summary
from .evictions import chosen_evictions, evictions_of, evictions_title, reason_of, rest_of_evictions, with_loss
from .outcomes import (
    calm_impact,
    chosen_what_ifs,
    chosen_workloads,
    estimate_note,
    impact_of,
    is_eventful,
    rest_of_workloads,
)
from .quota import QUOTA_COLUMNS, chosen_quota, quota_cell, rest_of_quota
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
        *finding_sections(plan, paint, HARM),
        _harm(plan, paint),
        _changes(plan, paint),
        bullets("Installation", plan.get("notes") or (), paint),
        *(bullets(title, lines, paint) for title, lines in timetable(plan)),
        *finding_sections(plan, paint, WARNINGS),
        _impact(plan, paint),
        *(_what_if(name, steps, rest, paint) for name, steps, rest in chosen_what_ifs(plan, LIMITS)),
        _quota(plan, paint),
        _footer(plan),
    )


def _harm(plan: Data, paint: Paint) -> Iterator[str]:
    if evictions := evictions_of(plan):
        yield paint(evictions_title(plan), "title")
        yield from _evictions(evictions, 2, paint)


def _changes(plan: Data, paint: Paint) -> Iterator[str]:
    changes = changes_of(plan)
    if changes or plan["verdict"]["status"] != "invalid":
        yield paint(f"Changes: {changes_summary(changes)}", "title")
    for action, depth, text in change_lines(changes, LIMITS):
        sign = f"{SIGNS[action]} "
        for line in [sign + printable(text)] if depth else wrapped(text, 0, sign):
            yield "  " + "    " * depth + (line if depth and action == "create" else paint(line, _ACTION_ROLES[action]))
    yield from wrapped(brevity_note(changes, LIMITS), 2)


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


def _evictions(evictions: list[Data], indent: int, paint: Paint) -> Iterator[str]:
    groups, rest = chosen_evictions(evictions, LIMITS.workloads)
    for alike in groups:
        for eviction in alike:
            victim = with_loss(eviction["victim"], eviction) if alike[1:] else eviction["victim"]
            yield " " * indent + paint(f"{'evicted':<{_LABEL_WIDTH}}{printable(victim)}", "remove")
        cause = (f"by {alike[0]['preemptor']}, " if alike[0].get("preemptor") else "") + reason_of(alike[0])
        yield from wrapped(f"each {cause}" if alike[1:] else with_loss(cause, alike[0]), indent + _LABEL_WIDTH)
    yield from (paint(line, "remove") for line in wrapped(left_out(rest_of_evictions(rest)), indent))


def _outcome(outcome: Data, indent: int, paint: Paint) -> Iterator[str]:
    yield from _evictions(outcome.get("evictions") or [], indent, paint)
    workloads, rest = chosen_workloads(outcome, LIMITS)
    for key, state, whole, brief in workloads:
        detail = brief or whole
        start = " " * indent + paint(state, _STATE_ROLES[state]) + " " * (_LABEL_WIDTH - len(state))
        if indent + _LABEL_WIDTH + len(f"{key}: {detail}") <= WIDTH:
            yield start + printable(f"{key}: {detail}")
        else:
            yield start + printable(key)
            yield from wrapped(detail, indent + _LABEL_WIDTH)
    yield from wrapped(left_out(rest_of_workloads(rest)), indent)
    yield from finding_lines(outcome.get("findings") or (), indent, paint, gated=False)
    yield from (paint(line, "warn") for line in wrapped(estimate_note(outcome), indent))


def _quota(plan: Data, paint: Paint) -> Iterator[str]:
    chosen = chosen_quota(plan.get("quota") or [], LIMITS.quota_rows)
    rows = chosen.shown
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
        yield "  " + (paint(line, "changed") if row["before"] else line)
    yield from wrapped(left_out(rest_of_quota(chosen)), 2)


def _footer(plan: Data) -> Iterator[str]:
    if plan.get("skipped"):
        yield from wrapped(listing(plan["skipped"]), 0, "Skipped, as neither queues nor jobs: ")
    if digest := whole_digest(plan):
        yield f"Digest: {digest}"
