"""What a report says of workloads: the impact of a change, and the steps of a what-if."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ....module_utils._k8s.wording import counted, listing
from ..findings import allow_entry
from ..outline import Data, Limits, sample, tally
from .changes import changes_of

EVICTION_REASONS = {
    "InClusterQueue": "for higher priority in the same queue",
    "InCohortReclamation": "to take back lent quota",
    "InCohortReclaimWhileBorrowing": "to borrow at a higher priority",
    "InCohortFairSharing": "for a fair share",
    "ClusterQueueStopped": "because its ClusterQueue is drained",
    "LocalQueueStopped": "because its LocalQueue is drained",
    "NodeFailures": "because it lost a node that could not be replaced",
}
_WORST_STATE_FIRST = ("pending", "ignored", "reserved", "admitted")


class WorkloadLine(NamedTuple):
    key: str
    state: str  # as in the plan, or "stuck" for one that can never be admitted
    detail: str


def eviction_cause(eviction: Data) -> str:
    reason = eviction.get("reason") or ""
    cause = f"{EVICTION_REASONS[reason]} ({reason})" if reason in EVICTION_REASONS else f"({reason})"
    return ", losing ".join(filter(None, (cause, loss_of(eviction))))


def loss_of(harm: Data) -> str:
    gpus, hours = harm.get("gpus"), harm.get("gpu_hours")
    return counted(gpus, "GPU") + (f" and {hours:,.1f} GPU-hours" if hours else "") if gpus else ""


def rest_of_evictions(evictions: Sequence[Data]) -> str:
    namespaces = (f"in {eviction['victim'].partition('/')[2].partition('/')[0]}" for eviction in evictions)
    return f"{counted(len(evictions), 'more eviction')}: {tally(namespaces)}"


def chosen_workloads(outcome: Data, limits: Limits) -> tuple[list[WorkloadLine], str]:
    """Those to show, and a line for the rest. When not all fit, those that do not run come first."""
    workloads = list((outcome.get("workloads") or {}).items())
    most = sample(len(workloads), limits.workloads)
    if len(workloads) > most:
        workloads.sort(key=lambda entry: _WORST_STATE_FIRST.index(entry[1]["state"]))
    lines = []
    first_with: dict[str, str] = {}
    for key, workload in workloads[:most]:
        stuck = workload["state"] == "pending" and workload.get("permanent")
        detail = _workload_detail(workload)
        if workload["state"] == "pending" and first_with.setdefault(detail, key) != key:
            detail = f"For the same reason as {first_with[detail]}."
        lines.append(WorkloadLine(key, "stuck" if stuck else workload["state"], detail))
    rest = [workload["state"] for key, workload in workloads[most:]]
    return lines, f"{counted(len(rest), 'more workload')}: {tally(rest)}" if rest else ""


def _step_news(steps: Sequence[Data], before: Data) -> list[Data]:
    """Each step of a what-if with only the workloads that it changed, since an outcome repeats the earlier ones."""
    news = []
    for step in steps:
        now = step.get("workloads") or {}
        victims = {eviction["victim"] for eviction in step.get("evictions") or ()}
        changed = {key: entry for key, entry in now.items() if key in victims or _gist(before.get(key)) != _gist(entry)}
        news.append(step | {"workloads": changed})
        before = now
    return news


def chosen_what_ifs(plan: Data, limits: Limits) -> Iterator[tuple[str, list[Data], str]]:
    """The name of each what-if, the steps to show, and a line for the rest."""
    room = limits.steps
    for scenario in plan.get("what_if") or ():
        steps = _step_news(scenario["steps"], (plan.get("impact") or {}).get("workloads") or {})
        shown, rest = steps[:room], steps[room:]
        room -= len(shown)
        evictions = counted(sum(len(step.get("evictions") or ()) for step in rest), "eviction")
        findings = counted(sum(len(step.get("findings") or ()) for step in rest), "finding")
        line = f"{counted(len(rest), 'more step' if shown else 'step')}, with {evictions} and {findings}"
        yield scenario["name"], shown, line if rest else ""


def _workload_detail(workload: Data) -> str:
    if workload["state"] not in ("admitted", "reserved"):
        return " ".join(filter(None, (workload.get("message") or workload.get("reason"), workload.get("remedy"))))
    pod_sets = (workload.get("pod_sets") or {}).values()
    pods = counted(sum(pod_set["count"] for pod_set in pod_sets), "pod")
    flavors = sorted({flavor for pod_set in pod_sets for flavor in pod_set["flavors"].values()})
    waits = ", waiting for admission checks" if workload["state"] == "reserved" else ""
    placed = sum((Counter(pod_set.get("placement")) for pod_set in pod_sets), Counter[str]())
    where = f" ({listing([f'{count} in {domain}' for domain, count in placed.items()], 4)})" if placed else ""
    return f"{pods} in {workload['cluster_queue']}, on {' and '.join(flavors) or 'no flavor'}{where}{waits}"


def estimate_note(outcome: Data) -> str:
    if features := outcome.get("unmodelled"):
        return f"This is an estimate. Not modelled: {', '.join(features)}."
    return "This is an estimate." if outcome.get("estimate") else ""


def is_eventful(outcome: Data) -> bool:
    return any(outcome.get(key) for key in ("workloads", "evictions", "findings"))


def impact_of(plan: Data) -> Data | None:
    """Less the findings that the plan has too. None if there is nothing to say, as when nothing changes."""
    if not plan.get("impact"):
        return None
    known = set(map(allow_entry, plan.get("findings") or ()))
    impact: Data = plan["impact"] | {
        "findings": [finding for finding in plan["impact"].get("findings") or () if allow_entry(finding) not in known]
    }
    return impact if is_eventful(impact) or (changes_of(plan) and plan["verdict"]["status"] != "invalid") else None


def calm_impact(plan: Data) -> str:
    """An estimate must not read like a promise."""
    if estimate_note(plan["impact"]) or plan["verdict"]["status"] == "unverified":
        return "No eviction or admission was found in what could be read and modelled."
    return "No workload is evicted or admitted by this change."


def _gist(workload: Data | None) -> object:
    return workload and [workload.get(key) for key in ("state", "reason", "cluster_queue", "pod_sets")]
