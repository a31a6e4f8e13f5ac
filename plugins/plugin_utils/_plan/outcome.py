"""A world as the OUTCOME that a plan returns."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping

from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import Obj
from ...module_utils._k8s.quantity import format_amount
from ...module_utils._k8s.snapshot import Snapshot
from ...module_utils._k8s.wording import moment_text
from ...module_utils._kueue.installation import Installation
from ...module_utils._kueue.releases import version_text
from ...module_utils._kueue.specs import FlavorResource
from ...module_utils._kueue.workload import PodSetAssignment, Workload
from .._explain.contributors import of_labels
from .._scheduler.simulation import QueueStatus
from .world import World


def outcome_of(
    world: World,
    keys: Collection[str],
    evictions: list[Obj],
    findings: Iterable[Finding],
    unmodelled: Collection[str],
) -> Obj:
    queues = world.queues if world.simulation.present is None else world.present.queue_statuses()
    return {
        "workloads": {key: state for key in sorted(keys) if (state := state_of(world, key))},
        "evictions": [one | {"once_ready": True} if one["victim"] in world.once_ready else one for one in evictions],
        "cluster_queues": {name: _queue(status) for name, status in queues.items()},
        "findings": [finding.as_data() for finding in findings],
        "unmodelled": sorted(unmodelled),
        "estimate": bool(unmodelled),
    }


def cluster_of(snapshot: Snapshot, installation: Installation, live: bool) -> Obj:
    """Which cluster a plan or a forecast is about."""
    return {
        "id": snapshot.cluster_id,
        "server": snapshot.server,
        "source": "cluster" if live else "snapshot",
        "kueue_version": version_text(installation.version),
        "preemption_policy": "FairSharing" if installation.fair_sharing else "Classical",
        **({} if live else age_of(snapshot)),
    }


def age_of(snapshot: Snapshot) -> Obj:
    """Null where it is unknown. An empty cluster that `snapshot: []` stands for has no age at all."""
    if snapshot.taken_at is None:
        return {"taken_at": None, "age_seconds": None} if snapshot.is_from_files else {}
    return {"taken_at": moment_text(snapshot.taken_at), "age_seconds": snapshot.age}


def differing(world: World, *others: World) -> set[str]:
    """The workloads whose admission is not what it is in any of the other worlds."""
    return {key for key in world.touched if all(_placement(world, key) != _placement(one, key) for one in others)}


def bystanders(world: World) -> set[str]:
    """The simulated jobs that are none of Kueue's business, and that an outcome names only when asked."""
    return {key for key, job in world.jobs.items() if job.submission.is_bystander}


def state_of(world: World, key: str) -> Obj | None:
    """None for a workload that has finished or is gone."""
    if key not in world.workloads:
        return _unqueued(world, key)
    workload = world.present.workload(key)
    if not workload.admission:
        return {"state": "pending", "cluster_queue": world.present.queue_of(key), **world.wait_of(key).as_data()}
    held: Obj = {"cluster_queue": workload.admission.cluster_queue, "pod_sets": _pod_sets(workload)}
    if workload.by_default or workload.ignored_labels:
        held["contributors"] = [one.as_data() for one in of_labels(workload)]
    if workload.admission.checks_passed:
        return {"state": "admitted", **held}
    return {"state": "reserved", **held, **world.wait_of(key).as_data()}


def _placement(world: World, key: str) -> object:
    workload = world.workloads.get(key)
    if workload is None or workload.admission is None:
        return "pending" if workload else key in world.jobs
    return workload.admission.cluster_queue, workload.admission.checks_passed, _pod_sets(workload)


def _pod_sets(workload: Workload) -> Obj:
    assignments = workload.admission.pod_sets if workload.admission else ()
    return {one.name: _pod_set(one) for one in assignments}


def _pod_set(assignment: PodSetAssignment) -> Obj:
    pod_set: Obj = {"count": assignment.count, "flavors": dict(sorted(assignment.flavors.items()))}
    if assignment.placement is not None:
        pod_set["placement"] = dict(assignment.placement)
    return pod_set


def _unqueued(world: World, key: str) -> Obj | None:
    submission = world.jobs[key].submission if key in world.jobs else None
    if submission and submission.ignored:
        return {"state": "ignored", "reason": submission.ignored[0], "message": submission.ignored[1]}
    if submission and submission.refused:
        return {
            "state": "pending",
            "reason": submission.refused[0],
            "message": submission.refused[1],
            "permanent": True,
        }
    return None


def _queue(status: QueueStatus) -> Obj:
    queue: Obj = {"active": status.active, "usage": _amounts(status.usage), "borrowed": _amounts(status.borrowed)}
    if not status.active:
        queue["reason"] = status.reason
    if status.terminating:
        queue["terminating"] = True
    if status.weighted_share is not None:
        queue["weighted_share"] = status.weighted_share
    return queue


def _amounts(amounts: Mapping[FlavorResource, int]) -> Obj:
    by_flavor: Obj = {}
    for (flavor, resource), amount in sorted(amounts.items()):
        if amount:
            by_flavor.setdefault(flavor, {})[resource] = format_amount(resource, amount)
    return by_flavor
