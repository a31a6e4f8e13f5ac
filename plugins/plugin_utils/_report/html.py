"""Findings on an HTML page."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from markupsafe import Markup

from .findings import (
    LITERAL_DETAILS,
    SEVERITIES,
    blocks,
    details_of,
    finding_groups,
    findings_of,
    rest_of_group,
    standing,
)
from .outline import Data, Limits
from .page import note, pill, section, tag

LIMITS = Limits(errors=500, findings=200, changes=300, fields=100, workloads=18, steps=200, quota_rows=0)
_MOST_UNFOLDED = 4  # findings of one code


def finding_sections(result: Data) -> Iterator[Markup]:
    for severity, title in SEVERITIES.items():
        yield section(title, finding_cards(findings_of(result, severity), gated=True))


def finding_cards(findings: Sequence[Data], gated: bool) -> Iterator[Markup]:
    for group in finding_groups(findings, LIMITS):
        cards = [_finding(finding, gated) for finding in group.shown]
        yield from cards[:_MOST_UNFOLDED]
        if folded := group.shown[_MOST_UNFOLDED:] + group.rest:
            blocking = gated and blocks(folded[0])
            title = rest_of_group(group._replace(rest=folded))
            yield tag(
                f"details.card.more.{'bad' if blocking else 'quiet'}",
                tag("summary", title, blocking and (". To accept them all, allow ", tag("code", group.code))),
                cards[_MOST_UNFOLDED:],
                note(rest_of_group(group) if group.rest else ""),
            )


def _finding(finding: Data, gated: bool) -> Markup:
    tone = "warn" if finding["severity"] == "warning" or finding.get("allowed") else "bad"
    details = (
        (tag("dt", label.capitalize()), tag("dd", tag("code", text) if label in LITERAL_DETAILS else text))
        for label, text in details_of(finding, gated, LIMITS.workloads).items()
    )
    return tag(
        f"article.card.finding.{tone}",
        tag("h3", pill(tone, finding["code"]), finding["subject"], tag("small", standing(finding))),
        tag("p", finding["message"]),
        tag("dl", details),
    )
