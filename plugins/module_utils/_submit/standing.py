"""How far a job has come, by its Workloads."""

from __future__ import annotations

from dataclasses import dataclass, field

from .._jobs.status import end_of
from .._k8s.kinds import Obj, condition_of, dig, is_true, name_of
from .._k8s.wording import listing
from .._kueue.workload_objects import is_finished

QUEUED_AS_PODS = ("Deployment", "StatefulSet")
_WORKLOAD_PER_REPLICA = ("Deployment", "LeaderWorkerSet")


@dataclass(frozen=True)
class Standing:
    state: str  # admitted, finished or pending
    reason: str = ""
    message: str = ""
    workloads: list[Obj] = field(default_factory=list)

    def as_result(self) -> Obj:
        queues = (dig(workload, "status", "admission", "clusterQueue") for workload in self.workloads)
        return {
            "state": self.state,
            "reason": self.reason,
            "message": self.message,
            "workloads": list(map(name_of, self.workloads)),
            "cluster_queue": next(filter(None, queues), None),
        }


def standing_of(job: Obj, workloads: list[Obj]) -> Standing:
    unfinished = [workload for workload in workloads if not is_finished(workload)]
    replicas = dig(job, "spec", "replicas") if job["kind"] in (*_WORKLOAD_PER_REPLICA, *QUEUED_AS_PODS) else None
    expected = 1 if replicas is None else replicas if job["kind"] in _WORKLOAD_PER_REPLICA else min(replicas, 1)
    # Kueue may be set to delete a finished Workload while its job is still there.
    if replicas is None and not unfinished and (workloads or end_of(job)):
        ended = condition_of(workloads[-1], "Finished") if workloads else end_of(job)
        return Standing("finished", dig(ended, "reason") or "", dig(ended, "message") or "", workloads)
    waiting = [workload for workload in unfinished if not is_true(condition_of(workload, "Admitted"))]
    if waiting:
        reason, message = _why_waiting(waiting[0])
        share = f" ({len(waiting)} of its {len(unfinished)} Workloads wait)" if len(unfinished) > 1 else ""
        return Standing("pending", reason, message + share, unfinished)
    if len(unfinished) < expected:
        return Standing(
            "pending", "NoWorkload", f"Kueue has made {len(unfinished)} of {expected} Workloads", unfinished
        )
    return Standing("admitted", workloads=unfinished)


def _why_waiting(workload: Obj) -> tuple[str, str]:
    if dig(workload, "spec", "active") is False:
        why = dig(condition_of(workload, "Evicted"), "message")
        return "Deactivated", f"its Workload {name_of(workload)} is deactivated" + (f" ({why})" if why else "")
    reserved = condition_of(workload, "QuotaReserved")
    if reserved is None:
        return "Queued", "Kueue has not tried it yet; workloads ahead of it may be blocking the queue"
    if reserved["status"] != "True":
        return reserved.get("reason") or "Pending", reserved.get("message") or ""
    checks = dig(workload, "status", "admissionChecks") or ()
    open_checks = [f"{check['name']} ({check['state']})" for check in checks if check["state"] != "Ready"]
    return "AdmissionChecks", f"it has quota and waits for admission checks: {listing(open_checks) or 'none listed'}"
