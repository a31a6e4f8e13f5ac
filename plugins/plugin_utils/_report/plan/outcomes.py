"""What a report says of workloads: the impact of a change, and the steps of a what-if."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ....module_utils._k8s.wording import counted, listing
from ..findings import allow_entry, identity, surely_shown
from ..outline import Data, Limits, left_out, sample, tally
from .changes import changes_of
from .evictions import threatened_by

_WORST_STATE_FIRST = ("pending", "ignored", "reserved", "admitted")
_MOST_EXPLAINED = 2  # of those that wait for one reason


class WorkloadLine(NamedTuple):
    key: str
    state: str  # as in the plan, or "stuck" for one that can never be admitted
    detail: str
    brief: str  # in place of a long detail, after others that are much the same


def chosen_workloads(outcome: Data, limits: Limits) -> tuple[list[WorkloadLine], list[WorkloadLine]]:
    """Those to show, and the rest. When not all fit, each state gets a share, and those that do not run come first."""
    workloads = list((outcome.get("workloads") or {}).items())
    most = sample(len(workloads), limits.workloads)
    if len(workloads) > most:
        seen, turns = Counter[object](), {}
        for key, workload in workloads:
            sort = workload["state"], workload.get("reason")
            seen[sort] += 1
            turns[key] = "told_by" in workload, seen[sort], _WORST_STATE_FIRST.index(workload["state"])
        workloads.sort(key=lambda entry: turns[entry[0]])
        workloads[:most] = sorted(workloads[:most], key=lambda entry: _WORST_STATE_FIRST.index(entry[1]["state"]))
    lines = list(_lines_of(workloads))
    return lines[:most], lines[most:]


def _lines_of(workloads: Iterable[tuple[str, Data]]) -> Iterator[WorkloadLine]:
    first_with: dict[str, str] = {}
    explained = Counter[object]()
    for key, workload in workloads:
        state, reason, detail, brief = workload["state"], workload.get("reason"), _workload_detail(workload), ""
        if "told_by" in workload:
            detail = f"See the finding {workload['told_by']}."
        elif state == "pending" and first_with.setdefault(detail, key) != key:
            detail = f"For the same reason as {first_with[detail]}."
        elif state == "pending":
            explained[reason] += 1
            brief = f"Also {reason}. A report in JSON explains it." * (explained[reason] > _MOST_EXPLAINED)
        yield WorkloadLine(key, "stuck" if state == "pending" and workload.get("permanent") else state, detail, brief)


def rest_of_workloads(rest: Sequence[WorkloadLine]) -> str:
    return f"{counted(len(rest), 'more workload')}: {tally(line.state for line in rest)}" if rest else ""


def _marked(workloads: Data, findings: Iterable[Data]) -> Data:
    """A workload whose message is in a finding about it gets `told_by`, so that the message is printed once."""
    marked = dict(workloads)
    for finding in surely_shown(findings):
        for key in workloads.keys() & {finding["subject"], *finding.get("workloads", ())}:
            if (message := workloads[key].get("message")) and message in finding["message"]:
                marked[key] = workloads[key] | {"told_by": finding["code"]}
    return marked


def _step_news(steps: Sequence[Data], plan: Data) -> Iterator[Data]:
    """Each step of a what-if with only its new findings and changed workloads: an outcome repeats the earlier ones."""
    before = (plan.get("impact") or {}).get("workloads") or {}
    told = set(map(identity, plan.get("findings") or ()))
    for step in steps:
        now, findings = (step.get("workloads") or {}) | (step.get("restored") or {}), step.get("findings") or ()
        victims = {eviction["victim"] for eviction in step.get("evictions") or ()}
        changed = {key: entry for key, entry in now.items() if key in victims or _gist(before.get(key)) != _gist(entry)}
        new = [finding for finding in findings if identity(finding) not in told]
        yield step | {"workloads": _marked(changed, findings), "findings": new}
        before = now
        told.update(map(identity, new))


def chosen_what_ifs(plan: Data, limits: Limits) -> Iterator[tuple[str, list[Data], str]]:
    """The name of each what-if, the steps to show, and a line for the rest."""
    room = limits.steps
    for scenario in plan.get("what_if") or ():
        steps = list(_step_news(scenario["steps"], plan))
        shown, rest = steps[:room], steps[room:]
        room -= len(shown)
        evictions = counted(sum(len(step.get("evictions") or ()) for step in rest), "eviction")
        findings = counted(sum(len(step.get("findings") or ()) for step in rest), "finding")
        line = f"{counted(len(rest), 'more step' if shown else 'step')}, with {evictions} and {findings}"
        yield scenario["name"], shown, left_out(line if rest else "")


def _workload_detail(workload: Data) -> str:
    if workload["state"] not in ("admitted", "reserved"):
        return " ".join(filter(None, (workload.get("message") or workload.get("reason"), workload.get("remedy"))))
    pod_sets = (workload.get("pod_sets") or {}).values()
    pods = counted(sum(pod_set["count"] for pod_set in pod_sets), "pod")
    flavors = sorted({flavor for pod_set in pod_sets for flavor in pod_set["flavors"].values()})
    waits = ", waiting for admission checks" if workload["state"] == "reserved" else ""
    defaults = [one["subject"] for one in workload.get("contributors") or () if one["reason"] == "DefaultLocalQueue"]
    through = f", through {defaults[0]}" if defaults else ""
    placed = sum((Counter(pod_set.get("placement")) for pod_set in pod_sets), Counter[str]())
    where = f" ({listing([f'{count} in {domain}' for domain, count in placed.items()], 4)})" if placed else ""
    return f"{pods} in {workload['cluster_queue']}, on {' and '.join(flavors) or 'no flavor'}{where}{through}{waits}"


def estimate_note(outcome: Data) -> str:
    if features := outcome.get("unmodelled"):
        return f"This is an estimate. Not modelled: {', '.join(features)}."
    return "This is an estimate." if outcome.get("estimate") else ""


def is_eventful(outcome: Data) -> bool:
    return any(outcome.get(key) for key in ("workloads", "evictions", "findings"))


def impact_of(plan: Data) -> Data | None:
    """Less its evictions, and the findings that the plan has too. None if there is nothing to say."""
    if not plan.get("impact"):
        return None
    findings = plan.get("findings") or ()
    known = set(map(allow_entry, findings))
    impact: Data = plan["impact"] | {
        "evictions": [],
        "workloads": _marked(plan["impact"].get("workloads") or {}, findings),
        "findings": [finding for finding in plan["impact"].get("findings") or () if allow_entry(finding) not in known],
    }
    return impact if is_eventful(impact) or (changes_of(plan) and plan["verdict"]["status"] != "invalid") else None


def calm_impact(plan: Data) -> str:
    """An estimate must not read like a promise, nor may this gainsay a risk."""
    if plan["impact"].get("evictions") or threatened_by(plan):
        return "Nothing was found beyond the evictions above."
    if estimate_note(plan["impact"]) or plan["verdict"]["status"] == "unverified":
        return "No eviction or admission was found in what could be read and modelled."
    return "No workload is evicted or admitted by this change."


def _gist(workload: Data | None) -> object:
    return workload and [workload.get(key) for key in ("state", "reason", "cluster_queue", "pod_sets")]
