"""What the plan could not see."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.kinds import Obj
from ....module_utils._k8s.wording import listing
from ....module_utils._kueue.releases import NEWEST_KUEUE, version_text
from ..world import Transition

# Without these, harm cannot be ruled out.
_ESSENTIAL = ("Workload", "Node", "Namespace", "ClusterQueue", "Cohort", "LocalQueue", "ResourceFlavor")


def unreadable_kinds(transition: Transition) -> Iterator[Finding]:
    written = {change.ref.kind for change in transition.changes}
    for kind, why in sorted(transition.before.snapshot.unreadable.items()):
        remedy = f"Give this account the right to list {kind} objects in the whole cluster."
        if kind in written:
            message = f"{kind} objects could not be read, so the plan cannot tell what to write. {why}"
            yield Finding("incomplete-snapshot", "error", kind, message, remedy)
        elif kind in _ESSENTIAL:
            message = f"{kind} objects could not be read, so harm to running work cannot be ruled out. {why}"
            yield Finding("incomplete-snapshot", "risk", kind, message, remedy)
        else:
            message = f"{kind} objects could not be read, so the plan is an estimate. {why}"
            yield Finding("incomplete-snapshot", "warning", kind, message, remedy)


def objects_left_out(transition: Transition) -> Iterator[Finding]:
    """Files that hold part of a cluster would otherwise pass for a quieter one."""
    world = transition.before
    if world.snapshot.served is not None:
        return
    remedy = "Add them from `oc get -A -o yaml`, or save a snapshot with playbooks/snapshot.yml."
    there = Counter(map(world.simulation.queue_of, world.workloads))
    short = [
        name for name, queue in sorted(world.snapshot.named("ClusterQueue").items()) if there[name] < _count(queue)
    ]
    if short:
        message = f"The status of ClusterQueue {listing(short)} counts more workloads than the snapshot has."
        yield Finding("incomplete-snapshot", "risk", "Workload", message, remedy)
    for kind in ("ClusterQueue", "LocalQueue", "ResourceFlavor") if world.snapshot.of("Workload") else ():
        if not world.snapshot.of(kind):
            message = f"The snapshot has Workloads but no {kind}, so harm to them cannot be ruled out."
            yield Finding("incomplete-snapshot", "risk", kind, message, remedy)


def unseen_jobs(transition: Transition) -> Iterator[Finding]:
    """Kueue suspends a running job that it finds without a Workload, and a snapshot has no such jobs."""
    before, after = transition.before, transition.after
    takes_all = after.installation.manage_jobs_without_queue_name
    had_queues = {ref.namespace for ref in before.snapshot.of("LocalQueue")}
    for name in sorted(before.snapshot.named("Namespace")):
        was_managed, is_managed = before.manages(name), after.manages(name)
        takes_more = is_managed and not (was_managed and before.installation.manage_jobs_without_queue_name)
        if (takes_all and takes_more) or (is_managed and not was_managed and name in had_queues):
            which = "every job" if takes_all else "the jobs that name a queue"
            yield Finding(
                "suspends-unmanaged-jobs",
                "risk" if takes_all else "warning",
                f"Namespace/{name}",
                f"Kueue starts to manage {which} in namespace {name}. It suspends any that runs there without a "
                "Workload, until a queue admits it. The plan cannot see such jobs.",
                "Check that none is running there, or wait until they have ended.",
            )


def unknown_version(transition: Transition) -> Iterator[Finding]:
    version = transition.after.installation.version
    if version > NEWEST_KUEUE:
        found, newest = version_text(version), version_text(NEWEST_KUEUE)
        yield Finding(
            "newer-kueue",
            "warning",
            "Kueue/cluster",
            f"Kueue {found} is newer than the model, which predicts what {newest} would do.",
            "Update this collection.",
        )


def unknown_settings(transition: Transition) -> Iterator[Finding]:
    """On a cluster with work to lose, it matters whether the preemption policy was read or guessed."""
    world = transition.after
    if world.snapshot.served is not None and transition.before.running and "fair_sharing" in world.installation.assumed:
        yield Finding(
            "settings-assumed",
            "warning",
            "Kueue/cluster",
            "Kueue's configuration was not found, so the plan assumes Classical preemption.",
            "State the version and the preemption policy in the `scheduler` option.",
        )


def _count(queue: Obj) -> int:
    status = queue.get("status") or {}
    reserving: int = status.get("reservingWorkloads") or status.get("admittedWorkloads") or 0
    return reserving + int(status.get("pendingWorkloads") or 0)
