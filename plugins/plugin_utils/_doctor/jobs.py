"""Jobs that name a queue and do not get into it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any

from ...module_utils._health.symptoms import job_key, owner_key
from ...module_utils._jobs.cursor import Cursor
from ...module_utils._jobs.intake import Intake, NotQueuedError
from ...module_utils._jobs.kinds import JOB_KINDS
from ...module_utils._jobs.priority import priority_of
from ...module_utils._jobs.status import is_suspended
from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import PRIORITY_CLASS_LABEL, Obj, Ref, dig, labels_of, ref_of
from ...module_utils._k8s.wording import counted, listing
from ...module_utils._kueue.priorities import POD_PRIORITY_CLASS, WORKLOAD_PRIORITY_CLASS, PriorityClassRef
from ...module_utils._kueue.workload_objects import key_of, seconds_of
from .case import Case, Result


def check_jobs(case: Case) -> Result:
    """Those with one cause make one finding, whose subject outlives them."""
    queued = {"/".join(key_of(obj).split("/")[:3]) for obj in case.workload_objects.values()}
    # A snapshot has most jobs that got into their queues only as Workloads.
    taken = {key for key in queued - case.owners.keys() if key.partition("/")[0] in JOB_KINDS.keys() - {"Pod"}}
    jobs = [job for job in case.jobs if owner_key(job) not in case.owners and owner_key(job) not in taken]
    faults: dict[tuple[str, str], tuple[Finding, dict[str, None]]] = {}

    def note(key: str, finding: Finding) -> None:
        faults.setdefault((finding.code, finding.subject), (finding, {}))[1][key] = None

    missing_queue = cache(partial(_missing_queue, case))
    for workload in case.world.pending:
        queue = workload.local_queue_ref
        if case.snapshot.get(queue) is None:
            note(workload.key, missing_queue(queue))
    for job in jobs:
        for finding in _faults_of(case, job, not queued.isdisjoint((job_key(job), owner_key(job)))):
            note(job_key(job), finding)
    findings = [replace(finding, workloads=tuple(sorted(keys))) for _cause, (finding, keys) in sorted(faults.items())]
    why = {**case.snapshot.unreadable, **case.snapshot.unseen}
    if unread := sorted(why.keys() & JOB_KINDS.keys()):
        return Result("unreadable", " ".join(why[kind] for kind in unread), findings)
    count = len(jobs) + len(taken)
    if not count:
        kinds = sorted(JOB_KINDS.keys() & set(case.snapshot.served or ()))
        return Result("none", f"no unfinished job names a queue, in {listing(kinds)}", findings)
    return Result("healthy", f"{counted(count, 'job')} with a queue and a priority class that exist", findings)


def _faults_of(case: Case, job: Obj, has_workload: bool) -> Iterator[Finding]:
    ref, kind = ref_of(job), JOB_KINDS[job["kind"]]
    title, namespace = f"{ref.kind} {ref.name}", f"Namespace/{ref.namespace}"
    if has_workload and not kind.gates_pods:
        return
    intake = Intake(Cursor(job), title, kind, case.snapshot, case.installation)
    try:
        queue = Ref("LocalQueue", ref.namespace, intake.queue())
    except NotQueuedError as error:
        # What has an owner may be queued as part of it, under a framework that is not its own.
        if error.reason == "NamespaceNotOptedIn" or (error.reason == "FrameworkDisabled" and not owner_key(job)):
            subject = namespace if error.reason == "NamespaceNotOptedIn" else f"Framework/{kind.framework}"
            if not has_workload:
                yield Finding("job-not-managed", "error", subject, error.cause, error.remedy)
        return
    yield from (replace(one, severity="error", subject=namespace) for one in intake.warnings(job_key(job)))
    if has_workload:
        return
    faults = [*_missing_priority_class(case, job, title)]
    if case.snapshot.get(queue) is None:
        faults.append(_missing_queue(case, queue))
    yield from faults
    is_overdue = not case.is_recent(seconds_of(job["metadata"].get("creationTimestamp")))
    if not faults and is_overdue and is_suspended(job) and not owner_key(job):
        message = f"{title} is suspended, and Kueue has made no Workload for it."
        yield Finding("job-without-workload", "warning", namespace, message, "Read the job's events and Kueue's log.")


def _missing_priority_class(case: Case, job: Obj, title: str) -> Iterator[Finding]:
    named = PriorityClassRef(WORKLOAD_PRIORITY_CLASS, labels_of(job).get(PRIORITY_CLASS_LABEL, ""))
    if not named.name:
        of_policy = dig(job, "spec", "runPolicy", "schedulingPolicy", "priorityClass")
        named = PriorityClassRef(POD_PRIORITY_CLASS, str(of_policy or _pod_priority_class(job.get("spec"))))
    try:
        if named.name:
            priority_of(title, named, case.snapshot)
    except NotQueuedError as error:
        yield Finding("missing-priority-class", "error", f"{named.kind}/{named.name}", error.cause, error.remedy)


def _pod_priority_class(part: Any) -> str:
    """The first that a pod template names, wherever this kind of job keeps its templates."""
    if isinstance(part, dict) and "containers" in part:
        return str(part.get("priorityClassName") or "")
    children = part.values() if isinstance(part, dict) else part if isinstance(part, list) else ()
    return next(filter(None, map(_pod_priority_class, children)), "")


def _missing_queue(case: Case, queue: Ref) -> Finding:
    message = f'Namespace {queue.namespace} has no LocalQueue "{queue.name}", so what names it is never admitted.'
    if there := [ref.name for ref in case.world.local_queues if ref.namespace == queue.namespace]:
        message += f" It has {listing(there)}."
    remedy = "Create that LocalQueue, or correct the job's queue-name label."
    return Finding("missing-local-queue", "error", str(queue), message, remedy)
