"""The last eviction of a Workload: when, why, and for whom."""

from __future__ import annotations

import re

from ....module_utils._k8s.kinds import Obj, condition_of, dig, is_true, ref_of
from ....module_utils._k8s.wording import counted
from ....module_utils._kueue.workload_objects import key_of
from .inquiry import Inquiry

# Kueue names the preemptor nowhere but in its message.
_PREEMPTOR = re.compile(r"Preempted to accommodate a workload \(UID: ([^,)]+)")
_ITS_QUEUE = re.compile(r"preemptor path: [^;]*/([^/;]+)")
_PREEMPTIONS = {
    "while borrowing": ("InCohortReclaimWhileBorrowing", "which has a higher priority, while both queues borrowed"),
    "reclamation within": ("InCohortReclamation", "whose queue took back quota that it had lent"),
    "fair sharing": ("InCohortFairSharing", "whose queue had less than its fair share"),
    "prioritization": ("InClusterQueue", "which goes first in the same ClusterQueue"),
}
_OTHER_CAUSES = {
    "PodsReadyTimeout": "because its pods were not ready in time",
    "AdmissionCheck": "because an admission check asked for that",
    "ClusterQueueStopped": "because its ClusterQueue was stopped",
    "LocalQueueStopped": "because its LocalQueue was stopped",
    "NodeFailures": "because a node failed and no other could take its place",
    "Deactivated": "because it was deactivated",
}


def last_eviction(inquiry: Inquiry, workload: Obj) -> Obj | None:
    evicted = condition_of(workload, "Evicted")
    if evicted is None:
        return None
    counts = dig(workload, "status", "schedulingStats", "evictions") or ()
    count, said = (
        sum(one.get("count") or 0 for one in counts),
        str(evicted.get("message") or "").removeprefix("Previously: "),
    )
    # A new admission overwrites the condition's reason and time, and keeps only its message.
    reasons = {evicted.get("reason")} if is_true(evicted) else {one.get("reason") for one in counts}
    reason = "Preempted" if _PREEMPTOR.match(said) else str(reasons.pop() or "") if len(reasons) == 1 else ""
    at = evicted.get("lastTransitionTime") if is_true(evicted) else _earlier_time(inquiry, workload, reason, count)
    eviction = {"at": at, "reason": reason, "by": None, "by_queue": None, "count": count or None, "kueue_message": said}
    why = next((words for name, words in _OTHER_CAUSES.items() if reason.startswith(name)), "")
    if reason == "Preempted":
        preemption, why = _preemption(inquiry, said)
        eviction |= preemption
    when = f"at {at}" if at else f"before it was admitted again at {evicted.get('lastTransitionTime')}"
    message = f"Kueue evicted it {when}" + (f", {why}." if why else f" ({reason or said})." if reason or said else ".")
    return eviction | {"message": message + f" It has had {counted(count, 'eviction')} in all." * (count > 1)}


def _earlier_time(inquiry: Inquiry, workload: Obj, reason: str, count: int) -> str | None:
    if reason != "Preempted":
        return None
    if event := next((one for one in inquiry.events_of([ref_of(workload)]) if one["reason"] == reason), None):
        return str(event["at"])
    # This is set once its pods have stopped, and keeps its time through later preemptions.
    requeued = condition_of(workload, "Requeued") or {}
    return requeued.get("lastTransitionTime") if count == 1 and requeued.get("reason") == reason else None


def _preemption(inquiry: Inquiry, said: str) -> tuple[Obj, str]:
    uid, queue = (match[1] if (match := pattern.search(said)) else None for pattern in (_PREEMPTOR, _ITS_QUEUE))
    workloads = inquiry.case.snapshot.of("Workload").values()
    by = next((key_of(one) for one in workloads if uid and one["metadata"].get("uid") == uid), None)
    reason, clause = next(
        (meaning for sign, meaning in _PREEMPTIONS.items() if sign in said.lower()), ("Preempted", "")
    )
    who = by or (f"a workload of ClusterQueue {queue}" if queue else "another workload")
    why = f"for {who}" + f", {clause}" * bool(clause)
    if uid and not by:
        is_gone = inquiry.is_live and "Workload" not in inquiry.unread
        why += ". That workload no longer exists" if is_gone else ". That workload's name could not be seen"
    return {"reason": reason, "by": by, "by_queue": queue}, why
