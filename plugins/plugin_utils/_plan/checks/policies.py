"""Settings that can never have an effect."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.wording import listing
from ....module_utils._kueue.specs import NEVER
from ..world import World, queue_ref

_IDLE = {
    "reclaim-alone": (
        "reclaimWithinCohort is set, but there is no cohort to reclaim from",
        "Put the queue in a cohort, or remove the policy.",
    ),
    "borrow-fair": (
        "borrowWithinCohort is set, but fair sharing does not use it",
        "Remove it, or use Classical preemption.",
    ),
    "borrow-nothing": (
        "borrowWithinCohort is set, but the queue has nothing that it could borrow",
        "Raise a borrowingLimit, list a flavor that the cohort has, or remove the policy.",
    ),
    "weight": (
        "fairSharing.weight is set, but Kueue runs with Classical preemption, which ignores it",
        "Turn on FairSharing, or remove the weight.",
    ),
    "limit": (
        "a borrowingLimit is set, but no other member of the cohort lends that flavor and resource",
        "A queue borrows only the flavors that it lists: list the lender's flavor, with a quota of 0 if need be.",
    ),
}


def ineffective_policies(world: World) -> Iterator[Finding]:
    """One finding for each kind of mistake, since a site that makes one tends to make it in every queue."""
    queues: dict[str, list[str]] = {}
    sizes = Counter(world.trees.values())
    for name in world.queue_specs:
        for fault in _faults(name, world, alone=sizes[world.trees[queue_ref(name)]] == 1):
            queues.setdefault(fault, []).append(str(queue_ref(name)))
    for fault, names in queues.items():
        what, remedy = _IDLE[fault]
        message = f"In {listing(names)}, {what}."
        yield Finding("ineffective-policy", "warning", names[0], message, remedy, extent=dict.fromkeys(names, 1))


def _faults(name: str, world: World, alone: bool) -> Iterator[str]:
    spec, status = world.queue_specs[name], world.queues.get(name)
    if status is None:  # being deleted
        return
    fair = world.installation.fair_sharing
    known = "fair_sharing" not in world.installation.assumed
    borrowable = {key for key, most in status.potential_available.items() if most > status.nominal.get(key, 0)}
    if spec.reclaim_within_cohort != NEVER and not spec.parent:
        yield "reclaim-alone"
    elif spec.borrow_within_cohort:
        if fair:
            yield "borrow-fair"
        elif status.active and not borrowable:
            yield "borrow-nothing"
    if known and not fair and spec.weight != 1:
        yield "weight"
    hopes = {key for key, quota in spec.quotas.items() if quota.borrowing_limit}
    if status.active and not alone and hopes and hopes.isdisjoint(borrowable):
        yield "limit"
