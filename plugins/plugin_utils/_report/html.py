"""Findings on an HTML page."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from markupsafe import Markup

from .findings import (
    LITERAL_DETAILS,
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
from .outline import Data, Limits, left_out
from .page import fold, joined, note, pill, section, tag

LIMITS = Limits(errors=8, findings=4, changes=300, fields=100, workloads=18, steps=200, quota_rows=0)
_MOST_FOLDED = 500  # findings of one group


def finding_sections(result: Data, severities: Iterable[str] = SEVERITIES) -> Iterator[Markup]:
    for title, findings in titled_findings(result, severities):
        yield section(title, finding_cards(findings, gated=True))


def finding_cards(findings: Sequence[Data], gated: bool) -> Iterator[Markup]:
    for group in finding_groups(findings, LIMITS):
        if group.is_one_entry:
            first = group.shown[0]
            yield _finding(first, gated, subject_of(first, group), fold(rest_of_group(group), _folded(group, gated)))
            continue
        yield from (_finding(finding, gated, finding["subject"]) for finding in group.shown)
        if group.rest:
            yield tag(
                f"details.card.more.{_tone(group.rest[0])}",
                tag("summary", rest_of_group(group)),
                gated and _entries(group),
                _folded(group, gated),
            )


def _folded(group: FindingGroup, gated: bool) -> Markup:
    beyond = group._replace(rest=group.rest[_MOST_FOLDED:])
    return joined(
        (_finding(finding, gated, finding["subject"]) for finding in group.rest[:_MOST_FOLDED]),
        note(left_out(rest_of_group(beyond)) if beyond.rest else ""),
    )


def _entries(group: FindingGroup) -> Markup | None:
    entries, _none = entries_to_allow(group, len(group.rest))
    if not entries:
        return None
    return joined(
        tag("p.note", "To accept every risk of this code, allow ", tag("code", group.code), ". To accept only these:"),
        tag("ul.entries", (tag("li", tag("code", entry)) for entry in entries)),
    )


def _tone(finding: Data) -> str:
    return "warn" if finding["severity"] == "warning" or finding.get("allowed") else "bad"


def _finding(finding: Data, gated: bool, subject: str, alike: Markup | None = None) -> Markup:
    tone = _tone(finding)
    details = (
        (tag("dt", label.capitalize()), tag("dd", tag("code", text) if label in LITERAL_DETAILS else text))
        for label, text in details_of(finding, gated, LIMITS.workloads).items()
    )
    return tag(
        f"article.card.finding.{tone}",
        tag("h3", pill(tone, finding["code"]), subject, tag("small", standing(finding))),
        tag("p", finding["message"]),
        tag("dl", details),
        alike,
    )
