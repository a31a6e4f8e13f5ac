"""Which cohort trees a change touches, and what the model lacks there."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator

from ...module_utils._k8s.content import same_content
from ...module_utils._k8s.kinds import WRITTEN_KINDS, Ref
from .outcome import differing
from .world import Transition, World, queue_ref


def unmodelled(transition: Transition, also: Iterable[str] = ()) -> set[str]:
    """Features that bear on the touched trees' workloads, or `also` on these. With no workloads, all there are."""
    worlds, queues = (transition.before, transition.after), touched_queues(transition)
    if not any(world.workloads for world in worlds):
        return set(transition.after.simulation.unmodelled()) if queues else set()
    keys = {key for world in worlds for key in (world.workloads if queues else ()) if _queue(world, key) in queues}
    return unmodelled_for(transition, keys.union(also))


def unmodelled_for(transition: Transition, keys: Collection[str]) -> set[str]:
    worlds = (transition.before, transition.after) if keys else ()
    return {feature for world in worlds for feature in world.simulation.unmodelled(keys)}


def touched_queues(transition: Transition) -> set[str]:
    """Every ClusterQueue of the trees in which Kueue may decide anew."""
    before, after = transition.before, transition.after
    if transition.restarts or before.installation != after.installation:
        return before.queue_specs.keys() | after.queue_specs.keys()
    if before is after:
        return set()
    altered, moved = set(_altered(before, after)), differing(after, before)
    queues: set[str] = set()
    for world in (before, after):
        reached = _with_users(altered, world) | {queue_ref(name) for name in _queues_of(altered, moved, world)}
        roots = {world.trees.get(ref, ref) for ref in reached}
        queues.update(name for name in world.queue_specs if world.trees[queue_ref(name)] in roots)
    return queues


def _altered(before: World, after: World) -> Iterator[Ref]:
    for kind in WRITTEN_KINDS.keys() - {"Namespace", "RoleBinding"}:
        was, now = before.snapshot.of(kind), after.snapshot.of(kind)
        for ref in was.keys() | now.keys() if was is not now else ():
            if ref not in was or ref not in now or not (was[ref] is now[ref] or same_content(was[ref], now[ref])):
                yield ref
    for ref, local in after.local_queues.items():
        if _admits(before, local.cluster_queue, ref.namespace) != _admits(after, local.cluster_queue, ref.namespace):
            yield ref
    # Only topology-aware scheduling looks at nodes.
    for name, flavor in after.flavors.items() if before.snapshot.of("Node") is not after.snapshot.of("Node") else ():
        if flavor.topology and _nodes(before, name) != _nodes(after, name):
            yield Ref("ResourceFlavor", "", name)


def _admits(world: World, queue: str, namespace: str) -> tuple[bool | None, bool]:
    spec = world.queue_specs.get(queue)
    return world.manages(namespace), spec is not None and spec.selects(world.namespace_labels(namespace) or {})


def _nodes(world: World, flavor: str) -> list[object]:
    return [world.snapshot.get(Ref("Node", "", node.name)) for node in world.hardware.of_flavor.get(flavor, ())]


def _with_users(refs: set[Ref], world: World) -> set[Ref]:
    """They, what names them, and so on up to the queues and cohorts."""
    found, todo = set(refs), list(refs)
    for ref in todo:
        users = set(world.named_by.get(ref, ())) - found if ref.kind not in ("ClusterQueue", "Cohort") else set()
        found |= users
        todo += users
    return found


def _queues_of(altered: set[Ref], moved: set[str], world: World) -> set[str]:
    """Those behind the altered LocalQueues, and those of workloads that have moved or whose class is altered."""
    classes = {ref.name for ref in altered if ref.kind == "WorkloadPriorityClass"}
    keys = moved | {key for key, one in (world.workloads.items() if classes else ()) if one.priority_class in classes}
    behind = {world.local_queues[ref].cluster_queue for ref in altered & world.local_queues.keys()}
    return behind | {_queue(world, key) for key in keys & world.workloads.keys()}


def _queue(world: World, key: str) -> str:
    return world.simulation.queue_of(key) or ""
