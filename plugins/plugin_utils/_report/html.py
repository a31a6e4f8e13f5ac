"""Findings on an HTML page."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from markupsafe import Markup

from ...module_utils._k8s.finding import MOST_LISTED
from ...module_utils._k8s.wording import counted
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
from .page import fold, joined, note, pill, prose, section, tag

LIMITS = Limits(errors=8, findings=4, changes=20, fields=100, workloads=12, steps=200, quota_rows=12)
_MOST_FOLDED = 500  # findings of one group
_MOST_NAMES = 50  # workloads of one finding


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
    entries = entries_to_allow(group)
    if not entries:
        return None
    return joined(
        tag("p.note", "To accept every risk of this code, allow ", tag("code", group.code), ". To accept only these:"),
        tag("ul.entries", (tag("li", tag("code", entry)) for entry in entries)),
    )


def _names(keys: Sequence[str]) -> Iterator[str]:
    """One by one, since a single text may only be so long."""
    yield from (", " * bool(position) + key for position, key in enumerate(keys[:_MOST_NAMES]))
    if keys[_MOST_NAMES:]:
        yield left_out(f" and {len(keys) - _MOST_NAMES:,} more")


def _tone(finding: Data) -> str:
    return "warn" if finding["severity"] == "warning" or finding.get("allowed") else "bad"


def _finding(finding: Data, gated: bool, subject: str, alike: Markup | None = None) -> Markup:
    tone = _tone(finding)
    details: dict[str, object] = {
        label: tag("code", text) if label in LITERAL_DETAILS else prose(text)
        for label, text in details_of(finding, gated).items()
    }
    if "affects" in details and len(keys := finding["workloads"]) > MOST_LISTED:
        details["affects"] = fold(counted(len(keys), "workload"), _names(keys))
    return tag(
        f"article.card.finding.{tone}",
        tag("h3", pill(tone, finding["code"]), subject, tag("small", standing(finding))),
        tag("p", prose(finding["message"])),
        tag("dl", ((tag("dt", label.capitalize()), tag("dd", value)) for label, value in details.items())),
        alike,
    )
