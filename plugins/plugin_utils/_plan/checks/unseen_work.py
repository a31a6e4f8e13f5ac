"""Changes in what Kueue takes on, where the snapshot lacks the jobs or pods that they would touch."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from ....module_utils._jobs.kinds import JOB_KINDS
from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.kinds import QUEUE_LABEL
from ....module_utils._k8s.snapshot import Snapshot
from ....module_utils._k8s.wording import listing
from ....module_utils._kueue.priorities import PriorityClassRef, value_of_class
from ....module_utils._kueue.releases import features_of
from ..pods_ready import admitted, is_tightened
from ..uptake_rules import Rules
from ..world import Transition

_CODE = "suspends-unmanaged-jobs"
_DOUBT = "jobs without a Workload could not be seen"
_REMEDY = "Plan against the cluster or a new snapshot, with the right to list its jobs and pods."
_CHECK = "Check that none is running there, or wait until they have ended."


def unseen_jobs(transition: Transition) -> Iterator[Finding]:
    if transition.after is transition.before:
        return
    before, after = transition.rules
    snapshot = before.snapshot
    unseen = _unseen(snapshot, after.frameworks)
    submissions = [job.submission for job in transition.before.jobs.values()]
    # Plain files that hold no job at all were more likely saved without them than from an idle cluster.
    has_jobs = transition.before.jobs or snapshot.lists_pods or any(map(snapshot.of, JOB_KINDS))
    if _takes_all(after):  # and so were files that hold only queued jobs and helpers
        has_jobs = snapshot.lists_pods or any(not (one.workloads or one.is_bystander) for one in submissions)
    if not (unseen or (snapshot.served is None and not has_jobs)):
        return
    had_queues = {ref.namespace for ref in snapshot.of("LocalQueue")}
    further = _unseen(snapshot, after.frameworks - before.frameworks)
    managed = sorted(after.managed & snapshot.named("Namespace").keys())
    for name in managed:
        subject, opts_in = f"Namespace/{name}", name not in before.managed
        if _takes_all(after) and (opts_in or not _takes_all(before)):
            yield Finding(_CODE, "risk", subject, _message("every job", f"namespace {name}"), _CHECK)
        elif opts_in and (unseen or name in had_queues):
            message = _message("the jobs that name a queue", f"namespace {name}")
            remedy, doubt = (_REMEDY, _DOUBT) if unseen else (_CHECK, "")
            yield Finding(_CODE, "warning", subject, message, remedy, doubt=doubt)
        elif name in after.defaulting - before.defaulting and (snapshot.lacks("Pod") or snapshot.lacks("CronJob")):
            message = (
                f"The LocalQueue default takes every new job and pod in namespace {name} that names no queue, "
                "also the pods that replace running ones. The plan cannot see which those are."
            )
            yield Finding(_CODE, "warning", subject, message, _REMEDY, doubt=_DOUBT)
    if further and (already := [name for name in managed if name in before.managed]):
        message = _message(f"{listing(further)} objects", f"namespace {listing(already)}")
        yield Finding(_CODE, "warning", "Kueue/cluster", message, _REMEDY, doubt=_DOUBT)


def helpers_taken_by_default(transition: Transition) -> Iterator[Finding]:
    """Of files that hold a job whose framework is off, and not its pods."""
    if transition.after is transition.before:
        return
    before, after = transition.rules
    if "Pod" not in after.frameworks or before.snapshot.lists_pods:
        return
    for name in sorted(after.defaulting - before.defaulting):
        jobs = ((key, job.submission.ignored) for key, job in transition.before.jobs.items())
        if keys := [key for key, why in jobs if why and why[0] == "FrameworkDisabled" and key.split("/")[1] == name]:
            message = f"The LocalQueue default takes the next pods of {listing(keys)}. The plan cannot see its pods."
            yield Finding(_CODE, "warning", f"Namespace/{name}", message, _REMEDY, doubt=_DOUBT).naming(keys)


def unseen_preemptors(transition: Transition) -> Iterator[Finding]:
    """A job that names a missing priority class has no Workload until the class is there."""
    before, after = transition.rules
    world = transition.after
    for ref in sorted(after.classes - before.classes) if _unseen(before.snapshot, after.frameworks) else ():
        value = value_of_class(PriorityClassRef(ref.kind, ref.name), after.snapshot) or 0
        keys = [
            key
            for key in sorted(world.exposures)
            if world.workloads[key].priority <= value or world.is_reclaimable(key)
        ]
        if keys:
            message = (
                f"A job that names {ref} already gets its Workload now, and could evict {listing(keys)}. "
                "The plan cannot see whether there is such a job."
            )
            yield Finding("not-judged", "warning", str(ref), message, _REMEDY, doubt=_DOUBT).naming(keys)


def unseen_annotations(transition: Transition) -> Iterator[Finding]:
    """A Workload does not show whether its job names the queue by the label."""
    before = transition.before
    was, now = (features_of(one.installation.version).queue_annotation_is_ignored for one in (before, transition.after))
    unseen = _unseen(before.snapshot, transition.rules[1].frameworks) if now and not was else []
    if keys := [key for key in (before.workloads if unseen else ()) if key.partition("/")[0] in unseen]:
        message = (
            f"The new Kueue lets go of a job that has {QUEUE_LABEL} as an annotation and not as a label. "
            f"The plan cannot see whether that is true of {listing(keys)}."
        )
        doubt = "the jobs of the Workloads could not be seen"
        yield Finding("not-judged", "warning", "Kueue/cluster", message, _REMEDY, doubt=doubt).naming(keys)


def unseen_readiness(transition: Transition) -> Iterator[Finding]:
    before = transition.before
    if is_tightened(before.installation, transition.after.installation) and not before.snapshot.lists_pods:
        evicted = {eviction.victim for eviction in transition.evictions}
        if keys := [workload.key for workload, _obj in admitted(before) if workload.key not in evicted]:
            message = f"Gang scheduling evicts {listing(keys)} unless all pods are ready, which the plan cannot see."
            doubt = "the pods of running work could not be seen"
            yield Finding("not-judged", "warning", "Kueue/cluster", message, _REMEDY, doubt=doubt).naming(keys)


def _unseen(snapshot: Snapshot, frameworks: Collection[str]) -> list[str]:
    return sorted(name for name, kind in JOB_KINDS.items() if kind.framework in frameworks and snapshot.lacks(name))


def _takes_all(rules: Rules) -> bool:
    return rules.installation.manage_jobs_without_queue_name and bool(rules.frameworks)


def _message(which: str, where: str) -> str:
    return (
        f"Kueue starts to manage {which} in {where}. It suspends any that runs there without a Workload, "
        "until a queue admits it. The plan cannot see such jobs."
    )
