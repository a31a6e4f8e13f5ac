"""Whether Kueue would queue a job. This is asked before it is created: a job that Kueue ignores runs outside quota."""

from __future__ import annotations

from .._jobs import jobs
from .._jobs.cursor import Cursor, MalformedJobError
from .._jobs.intake import Intake, NotQueuedError
from .._jobs.kinds import is_bare_workload, job_kind_of
from .._k8s.errors import BadInput, ClusterError
from .._k8s.kinds import DEFAULT_LOCAL_QUEUE, PLACEHOLDER_QUEUE, QUEUE_LABEL, Obj, dig, labels_of, ref_of
from .._k8s.snapshot import Snapshot
from .._k8s.wording import did_you_mean, listing
from .._kueue.installation import Installation


def framework_of(job: Obj) -> str | None:
    kind = job_kind_of(job)
    return kind.framework if kind else None


def queue_of(job: Obj) -> str:
    return (dig(job, "spec", "queueName") if is_bare_workload(job) else labels_of(job).get(QUEUE_LABEL)) or ""


def choose_queue(named: str, namespace: str, snapshot: Snapshot) -> str:
    """Where none is named: the namespace's only LocalQueue, or the one that Kueue itself would choose."""
    known = sorted(ref.name for ref in snapshot.of("LocalQueue") if ref.name != PLACEHOLDER_QUEUE)
    if named and (named in known or "LocalQueue" in snapshot.unreadable):
        return named
    if not named and (len(known) == 1 or DEFAULT_LOCAL_QUEUE in known):
        return known[0] if len(known) == 1 else DEFAULT_LOCAL_QUEUE
    remedy = f"Set queue to one of its LocalQueues: {listing(known)}." if known else "Add the namespace to a team."
    if "LocalQueue" in snapshot.unreadable:
        raise BadInput(f"No queue is named, and none can be looked up in {namespace}.", "Set queue.")
    if known and not named:
        raise BadInput(f"No queue is named, and the namespace {namespace} has several.", remedy)
    message = f"The namespace {namespace} has no LocalQueue {named}{did_you_mean(named, known)}".rstrip()
    raise ClusterError(message, remedy, reason="LocalQueueNotFound")


def require_queued(job: Obj, snapshot: Snapshot, installation: Installation) -> list[str]:
    """Raises unless Kueue would make a Workload of the job. Returns warnings."""
    ref = ref_of(job)
    verdict: tuple[str, str] | None = None
    if kind := job_kind_of(job):
        try:
            Intake(Cursor(job), f"{ref.kind} {ref.name}", kind, snapshot, installation).queue()
        except NotQueuedError as error:
            verdict = error.reason, str(error)
        except MalformedJobError as error:
            verdict = "Invalid", f"{error}. {error.remedy}"
    submission = jobs.submit(job, snapshot, installation)
    verdict = verdict or submission.ignored or submission.refused
    if verdict and verdict[0] not in ("PriorityClassUnreadable", jobs.NOT_SIMULATED):
        outcome = "is in no queue" if "uid" in job["metadata"] else "was not created, as this would happen"
        raise ClusterError(f"{ref} {outcome}: {verdict[1]}", reason=verdict[0])
    return [f"{finding.message} {finding.remedy}" for finding in submission.findings if not finding.doubt]
