"""The cluster as it would be without the pauses of a gradual move."""

from __future__ import annotations

from collections.abc import Iterable

from ....module_utils._k8s.change import Change
from ....module_utils._kueue.pauses import paused_in, resumed
from ....module_utils._kueue.quotas import nominal_of
from ..impact import left_alone
from ..rehearsal import Rehearsal
from ..world import World


def unpaused(world: World) -> World:
    """Before Kueue has acted on that."""
    objects = list(map(resumed, paused_in(world.snapshot)))
    if not objects:
        return world
    rehearsal = Rehearsal(world)
    rehearsal.put(objects)
    return rehearsal.world()


def once_moved(world: World, changes: Iterable[Change]) -> World:
    """After Kueue has, and without the queues to be deleted whose quota the move has taken already."""
    if (lifted := unpaused(world)) is world:
        return world
    deleted = (one for one in changes if one.action == "delete" and one.ref.kind == "ClusterQueue")
    rehearsal = Rehearsal(lifted)
    rehearsal.delete([one.ref for one in deleted if not any(nominal_of(one.obj).values())])
    return left_alone(rehearsal.world())
