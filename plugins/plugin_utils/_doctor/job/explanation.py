"""The explanation of one job: a pure function of what was read."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._k8s.kinds import Obj, Ref, condition_of, dig, is_true, name_of
from ....module_utils._k8s.wording import counted, duration_text, listing, moment_text
from ....module_utils._kueue.workload import Workload
from ....module_utils._kueue.workload_objects import seconds_of
from ..._plan.outcome import cluster_of
from ..._plan.world import usage_of
from ..pods import admitted_at
from .admitted import with_quota
from .answer import Answer
from .evictions import last_eviction
from .inquiry import Inquiry
from .lookup import Job, find_job
from .pending import without_quota
from .place import amounts_text, in_queue_order, queue_of
from .reported import message_for
from .run_times import end_by_limit
from .start import start_of
from .unqueued import without_workload

FORMAT = 1
# What the job does in each state, the most pressing first. A job with several Workloads is in the first of theirs.
_DOES = {
    "blocked": "cannot be admitted as things stand",
    "deactivated": "is deactivated",
    "waiting": "waits to be admitted",
    "stuck": "holds quota, but does not run",
    "stopping": "is stopping",
    "admitted": "is admitted",
    "running": "is admitted and runs",
    "idle": "asks for nothing at the moment",
    "finished": "has finished",
    "no_workload": "is in no queue",
    "outside_kueue": "is outside Kueue",
    "unknown": "exists, but its state could not be seen",
}
_NOT_STARTED = ("waiting", "blocked", "deactivated")
_MOST_LISTED = 100


def explain_job(inquiry: Inquiry, asked: Ref) -> Obj:
    job = find_job(inquiry, asked)
    workload, answer = _most_pressing(inquiry, job)
    obj = inquiry.case.workload_objects.get(workload.key) if workload else next(reversed(job.finished), None)
    message, whose = message_for(inquiry, workload) if workload and _is_pending(workload) else ("", "")
    queue = queue_of(inquiry, workload) if workload else None
    is_to_start = answer.state in _NOT_STARTED
    return {
        "format": FORMAT,
        "job": str(job.ref),
        "verdict": {"status": answer.state, "summary": _summary(inquiry, job, workload, answer)},
        "cause": answer.cause_as_data(),
        "kueue_message": message,
        "kueue_message_of": whose if workload and whose not in ("", workload.key) else None,
        "queue": queue,
        "in_the_way": [_blocker(inquiry, inquiry.world.workloads[key]) for key in answer.blockers[:_MOST_LISTED]],
        "not_preempted": list(answer.not_preempted),
        "eviction": last_eviction(inquiry, obj) if obj else None,
        "start": start_of(inquiry, workload, answer, queue["position"]) if workload and queue and is_to_start else None,
        "owner_can": list(answer.owner),
        "administrator_can": list(answer.administrator),
        "not_seen": [*_not_seen(inquiry, answer), *answer.not_seen],
        "notes": [*job.notes, *_of_leftover(inquiry, job, answer)],
        "workloads": [_workload(inquiry, key) for key in job.keys[:_MOST_LISTED]],
        "at": moment_text(inquiry.now),
        "cluster": _cluster(inquiry),
    }


def _is_pending(workload: Workload) -> bool:
    return workload.active and not workload.admission


def _most_pressing(inquiry: Inquiry, job: Job) -> tuple[Workload | None, Answer]:
    workloads = sorted((inquiry.world.workloads[key] for key in job.keys), key=in_queue_order)
    if not workloads:
        return None, without_workload(inquiry, job)
    if unadmitted := [one for one in workloads if not one.admission]:
        first = next(filter(_is_pending, unadmitted), unadmitted[0])
        return first, without_quota(inquiry, job, first.key)
    answers = ((one, with_quota(inquiry, job, one.key, one.admission)) for one in workloads if one.admission)
    return min(answers, key=lambda pair: list(_DOES).index(pair[1].state))


def _summary(inquiry: Inquiry, job: Job, workload: Workload | None, answer: Answer) -> str:
    does = _DOES[answer.state]
    if answer.state == "blocked" and not answer.certain:
        does = "waits, and seems unable to be admitted as things stand"
    summary = f"{job.ref} {does}."
    if workload and job.keys[1:]:
        admitted = sum(bool(inquiry.world.workloads[key].admission) for key in job.keys)
        summary = f"{job.ref} has {counted(len(job.keys), 'Workload')}, {admitted:,} with quota. {workload.key} {does}."
    obj = inquiry.case.workload_objects.get(workload.key) if workload else None
    if obj and answer.state in ("waiting", "blocked") and (waited := _time_since(inquiry, _waiting_since(obj))):
        summary += f" It has waited {waited}."
    elif workload and workload.admission and (ago := _time_since(inquiry, admitted_at(obj or {}))):
        summary += f" ClusterQueue {workload.admission.cluster_queue} admitted it {ago} ago."
    return summary


def _time_since(inquiry: Inquiry, moment: int) -> str:
    """Empty if files give no such time, or one that has yet to come."""
    return duration_text(inquiry.now - moment) if 0 < moment < inquiry.now else ""


def _waiting_since(obj: Obj) -> int:
    evicted = condition_of(obj, "Evicted") or {}
    return seconds_of(
        evicted.get("lastTransitionTime") if is_true(evicted) else obj["metadata"].get("creationTimestamp")
    )


def _blocker(inquiry: Inquiry, workload: Workload) -> Obj:
    usage, ends = usage_of([workload]), end_by_limit(inquiry, workload)
    since = admitted_at(inquiry.case.workload_objects.get(workload.key, {}))
    queue = inquiry.world.simulation.queue_of(workload.key)
    facts = [
        f"holds {amounts_text(usage) or 'quota'} in {queue}" if workload.admission else f"waits in {queue}",
        f"has priority {workload.priority}" * bool(workload.priority),
        f"has run {ran}" if (ran := _time_since(inquiry, since)) else "",
        f"must end by {moment_text(ends)}" if ends else "",
    ]
    return {
        "key": workload.key,
        "cluster_queue": queue,
        "priority": workload.priority,
        "admitted_at": moment_text(since) if since else None,
        "ends_by": moment_text(ends) if ends else None,
        "message": f"{workload.key} {listing(filter(None, facts))}.",
    }


def _workload(inquiry: Inquiry, key: str) -> Obj:
    obj = inquiry.case.workload_objects.get(key)
    return {"key": key, "name": obj and name_of(obj), "has_quota": bool(inquiry.world.workloads[key].admission)}


def _of_leftover(inquiry: Inquiry, job: Job, answer: Answer) -> Iterator[str]:
    if answer.state in ("waiting", "blocked") and dig(inquiry.objects.get(job.ref), "spec", "replicas") == 0:
        yield "It is scaled to zero, but Kueue still has its Workload in the queue."


def _not_seen(inquiry: Inquiry, answer: Answer) -> Iterator[str]:
    if inquiry.unread and (answer.state in ("waiting", "unknown") or answer.source == "kueue"):
        who = "This account could not list" if inquiry.is_live else "The snapshot lacks"
        kinds = listing(inquiry.unread, 3)
        yield f"{who} {kinds} in the whole cluster. So the quotas and other teams' work could not be seen."


def _cluster(inquiry: Inquiry) -> Obj:
    """Without what was only assumed."""
    installation = inquiry.case.installation
    cluster = cluster_of(inquiry.case.snapshot, installation, inquiry.is_live)
    assumed = {"kueue_version": "version", "preemption_policy": "fair_sharing"}
    return {key: value for key, value in cluster.items() if assumed.get(key) not in installation.assumed}
