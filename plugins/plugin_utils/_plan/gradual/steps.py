"""The steps of a gradual move that need no wait, each rehearsed on the cluster as the one before leaves it."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

from ....module_utils._k8s.kinds import Obj, Ref
from ....module_utils._kueue.pauses import Pause, paused, resumed
from ....module_utils._kueue.quotas import nominal_of
from ..._inputs.desired_state import Desired, Unwritten
from ..assessment import Assessment, Request, assess, changes_of
from ..rehearsal import as_stored
from .choosing import kept_tight, with_holds
from .offer import harms_of, victims_of
from .shift import Amounts, Shift

Pauses = dict[Ref, Pause]


class Step(NamedTuple):
    name: str
    objects: dict[Ref, Obj]


class Rehearsed(NamedTuple):
    name: str
    assessment: Assessment


class Way(NamedTuple):
    steps: list[Rehearsed]
    pauses: Pauses
    in_the_way: set[str]  # the work that one more step would evict


def over_idle_quota(request: Request, shift: Shift, since: str) -> Way | None:
    """No queue has to pause, and the raises can follow as the last step."""
    pauses = {
        ref: Pause(since, awaited={key: shift.present[ref][key] for key in shift.cuts.get(ref, ())})
        for ref in shift.wanted
    }
    steps = _rehearsed(request, [Step("cut", _objects(request, shift, pauses, shift.after_cuts()))])
    is_harmless = not any(harms_of(step.risks) or victims_of(step) for _name, step in steps)
    return Way(steps, {}, set()) if steps and is_harmless else None


def with_pauses(request: Request, shift: Shift, pauses: Pauses, not_for_quota: Collection[str]) -> Way:
    """It ends before a step that would evict anybody but the victims of the rest of the change."""
    steps = _rehearsed(request, steps_of(request, shift, pauses))
    while steps and not shift.cuts:
        if (kept := kept_tight(shift, pauses, steps[-1].assessment.transition.after)) == pauses:
            break
        pauses, steps = kept, _rehearsed(request, steps_of(request, shift, kept))
    if steps and steps[0].name == "pause" and victims_of(steps[0].assessment):
        # One queue's limit can make another preempt before its own pause is written.
        alone = {
            ref: replace(shift.recorded.get(ref, Pause(one.since)), preemption=one.preemption)
            for ref, one in pauses.items()
        }
        steps = _rehearsed(request, [_pausing(shift, alone), *steps_of(request, shift, pauses)])
    for count, (_name, step) in enumerate(steps):
        if victims := victims_of(step).difference(not_for_quota):
            return Way(steps[:count], pauses, victims)
    return Way(steps, pauses, set())


def steps_of(request: Request, shift: Shift, pauses: Pauses) -> list[Step]:
    cutting, raising = (with_holds(shift, pauses, while_cutting=flag) for flag in (bool(shift.cuts), False))
    steps = [Step("raise", _objects(request, shift, raising, shift.after_raises))]
    if shift.cuts:
        steps.insert(0, Step("cut", _objects(request, shift, cutting, shift.after_cuts())))
    beginning = (
        ref
        for ref, pause in pauses.items()
        if (pause.preemption and not shift.recorded.get(ref, Pause()).preemption) or (pause and not shift.recorded)
    )
    if shift.cuts or any(ref in shift.live for ref in beginning):
        steps.insert(0, _pausing(shift, cutting))
    return steps


def _pausing(shift: Shift, pauses: Pauses) -> Step:
    objects = {}
    for ref, obj in shift.live.items():
        was_pruned = shift.recorded.get(ref, Pause()).is_pruned
        objects[ref] = _with(resumed(obj), pauses[ref], shift.present[ref], was_pruned)
    return Step("pause", objects)


def _objects(request: Request, shift: Shift, pauses: Pauses, amounts: Amounts) -> dict[Ref, Obj]:
    objects = {ref: _with(obj, pauses[ref], amounts[ref], ref in shift.leaving) for ref, obj in shift.wanted.items()}
    return request.desired.objects | objects


def _with(wanted: Obj, pause: Pause, amounts: Mapping[tuple[str, str], int], is_pruned: bool) -> Obj:
    meanwhile = {key: amounts[key] for key, amount in nominal_of(wanted).items() if amounts.get(key, amount) != amount}
    return paused(wanted, replace(pause, nominal=meanwhile, is_pruned=is_pruned and bool(meanwhile)))


def _rehearsed(request: Request, steps: list[Step]) -> list[Rehearsed]:
    """Those that have something to write."""
    snapshot, rehearsed = request.snapshot.changed(put=request.upcoming), []
    alone = replace(request, installation=request.intended, upcoming=(), unwritten=Unwritten(), prune=False)
    alone = replace(alone, installation_changes=(), restarts=False, migration=None, findings=())
    for name, objects in steps:
        desired = Desired(objects, as_they_were=request.desired.as_they_were)
        step = replace(alone, snapshot=snapshot, desired=desired)
        if changes := changes_of(step, ()):
            rehearsed.append(Rehearsed(name, assess(step)))
            snapshot = snapshot.changed(put=[as_stored(change).obj for change in changes])
    return rehearsed
