"""Work that a change brings under Kueue, or takes from it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from ....module_utils._jobs.jobs import Submission
from ....module_utils._jobs.kinds import JOB_KINDS
from ....module_utils._jobs.status import is_suspended
from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.kinds import QUEUE_LABEL, Obj, dig, ref_of
from ....module_utils._k8s.wording import listing
from ....module_utils._kueue.workload import Workload
from ....module_utils._kueue.workload_objects import key_of
from ..maintenance import apart_from_maintenance, under_maintenance
from ..rehearsal import Rehearsal
from ..uptake import (
    edited_into_a_queue,
    jobs_taken_on,
    next_pods_taken_on,
    overlooked,
    refused_updates,
    rolled_out,
    waits_for_nodes,
    with_queued_successors,
)
from ..uptake_rules import Rules
from ..world import Transition, World
from .waiting import waits_for_maintenance

_Submit = Callable[[Rules, Obj], Submission]


@dataclass
class _Taken:
    """The jobs of one namespace."""

    suspended: list[str] = field(default_factory=list)
    rolled_out: list[str] = field(default_factory=list)
    next_pods_wait: list[str] = field(default_factory=list)
    stuck: dict[str, str] = field(default_factory=dict)  # why those of them never start again

    @property
    def keys(self) -> set[str]:
        return {*self.suspended, *self.rolled_out, *self.next_pods_wait}

    def without(self, keys: set[str]) -> _Taken:
        suspended, rolled_out, waiting = (
            [key for key in each if key not in keys] for each in (self.suspended, self.rolled_out, self.next_pods_wait)
        )
        return _Taken(suspended, rolled_out, waiting, self.stuck)


def work_taken_on(transition: Transition) -> Iterator[Finding]:
    before, after = transition.before, transition.after
    if after is before:
        return
    by_namespace: dict[str, _Taken] = {}
    for key, job in after.taken_on.items():
        if before.taken_on.get(key) is job:
            continue
        yield from (finding for finding in job.submission.findings if finding.doubt)
        if job.is_stopped:
            taken = by_namespace.setdefault(_namespace_of(key), _Taken())
            taken.suspended.append(key)
            taken.stuck |= _stuck(key, [job.submission], after)
    for key, edited in after.jobs.items():
        manifest = edited.manifests[0]
        if before.jobs.get(key) is not edited and edited_into_a_queue(manifest, transition.rules[1]):
            taken = by_namespace.setdefault(_namespace_of(key), _Taken())
            (taken.rolled_out if JOB_KINDS[manifest["kind"]].gates_pods else taken.suspended).append(key)
            taken.stuck |= _stuck(key, [edited.submission], after)
    for key in _suspended_then_let_go(transition):
        taken = by_namespace.setdefault(_namespace_of(key), _Taken())
        taken.suspended.append(key)
        taken.stuck[key] = "The settings are written before its namespace opts out. Opt it out in an earlier run."
    for key in map(str, rolled_out(before.work, *transition.rules)):
        taken = by_namespace.setdefault(_namespace_of(key), _Taken())
        taken.rolled_out.append(key)
        taken.stuck |= _stuck(key, [after.taken_on[key].submission] if key in after.taken_on else [], after)

    later, next_pods = _with_next_pods(transition)
    for key, submissions in next_pods.items():
        workloads = [later.workloads[one.key] for submission in submissions for one in submission.workloads]
        if any(one.refused for one in submissions) or not all(one.admission for one in workloads):
            taken = by_namespace.setdefault(_namespace_of(key), _Taken())
            taken.next_pods_wait.append(key)
            taken.stuck |= _stuck(key, submissions, later)
    for namespace, taken in sorted(by_namespace.items()):
        idle = {key for key in taken.keys - taken.stuck.keys() if waits_for_nodes(key, before.work, before.snapshot)}
        if idle:
            yield _not_started(namespace, sorted(idle))
        if taken.keys - idle:
            yield _suspension(namespace, taken.without(idle))
    yield from _later_evictions(after, later, _with_next_runs(transition, later))


def updates_refused(transition: Transition) -> Iterator[Finding]:
    for namespace, keys in _by_namespace(map(str, refused_updates(transition.before.work, *transition.rules))):
        message = (
            f"Kueue refuses every update of {listing(keys)} while pods are ready: it adds the LocalQueue default "
            "to what names no queue, and the queue of running work cannot change."
        )
        remedy = "Give the LocalQueue another name, or make that work anew once the LocalQueue is there."
        yield Finding("job-refused", "warning", f"Namespace/{namespace}", message, remedy).naming(keys)


def next_runs_stranded(transition: Transition) -> Iterator[Finding]:
    """A CronJob's runs are new jobs. They may have to wait their turn, but not for ever."""
    jobs = _cron_jobs(transition)
    stuck = dict(_newly_stuck(jobs, transition, Rules.next_run_of))
    if jobs and (under_maintenance(transition.before) or under_maintenance(transition.after)):
        for_good = dict(_newly_stuck(jobs, apart_from_maintenance(transition), Rules.next_run_of))
        yield from (waits_for_maintenance(transition.after, key, [key]) for key in stuck if key not in for_good)
        stuck = for_good
    for key, why in stuck.items():
        message = f"After this change, the next runs of {key} will not start. {why}"
        remedy = "Correct its job template first, or suspend the CronJob."
        yield Finding("strands-pending-work", "risk", key, message, remedy).naming([key])


def unqueued_work_stranded(transition: Transition) -> Iterator[Finding]:
    """Work that is older than the rules runs outside the queues, but has to get through one some day."""
    before, after = transition.before, transition.after
    if after is before:
        return
    work, rules = before.work, transition.rules[0]
    jobs = {str(ref_of(job)): job for job in overlooked(work, rules)}
    jobs = {key: job for key, job in jobs.items() if key not in after.taken_on and key not in after.workloads}
    remedy = "Make this change when that work has ended, or leave its queue open to it."
    for key, why in _newly_stuck(jobs, transition, lambda rules, job: rules.submission_of([job])):
        message = f"{key} has no Workload yet. Kueue suspends it at its next update, and then never admits it. {why}"
        code = "strands-pending-work" if is_suspended(jobs[key]) else "strands-running-work"
        yield Finding(code, "risk", key, message, remedy).naming([key])
    pods = {str(ref_of(pod)): pod for pod in with_queued_successors(work, rules)}
    stuck = _newly_stuck(pods, transition, Rules.submission_of_new)
    for key, why in {str(work.owners(pods[key])[-1]): why for key, why in stuck}.items():
        message = f"The pods of {key} run outside the queues. One that replaces them is queued, and never admitted."
        yield Finding("strands-running-work", "risk", key, f"{message} {why}", remedy).naming([key])


def _cron_jobs(transition: Transition) -> dict[str, Obj]:
    """Those that go on making runs, less those that the manifests have too."""
    before, after = transition.before, transition.after
    found = sorted(before.snapshot.of("CronJob").items()) if after is not before else ()
    return {str(ref): job for ref, job in found if not dig(job, "spec", "suspend") and str(ref) not in after.jobs}


def _newly_stuck(jobs: dict[str, Obj], transition: Transition, submit: _Submit) -> list[tuple[str, str]]:
    """Those that only the change keeps from ever starting, each with the reason."""
    stuck = _stuck_if_submitted(jobs, transition.after, transition.rules[1], submit)
    already = _stuck_if_submitted({key: jobs[key] for key in stuck}, transition.before, transition.rules[0], submit)
    return sorted((key, why) for key, why in stuck.items() if key not in already)


def _stuck_if_submitted(jobs: dict[str, Obj], world: World, rules: Rules, submit: _Submit) -> dict[str, str]:
    runs = {key: submit(rules, job) for key, job in jobs.items()}
    if workloads := [workload for run in runs.values() for workload in run.workloads]:
        rehearsal = Rehearsal(world)
        rehearsal.add(workloads)
        world = rehearsal.world()
    stuck: dict[str, str] = {}
    for key, run in runs.items():
        never_resumed = is_suspended(dig(jobs[key], "spec", "jobTemplate") or {})
        stuck |= {key: run.ignored[1]} if run.ignored and never_resumed else _stuck(key, [run], world)
    return stuck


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
    found = next_pods_taken_on(transition.before.work, *transition.rules)
    next_pods = {str(job): submissions for job, submissions in found if str(job) not in after.taken_on}
    if not next_pods:
        return after, {}
    rehearsal = Rehearsal(after)
    rehearsal.add(one for submissions in next_pods.values() for each in submissions for one in each.workloads)
    rehearsal.settle()
    return rehearsal.world(), next_pods


def _with_next_runs(transition: Transition, world: World) -> World:
    """Once every CronJob whose runs got no Workload until now has made one."""
    before, after = transition.rules
    cron_jobs = _cron_jobs(transition)
    namespaces = after.changed_namespaces(before) if cron_jobs else ()
    jobs = (job for key, job in cron_jobs.items() if _namespace_of(key) in namespaces)
    runs = (after.submission_of_new(job) for job in jobs if not before.submission_of_new(job).workloads)
    if not (workloads := [workload for run in runs for workload in run.workloads]):
        return world
    rehearsal = Rehearsal(world)
    rehearsal.add(workloads)
    rehearsal.settle()
    return rehearsal.world()


def _suspended_then_let_go(transition: Transition) -> list[str]:
    """Kueue restarts with its new settings before the namespaces are written."""
    before, after = transition.rules
    between = Rules(before.snapshot, after.installation)
    leaving = between.managed - after.managed if transition.restarts else frozenset()
    jobs = jobs_taken_on(transition.before.work, before, between, restarts=True) if leaving else ()
    keys = (job.submission.key for job in jobs if job.is_stopped)
    return [key for key in keys if _namespace_of(key) in leaving and key not in transition.after.taken_on]


def _later_evictions(after: World, *later: World) -> Iterator[Finding]:
    evictions = [one for world in later if world is not after for one in world.evictions]
    running = {one.key for one in after.reserving} if evictions else set()
    preemptors = {one.victim: one.preemptor for one in evictions if one.victim in running}
    for namespace, keys in _by_namespace(preemptors):
        yield Finding(
            "exposes-running-work",
            "risk",
            f"Namespace/{namespace}",
            f"The next pods or runs of work that is outside the queues are queued, and then evict {listing(keys)}: "
            f"what follows {preemptors[keys[0]]} does, for one.",
            "Give their queue room for them first, or move them to a namespace that has not opted in.",
        ).naming(keys)


def _not_started(namespace: str, keys: list[str]) -> Finding:
    message = f"Kueue starts to manage {listing(keys)}, whose pods wait for nodes. The next ones must queue."
    remedy = "Update or restart that work right after this change, before its pods start."
    return Finding("suspends-unmanaged-jobs", "warning", f"Namespace/{namespace}", message, remedy).naming(keys)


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
