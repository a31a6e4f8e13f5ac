"""What a change does to other owners' queues in the same cohort tree."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.kinds import OWNER_LABEL, Ref, labels_of
from ....module_utils._k8s.quantity import format_amount
from ....module_utils._k8s.wording import listing
from ....module_utils._kueue.specs import FlavorResource
from ..world import Transition, World
from .writes import other_owner

_Losses = dict[tuple[str, FlavorResource], int]  # by what is lost, and of which flavor and resource

_GUARANTEED, _REACH = "that it can count on", "that it can borrow"


def shared_cohorts(transition: Transition) -> Iterator[Finding]:
    """What can be preempted there is found by exposed_work."""
    before, after = transition.before, transition.after
    altered = {change.ref for change in transition.changes if change.alters_content and transition.owner is not None}
    roots = [{world.trees[ref] for ref in altered & world.trees.keys()} for world in (before, after)]
    neighbours: dict[Ref, list[str]] = {}
    for ref in sorted(before.trees.keys() & after.trees.keys()) if any(roots) else ():
        is_shared = before.trees[ref] in roots[0] or after.trees[ref] in roots[1]
        is_queue = ref.kind == "ClusterQueue" and ref.name in before.queues and ref.name in after.queues
        if is_shared and is_queue and labels_of(after.snapshot.of(ref.kind)[ref]).get(OWNER_LABEL) != transition.owner:
            neighbours.setdefault(after.trees[ref], []).append(ref.name)
    for root, names in sorted(neighbours.items()):
        yield from _reported(transition, root, names)


def _reported(transition: Transition, root: Ref, names: list[str]) -> Iterator[Finding]:
    before, after = transition.before, transition.after
    queues = after.snapshot.named("ClusterQueue")
    owners = {name: other_owner(queues[name], transition.owner) for name in names}
    work = _work_by_queue(after)
    losses = {name: lost for name in names if (lost := _losses(before, after, name))}
    # A queue with no owner may well be the reader's own, made by hand.
    if not (losses or any(owners.values())):
        return
    is_busy = any(after.tree_of_queue(name) == root for name in work)
    costly = {
        name: lost
        for name, lost in losses.items()
        if owners[name] and (name in work or (is_busy and any(what == _GUARANTEED for what, _key in lost)))
    }
    shared = listing(f"ClusterQueue {name} of {owners[name] or 'no owner'}" for name in costly or losses or names)
    facts = [f"{name} loses {_told(lost)}" for name, lost in (costly or losses).items()]
    keys = [key for name in costly for key in work.get(name, ())]
    message = f"This change bears on {root}, which is shared with {shared}."
    message += f" ClusterQueue {'; '.join(facts[:5])}{' and so on' if facts[5:] else ''}." if facts else ""
    message += f" That is felt by {listing(keys)}." if keys else ""
    yield Finding(
        "affects-other-owner",
        "risk" if costly else "warning",
        str(root),
        message,
        "Agree on it with that owner, or use a cohort of your own. A borrowingLimit of 0 leaves their quota alone.",
        extent={
            f"{name} {'/'.join(key)} {what}": n for name, lost in costly.items() for (what, key), n in lost.items()
        },
    ).naming(keys)


def _losses(before: World, after: World, name: str) -> _Losses:
    was, now = before.queues[name], after.queues[name]
    figures = {
        _GUARANTEED: (was.guaranteed, now.guaranteed),
        _REACH: (was.potential_available, now.potential_available),
    }
    return {
        (what, key): lost
        for what, (old, new) in figures.items()
        for key in sorted(old)
        if (lost := old[key] - new.get(key, 0)) > 0
    }


def _work_by_queue(world: World) -> dict[str, list[str]]:
    by_queue: dict[str, list[str]] = {}
    for key in world.workloads:
        by_queue.setdefault(world.simulation.queue_of(key) or "", []).append(key)
    return by_queue


def _told(lost: _Losses) -> str:
    return listing(
        f"{format_amount(resource, amount)} {resource} of {flavor} {what}"
        for (what, (flavor, resource)), amount in lost.items()
    )
