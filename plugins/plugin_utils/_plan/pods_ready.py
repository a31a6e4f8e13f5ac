"""Running work that gang scheduling evicts when it is turned on, or when its timeout is cut."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._k8s.kinds import Obj, condition_of, dig, is_true, owners_of
from ...module_utils._kueue.installation import Installation
from ...module_utils._kueue.workload import Workload
from ...module_utils._kueue.workload_objects import seconds_of
from .world import World

PODS_READY_TIMEOUT = "PodsReadyTimeout"
RESTART_SECONDS = 120  # allowed from the plan until the new controller runs


def is_tightened(before: Installation, after: Installation) -> bool:
    return after.gang_scheduling != "None" and (
        before.gang_scheduling == "None" or after.pods_ready_timeout < before.pods_ready_timeout
    )


def timed_out(world: World, installation: Installation, now: int) -> Iterator[str]:
    """One controller notes that a Workload's pods are ready, and another evicts it for the lack of that note.

    After a restart they race, so work that is past the timeout may be evicted however well it runs.
    """
    if not is_tightened(world.installation, installation):
        return
    pods: dict[str | None, list[Obj]] = {}
    for pod in world.snapshot.of("Pod").values():
        pods.setdefault(world.work.workload_of(pod), []).append(pod)
    for workload, obj in admitted(world):
        was_ready = is_true(condition_of(obj, "PodsReady"))
        age = now - seconds_of(dig(condition_of(obj, "Admitted"), "lastTransitionTime"))
        # Nothing reports on the pods of a Workload that has no job.
        is_overdue = age + RESTART_SECONDS >= installation.pods_ready_timeout or not owners_of(obj)
        lacks_pods = world.snapshot.lists_pods and _lacks_pods(workload, pods.get(workload.key, []))
        if (is_overdue and not was_ready) or lacks_pods:
            yield workload.key


def admitted(world: World) -> Iterator[tuple[Workload, Obj]]:
    """Of the snapshot's Workloads, those that run and go on running."""
    for workload in world.reserving:
        obj = world.work.workloads.get(workload.key)
        if obj and is_true(condition_of(obj, "Admitted")) and workload.key not in world.victims:
            yield workload, obj


def _lacks_pods(workload: Workload, pods: list[Obj]) -> bool:
    wanted = sum(pod_set.count for pod_set in workload.admission.pod_sets) if workload.admission else 0
    return sum(map(_is_ready, pods)) < wanted


def _is_ready(pod: Obj) -> bool:
    ready = condition_of(pod, "Ready")
    return is_true(ready) if ready else bool(dig(pod, "status", "phase") == "Running")
