"""A plan for the comment of a pull request, and the parts that a forecast shares with it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from ...module_utils._k8s.wording import listing
from . import outline
from .outline import Data, Limits, printable
from .timetable import timetable

LONGEST_COMMENT = 65_536  # what GitHub takes

_ROOMY = Limits(errors=20, findings=5, changes=40, fields=20, workloads=12, steps=20, quota_rows=40)
_TIGHT = Limits(errors=1, findings=1, changes=8, fields=4, workloads=2, steps=4, quota_rows=8)
_COUNTS_ONLY = Limits(0, 0, 0, 0, 0, 0, 0)
_ALERTS = {"invalid": "CAUTION", "refused": "CAUTION", "accepted": "WARNING", "unverified": "IMPORTANT", "safe": "TIP"}
_DETAILS = {"at": "At {}", "affects": "Affects {}", "remedy": "Remedy: {}", "allow": "To accept it, add {} to `allow`"}
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&#$!]|^[-+=]")
# GitHub makes links, mentions and emoji of these even when they are escaped, but not inside code.
_LIVE_WORD = re.compile(r"@|://|www\.|#[0-9]|:\w+:|GH-[0-9]", re.IGNORECASE)


def render_markdown(plan: Data) -> str:
    for limits in (_ROOMY, _TIGHT, _COUNTS_ONLY):
        page = document(_blocks(plan, limits))
        if len(page) <= LONGEST_COMMENT:
            break
    return page


def document(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"


def verdict_blocks(result: Data, title: str, alert: str, facts: Iterable[str]) -> Iterator[str]:
    yield f"## {title}"
    yield f"> [!{alert}]\n> {prose(result['verdict']['summary'])}"
    yield prose(", ".join(facts))


def finding_blocks(result: Data, limits: Limits) -> Iterator[str]:
    for severity, title in outline.SEVERITIES.items():
        if findings := outline.findings_of(result, severity):
            yield f"### {title} ({len(findings):,})"
            yield "\n".join(_finding_items(findings, limits, gated=True))


def compared(before: str, after: str) -> str:
    return prose(after) if before in ("", after) else f"{prose(before)} \N{RIGHTWARDS ARROW} **{prose(after)}**"


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int) -> str:
    """The first columns hold text, the others numbers. Cells are Markdown already."""
    rule = ["---" if position < text_columns else "--:" for position in range(len(header))]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))


def prose(text: object) -> str:
    words = printable(text).strip().split(" ")
    escaped = [code(word) if _LIVE_WORD.search(word) else _MARKUP.sub(r"\\\g<0>", word) for word in words]
    return re.sub(r"^([0-9]+)([.)])", r"\1\\\2", " ".join(escaped))


def code(text: object) -> str:
    """A bar would end a table's cell even inside code, so it is spelt out like the backtick."""
    inert = printable(text).replace("`", r"\x60").replace("|", r"\x7c")
    return f"`{inert or ' '}`"


def _blocks(plan: Data, limits: Limits) -> Iterator[str]:
    status = plan["verdict"]["status"]
    title = f"Kueue plan: {outline.VERDICTS[status].lower()}"
    yield from verdict_blocks(plan, title, _ALERTS[status], outline.cluster_facts(plan))
    yield from finding_blocks(plan, limits)
    changes, impact = outline.changes_of(plan), outline.impact_of(plan)
    if notes := plan.get("notes"):
        yield "### Installation"
        yield "\n".join(f"- {prose(note)}" for note in notes)
    if changes or status != "invalid":
        yield f"### Changes: {outline.changes_summary(changes)}"
    if changes:
        # No line can close the fence: each starts with its sign.
        lines = (
            f"{outline.SIGNS[action]} {'    ' * depth}{printable(text)}"
            for action, depth, text in outline.change_lines(changes, limits)
        )
        yield "\n".join(("```diff", *lines, "```"))
    for title, sentences in timetable(plan):
        yield f"### {title}"
        yield "\n".join(f"- {prose(sentence)}" for sentence in sentences)
    if impact:
        yield "### Impact"
        yield "" if outline.is_eventful(impact) else outline.calm_impact(plan)
        yield "\n".join(_outcome(impact, limits))
    for name, steps, rest in outline.chosen_what_ifs(plan, limits):
        yield f"### What if: {prose(name)}"
        for number, step in enumerate(steps, 1):
            yield f"**Step {number}:** {code(step.get('step') or 'step')}"
            yield "" if outline.is_eventful(step) else "No other workload changes."
            yield "\n".join(_outcome(step, limits))
        yield prose(rest)
    yield from _quota(plan, limits)
    if plan.get("skipped"):
        yield f"Skipped, as neither queues nor jobs: {prose(listing(plan['skipped']))}"
    if digest := outline.whole_digest(plan):
        yield f"Digest: `{digest}`" if len(digest) < LONGEST_COMMENT // 4 else "The digest is in the other reports."


def _finding_items(findings: Sequence[Data], limits: Limits, gated: bool) -> Iterator[str]:
    for group in outline.finding_groups(findings, limits):
        for finding in group.shown:
            standing = outline.standing(finding)
            subject = code(finding["subject"]) + (f" ({standing})" if standing else "")
            yield f"- **{prose(finding['code'])}** {subject}: {prose(finding['message'])}"
            for label, text in outline.details_of(finding, gated).items():
                yield "  - " + _DETAILS[label].format(code(text) if label in outline.LITERAL_DETAILS else prose(text))
        if group.rest:
            yield f"- {prose(outline.rest_of_group(group))}"
            if gated and outline.blocks(group.rest[0]):
                yield f"  - To accept every risk of this code, add {code(group.code)} to `allow`"


def _outcome(outcome: Data, limits: Limits) -> Iterator[str]:
    evictions = outcome.get("evictions") or []
    for eviction in evictions[: limits.workloads]:
        by = f" by {code(eviction['preemptor'])}," if eviction.get("preemptor") else ""
        yield f"- **Evicted:** {code(eviction['victim'])}{by} {prose(outline.eviction_cause(eviction))}"
    if more := evictions[limits.workloads :]:
        yield f"- **{prose(outline.rest_of_evictions(more))}**"
    workloads, rest = outline.chosen_workloads(outcome, limits)
    for key, state, detail in workloads:
        yield f"- {state.capitalize()}: {code(key)}. {prose(detail)}"
    if rest:
        yield f"- {prose(rest)}"
    yield from _finding_items(outcome.get("findings") or (), limits, gated=False)
    if note := outline.estimate_note(outcome):
        yield f"- {prose(note)}"


def _quota(plan: Data, limits: Limits) -> Iterator[str]:
    rows, rest = outline.chosen_quota(plan.get("quota") or [], limits.quota_rows)
    if rows or rest:
        cells = [
            [
                *(code(row[key]) for key in ("cluster_queue", "flavor", "resource")),
                *(compared(*outline.quota_cell(row, column)) for column in outline.QUOTA_COLUMNS),
            ]
            for row in rows
        ]
        yield "### Quota"
        yield markdown_table(["Queue", "Flavor", "Resource", *outline.QUOTA_COLUMNS.values()], cells, 3)
        yield prose(rest)
