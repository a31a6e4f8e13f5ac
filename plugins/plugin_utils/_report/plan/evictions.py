"""What a report says of evictions."""

from __future__ import annotations

from collections.abc import Sequence

from ....module_utils._k8s.wording import counted
from ..findings import findings_of
from ..outline import Data, sample, tally

EVICTION_REASONS = {
    "InClusterQueue": "for higher priority in the same queue",
    "InCohortReclamation": "to take back lent quota",
    "InCohortReclaimWhileBorrowing": "to borrow at a higher priority",
    "InCohortFairSharing": "for a fair share",
    "ClusterQueueStopped": "because its ClusterQueue is drained",
    "LocalQueueStopped": "because its LocalQueue is drained",
    "NodeFailures": "because it lost a node that could not be replaced",
}


def evictions_of(plan: Data) -> list[Data]:
    return list((plan.get("impact") or {}).get("evictions") or ())


def threatened_by(plan: Data) -> set[str]:
    """Also the work that a taint evicts, or that Kueue evicts only if the timing is so. The impact lacks those."""
    risks = (finding for finding in findings_of(plan, "risk") if finding["code"] == "evicts-running-work")
    return {key for risk in risks for key in risk.get("workloads") or (risk["subject"],)}


def evictions_title(plan: Data) -> str:
    """Work that is evicted twice loses what it has run only once."""
    firsts = {eviction["victim"]: eviction for eviction in reversed(evictions_of(plan))}
    total = {key: sum(eviction.get(key) or 0 for eviction in firsts.values()) for key in ("gpus", "gpu_hours")}
    others = len(threatened_by(plan) - firsts.keys())
    title = with_loss(f"Evictions: {counted(len(firsts), 'workload')}", total)
    return f"{title}. The risks above name {others:,} more" if others else title


def chosen_evictions(evictions: Sequence[Data], most: int) -> tuple[list[list[Data]], list[Data]]:
    """Those to show, in groups of one preemptor and reason, and the rest. The greatest losses are shown."""
    if len(evictions) > most:
        evictions = sorted(evictions, key=lambda one: (-(one.get("gpu_hours") or 0), -(one.get("gpus") or 0)))
    most = sample(len(evictions), most)
    return by_cause(evictions[:most]), list(evictions[most:])


def by_cause(evictions: Sequence[Data]) -> list[list[Data]]:
    groups: dict[object, list[Data]] = {}
    for eviction in evictions:
        groups.setdefault((eviction.get("preemptor"), eviction.get("reason")), []).append(eviction)
    return list(groups.values())


def reason_of(eviction: Data) -> str:
    reason = eviction.get("reason") or ""
    return f"{EVICTION_REASONS[reason]} ({reason})" if reason in EVICTION_REASONS else f"({reason})"


def with_loss(words: str, eviction: Data) -> str:
    return ", losing ".join(filter(None, (words, loss_of(eviction))))


def loss_of(harm: Data) -> str:
    gpus, hours = harm.get("gpus"), harm.get("gpu_hours")
    return counted(gpus, "GPU") + (f" and {hours:,.1f} GPU-hours" if hours else "") if gpus else ""


def rest_of_evictions(evictions: Sequence[Data]) -> str:
    namespaces = (f"in {eviction['victim'].partition('/')[2].partition('/')[0]}" for eviction in evictions)
    return f"{counted(len(evictions), 'more eviction')}: {tally(namespaces)}" if evictions else ""
