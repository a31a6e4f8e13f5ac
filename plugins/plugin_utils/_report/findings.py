"""What a report says of findings, and which of them it leaves out. Nothing here is escaped yet."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...module_utils._k8s.wording import counted, listing
from .outline import Data, Limits, left_out, sample, varied

SEVERITIES = {"error": "Errors", "risk": "Risks", "warning": "Warnings"}
HARM, WARNINGS = ("error", "risk"), ("warning",)  # a report has these before its changes, and those after
LITERAL_DETAILS = ("at", "allow")  # to be copied, so they are set as code
_USUAL_LIMITS = Limits(errors=8, findings=4)
_MOST_CAUSES = 3  # a code with more remedies than this has one for each subject, not one for each cause


class FindingGroup(NamedTuple):
    code: str
    shown: list[Data]
    rest: list[Data]

    @property
    def is_one_entry(self) -> bool:
        """One warning stands for all. What stops a run is not told by example."""
        return bool(self.shown and self.rest) and self.shown[0]["severity"] == "warning"


def findings_of(holder: Data, severity: str) -> list[Data]:
    found = (finding for finding in holder.get("findings") or () if finding["severity"] == severity)
    return list({(*identity(finding), finding.get("place")): finding for finding in found}.values())


def identity(finding: Data) -> tuple[str, str, str]:
    return finding["code"], finding["subject"], finding["message"]


def titled_findings(result: Data, severities: Iterable[str]) -> Iterator[tuple[str, list[Data]]]:
    for severity in severities:
        if findings := findings_of(result, severity):
            yield f"{SEVERITIES[severity]} ({len(findings):,})", findings


def finding_groups(findings: Iterable[Data], limits: Limits) -> Iterator[FindingGroup]:
    """By code, so that a thousand of one kind cannot crowd out a single one of another. What blocks comes first."""
    by_code: dict[tuple[str, str, str], list[Data]] = {}
    for finding in sorted(findings, key=lambda finding: bool(standing(finding))):
        by_code.setdefault((finding["code"], finding["severity"], standing(finding)), []).append(finding)
    for (code, severity, _standing), found in by_code.items():
        if severity == "warning":
            for alike in _by_cause(found) if len(found) > limits.findings else [found]:
                most = len(alike) if len(alike) <= limits.findings else min(limits.findings, 1)
                yield FindingGroup(code, alike[:most], alike[most:])
        else:
            most = _most_that_stop(found, limits)
            if len(found) > most:
                found.sort(key=lambda finding: -len(finding.get("workloads") or ()))
            yield FindingGroup(code, *varied(found, most, _cause))


def surely_shown(findings: Iterable[Data]) -> Iterator[Data]:
    """Those to which another part of a report may point."""
    return (finding for group in finding_groups(findings, _USUAL_LIMITS) for finding in group.shown)


def _most_that_stop(found: list[Data], limits: Limits) -> int:
    """Each error in the input is mended in its own place. Of many errors in the cluster, a few give the idea."""
    if found[0]["severity"] == "risk":
        return sample(len(found), limits.findings)
    is_in_input = any(finding.get("place") for finding in found)
    return limits.errors if is_in_input or len(found) <= 2 * limits.findings else limits.findings


def _by_cause(warnings: list[Data]) -> list[list[Data]]:
    """Another remedy means another cause. So does another kind of subject, unless the words are the same."""
    by_kind: dict[str, dict[str, list[Data]]] = {}
    for warning in warnings:
        kind, remedy = _cause(warning)
        by_kind.setdefault(kind, {}).setdefault(remedy, []).append(warning)
    by_words: dict[object, list[Data]] = {}
    for by_remedy in by_kind.values():
        for alike in _few_causes(list(by_remedy.values())):
            words = frozenset((one["message"].replace(one["subject"], ""), one.get("remedy")) for one in alike)
            by_words.setdefault(words, []).extend(alike)
    return list(by_words.values())


def _few_causes(causes: list[list[Data]]) -> list[list[Data]]:
    """Where remedies are many, they become one cause, but for the remedy that most of the warnings share."""
    if len(causes) <= _MOST_CAUSES:
        return causes
    common = max(causes, key=len)
    others = [warning for cause in causes if cause is not common for warning in cause]
    return [common, others] if len(common) > len(others) else [[warning for cause in causes for warning in cause]]


def _cause(finding: Data) -> tuple[str, str]:
    """The kind of its subject, and its remedy."""
    return finding["subject"].rpartition("/")[0].partition("/")[0], finding.get("remedy", "")


def blocks(finding: Data) -> bool:
    return bool(finding["severity"] == "risk" and not finding.get("allowed"))


def allow_entry(finding: Data) -> str:
    return f"{finding['code']}:{finding['subject']}"


def unnamed_workloads(finding: Data, most: int = 5) -> str:
    """The workloads that a finding is about, unless its own words name them all."""
    keys = finding.get("workloads") or ()
    named = {finding["subject"], *finding.get("named_workloads", ())}
    if named.issuperset(keys):
        return ""
    return left_out(counted(len(keys), "workload")) if named.issuperset(keys[:most]) else listing(keys, most)


def details_of(finding: Data, gated: bool) -> dict[str, str]:
    """What follows a finding's message, by label. `gated` findings are those that `allow` can accept."""
    details = {
        "at": finding.get("place"),
        "affects": unnamed_workloads(finding),
        "remedy": finding.get("remedy"),
        "allow": allow_entry(finding) if gated and blocks(finding) else "",
    }
    return {label: text for label, text in details.items() if text}


def standing(finding: Data) -> str:
    return "allowed" if finding.get("allowed") else "there before this change" if finding.get("old") else ""


def subject_of(finding: Data, group: FindingGroup) -> str:
    return f"{len(group.rest) + 1:,} alike, such as {finding['subject']}" if group.is_one_entry else finding["subject"]


def rest_of_group(group: FindingGroup) -> str:
    workloads = {key for finding in group.rest for key in finding.get("workloads") or ()}
    affected = f", with {counted(len(workloads), 'workload')}" if workloads else ""
    marked = f" ({standing(group.rest[0])})" if standing(group.rest[0]) and not group.is_one_entry else ""
    if not group.shown:
        return f"{len(group.rest):,} of {group.code}{marked}{affected}"
    subjects = listing(dict.fromkeys(finding["subject"] for finding in group.rest))
    return f"{len(group.rest):,} more{'' if group.is_one_entry else f' of {group.code}'}{marked}{affected}: {subjects}"


def entries_to_allow(group: FindingGroup) -> list[str]:
    """Those that accept the risks which are not shown."""
    return list(dict.fromkeys(allow_entry(finding) for finding in group.rest if blocks(finding)))
