"""Which queues pause what, so that quota can move with no eviction.

Work above a queue's new quota is borrowed, and any queue of its tree that reclaims could evict it. So those stop
preempting, as do those around a receiver that borrows for want of the quota that is still to come. The giver stops
borrowing, or its backlog would take each place that comes free; and so do the others that would take that place on
loan, only to be evicted when the move ends.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import NamedTuple

from ....module_utils._k8s.kinds import Ref
from ....module_utils._kueue.pauses import Pause, resumed
from ....module_utils._kueue.specs import LOWER_OR_NEWER, NEVER, ClusterQueueSpec, FlavorResource
from ....module_utils._kueue.workload import Workload
from ..world import World, cohort_ref, queue_ref
from .shift import Shift


class Threatened(NamedTuple):
    """What the whole change would do at once, by the names of ClusterQueues."""

    exposed: Collection[str]  # or left over their quota
    victims: Collection[str]
    preemptors: Collection[str]
    their_own: Collection[str]  # those that would preempt their own work

    def __bool__(self) -> bool:
        return bool(self.exposed or self.victims)


def pauses_for(shift: Shift, threatened: Threatened, since: str) -> dict[Ref, Pause]:
    """For each object of the shift. What an earlier step has paused stays so until the move ends."""
    awaited = {ref: _awaited(shift, ref, threatened) for ref in shift.wanted}
    queues = [ref for ref in shift.wanted if ref.kind == "ClusterQueue"]
    victims = set(map(queue_ref, threatened.victims))
    trees = _trees(shift, [*victims, *shift.withheld, *(ref for ref, keys in awaited.items() if keys)])
    contended = _trees(shift, victims) | _trees(shift, (ref for ref in queues if _waits_for_quota(shift, ref)))
    pauses = {ref: Pause(since, awaited=awaited[ref]) for ref in shift.wanted}
    flavors = {key[0] for key in shift.moved.union(*awaited.values(), *(shift.usage(ref) for ref in victims))}
    open_to_others = _open_to_others(shift)
    for ref in queues:
        earlier, borrowing = shift.recorded.get(ref, Pause()), set(awaited[ref])
        is_concerned = not trees.isdisjoint(_trees(shift, [ref]))
        if ref in victims:
            borrowing |= _borrowed(shift, ref) or shift.moved
        elif threatened and is_concerned and shift.tree_of(ref) in contended and _would_borrow(shift, ref):
            borrowing |= shift.moved
        borrowing |= shift.withheld.get(ref, set()) & open_to_others.get(shift.tree_of(ref), set())
        borrowing = (borrowing | earlier.borrowing.keys()) & (shift.final[ref].keys() | shift.present[ref].keys())
        specs = [
            ClusterQueueSpec.of(obj) for obj in (shift.wanted[ref], resumed(shift.live.get(ref) or {"metadata": {}}))
        ]
        reclaims = any(one.reclaim_within_cohort != NEVER and not flavors.isdisjoint(one.flavors) for one in specs)
        # With less to borrow or to take back, a queue would make room among its own work.
        is_short = borrowing or ref in shift.withheld
        stops = earlier.preemption or is_short or (is_concerned and reclaims) or ref.name in threatened.preemptors
        preempts = any({one.reclaim_within_cohort, one.within_cluster_queue} != {NEVER} for one in specs)
        pauses[ref] = replace(pauses[ref], preemption=bool(stops and preempts), borrowing=dict.fromkeys(borrowing, 0))
    is_drained = not any(keys.keys() & _borrowed(shift, ref) for ref, keys in awaited.items())
    return _towards_the_end(shift, threatened, pauses) if is_drained and shift.recorded and not shift.cuts else pauses


def _towards_the_end(shift: Shift, threatened: Threatened, pauses: dict[Ref, Pause]) -> dict[Ref, Pause]:
    """The quota has moved, and still somebody would be evicted if the pauses were lifted."""
    if crowded := pauses.keys() & set(map(queue_ref, threatened.their_own)):
        # Small jobs could keep a large one of higher priority out for ever.
        return pauses | {ref: replace(pauses[ref], admission=True) for ref in crowded}
    victims = pauses.keys() & set(map(queue_ref, threatened.victims))
    if any(pauses[ref].borrowing.keys() & _borrowed(shift, ref) for ref in victims):
        return pauses
    # The first queue that may borrow again would take all that is idle, and lose some of it to the next.
    shares = {queue_ref(name): status.borrowed for name, status in shift.after.queues.items()}
    return pauses | {
        ref: replace(pause, awaited={}, borrowing={key: shares[ref].get(key, 0) for key in pause.borrowing})
        for ref, pause in pauses.items()
        if ref in shares and ref not in shift.leaving
    }


def kept_tight(shift: Shift, pauses: dict[Ref, Pause], loosened: World) -> dict[Ref, Pause]:
    """A queue's pause is eased only if that admits work, which `loosened` shows.

    Who would be evicted at the end depends on the order of the last writes, and that depends on the pauses. Without
    this rule they could be eased and set again for ever.
    """
    backlogs: dict[Ref, list[Workload]] = {}
    for one in sorted(shift.before.pending, key=lambda one: (-one.priority, one.queued_at)):
        if one.key in shift.after.workloads and not shift.after.simulation.never_admissible(one.key):
            backlogs.setdefault(queue_ref(shift.before.simulation.queue_of(one.key) or ""), []).append(one)

    def kept(ref: Ref, pause: Pause) -> Pause:
        earlier, backlog = shift.recorded.get(ref, Pause()), backlogs.get(ref, [])
        is_crowded = earlier.admission and bool(backlog) and _may_preempt_its_own(shift, ref, backlog)
        # The hold is for the first in line, whose place the others would take.
        if any(loosened.workloads[one.key].admission for one in (backlog[:1] if is_crowded else backlog)):
            return pause
        limits = {key: min(limit, earlier.borrowing.get(key, limit)) for key, limit in pause.borrowing.items()}
        return replace(pause, admission=pause.admission or is_crowded, borrowing=limits)

    return {ref: kept(ref, pause) for ref, pause in pauses.items()}


def _may_preempt_its_own(shift: Shift, ref: Ref, backlog: list[Workload]) -> bool:
    """Of the first in the queue's backlog."""
    spec, first = shift.after.queue_specs.get(ref.name), backlog[0]
    policy = spec.within_cluster_queue if spec else NEVER
    others = (*shift.before.running.get(ref.name, ()), *backlog[1:])
    return policy != NEVER and any(
        one.priority < first.priority or (policy == LOWER_OR_NEWER and one.priority == first.priority) for one in others
    )


def with_holds(shift: Shift, pauses: dict[Ref, Pause], while_cutting: bool) -> dict[Ref, Pause]:
    """Another owner's queue cannot be paused. But nothing is preempted in a queue that is held."""
    others = _open_to_others(shift)
    nominal = shift.after_cuts() if while_cutting else shift.after_raises
    changing = _trees(shift, [*shift.cuts, *shift.altered]) if while_cutting else set()

    def is_held(ref: Ref) -> bool:
        moved = set() if changing.isdisjoint(_trees(shift, [ref])) else shift.moved
        keys = moved.union(pauses[ref].awaited, shift.withheld.get(ref, ()))
        within_reach = keys & others.get(shift.tree_of(ref), set())
        return any(shift.usage(ref).get(key, 0) > nominal[ref].get(key, 0) for key in within_reach)

    return {ref: replace(pause, admission=True) if is_held(ref) else pause for ref, pause in pauses.items()}


def awaitable(shift: Shift, name: str) -> set[FlavorResource]:
    """What the queue uses above its new quota. It gains nothing from waiting if there is none."""
    ref = queue_ref(name)
    borrowed = _borrowed(shift, ref) if ref in shift.wanted else set()
    return borrowed & shift.moved or borrowed


def _open_to_others(shift: Shift) -> dict[Ref, set[FlavorResource]]:
    """By cohort tree, what another owner's queues can reclaim."""
    others: dict[Ref, set[FlavorResource]] = {}
    for name, spec in shift.after.queue_specs.items():
        if queue_ref(name) not in shift.wanted and spec.reclaim_within_cohort != NEVER and not spec.stop_policy:
            others.setdefault(shift.tree_of(queue_ref(name)), set()).update(spec.quotas)
    return others


def _awaited(shift: Shift, ref: Ref, threatened: Threatened) -> dict[FlavorResource, int | None]:
    awaited = dict(shift.recorded[ref].awaited) if ref in shift.recorded else {}
    if ref.kind == "ClusterQueue" and ref.name in threatened.exposed and not awaited.keys() & _borrowed(shift, ref):
        awaited = dict.fromkeys(awaitable(shift, ref.name)) | awaited
    # Whatever a giver uses now, it may use all of its quota by the time of the cut.
    return awaited | {key: max(shift.present[ref][key], awaited.get(key) or 0) for key in shift.cuts.get(ref, ())}


def _borrowed(shift: Shift, ref: Ref) -> set[FlavorResource]:
    return {key for key, amount in shift.usage(ref).items() if amount > shift.final[ref].get(key, 0)}


def _trees(shift: Shift, refs: Iterable[Ref]) -> set[Ref]:
    """A queue may be on its way from one to another."""
    return {world.trees[ref] for ref in refs for world in (shift.before, shift.after) if ref in world.trees}


def _waits_for_quota(shift: Shift, ref: Ref) -> bool:
    """Whether it has a backlog, and quota of its own or of its cohort that it does not use."""
    unused = any(shift.final[ref].get(key, 0) > shift.usage(ref).get(key, 0) for key in shift.moved)
    return ref.name in shift.backlogged and (unused or _lives_on_its_cohort(shift, ref))


def _would_borrow(shift: Shift, ref: Ref) -> bool:
    is_eager = ref.name in shift.backlogged or not _borrowed(shift, ref).isdisjoint(shift.moved)
    return is_eager and not _lives_on_its_cohort(shift, ref)


def _lives_on_its_cohort(shift: Shift, ref: Ref) -> bool:
    """A cohort above it gets quota, which it can only have by borrowing."""
    spec = shift.after.queue_specs.get(ref.name)
    return spec is not None and any(cohort_ref(name) in shift.raises for name in shift.after.ancestors(spec.parent))
