"""Flavors under maintenance, and the cluster as it will be afterwards."""

from __future__ import annotations

from dataclasses import replace

from ...module_utils._k8s.kinds import name_of
from ...module_utils._kueue.maintenance import is_tainted, is_under_maintenance, without_maintenance
from .rehearsal import Rehearsal
from .world import Transition, World


def under_maintenance(world: World) -> list[str]:
    return [name_of(flavor) for flavor in world.objects("ResourceFlavor") if is_under_maintenance(flavor)]


def closed_by_quota(world: World) -> set[str]:
    """Those whose quota is zero for the time being, since they could take no taint."""
    flavors = world.snapshot.of("ResourceFlavor").values()
    return {name_of(flavor) for flavor in flavors if is_under_maintenance(flavor) and not is_tainted(flavor)}


def after_maintenance(world: World) -> World:
    """With every flavor open again, before Kueue has acted on that."""
    objects = without_maintenance(world.snapshot)
    if not objects:
        return world
    rehearsal = Rehearsal(world)
    rehearsal.put(objects)
    return rehearsal.world()


def apart_from_maintenance(transition: Transition) -> Transition:
    return replace(transition, before=after_maintenance(transition.before), after=after_maintenance(transition.after))


def held_up(world: World, keys: list[str]) -> set[str]:
    """Of workloads that never start as things stand, those that only lack a flavor under maintenance.

    Not one that has another flavor and is stuck behind such a workload: nobody asked to stop that.
    """
    later = after_maintenance(world) if keys else world
    if later is world:
        return set()
    return {key for key in keys if world.simulation.is_unfit(key) and not later.simulation.is_unfit(key)}
