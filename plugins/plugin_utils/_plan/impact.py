"""What a change does to work: the world with it, against the world without it."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from ...module_utils._k8s.change import Change
from ...module_utils._k8s.kinds import Obj
from ...module_utils._kueue.installation import Installation
from .._scheduler.simulation import Eviction
from .later_writes import on_top
from .outcome import differing
from .rehearsal import Rehearsal, as_stored
from .world import Transition, World
from .write_order import Write

_UNSEEN_BY_THE_SCHEDULER = ("RoleBinding", "ProvisioningRequestConfig", "MultiKueueCluster", "MultiKueueConfig")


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


def left_alone(start: World) -> World:
    rehearsal = Rehearsal(start)
    rehearsal.settle()
    return rehearsal.world()


def transition_of(proposal: Proposal, start: World, baseline: World) -> Transition:
    writes = proposal.changes or proposal.upcoming or proposal.installation_changes or proposal.restarts
    if not (writes or proposal.jobs) and proposal.installation == start.installation:
        return Transition(baseline, baseline, owner=proposal.owner)
    # On a cluster at rest, the baseline is the snapshot with the knowledge of which workloads are inadmissible.
    at_rest = not (baseline.evictions or differing(baseline, start))
    rehearsal = _prepared(baseline if at_rest else start, proposal)
    rehearsal.write([as_stored(change) for change in proposal.changes])
    rehearsal.settle()
    if later := list(on_top(proposal.installation_changes, rehearsal.world().snapshot)):
        rehearsal.write(later)
        rehearsal.settle()
    rehearsal.submit(proposal.jobs)
    after = rehearsal.world()

    evictions = _of_running(after.evictions, start, baseline.victims)
    counted = baseline.victims | {eviction.victim for eviction in evictions}
    stepwise = _write_by_write(proposal, baseline)
    transient = _of_running(stepwise.evictions, baseline, counted) if stepwise else ()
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
    )


def _prepared(start: World, proposal: Proposal) -> Rehearsal:
    rehearsal = Rehearsal(start)
    rehearsal.reconfigure(proposal.installation)
    rehearsal.put(proposal.upcoming)
    return rehearsal


def _write_by_write(proposal: Proposal, baseline: World) -> World | None:
    """Kueue may act between any two writes, and on settings that change before the queues do."""
    if not (baseline.pending and baseline.running):
        return None
    rehearsal = _prepared(baseline, proposal)
    rehearsal.settle()
    for stage in proposal.stages:
        if stage[0].change.ref.kind not in _UNSEEN_BY_THE_SCHEDULER:
            rehearsal.write([as_stored(write.change) for write in stage])
            rehearsal.settle()
    return rehearsal.world()


def _of_running(evictions: Iterable[Eviction], world: World, known: Collection[str]) -> tuple[Eviction, ...]:
    """The first eviction of each workload that runs in that world, but for those that are known."""
    first: dict[str, Eviction] = {}
    for eviction in evictions:
        victim = world.workloads.get(eviction.victim)
        if victim and victim.admission and victim.key not in known:
            first.setdefault(victim.key, eviction)
    return tuple(first.values())
