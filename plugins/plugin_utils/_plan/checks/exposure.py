"""Running work that a later submission could evict, where before it could not, or less easily."""

from __future__ import annotations

import math
from collections.abc import Iterator

from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.kinds import Ref, annotations_of
from ....module_utils._k8s.marks import BEFORE_MAINTENANCE
from ....module_utils._k8s.quantity import format_amount
from ....module_utils._k8s.wording import listing
from ....module_utils._kueue.specs import (
    ANY,
    IMPLICIT_COHORT,
    LOWER_OR_NEWER,
    NEVER,
    ClusterQueueSpec,
    FlavorResource,
    QuotaSpec,
)
from ....module_utils._kueue.workload import Workload
from ..gradual.lifting import once_moved
from ..maintenance import after_maintenance, under_maintenance
from ..world import Transition, World, charged_to, cohort_ref, queue_ref
from .backlog import Backlog

_RANKS = {NEVER: 0, "LowerPriority": 1, LOWER_OR_NEWER: 2, ANY: 3}  # how far a policy of preemption goes
_NO_QUEUE = ClusterQueueSpec.of({})


def exposed_work(transition: Transition) -> Iterator[Finding]:
    before, after = transition.before, transition.after
    altered = any(change.alters_content or change.ref.kind == "Namespace" for change in transition.changes)
    altered = altered or any(BEFORE_MAINTENANCE in annotations_of(one.after) for one in transition.changes if one.after)
    was, now = before.installation, after.installation
    if not (before.running and after.running and (altered or now.decides_unlike(was) or now.version != was.version)):
        return
    running = {one.key for one in before.reserving}
    before = once_moved(before, transition.changes)  # moves_cut_short judges what the pauses were to protect
    if under_maintenance(before) and not under_maintenance(after):
        before = after_maintenance(before)  # work is no more exposed for the end of a pause
    backlog = Backlog(before, after)
    threats = _Threats(before, after, backlog)
    for queue, workloads in after.running.items():
        found = {one.key: new for one in workloads if one.key in running and (new := threats.new_to(one, queue))}
        at_risk = {
            key: new
            for key, by in found.items()
            if (new := by & {queue} if backlog.shields(after.workloads[key], queue) else by)
        }
        if at_risk:
            yield _exposed(after, queue, list(at_risk), sorted(frozenset().union(*set(at_risk.values()))))
        elif found:
            yield _admitted_on_loan(after, queue, [one.key for one in backlog.admitted[queue]])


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
    def __init__(self, before: World, after: World, backlog: Backlog) -> None:
        self._before, self._after, self._backlog = before, after, backlog
        self._cuts = _cuts(before, after)
        self._deep = {
            world.trees[cohort_ref(name)]
            for world in (before, after)
            for name, parent in world.cohort_parents.items()
            if parent
        }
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
        goes_first = self._backlog.is_paid_for_by(workload, queue)
        # Workloads of a queue share their tuples of threats, which can be as long as the cohort.
        case = (queue, id(old), id(now.by), outranked, goes_first, frozenset(charged_to(workload)))
        if case not in self._known:
            self._known[case] = self._judge(queue, set(old), set(now.by), outranked, goes_first, charged_to(workload))
        return self._known[case]

    def _judge(
        self, queue: str, old: set[str], now: set[str], outranked: bool, goes_first: bool, used: set[FlavorResource]
    ) -> frozenset[str]:
        outsiders = now - {queue}
        new = outsiders - old
        if old - {queue}:
            new = {name for name in new if not self._only_reclaims_its_own(name)}
        if goes_first or self._is_squeezed(queue, used) or self._has_lost_standing(queue):
            new |= outsiders
        new |= outsiders & self._sharper
        if outranked:
            new |= {name for name in outsiders if self._heeds_priority(name)}
        was, will_be = (_RANKS[spec.within_cluster_queue] for spec in self._specs(queue))
        if queue in now and (outranked or will_be > was or self._searches_otherwise(queue)):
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
            was, now = self._specs(name)
            limits = {} if was is now else _figures(was, now, "borrowing_limit")
            borrows_by_force = after.installation.fair_sharing or now.borrow_within_cohort
            if (
                name in opened
                or _RANKS[now.reclaim_within_cohort] > _RANKS[was.reclaim_within_cohort]
                or _highest_when_borrowing(now) > _highest_when_borrowing(was)
                or self._searches_otherwise(name)
                or (borrows_by_force and any(new > old for old, new in limits.values()))
                or any(new > old for old, new in self._weights(name))
            ):
                sharper.add(name)
        return sharper

    def _specs(self, name: str) -> tuple[ClusterQueueSpec, ClusterQueueSpec]:
        """Before and after. A queue that is not there preempts nothing."""
        return self._before.queue_specs.get(name, _NO_QUEUE), self._after.queue_specs.get(name, _NO_QUEUE)

    def _searches_otherwise(self, name: str) -> bool:
        """With another order of flavors, or other fungibility, a queue may preempt where it took a free flavor."""
        was, now = self._specs(name)
        if was is _NO_QUEUE or now is _NO_QUEUE:
            return False
        if self._after.installation.ranks_flavors_unlike(self._before.installation, bool(now.preference)) and any(
            len(group.flavors) > 1 for group in now.resource_groups
        ):
            return True
        if was is now:
            return False
        old, new = (list(dict.fromkeys(flavor for flavor, _resource in spec.quotas)) for spec in (was, now))
        stopped, stops = ((not spec.preempting_tries_next, spec.preference) for spec in (was, now))
        return new[: len(old)] != old or (len(new) > 1 and stops not in (stopped, (False, "")))

    def _weights(self, name: str) -> Iterator[tuple[float, float]]:
        """Under fair sharing, of a queue and each of its cohorts: before and after."""
        spec = self._after.queue_specs.get(name)
        if spec and self._after.installation.fair_sharing:
            for ref in (queue_ref(name), *map(cohort_ref, self._after.ancestors(spec.parent))):
                yield _quota_spec(self._before, ref).weight, _quota_spec(self._after, ref).weight

    def _has_lost_standing(self, queue: str) -> bool:
        return any(new < old for old, new in self._weights(queue))

    def _only_reclaims_its_own(self, name: str) -> bool:
        """A new queue that can only take back the quota that it brings adds nothing to what could be lost already."""
        forces = self._specs(name)[1].borrow_within_cohort
        return not (name in self._before.queues or forces or self._after.installation.fair_sharing)

    def _heeds_priority(self, name: str) -> bool:
        _was, spec = self._specs(name)
        return spec.reclaim_within_cohort != ANY or spec.borrow_within_cohort

    def _is_squeezed(self, queue: str, used: set[FlavorResource]) -> bool:
        """Whether more of what the queue borrows can be asked back, because somebody has less quota to lend."""
        was, now = self._before.queues.get(queue), self._after.queues[queue]
        tree = self._after.tree_of_queue(queue)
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
        was, now = _quota_spec(before, ref), _quota_spec(after, ref)
        if was is now:
            continue
        # Without a Cohort object a cohort has no parent and no limits, so making or deleting one can move quota too.
        if was.parent != now.parent and (ref in before.trees or ref.kind == "Cohort"):
            lost = everything
        else:
            fields = ("nominal", "lending_limit", *(("borrowing_limit",) if ref.kind == "Cohort" else ()))
            lost = {key for field in fields for key, (old, new) in _figures(was, now, field).items() if new < old}
        for tree in dict.fromkeys((before.trees.get(ref), after.trees.get(ref))):
            cuts.setdefault(tree or ref, set()).update(lost)
    return cuts


def _quota_spec(world: World, ref: Ref) -> QuotaSpec:
    return world.quota_specs.get(ref, IMPLICIT_COHORT)


def _figures(was: QuotaSpec, now: QuotaSpec, field: str) -> dict[FlavorResource, tuple[float, float]]:
    """One field of each quota that was there, before and after. No limit is an infinite one."""
    old, new = (
        {key: math.inf if (figure := getattr(quota, field)) is None else figure for key, quota in spec.quotas.items()}
        for spec in (was, now)
    )
    return {key: (figure, new.get(key, 0)) for key, figure in old.items()}


def _highest_when_borrowing(spec: ClusterQueueSpec) -> float:
    """The highest priority that gives way to the queue when it borrows."""
    return spec.max_priority_threshold if spec.borrow_within_cohort else -math.inf


def _raised_classes(before: World, after: World) -> Iterator[tuple[str, int, int]]:
    for ref, now in after.snapshot.of("WorkloadPriorityClass").items():
        was = before.snapshot.get(ref)
        if was and now["value"] > was["value"]:
            yield ref.name, was["value"], now["value"]


def _open_queues(world: World) -> set[str]:
    """The ClusterQueues that somebody can submit to."""
    return {
        local.cluster_queue
        for ref, local in world.local_queues.items()
        if not local.stop_policy
        and world.queue_specs.get(local.cluster_queue, _NO_QUEUE).selects(world.namespace_labels(ref.namespace) or {})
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
    ).naming(keys)


def _admitted_on_loan(world: World, queue: str, keys: list[str]) -> Finding:
    return Finding(
        "exposes-running-work",
        "warning",
        str(queue_ref(queue)),
        f"After this change ClusterQueue {queue} borrows {_borrowed(world, queue)} to admit {listing(keys)}. "
        "Its lenders can evict that work again. The work that runs in the queue now would keep its quota.",
        "Give the queue a borrowing limit, if its work should wait rather than be evicted.",
    ).naming(keys)
