"""Which queues must be seen to become Active after an apply."""

from __future__ import annotations

from collections.abc import Iterable

from ...module_utils._k8s.kinds import Obj, Ref, condition_of, dig, is_terminating
from .world import Transition, World, queue_ref


def queues_to_verify(wanted: Iterable[Ref], transition: Transition) -> list[Ref]:
    """Those that are written, and those that an interrupted run may have left unverified."""
    written = {change.ref for change in transition.changes}
    return sorted(
        ref
        for ref in wanted
        if ref.kind in ("ClusterQueue", "LocalQueue")
        and (ref in written or not _is_active(transition.before.snapshot.get(ref)))
        and _should_be_active(ref, transition.after)
    )


def _is_active(queue: Obj | None) -> bool:
    active = condition_of(queue or {}, "Active") or {}
    return active.get("status") == "True" and active.get("observedGeneration") == dig(queue, "metadata", "generation")


def _should_be_active(ref: Ref, world: World) -> bool:
    """Not one that is stopped on purpose, nor one whose old fault the plan has reported."""
    queue = world.snapshot.get(ref)
    if queue is None or is_terminating(queue) or ref in world.stopped:
        return False
    if ref.kind == "LocalQueue":
        return _should_be_active(queue_ref(world.local_queues[ref].cluster_queue), world)
    return world.queues[ref.name].active
