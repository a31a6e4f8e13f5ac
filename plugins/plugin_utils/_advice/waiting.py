"""For which jobs to wait, so that the goals are met with no eviction. Each answer is played on the model."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from ...module_utils._k8s.kinds import Obj
from ...module_utils._kueue.pauses import is_paused, pause_of, resumed
from ...module_utils._kueue.quotas import nominal_of
from .._plan.assessment import Assessment
from .._plan.gradual.lifting import unpaused
from .._plan.gradual.move import while_it_waits
from .._plan.rehearsal import Rehearsal
from .._plan.world import World, charged_to, queue_ref, usage_of
from .situation import Situation
from .trials import are_admitted

_MOST_ROUNDS = 16  # of letting work end and Kueue settle
_MOST_TO_SPARE = 300  # workloads in the cluster, up to which jobs are ended and spared one by one


def without_a_change(situation: Situation) -> list[str] | None:
    """Nobody knows which jobs end first, so these are few that would do: the largest on the quota that is lacking."""
    world = situation.untouched
    if world.victims - situation.baseline.victims or not set(situation.to_admit) <= world.workloads.keys():
        return None
    if any(n > nominal_of(world.snapshot.get(ref) or {}).get(key, 0) for (ref, key), n in situation.guaranteed.items()):
        return None
    if any(map(world.simulation.never_admissible, (one.key for one in world.pending if one.key in situation.to_admit))):
        return None
    queues = {situation.queue_of(key) for key in situation.to_admit}
    trees = set(map(situation.tree_of, queues))
    keys = {key for demand in situation.demands()[0] for _ref, key in demand}
    near = [one for one in situation.baseline.reserving if situation.tree_of(situation.queue_of(one.key)) in trees]
    sizes = {
        one.key: situation.meter.loss([one.key], situation.baseline).gpus for one in near if charged_to(one) & keys
    }
    order = sorted(sizes.keys() - set(situation.to_admit), key=lambda key: (-sizes[key], key))
    ended = _ended(situation, world, order, len(order) // _MOST_ROUNDS + 1 if len(order) < 4 * _MOST_ROUNDS else 1)
    for key in reversed(ended or ()) if len(world.workloads) <= _MOST_TO_SPARE else ():
        fewer = [one for one in ended or () if one != key]
        ended = _ended(situation, world, fewer, len(fewer) // _MOST_ROUNDS + 1) or ended
    return ended


def in_a_gradual_move(situation: Situation, direct: Assessment, victims: Collection[str]) -> list[str] | None:
    """The victims, and what more must end because other work takes their place first."""
    meanwhile, draining = while_it_waits(direct)
    before = direct.transition.before
    rehearsal = Rehearsal(before)
    rehearsal.put(meanwhile)
    rehearsal.settle()
    rehearsal.submit(direct.request.desired.jobs)
    if rehearsal.world().victims:
        return None
    first = [one.key for one in before.reserving if one.key in victims]
    others = [one for name in draining for one in before.running.get(name, ()) if one.key not in victims]
    others.sort(key=lambda one: (-sum(usage_of([one]).values()), one.key))
    order = [*first, *(one.key for one in others if one.key not in situation.to_admit)]
    batch = len(first) // (_MOST_ROUNDS // 2 if len(before.workloads) <= _MOST_TO_SPARE else 2) + 1
    layout = [resumed(one) for one in meanwhile if is_paused(one)]
    return _ended(situation, rehearsal.world(), order, batch, layout, len(first))


def _ended(
    situation: Situation, world: World, order: Sequence[str], batch: int, layout: Sequence[Obj] = (), least: int = 0
) -> list[str] | None:
    """The first of these that have to end. Once the `least` have, `layout` is written as soon as that does no harm."""
    rehearsal = Rehearsal(world)
    for done in (0, *range(least % batch or batch, min(len(order), _MOST_ROUNDS * batch) + batch, batch)):
        rehearsal.end(order[max(done - batch, 0) : done])
        rehearsal.settle()
        now = rehearsal.world()
        if now.victims:
            return None
        is_met = situation.to_admit and are_admitted(situation.to_admit, now)
        if is_met or (layout and done >= least and _admits_harmlessly(situation, now, layout)):
            return list(order[:done])
    return None


def _admits_harmlessly(situation: Situation, world: World, layout: Sequence[Obj]) -> bool:
    for name, status in unpaused(world).queues.items():
        awaited = pause_of(world.snapshot.get(queue_ref(name))).awaited
        if any(status.excess.values()) or any(
            status.usage[key] > status.nominal[key] for key in awaited.keys() & status.usage
        ):
            return False
    rehearsal = Rehearsal(world)
    rehearsal.put(layout)
    rehearsal.settle()
    return not rehearsal.world().victims and are_admitted(situation.to_admit, rehearsal.world())
