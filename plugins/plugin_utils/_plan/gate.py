"""The gate: which findings stop a plan, and its verdict."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import Any

from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import Obj
from ...module_utils._k8s.wording import listing, nearest, plural
from .._inputs.desired_state import Guard
from .codes import CODES

_SEVERITY_ORDER = ("error", "risk", "warning")
_MOST_OF_A_MATCH = 300  # characters


def judged(findings: Iterable[Finding], allow: Collection[str]) -> list[Finding]:
    """The findings, worst first, with the accepted risks marked."""
    marked = [
        replace(one, allowed=True) if one.severity == "risk" and is_among(one, allow) else one for one in findings
    ]
    return sorted(marked, key=lambda one: (_SEVERITY_ORDER.index(one.severity), one.allowed, one.old))


def acceptance(risk: Finding) -> str:
    """The entry of `allow` that accepts this risk and no other."""
    return f"{risk.code}:{risk.subject}"


def risks_by_entry(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    risks: dict[str, list[Finding]] = {}
    for finding in findings:
        if finding.severity == "risk":
            risks.setdefault(acceptance(finding), []).append(finding)
    return risks


def further_risks(findings: Iterable[Finding], known: Iterable[Finding]) -> list[Finding]:
    """The risks that are not among those known, or that have other victims."""
    named = {entry: {key for one in said for key in one.workloads} for entry, said in risks_by_entry(known).items()}
    return [
        risk
        for entry, risks in risks_by_entry(findings).items()
        for risk in risks
        if entry not in named or not named[entry].issuperset(risk.workloads)
    ]


def is_among(finding: Finding, entries: Collection[str]) -> bool:
    """Whether `allow`, or the doctor's `ignore`, names it."""
    return finding.code in entries or acceptance(finding) in entries


def unknown_allowances(allow: Iterable[str]) -> Iterator[Finding]:
    for entry in allow:
        code = entry.partition(":")[0]
        if code not in CODES:
            close = nearest(code, (name for name, severity in CODES.items() if severity == "risk"))
            remedy = f"Did you mean {close}?" if close else "Use a risk's code, or code:subject."
            yield Finding("unknown-code", "warning", "allow", f'No finding has the code "{code}".', remedy, "allow")


def broken_guards(guards: Iterable[Guard], plan: Obj) -> Iterator[Finding]:
    for guard in guards:
        subject = f"Guard/{guard.name}"
        try:
            import jmespath.exceptions
        except ImportError:
            message = "The query could not be evaluated: the Python package jmespath is missing."
            yield Finding("guard-failed", "error", subject, message, "Install it beside Ansible.", guard.place)
            continue
        try:
            query = jmespath.compile(guard.query)
            # A slip in the first name would find nothing, and so pass for ever.
            if unknown := sorted(_first_names(query.parsed) - plan.keys()):
                raise ValueError(f"a plan has no `{unknown[0]}`; it has {', '.join(sorted(plan))}")
            found = query.search(plan)
        except (jmespath.exceptions.JMESPathError, TypeError, ValueError, OverflowError) as error:
            message = f"The query could not be evaluated: {error}"
            yield Finding("guard-failed", "error", subject, message, "Correct the query.", guard.place)
            continue
        if _is_something(found):
            text = json.dumps(found, sort_keys=True)
            shown = text if len(text) <= _MOST_OF_A_MATCH else f"{text[:_MOST_OF_A_MATCH]}..."
            message = f'The guard "{guard.name}" must find nothing, and found {shown}'
            yield Finding("guard-failed", "error", subject, message, "Change the input until it holds.", guard.place)


def verdict_of(findings: Collection[Finding], changes: int, doubts: Collection[str]) -> tuple[str, str]:
    """The status and the summary."""
    errors = sum(one.severity == "error" for one in findings)
    risks = [one for one in findings if one.severity == "risk"]
    open_risks = sum(not one.allowed for one in risks)
    work = _counted(changes, "change") if changes else "No changes"
    if errors:
        return "invalid", f"{_counted(errors, 'error')} to correct."
    if open_risks:
        return "refused", f"{work}, with {_counted(open_risks, 'risk')} that nobody has accepted."
    if risks:
        return "accepted", f"{work}, with {_counted(len(risks), 'accepted risk')}."
    if doubts:
        return "unverified", f"{work}. No risk was found, but this is an estimate: {listing(sorted(doubts))}."
    return "safe", f"{work}. No running work is harmed."


def _first_names(node: Any) -> set[str]:
    """The keys that a parsed query looks up in the plan itself."""
    if node["type"] == "field":
        return {node["value"]}
    children = [child for child in node["children"] if isinstance(child, dict) and child["type"] != "expref"]
    goes_deeper = node["type"] in ("subexpression", "pipe", "index_expression") or "projection" in node["type"]
    return set().union(*map(_first_names, children[:1] if goes_deeper else children))


def _is_something(found: object) -> bool:
    """A projection over steps gives a list of empty lists where it finds nothing."""
    if isinstance(found, list):
        return any(_is_something(item) if isinstance(item, list) else item is not None for item in found)
    return bool(found)


def _counted(number: int, noun: str) -> str:
    """Unlike wording.counted, with no comma in a thousand."""
    return f"{number} {plural(number, noun)}"
