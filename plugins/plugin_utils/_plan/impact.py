"""What a change does to work: the world with it, against the world without it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace

from ...module_utils._k8s.change import Change
from ...module_utils._k8s.kinds import NAMESPACE_NAME_LABEL, Obj, labels_of, name_of
from ...module_utils._kueue.installation import Installation
from ...module_utils._kueue.pauses import paused_in
from .._scheduler.simulation import Eviction
from .later_writes import on_top, opted_in_by_operator
from .outcome import differing
from .pods_ready import PODS_READY_TIMEOUT, timed_out
from .rehearsal import Rehearsal, as_stored
from .world import Transition, World, queue_ref
from .write_order import Write

_UNSEEN_BY_THE_SCHEDULER = ("RoleBinding", "MultiKueueCluster", "MultiKueueConfig")


@dataclass(frozen=True)
class Proposal:
    installation: Installation
    upcoming: Collection[Obj]  # written by others, before the changes
    changes: Collection[Change]
    stages: list[list[Write]]
    jobs: Collection[Obj]
    owner: str
    installation_changes: Collection[Change] = ()  # `installation` and `upcoming` have their effects already
    restarts: bool = False
    now: int = 0  # seconds since the epoch


def left_alone(start: World) -> World:
    rehearsal = Rehearsal(start)
    rehearsal.settle()
    return rehearsal.world()


def transition_of(proposal: Proposal, start: World, baseline: World, at_once: bool = False) -> Transition:
    """`at_once` leaves out what Kueue may do between two writes or in a race, which no verdict may rest on."""
    proposal = replace(proposal, restarts=restarts_kueue(proposal, start))
    writes = proposal.changes or proposal.upcoming or proposal.installation_changes or proposal.restarts
    if not (writes or proposal.jobs):
        return Transition(baseline, baseline, owner=proposal.owner)
    if woken := _woken(proposal, start, baseline) if writes else {}:
        baseline = _asleep(start, woken.values())
    # On a cluster at rest, the baseline is the snapshot with the knowledge of which workloads are inadmissible.
    at_rest = not (woken or baseline.evictions or differing(baseline, start))
    rehearsal = _written(_prepared(baseline if at_rest else start, proposal), proposal)
    rehearsal.submit(proposal.jobs)
    after = _with_timeouts(rehearsal.foreseen(), baseline, proposal)
    if _lifts_the_block(after, baseline):
        baseline = start

    evictions = _of_running(after.evictions, start, baseline.victims)
    counted = baseline.victims | {eviction.victim for eviction in evictions}
    # A gradual move must not even evict what its last writes admit.
    can_evict = (
        not at_once and (baseline.running or any(paused_in(start.snapshot))) and (baseline.pending or after.taken_on)
    )
    stepwise = _write_by_write(_prepared(baseline, proposal), proposal) if can_evict else None
    transient = _of_running(stepwise.evictions, baseline, counted) if stepwise else ()
    named = {eviction.victim for eviction in (*evictions, *transient)}
    may_race = not at_once and start.reserving and (after.simulation.met_a_race or baseline.simulation.met_a_race)
    raced = _raced(proposal, start, named) if may_race else ()
    if stepwise and stepwise.simulation.met_a_race:
        raced += _raced_between_writes(proposal, baseline, {*counted, *named, *(one.victim for one in raced)})
    return Transition(
        baseline,
        after,
        proposal.changes,
        proposal.owner,
        evictions,
        transient,
        stepwise,
        proposal.installation_changes,
        proposal.restarts,
        frozenset(woken),
        raced_evictions=raced,
    )


def restarts_kueue(proposal: Proposal, start: World) -> bool:
    """Kueue reads its settings only when it starts, and queues can be written only once it is installed."""
    served = start.snapshot.served
    installs = bool(proposal.changes) and served is not None and not ("ClusterQueue" in served or start.queue_specs)
    return proposal.restarts or installs or proposal.installation != start.installation


def _prepared(start: World, proposal: Proposal) -> Rehearsal:
    rehearsal = Rehearsal(start)
    rehearsal.reconfigure(proposal.installation, proposal.restarts)
    rehearsal.put(proposal.upcoming)
    return rehearsal


def _written(rehearsal: Rehearsal, proposal: Proposal) -> Rehearsal:
    before = rehearsal.world().snapshot
    rehearsal.write([as_stored(change) for change in proposal.changes])
    rehearsal.settle()
    if later := list(on_top(proposal.installation_changes, rehearsal.world().snapshot)):
        rehearsal.write(later)
        rehearsal.settle()
    if later := list(opted_in_by_operator(proposal.installation_changes, before, rehearsal.world().snapshot)):
        rehearsal.write(later)
        rehearsal.settle()
    return rehearsal


def _write_by_write(rehearsal: Rehearsal, proposal: Proposal) -> World:
    """Kueue may act between any two writes, and on settings that change before the queues do."""
    rehearsal.settle()
    for stage in proposal.stages:
        if stage[0].change.ref.kind not in _UNSEEN_BY_THE_SCHEDULER:
            rehearsal.write([as_stored(write.change) for write in stage])
            rehearsal.settle()
    return rehearsal.world()


def _raced(proposal: Proposal, start: World, named: Collection[str]) -> tuple[Eviction, ...]:
    """What else the change evicts if Kueue goes the other way wherever its timing decides."""
    unchanged, changed = Rehearsal(start), _prepared(start, proposal)
    for rehearsal in (unchanged, changed):
        rehearsal.take_other_way()
    unchanged.settle()
    _written(changed, proposal).submit(proposal.jobs)
    return _of_running(changed.world().evictions, start, {*named, *unchanged.world().victims})


def _raced_between_writes(proposal: Proposal, baseline: World, named: Collection[str]) -> tuple[Eviction, ...]:
    rehearsal = _prepared(baseline, proposal)
    rehearsal.take_other_way()
    return _of_running(_write_by_write(rehearsal, proposal).evictions, baseline, named)


def _woken(proposal: Proposal, start: World, baseline: World) -> dict[str, str]:
    """The baseline's victims that run on for as long as nothing is written, with their queues.

    The baseline tries all waiting work. Kueue has set aside what it tried before, and only an event wakes that.
    """
    preempted = (start.workloads.get(one.victim) for one in baseline.evictions if one.preemptor)
    queues = {one.key: one.admission.cluster_queue for one in preempted if one and one.admission}
    if not queues:
        return {}
    asleep = _asleep(start, queues.values())
    at_once, stepwise = _prepared(asleep, proposal), _prepared(asleep, proposal)
    at_once.wake(_stirred(proposal, start))
    victims = _written(at_once, proposal).world().victims | _write_by_write(stepwise, proposal).victims
    return {key: queue for key, queue in queues.items() if key in victims and key not in asleep.victims}


def _lifts_the_block(after: World, baseline: World) -> bool:
    """Whether work is evicted at once that would run on until some pods are ready, which may be never."""
    present, victims = baseline.simulation.present, baseline.victims & after.victims - after.once_ready
    return present is not None and any(present.workload(key).admission for key in victims)


def _asleep(start: World, queues: Iterable[str]) -> World:
    rehearsal = Rehearsal(start)
    rehearsal.park(set(queues))
    rehearsal.settle()
    return rehearsal.world()


def _stirred(proposal: Proposal, world: World) -> Iterator[str]:
    """The queues whose inadmissible workloads Kueue tries again after a write that means nothing to the model."""
    stored = [as_stored(change) for change in proposal.changes]
    cohorts = world.snapshot.named("Cohort").keys()
    queues = (change.ref for change in stored if change.ref.kind == "ClusterQueue" and change.ref in world.trees)
    roots = {world.trees[ref] for ref in queues if cohorts & set(world.ancestors(world.quota_specs[ref].parent))}
    yield from (name for name in world.queue_specs if world.trees[queue_ref(name)] in roots)
    for obj in (*proposal.upcoming, *(change.after for change in stored if change.after)):
        was = world.namespace_labels(name_of(obj)) if obj["kind"] == "Namespace" else None
        if was and (labels := {**labels_of(obj), NAMESPACE_NAME_LABEL: name_of(obj)}) != was:
            yield from (name for name, one in world.queue_specs.items() if one.selects(labels) and not one.selects(was))


def _with_timeouts(after: World, before: World, proposal: Proposal) -> World:
    """Which of these Kueue evicts is a race, so they count as evicted, and as holding their quota too."""
    keys = (key for key in timed_out(before, proposal.installation, proposal.now) if key not in after.victims)
    workloads = [after.workloads[key] for key in keys if key in after.workloads]
    if not workloads:
        return after
    rehearsal = Rehearsal(after)
    rehearsal.evict([workload.key for workload in workloads], PODS_READY_TIMEOUT)
    rehearsal.settle()
    rehearsal.add(workloads)  # after a delay, and as if they were new
    rehearsal.settle()
    return replace(after, evictions=after.evictions + rehearsal.world().evictions)


def _of_running(evictions: Iterable[Eviction], world: World, known: Collection[str]) -> tuple[Eviction, ...]:
    """The first eviction of each workload that runs in that world, but for those that are known."""
    first: dict[str, Eviction] = {}
    for eviction in evictions:
        victim = world.workloads.get(eviction.victim)
        if victim and victim.admission and victim.key not in known:
            first.setdefault(victim.key, eviction)
    return tuple(first.values())
