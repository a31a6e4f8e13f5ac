"""Work that a change brings under Kueue, or takes from it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from ....module_utils._jobs.jobs import Submission
from ....module_utils._jobs.kinds import JOB_KINDS, is_suspended
from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.kinds import QUEUE_LABEL, dig
from ....module_utils._k8s.wording import listing
from ....module_utils._kueue.workload import Workload
from ....module_utils._kueue.workload_objects import key_of
from ..rehearsal import Rehearsal
from ..uptake import next_pods_taken_on
from ..world import Transition, World


@dataclass
class _Taken:
    """The jobs of one namespace."""

    suspended: list[str] = field(default_factory=list)
    rolled_out: list[str] = field(default_factory=list)
    next_pods_wait: list[str] = field(default_factory=list)
    stuck: dict[str, str] = field(default_factory=dict)  # why those of them never start again


def work_taken_on(transition: Transition) -> Iterator[Finding]:
    before, after = transition.before, transition.after
    by_namespace: dict[str, _Taken] = {}
    for key, job in after.taken_on.items():
        if before.taken_on.get(key) is job:
            continue
        yield from (finding for finding in job.submission.findings if finding.doubt)
        if job.was_running:
            taken = by_namespace.setdefault(_namespace_of(key), _Taken())
            (taken.rolled_out if job.gates_pods else taken.suspended).append(key)
            taken.stuck |= _stuck(key, [job.submission], after)

    later, next_pods = _with_next_pods(transition)
    for key, submissions in next_pods.items():
        workloads = [later.workloads[one.key] for submission in submissions for one in submission.workloads]
        if any(one.refused for one in submissions) or not all(one.admission for one in workloads):
            taken = by_namespace.setdefault(_namespace_of(key), _Taken())
            taken.next_pods_wait.append(key)
            taken.stuck |= _stuck(key, submissions, later)
    yield from (_suspension(namespace, taken) for namespace, taken in sorted(by_namespace.items()))
    yield from _evictions_by_next_pods(after, later)


def next_runs_stranded(transition: Transition) -> Iterator[Finding]:
    """A CronJob's runs are new jobs. They may have to wait their turn, but not for ever."""
    cron_jobs = transition.before.snapshot.of("CronJob")
    if not cron_jobs or transition.after is transition.before:
        return
    before, after = transition.rules
    namespaces = after.changed_namespaces(before)
    runs = {
        str(ref): (before.submission_of_new(job), after.submission_of_new(job), dig(job, "spec", "jobTemplate") or {})
        for ref, job in sorted(cron_jobs.items())
        if ref.namespace in namespaces and not dig(job, "spec", "suspend")
    }
    rehearsal = Rehearsal(transition.after)
    rehearsal.add(one for was, now, _run in runs.values() if was.ignored for one in now.workloads)
    later = rehearsal.world()
    stuck: dict[str, str] = {}
    for key, (was, now, run) in runs.items():
        if was.ignored and not is_suspended(run):
            stuck |= _stuck(key, [now], later)
        elif was.workloads and now.ignored and is_suspended(run):
            stuck[key] = now.ignored[1]
    for namespace, keys in _by_namespace(stuck):
        message = f"After this change, the next runs of {listing(keys)} will not start. {stuck[keys[0]]}"
        remedy = "Correct the job template first, or suspend the CronJob."
        yield Finding("strands-pending-work", "risk", f"CronJob/{namespace}", message, remedy).naming(keys)


def work_let_go(transition: Transition) -> Iterator[Finding]:
    """Kueue's scheduler goes on with a Workload whose job no controller starts, stops or sees end."""
    before, after = transition.rules
    if before.installation == after.installation and before.managed <= after.managed:
        return
    causes: dict[str, str] = {}
    for key, workload in transition.before.workloads.items():
        kind = _kind_of_job(key, transition.before)
        if kind in JOB_KINDS and key in transition.after.workloads and not before.why_let_go(kind, workload):
            causes[key] = after.why_let_go(kind, workload)
    for namespace, keys in _by_namespace(key for key, cause in causes.items() if cause):
        workloads = [transition.before.workloads[key] for key in keys]
        yield from _let_go(f"Namespace/{namespace}", workloads, causes)


def _let_go(subject: str, workloads: list[Workload], causes: dict[str, str]) -> Iterator[Finding]:
    def lead(keys: list[str]) -> str:
        return f"Kueue lets go of {listing(keys)}, as {listing(sorted({causes[key] for key in keys}))}."

    remedy = "Make this change when that work has ended or is deleted. To keep more from coming, hold its queue."
    if keys := [one.key for one in workloads if one.admission]:
        message = f"{lead(keys)} That work runs on, but cannot be preempted, and keeps its quota after it has ended."
        yield Finding("abandons-running-work", "risk", subject, message, remedy).naming(keys)
    if keys := [one.key for one in workloads if not one.admission and one.local_queue]:
        message = f"{lead(keys)} That work stays suspended or gated for ever, and is given quota all the same."
        yield Finding("strands-pending-work", "risk", subject, message, remedy).naming(keys)
    if keys := [one.key for one in workloads if not one.admission and not one.local_queue]:
        message = f"{lead(keys)} That work is held for naming no queue, and this change does not release it."
        remedy = f"Label it {QUEUE_LABEL}=<LocalQueue>, or submit it again."
        yield Finding("job-not-managed", "warning", subject, message, remedy).naming(keys)


def _with_next_pods(transition: Transition) -> tuple[World, dict[str, list[Submission]]]:
    """The world once every pod that Kueue would now queue has been replaced."""
    after = transition.after
    found = next_pods_taken_on(transition.before.work, *transition.rules) if after is not transition.before else ()
    next_pods = {str(job): submissions for job, submissions in found if str(job) not in after.taken_on}
    if not next_pods:
        return after, {}
    rehearsal = Rehearsal(after)
    rehearsal.add(one for submissions in next_pods.values() for each in submissions for one in each.workloads)
    rehearsal.settle()
    return rehearsal.world(), next_pods


def _evictions_by_next_pods(after: World, later: World) -> Iterator[Finding]:
    running = {one.key for one in after.reserving} if later is not after else set()
    preemptors = {one.victim: one.preemptor for one in later.evictions if one.victim in running}
    for namespace, keys in _by_namespace(preemptors):
        yield Finding(
            "exposes-running-work",
            "risk",
            f"Namespace/{namespace}",
            f"Pods that run outside the queues are queued when they are replaced, and then evict {listing(keys)}: "
            f"the successor of {preemptors[keys[0]]} does, for one.",
            "Give their queue room for them first, or move them to a namespace that has not opted in.",
        ).naming(keys)


def _suspension(namespace: str, taken: _Taken) -> Finding:
    sentences = [f"Kueue starts to manage work that runs outside its queues in namespace {namespace}."]
    if taken.suspended:
        sentences.append(f"It suspends {listing(taken.suspended)}, at once or at the next update, which ends the pods.")
    if taken.rolled_out:
        sentences.append(f"The next update of {listing(taken.rolled_out)} replaces the pods with ones that must queue.")
    if taken.next_pods_wait:
        sentences.append(f"The next pods of {listing(taken.next_pods_wait)} are queued, and are not admitted.")
    if taken.stuck:
        sentences.append(f"No queue ever admits {listing(taken.stuck)}. {next(iter(taken.stuck.values()))}")
    remedy = (
        "Make this change when that work has ended, or move the work to a namespace that Kueue does not manage. "
        "If it may start over, see first that it names a LocalQueue with room for it."
    )
    finding = Finding("suspends-unmanaged-jobs", "risk", f"Namespace/{namespace}", " ".join(sentences), remedy)
    return finding.naming(taken.suspended, taken.rolled_out, taken.next_pods_wait, also=list(taken.stuck)[:1])


def _stuck(key: str, submissions: Iterable[Submission], world: World) -> dict[str, str]:
    """The job with the reason why it never starts, or nothing."""
    for submission in submissions:
        if submission.refused and not any(finding.doubt for finding in submission.findings):
            return {key: submission.refused[1]}
        for each in submission.workloads:
            workload = world.workloads.get(each.key)
            if workload and not workload.admission and world.simulation.never_admissible(each.key):
                return {key: world.explainer.explain(each.key).message}
    return {}


def _kind_of_job(key: str, world: World) -> str:
    """The slices of an elastic job go by their own names."""
    stored = world.work.workloads.get(key) if key.startswith("Workload/") else None
    return (key_of(stored) if stored else key).partition("/")[0]


def _namespace_of(key: str) -> str:
    return key.split("/")[1]


def _by_namespace(keys: Iterable[str]) -> list[tuple[str, list[str]]]:
    by_namespace: dict[str, list[str]] = {}
    for key in sorted(keys):
        by_namespace.setdefault(_namespace_of(key), []).append(key)
    return sorted(by_namespace.items())
