"""Work that will never start."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ....module_utils._k8s.finding import Finding, Severity
from ....module_utils._k8s.wording import listing
from ....module_utils._kueue.workload import Workload
from ..maintenance import after_maintenance, held_up, under_maintenance
from ..rehearsal import unstopped
from ..world import Transition, World

_STRANDS: tuple[str, Severity] = ("strands-pending-work", "risk")


def stranded_work(transition: Transition) -> Iterator[Finding]:
    """Judged workload by workload: a repair may move work that was stranded already to another queue."""
    before, after = transition.before, transition.after
    waiting = [workload for workload in after.pending if workload.key in before.workloads]
    stranded = [workload for workload in waiting if after.simulation.never_admissible(workload.key)]
    old = [workload for workload in stranded if _is_stranded(before, workload.key)]
    yield from never_starting(after, (one for one in stranded if not _is_stranded(before, one.key)), *_STRANDS)
    if old and after is not before:
        # A hold or maintenance that was there already must not hide that the work could not start once it is lifted.
        was, will_be = (after_maintenance(unstopped(world)) for world in (before, after))
        hidden = {one.key for one in old if _is_stranded(will_be, one.key) and not _is_stranded(was, one.key)}
        yield from never_starting(will_be, (one for one in old if one.key in hidden), *_STRANDS)
        old = [workload for workload in old if workload.key not in hidden]
    if transition.owner is not None:
        yield from never_starting(after, old, "never-admitted", "warning")


def hopeless_submissions(transition: Transition) -> Iterator[Finding]:
    before, after = transition.before, transition.after
    for key, job in after.jobs.items():
        if before.jobs.get(key) is job and transition.owner is None:
            continue
        submission = job.submission
        yield from submission.findings
        if submission.ignored and not submission.is_bystander:
            remedy = "See that its namespace is opted in, its framework is on, and it names a LocalQueue."
            yield Finding("job-not-managed", "warning", key, submission.ignored[1], remedy, workloads=(key,))
        elif submission.refused:
            remedy = "Correct the job, or add what it names."
            yield Finding("job-refused", "warning", key, submission.refused[1], remedy, workloads=(key,))
    new = (workload for workload in after.pending if workload.key not in before.workloads)
    yield from never_starting(
        after, (one for one in new if after.simulation.never_admissible(one.key)), "never-admitted", "warning"
    )


def eviction_loops(world: World) -> Iterator[Finding]:
    keys = sorted(key for key in world.loop if key in world.workloads)
    if keys:
        yield Finding(
            "eviction-loop",
            "risk",
            min(queue_subject(world, world.workloads[key]) for key in keys),
            f"Kueue never settles: it keeps admitting and evicting {listing(keys)}, so none of them gets far.",
            "Give them different priorities, take out partial admission, or let one of the queues preempt less.",
        ).naming(keys)


def never_starting(world: World, workloads: Iterable[Workload], code: str, severity: Severity) -> Iterator[Finding]:
    by_queue: dict[str, list[str]] = {}
    workloads = sorted(workloads, key=lambda workload: workload.queued_at)
    paused, waiting = held_up(world, [workload.key for workload in workloads]), dict[str, list[str]]()
    for workload in workloads:
        (waiting if workload.key in paused else by_queue).setdefault(queue_subject(world, workload), []).append(
            workload.key
        )
    for subject, keys in sorted(waiting.items()):
        yield waits_for_maintenance(world, subject, keys)
    lead = "After this change, " if severity == "risk" else ""
    for subject, keys in sorted(by_queue.items()):
        wait = world.explainer.explain(keys[0])
        message = f"{lead}{listing(keys)} will not start. {f'{keys[0]}: ' if len(keys) > 1 else ''}{wait.message}"
        # The cause of a wait that cannot end names all its blockers.
        yield Finding(code, severity, subject, message, wait.remedy).naming(keys, also=wait.blockers)


def waits_for_maintenance(world: World, subject: str, keys: list[str]) -> Finding:
    message = f"{listing(keys)} will wait for the end of maintenance on {listing(under_maintenance(world))}."
    remedy = "If that is too long, give the queue quota in another flavor that suits this work."
    return Finding("waits-for-maintenance", "warning", subject, message, remedy).naming(keys)


def queue_subject(world: World, workload: Workload) -> str:
    name = world.simulation.queue_of(workload.key)
    return f"ClusterQueue/{name}" if name else f"LocalQueue/{workload.namespace}/{workload.local_queue}"


def _is_stranded(world: World, key: str) -> bool:
    return not world.workloads[key].admission and world.simulation.never_admissible(key)
