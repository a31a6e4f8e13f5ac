"""A plan for the comment of a pull request."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._k8s.wording import listing
from ..findings import HARM, WARNINGS
from ..markdown import (
    bullet_list,
    code,
    compared,
    document,
    finding_blocks,
    finding_items,
    markdown_table,
    prose,
    verdict_blocks,
)
from ..outline import Data, Limits, cluster_facts, left_out, printable
from ..text import wrapped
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

LONGEST_COMMENT = 65_536  # what GitHub takes
_ROOMY = Limits(errors=20, findings=4, changes=40, fields=20, workloads=12, steps=20, quota_rows=40)
_TIGHT = Limits(errors=1, findings=1, changes=8, fields=4, workloads=2, steps=4, quota_rows=8)
_COUNTS_ONLY = Limits(0, 0, 0, 0, 0, 0, 0)
_ALERTS = {"invalid": "CAUTION", "refused": "CAUTION", "accepted": "WARNING", "unverified": "IMPORTANT", "safe": "TIP"}


def render_markdown(plan: Data) -> str:
    for limits in (_ROOMY, _TIGHT, _COUNTS_ONLY):
        page = document(_blocks(plan, limits))
        if len(page) <= LONGEST_COMMENT:
            break
    return page


def _blocks(plan: Data, limits: Limits) -> Iterator[str]:
    status = plan["verdict"]["status"]
    title = f"Kueue plan: {VERDICTS[status].lower()}"
    yield from verdict_blocks(plan, title, _ALERTS[status], cluster_facts(plan))
    yield from finding_blocks(plan, limits, HARM)
    if evictions := evictions_of(plan):
        yield f"### {evictions_title(plan)}"
        yield "\n".join(_evictions(evictions, limits))
    yield from _changes(plan, limits)
    for title, sentences in [("Installation", plan.get("notes")), *timetable(plan)]:
        yield from (f"### {title}", bullet_list(sentences)) if sentences else ()
    yield from finding_blocks(plan, limits, WARNINGS)
    if impact := impact_of(plan):
        yield "### Impact"
        yield "" if is_eventful(impact) else calm_impact(plan)
        yield "\n".join(_outcome(impact, limits))
    for name, steps, rest in chosen_what_ifs(plan, limits):
        yield f"### What if: {prose(name)}"
        for number, step in enumerate(steps, 1):
            yield f"**Step {number}:** {code(step.get('step') or 'step')}"
            yield "" if is_eventful(step) else "No other workload changes."
            yield "\n".join(_outcome(step, limits))
        yield prose(rest)
    yield from _quota(plan, limits)
    if plan.get("skipped"):
        yield f"Skipped, as neither queues nor jobs: {prose(listing(plan['skipped']))}"
    if digest := whole_digest(plan):
        yield f"Digest: `{digest}`" if len(digest) < LONGEST_COMMENT // 4 else "The digest is in the other reports."


def _changes(plan: Data, limits: Limits) -> Iterator[str]:
    changes = changes_of(plan)
    if changes or plan["verdict"]["status"] != "invalid":
        yield f"### Changes: {changes_summary(changes)}"
    if changes:
        # No line can close the fence: each starts with its sign.
        lines = (
            f"{SIGNS[action]} {line}"
            for action, depth, text in change_lines(changes, limits)
            for line in (["    " + printable(text)] if depth else wrapped(text, 0))
        )
        yield "\n".join(("```diff", *lines, "```"))
        yield brevity_note(changes, limits)


def _evictions(evictions: list[Data], limits: Limits) -> Iterator[str]:
    groups, rest = chosen_evictions(evictions, limits.workloads)
    for alike in groups:
        first = alike[0]
        by = f" by {code(first['preemptor'])}," if first.get("preemptor") else ""
        if alike[1:]:
            yield f"- **Evicted**{by} {prose(reason_of(first))}:"
            yield from (f"  - {with_loss(code(eviction['victim']), eviction)}" for eviction in alike)
        else:
            yield f"- **Evicted:** {code(first['victim'])}{by} {prose(with_loss(reason_of(first), first))}"
    if rest:
        yield f"- **{prose(left_out(rest_of_evictions(rest)))}**"


def _outcome(outcome: Data, limits: Limits) -> Iterator[str]:
    yield from _evictions(outcome.get("evictions") or [], limits)
    workloads, rest = chosen_workloads(outcome, limits)
    for key, state, detail, brief in workloads:
        yield f"- {state.capitalize()}: {code(key)}. {prose(brief or detail)}"
    if rest:
        yield f"- {prose(left_out(rest_of_workloads(rest)))}"
    yield from finding_items(outcome.get("findings") or (), limits, gated=False)
    if note := estimate_note(outcome):
        yield f"- {prose(note)}"


def _quota(plan: Data, limits: Limits) -> Iterator[str]:
    chosen = chosen_quota(plan.get("quota") or [], limits.quota_rows)
    if any(row["before"] != row["after"] for row in plan.get("quota") or ()):
        cells = [
            [
                *(code(row[key]) for key in ("cluster_queue", "flavor", "resource")),
                *(compared(*quota_cell(row, column)) for column in QUOTA_COLUMNS),
            ]
            for row in chosen.shown
        ]
        yield "### Quota"
        yield markdown_table(["Queue", "Flavor", "Resource", *QUOTA_COLUMNS.values()], cells, 3)
        yield prose(left_out(rest_of_quota(chosen)))
