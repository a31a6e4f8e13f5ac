"""Running work that a later submission could evict, where before it could not, or less easily."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

from ....module_utils._k8s.content import quotas_of
from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.kinds import Obj, Ref, dig
from ....module_utils._k8s.quantity import format_amount, value_of
from ....module_utils._k8s.selectors import selects
from ....module_utils._k8s.wording import listing
from ....module_utils._kueue.specs import FlavorResource
from ....module_utils._kueue.workload import Workload
from ..references import parent_of
from ..world import Transition, World, charged_to, queue_ref

_RANKS = {"Never": 0, "LowerPriority": 1, "LowerOrNewerEqualPriority": 2, "Any": 3}


class _Powers(NamedTuple):
    """How far a queue's preemption policies go. More is more."""

    within: int
    reclaim: int
    borrow_below: float  # the highest priority that gives way when it borrows

    @classmethod
    def of(cls, queue: Obj | None) -> _Powers:
        preemption = dig(queue, "spec", "preemption") or {}
        borrowing = preemption.get("borrowWithinCohort") or {}
        highest = borrowing.get("maxPriorityThreshold", math.inf)
        return cls(
            _RANKS[preemption.get("withinClusterQueue") or "Never"],
            _RANKS[preemption.get("reclaimWithinCohort") or "Never"],
            -math.inf if (borrowing.get("policy") or "Never") == "Never" else highest,
        )


def exposed_work(transition: Transition) -> Iterator[Finding]:
    before, after = transition.before, transition.after
    altered = any(change.alters_content or change.ref.kind == "Namespace" for change in transition.changes)
    if not (before.running and after.running and (altered or after.installation.decides_unlike(before.installation))):
        return
    threats = _Threats(before, after)
    for queue, workloads in after.running.items():
        found = {one.key: new for one in workloads if (new := threats.new_to(one, queue))}
        if found:
            yield _exposed(after, queue, list(found), sorted(frozenset().union(*set(found.values()))))


def unreclaimable_loans(transition: Transition) -> Iterator[Finding]:
    """Kueue preempts nothing in an inactive queue, yet goes on counting what it has borrowed."""
    before, after = transition.before, transition.after
    for name, workloads in after.running.items():
        was, now = before.queues.get(name), after.queues.get(name)
        if not (was and was.active and now and not now.active and any(now.borrowed.values())):
            continue
        exposures = (before.exposures.get(workload.key) for workload in workloads)
        if lenders := sorted(set().union(*{one.by for one in exposures if one}) - {name}):
            yield Finding(
                "loan-not-reclaimable",
                "warning",
                str(queue_ref(name)),
                f"While ClusterQueue {name} is inactive, ClusterQueue {listing(lenders)} cannot take back the "
                f"{_borrowed(after, name)} that it has borrowed.",
                "Drain the queue instead, if its lenders cannot wait for its work to end.",
            )


class _Threats:
    def __init__(self, before: World, after: World) -> None:
        self._before, self._after = before, after
        self._cuts = _cuts(before, after)
        self._deep = {world.trees[ref] for world in (before, after) for ref in world.trees if _is_nested(ref, world)}
        self._raised_classes = list(_raised_classes(before, after))
        self._known: dict[tuple[object, ...], frozenset[str]] = {}
        self._sharper = self._sharpened()

    def new_to(self, workload: Workload, queue: str) -> frozenset[str]:
        """The queues that can evict the workload and could not, or can more easily."""
        was, now = self._before.workloads.get(workload.key), self._after.exposures.get(workload.key)
        if not (was and was.admission and now):
            return frozenset()
        earlier = self._before.exposures.get(workload.key)
        old = earlier.by if earlier else ()
        outranked = workload.priority < was.priority or any(
            low <= was.priority and workload.priority <= high and name != workload.priority_class
            for name, low, high in self._raised_classes
        )
        # Workloads of a queue share their tuples of threats, which can be as long as the cohort.
        case = (queue, id(old), id(now.by), outranked, frozenset(charged_to(workload)))
        if case not in self._known:
            self._known[case] = self._judge(queue, set(old), set(now.by), outranked, charged_to(workload))
        return self._known[case]

    def _judge(
        self, queue: str, old: set[str], now: set[str], outranked: bool, used: set[FlavorResource]
    ) -> frozenset[str]:
        outsiders = now - {queue}
        new = outsiders - old
        if old - {queue}:
            new = {name for name in new if not self._only_reclaims_its_own(name)}
        if self._is_squeezed(queue, used) or self._has_lost_standing(queue):
            new |= outsiders
        new |= outsiders & self._sharper
        if outranked:
            new |= {name for name in outsiders if self._heeds_priority(name)}
        was, will_be = (_Powers.of(world.snapshot.get(queue_ref(queue))) for world in (self._before, self._after))
        if queue in now and (outranked or will_be.within > was.within or self._searches_otherwise(queue)):
            new.add(queue)
        return frozenset(new)

    def _sharpened(self) -> set[str]:
        """The queues that preempt in their cohort more readily than they did."""
        before, after = self._before, self._after
        if after.installation.decides_unlike(before.installation):
            return set(after.queues)
        opened = _open_queues(after) - _open_queues(before)
        sharper = set()
        for name in before.queues.keys() & after.queues.keys():
            was, now = (world.snapshot.get(queue_ref(name)) for world in (before, after))
            old, new = _Powers.of(was), _Powers.of(now)
            limits = {} if was is now else _figures(was, now, "borrowingLimit")
            borrows_by_force = after.installation.fair_sharing or new.borrow_below > -math.inf
            if (
                name in opened
                or new.reclaim > old.reclaim
                or new.borrow_below > old.borrow_below
                or self._searches_otherwise(name)
                or (borrows_by_force and any(map(_rose, limits.values())))
                or any(map(_rose, self._weights(name)))
            ):
                sharper.add(name)
        return sharper

    def _searches_otherwise(self, name: str) -> bool:
        """With another order of flavors, or other fungibility, a queue may preempt where it took a free flavor."""
        was, now = (world.snapshot.get(queue_ref(name)) for world in (self._before, self._after))
        if was is now or not was or not now:
            return False
        old, new = (list(dict.fromkeys(flavor for flavor, _resource, _quota in quotas_of(one))) for one in (was, now))
        stops = [
            (fungibility.get("whenCanPreempt") == "MayStopSearch", fungibility.get("preference"))
            for fungibility in (dig(one, "spec", "flavorFungibility") or {} for one in (was, now))
        ]
        return new[: len(old)] != old or (len(new) > 1 and stops[1] not in (stops[0], (False, None)))

    def _weights(self, name: str) -> Iterator[tuple[float, float]]:
        """Under fair sharing, of a queue and each of its cohorts: before and after."""
        queue = self._after.snapshot.get(queue_ref(name))
        if queue and self._after.installation.fair_sharing:
            for ref in (queue_ref(name), *(Ref("Cohort", "", one) for one in self._after.ancestors(parent_of(queue)))):
                yield _weight(self._before.snapshot.get(ref)), _weight(self._after.snapshot.get(ref))

    def _has_lost_standing(self, queue: str) -> bool:
        return any(new < old for old, new in self._weights(queue))

    def _only_reclaims_its_own(self, name: str) -> bool:
        """A new queue that can only take back the quota that it brings adds nothing to what could be lost already."""
        forces = _Powers.of(self._after.snapshot.get(queue_ref(name))).borrow_below > -math.inf
        return not (name in self._before.queues or forces or self._after.installation.fair_sharing)

    def _heeds_priority(self, name: str) -> bool:
        powers = _Powers.of(self._after.snapshot.get(queue_ref(name)))
        return powers.reclaim < _RANKS["Any"] or powers.borrow_below > -math.inf

    def _is_squeezed(self, queue: str, used: set[FlavorResource]) -> bool:
        """Whether more of what the queue borrows can be asked back, because somebody has less quota to lend."""
        was, now = self._before.queues.get(queue), self._after.queues[queue]
        tree = self._after.trees.get(queue_ref(queue))
        if was is None or tree is None:
            return False
        return any(
            now.nominal[key] < was.nominal.get(key, 0)
            or now.contested[key] > was.contested.get(key, 0)
            or tree in self._deep  # where quota sits in the tree decides who may reclaim it
            for key in used & self._cuts.get(tree, set())
            if now.borrowed.get(key)
        )


def _cuts(before: World, after: World) -> dict[Ref, set[FlavorResource]]:
    """For each cohort tree after the change, the quotas of which one of its members, past or present, gives less."""
    cuts: dict[Ref, set[FlavorResource]] = {}
    everything = {key for status in after.queues.values() for key in status.nominal}
    for ref in before.trees.keys() | after.trees.keys():
        was, now = before.snapshot.get(ref), after.snapshot.get(ref)
        if was is now:
            continue
        # Without a Cohort object a cohort has no parent and no limits, so making or deleting one can move quota too.
        moved = parent_of(was or {"kind": ref.kind}) != parent_of(now or {"kind": ref.kind})
        if moved and (was or ref.kind == "Cohort"):
            lost = everything
        else:
            fields = ("nominalQuota", "lendingLimit", *(("borrowingLimit",) if ref.kind == "Cohort" else ()))
            lost = {key for field in fields for key, (old, new) in _figures(was, now, field).items() if new < old}
        for tree in dict.fromkeys((before.trees.get(ref), after.trees.get(ref))):
            cuts.setdefault(tree or ref, set()).update(lost)
    return cuts


def _figures(was: Obj | None, now: Obj | None, field: str) -> dict[FlavorResource, tuple[float, float]]:
    """One field of each quota that was there, before and after. No limit is an infinite one."""
    old, new = (
        {
            (flavor, resource): math.inf if quota.get(field) is None else float(value_of(quota[field]))
            for flavor, resource, quota in quotas_of(holder or {})
        }
        for holder in (was, now)
    )
    return {key: (figure, new.get(key, 0)) for key, figure in old.items()}


def _rose(figures: tuple[float, float]) -> bool:
    return figures[1] > figures[0]


def _weight(holder: Obj | None) -> float:
    weight = dig(holder, "spec", "fairSharing", "weight")
    return 1 if weight is None else float(value_of(weight))


def _is_nested(ref: Ref, world: World) -> bool:
    return ref.kind == "Cohort" and bool(world.cohort_parents[ref.name])


def _raised_classes(before: World, after: World) -> Iterator[tuple[str, int, int]]:
    for ref, now in after.snapshot.of("WorkloadPriorityClass").items():
        was = before.snapshot.get(ref)
        if was and now["value"] > was["value"]:
            yield ref.name, was["value"], now["value"]


def _open_queues(world: World) -> set[str]:
    """The ClusterQueues that somebody can submit to."""
    return {
        name
        for ref, local in world.snapshot.of("LocalQueue").items()
        if (dig(local, "spec", "stopPolicy") or "None") == "None"
        and (queue := world.snapshot.get(queue_ref(name := dig(local, "spec", "clusterQueue") or "")))
        and selects(dig(queue, "spec", "namespaceSelector"), world.namespace_labels(ref.namespace) or {})
    }


def _borrowed(world: World, queue: str) -> str:
    return listing(
        f"{format_amount(resource, amount)} {resource} of {flavor}"
        for (flavor, resource), amount in world.queues[queue].borrowed.items()
        if amount
    )


def _exposed(world: World, queue: str, keys: list[str], threats: list[str]) -> Finding:
    others, borrowed = [name for name in threats if name != queue], _borrowed(world, queue)
    culprits = [f"ClusterQueue {listing(others)}"] if others else []
    culprits += [f"{queue} itself"] if queue in threats else []
    cause = f" The queue then borrows {borrowed}, which can be taken back." if others and borrowed else ""
    return Finding(
        "exposes-running-work",
        "risk",
        str(queue_ref(queue)),
        f"After this change, a submission to {' or to '.join(culprits)} can evict running work of ClusterQueue "
        f"{queue} that was safer before: {listing(keys)}.{cause}",
        "Wait until that work has finished, or leave the queue the quota and the policies that protect it until then.",
        workloads=tuple(keys),
    )
