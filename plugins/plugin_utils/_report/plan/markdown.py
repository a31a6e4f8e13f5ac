"""A plan for the comment of a pull request."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._k8s.wording import listing
from ..markdown import code, compared, document, finding_blocks, finding_items, markdown_table, prose, verdict_blocks
from ..outline import Data, Limits, cluster_facts, printable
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

LONGEST_COMMENT = 65_536  # what GitHub takes
_ROOMY = Limits(errors=20, findings=5, changes=40, fields=20, workloads=12, steps=20, quota_rows=40)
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
    yield from finding_blocks(plan, limits)
    changes, impact = changes_of(plan), impact_of(plan)
    if notes := plan.get("notes"):
        yield "### Installation"
        yield "\n".join(f"- {prose(note)}" for note in notes)
    if changes or status != "invalid":
        yield f"### Changes: {changes_summary(changes)}"
    if changes:
        # No line can close the fence: each starts with its sign.
        lines = (
            f"{SIGNS[action]} {'    ' * depth}{printable(text)}"
            for action, depth, text in change_lines(changes, limits)
        )
        yield "\n".join(("```diff", *lines, "```"))
    for title, sentences in timetable(plan):
        yield f"### {title}"
        yield "\n".join(f"- {prose(sentence)}" for sentence in sentences)
    if impact:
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


def _outcome(outcome: Data, limits: Limits) -> Iterator[str]:
    evictions = outcome.get("evictions") or []
    for eviction in evictions[: limits.workloads]:
        by = f" by {code(eviction['preemptor'])}," if eviction.get("preemptor") else ""
        yield f"- **Evicted:** {code(eviction['victim'])}{by} {prose(eviction_cause(eviction))}"
    if more := evictions[limits.workloads :]:
        yield f"- **{prose(rest_of_evictions(more))}**"
    workloads, rest = chosen_workloads(outcome, limits)
    for key, state, detail in workloads:
        yield f"- {state.capitalize()}: {code(key)}. {prose(detail)}"
    if rest:
        yield f"- {prose(rest)}"
    yield from finding_items(outcome.get("findings") or (), limits, gated=False)
    if note := estimate_note(outcome):
        yield f"- {prose(note)}"


def _quota(plan: Data, limits: Limits) -> Iterator[str]:
    rows, rest = chosen_quota(plan.get("quota") or [], limits.quota_rows)
    if rows or rest:
        cells = [
            [
                *(code(row[key]) for key in ("cluster_queue", "flavor", "resource")),
                *(compared(*quota_cell(row, column)) for column in QUOTA_COLUMNS),
            ]
            for row in rows
        ]
        yield "### Quota"
        yield markdown_table(["Queue", "Flavor", "Resource", *QUOTA_COLUMNS.values()], cells, 3)
        yield prose(rest)
