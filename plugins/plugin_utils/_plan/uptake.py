"""What Kueue does with the jobs and pods that a cluster has already: which it takes on, and which it lets go."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from ...module_utils._jobs.jobs import Submission, by_job
from ...module_utils._jobs.kinds import JOB_KINDS, job_kind_of
from ...module_utils._jobs.status import has_ended, is_suspended
from ...module_utils._k8s.kinds import (
    GATED_BY_KUEUE,
    GATED_BY_PARENT,
    QUEUE_LABEL,
    Obj,
    Ref,
    annotations_of,
    awaits_admission,
    dig,
    is_terminating,
    labels_of,
    ref_of,
)
from ...module_utils._k8s.snapshot import Snapshot
from ...module_utils._kueue.controller import is_controller
from ...module_utils._kueue.workload import job_of_key
from .uptake_rules import Rules
from .work import Work


@dataclass(frozen=True)
class TakenOn:
    """A job that was there without a Workload."""

    submission: Submission
    is_stopped: bool  # it ran, and Kueue suspends it


def jobs_taken_on(work: Work, before: Rules, after: Rules, restarts: bool) -> Iterator[TakenOn]:
    """Of the snapshot's jobs without a Workload, oldest first.

    A restart makes Kueue look at every job, also at one that was its own by the rules and that it had overlooked.
    """
    namespaces = before.snapshot.named("Namespace").keys() if restarts else after.changed_namespaces(before)
    for job in by_job(_without_workloads(work, before.snapshot, namespaces)):
        first, kind = job[0], JOB_KINDS[job[0]["kind"]]
        if not _takes_as_a_whole(first, work, after):
            continue
        submission = after.submission_of(job)
        if submission.ignored or not (submission.workloads or submission.refused):
            continue
        was_taken = _takes_as_a_whole(first, work, before)
        was_overlooked = was_taken and restarts and not kind.gates_pods
        if not was_taken or was_overlooked or (submission.workloads and not before.submission_of(job).workloads):
            yield TakenOn(submission, any(map(is_stopped_when_taken, job)))


def is_stopped_when_taken(job: Obj) -> bool:
    """Kueue suspends a job that has no Workload, and deletes such a pod unless it is gated."""
    if job["kind"] == "Pod":
        return GATED_BY_KUEUE in labels_of(job) and not awaits_admission(job)
    return not (JOB_KINDS[job["kind"]].gates_pods or is_suspended(job))


def overlooked(work: Work, rules: Rules) -> Iterator[Obj]:
    """The jobs that are Kueue's by these rules and have no Workload. They get one at their next update."""
    for kind in (name for name, kind in JOB_KINDS.items() if not kind.gates_pods):
        jobs = (job for _ref, job in sorted(rules.snapshot.of(kind).items()))
        yield from (job for job in jobs if _takes_as_a_whole(job, work, rules) and _is_unqueued(job, work))


def with_queued_successors(work: Work, rules: Rules) -> Iterator[Obj]:
    """The pods that run outside the queues, and whose successors go to a LocalQueue."""
    for ref, pod in rules.snapshot.of("Pod").items() if "Pod" in rules.frameworks else ():
        if (ref.namespace in rules.defaulting or QUEUE_LABEL in labels_of(pod)) and rules.queues_successor(pod, work):
            yield pod


def rolled_out(work: Work, before: Rules, after: Rules) -> Iterator[Ref]:
    """The running Deployments and sets whose pod template Kueue's webhook alters at their next update."""
    for job in _unsuspendable(before.snapshot, after.changed_namespaces(before)):
        is_new = after.gates_pods_of(job) and not before.gates_pods_of(job)
        if is_new and not after.leaves_to_an_owner(job, work) and not _was_rolled_out(job, work):
            yield ref_of(job)


def edited_into_a_queue(manifest: Obj, rules: Rules) -> bool:
    """Whether the cluster has this job running outside the queues, and the manifest gives it to Kueue."""
    stored = rules.snapshot.get(ref_of(manifest)) if job_kind_of(manifest) and manifest["kind"] != "Pod" else None
    if stored is None or has_ended(stored) or is_suspended(stored) or dig(stored, "spec", "replicas") == 0:
        return False
    takes = rules.gates_pods_of if JOB_KINDS[stored["kind"]].gates_pods else rules.takes
    return takes(manifest) and not takes(stored)


def refused_updates(work: Work, before: Rules, after: Rules) -> Iterator[Ref]:
    """One webhook gives a Deployment or set the default queue at each update, and the next refuses that change."""
    for job in _unsuspendable(before.snapshot, after.defaulting - before.defaulting):
        if after.takes_new(job) and not after.takes(job) and not after.leaves_to_an_owner(job, work):
            yield ref_of(job)


def next_pods_taken_on(work: Work, before: Rules, after: Rules) -> Iterator[tuple[Ref, list[Submission]]]:
    """The jobs whose pods run outside the queues, and would be queued one by one when they are replaced."""
    namespaces = after.changed_namespaces(before) if "Pod" in after.frameworks or after.implies_pods else ()
    for job, pods in work.pods.items() if namespaces else ():
        if job.namespace not in namespaces or job.kind == "Node":
            continue
        if new := [pod for pod in pods if after.queues_successor(pod, work) and not before.queues_successor(pod, work)]:
            yield job, list(map(after.submission_of_new, new))


def waits_for_nodes(key: str, work: Work, snapshot: Snapshot) -> bool:
    """It has pods and none of them has started, so it loses nothing by queueing."""
    job = job_of_key(key)
    obj = snapshot.get(job)
    pods = _pods_of(obj, work) if obj else work.pods.get(job, [])
    return bool(pods) and all(
        dig(pod, "status", "phase") == "Pending" and not dig(pod, "spec", "nodeName") for pod in pods
    )


def _takes_as_a_whole(job: Obj, work: Work, rules: Rules) -> bool:
    """A pod that bears Kueue's mark is queued whatever made it."""
    return rules.takes(job) and (job["kind"] == "Pod" or not rules.leaves_to_an_owner(job, work))


def _was_rolled_out(job: Obj, work: Work) -> bool:
    """Its template has what the webhook adds, from a time when Kueue managed it."""
    pods = _pods_of(job, work)
    return bool(pods) and all(GATED_BY_PARENT in annotations_of(pod) and work.workload_of(pod) for pod in pods)


def _pods_of(job: Obj, work: Work) -> list[Obj]:
    return [pod for pod in work.pods.get(work.owners(job)[-1], []) if ref_of(job) in work.owners(pod)]


def _unsuspendable(snapshot: Snapshot, namespaces: Collection[str]) -> Iterator[Obj]:
    """The jobs that ask for pods and cannot be suspended."""
    for kind in (name for name, kind in JOB_KINDS.items() if namespaces and kind.gates_pods and name != "Pod"):
        for ref, job in sorted(snapshot.of(kind).items()):
            is_work = ref.namespace in namespaces and not (is_terminating(job) or is_controller(job))
            if is_work and dig(job, "spec", "replicas") != 0:
                yield job


def _without_workloads(work: Work, snapshot: Snapshot, namespaces: Collection[str]) -> list[Obj]:
    found = [
        job
        for kind in (JOB_KINDS if namespaces else ())
        for ref, job in sorted(snapshot.of(kind).items())
        if ref.namespace in namespaces and _is_unqueued(job, work)
    ]
    return sorted(found, key=lambda job: str(job["metadata"].get("creationTimestamp") or ""))


def _is_unqueued(job: Obj, work: Work) -> bool:
    ref = ref_of(job)
    if ref.kind == "Pod":
        if GATED_BY_KUEUE not in labels_of(job) or work.workload_of(job):
            return False
        # The pods of a Deployment have a Workload each. Those of a set share the set's.
        return not is_terminating(job) and work.owners(job)[-1].kind not in ("StatefulSet", "LeaderWorkerSet")
    kind = job_kind_of(job)
    if (
        kind is None
        or has_ended(job)
        or is_terminating(job)
        or not work.workloads.keys().isdisjoint((str(ref), f"{ref}/0"))
    ):
        return False
    pods = _pods_of(job, work) if kind.gates_pods else []
    if ref.kind == "Deployment":
        return not is_controller(job) and not any(GATED_BY_KUEUE in labels_of(pod) for pod in pods)
    return not any(map(work.workload_of, pods))
