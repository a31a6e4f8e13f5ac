"""What a report says of findings, and which of them it leaves out. Nothing here is escaped yet."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from ...module_utils._k8s.wording import counted, listing
from .outline import Data, Limits, sample

SEVERITIES = {"error": "Errors", "risk": "Risks", "warning": "Warnings"}
LITERAL_DETAILS = ("at", "allow")  # to be copied, so they are set as code


class FindingGroup(NamedTuple):
    code: str
    shown: list[Data]
    rest: list[Data]


def findings_of(holder: Data, severity: str) -> list[Data]:
    return [finding for finding in holder.get("findings") or () if finding["severity"] == severity]


def finding_groups(findings: Iterable[Data], limits: Limits) -> list[FindingGroup]:
    """By code, so that a thousand of one kind cannot crowd out a single one of another. What blocks comes first."""
    by_code: dict[str, list[Data]] = {}
    for finding in sorted(findings, key=lambda finding: bool(finding.get("allowed") or finding.get("old"))):
        by_code.setdefault(finding["code"], []).append(finding)
    groups = []
    for code, alike in by_code.items():
        most = limits.errors if alike[0]["severity"] == "error" else sample(len(alike), limits.findings)
        groups.append(FindingGroup(code, alike[:most], alike[most:]))
    return groups


def blocks(finding: Data) -> bool:
    return bool(finding["severity"] == "risk" and not finding.get("allowed"))


def allow_entry(finding: Data) -> str:
    return f"{finding['code']}:{finding['subject']}"


def unnamed_workloads(finding: Data, most: int = 5) -> str:
    """The workloads that a finding is about, unless its own words name them all."""
    keys = finding.get("workloads") or ()
    named = {finding["subject"], *finding.get("named_workloads", ())}
    return "" if named.issuperset(keys) else listing(keys, most)


def details_of(finding: Data, gated: bool, most_workloads: int = 5) -> dict[str, str]:
    """What follows a finding's message, by label. `gated` findings are those that `allow` can accept."""
    details = {
        "at": finding.get("place"),
        "affects": unnamed_workloads(finding, most_workloads),
        "remedy": finding.get("remedy"),
        "allow": allow_entry(finding) if gated and blocks(finding) else "",
    }
    return {label: text for label, text in details.items() if text}


def standing(finding: Data) -> str:
    return "allowed" if finding.get("allowed") else "there before this change" if finding.get("old") else ""


def rest_of_group(group: FindingGroup) -> str:
    workloads = {key for finding in group.rest for key in finding.get("workloads") or ()}
    affected = f", with {counted(len(workloads), 'workload')}" if workloads else ""
    if not group.shown:
        return f"{len(group.rest):,} of {group.code}{affected}"
    subjects = listing((finding["subject"] for finding in group.rest), 3)
    return f"{len(group.rest):,} more of {group.code}{affected}: {subjects}"
