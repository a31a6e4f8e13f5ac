"""The cluster as it would be without the pauses of a gradual move."""

from __future__ import annotations

from ....module_utils._kueue.pauses import paused_in, resumed
from ..rehearsal import Rehearsal
from ..world import World


def unpaused(world: World, settled: bool = False) -> World:
    objects = list(map(resumed, paused_in(world.snapshot)))
    if not objects:
        return world
    rehearsal = Rehearsal(world)
    rehearsal.put(objects)
    if settled:
        rehearsal.settle()
    return rehearsal.world()
