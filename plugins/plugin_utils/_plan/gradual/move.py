"""Reaching a layout in steps that evict nothing: pause, cut, raise, wait for work to end, and lift the pauses.

Each step is judged as a change of its own. Which of them are left follows from the cluster alone, so any run can go on.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

from ....module_utils._k8s.change import Change
from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.kinds import Obj, Ref
from ....module_utils._k8s.wording import moment_text
from ....module_utils._kueue.maintenance import without_maintenance
from ....module_utils._kueue.pauses import without_pauses
from ....module_utils._kueue.quotas import entries_of, with_entries
from ..._scheduler.preemption.context import IN_CLUSTER_QUEUE
from .. import gate
from ..assessment import Assessment, assess, changes_of
from ..impact import left_alone
from ..maintenance import closed_by_quota
from ..rehearsal import world_of
from ..world import World
from .choosing import Threatened, pauses_for, with_holds
from .offer import EVICTS, WAITED_OUT, harms_of, is_of_quota, is_waited_out, preemptions_of, queue_in, victims_of
from .shift import Shift
from .steps import over_idle_quota, steps_of, with_pauses
from .telling import notice_of, progress_of, waits_of

_LOOP = "eviction-loop"


@dataclass(frozen=True)
class Move:
    findings: list[Finding]  # in place of those of the whole change at once
    meanwhile: World  # once the steps that need no wait are written
    data: Obj
    writes: list[Obj]  # of the next step; none if the move has to wait
    verify: list[Ref]
    progress: str


class _Needs(NamedTuple):
    rest: Assessment | None  # the change apart from quota
    threatened: Threatened


def move_of(direct: Assessment) -> Move | None:
    """None if the whole change, or all that is left of it, can be written at once."""
    if not (direct.is_valid and direct.transition.changes) or any(one.severity == "error" for one in direct.of_change):
        return None
    request, shift = direct.request, Shift(direct)
    if (needs := _needs_of(direct, shift)) is None:
        return None

    rest, threatened = needs
    since = min((pause.since for pause in shift.recorded.values() if pause.since), default=moment_text(request.now))
    way = None if threatened or shift.withheld or shift.recorded else over_idle_quota(request, shift, since)
    not_for_quota = victims_of(rest)
    steps, pauses, in_the_way = way or with_pauses(request, shift, pauses_for(shift, threatened, since), not_for_quota)
    waits = waits_of(shift, pauses, in_the_way | (victims_of(direct) - not_for_quota), in_the_way)
    if not (steps or direct.transition.before.running):
        return None  # only work that has yet to be admitted could be evicted, and no wait would change that
    findings = _unavoidable(direct, shift, rest)
    for _name, step in steps:
        findings += _further(_obstacles(step), findings)

    pauses = pauses and with_holds(shift, pauses, while_cutting=False)
    meanwhile = steps[-1][1].transition.after if steps else direct.transition.before
    if rest:
        meanwhile = replace(meanwhile, evictions=(*rest.transition.evictions, *meanwhile.evictions))
    data = {
        "since": since,
        "steps": [
            {"name": name, "changes": [one.as_data() for one in step.transition.changes]} for name, step in steps
        ],
        "pauses_preemption": sorted(ref.name for ref, pause in pauses.items() if pause.preemption),
        "pauses_borrowing": sorted(ref.name for ref, pause in pauses.items() if pause.borrowing),
        "pauses_admission": sorted(ref.name for ref, pause in pauses.items() if pause.admission),
        "waits_for": waits,
    }
    findings += notice_of(data, shift.rivals(ref for ref, pause in pauses.items() if pause))
    if not steps:
        return Move(findings, meanwhile, data, [], [], progress_of(waits))
    name, first = steps[0]
    written = [change.ref for change in first.transition.changes if change.ref.kind == "ClusterQueue"]
    # Kueue must have seen a pause before the quota changes. A queue with an old fault would never show that.
    verify = [ref for ref in written if first.transition.after.queues[ref.name].reason in ("Ready", "Stopped")]
    return Move(findings, meanwhile, data, first.writes, verify, name)


def while_it_waits(direct: Assessment) -> tuple[list[Obj], list[str]]:
    """The objects once the first steps are written, and the ClusterQueues whose work has to end. Nothing is judged."""
    shift = Shift(direct)
    threatened = _threatened(direct, shift, None)
    pauses = pauses_for(shift, threatened, "")
    draining = {*threatened.victims, *(ref.name for ref, pause in pauses.items() if pause.awaited)}
    return list(steps_of(direct.request, shift, pauses)[-1].objects.values()), sorted(draining)


def risks_that_stay(direct: Assessment) -> list[Finding]:
    """Those of the whole change that a gradual move has too. Its steps are not rehearsed."""
    shift = Shift(direct)
    if (needs := _needs_of(direct, shift)) is None:
        return list(direct.risks)
    return [one for one in _unavoidable(direct, shift, needs.rest) if one.severity == "risk"]


def approved_changes(direct: Assessment) -> list[Change]:
    """Pauses come and go with the load, so an approval is of the change without them."""
    request = direct.request
    unpaused = replace(request, snapshot=without_pauses(request.snapshot))
    return changes_of(unpaused, direct.transition.before.running, direct.is_valid)


def _needs_of(direct: Assessment, shift: Shift) -> _Needs | None:
    """None if the change needs no steps."""
    if not (shift.hands_over or shift.withheld or preemptions_of(direct.transition) or harms_of(direct.risks)):
        return None
    rest = _apart_from_quota(direct, shift)
    threatened = _threatened(direct, shift, rest)
    return _Needs(rest, threatened) if threatened or shift.hands_over or shift.withheld else None


def _obstacles(step: Assessment) -> list[Finding]:
    return [*step.risks, *(one for one in step.of_change if one.severity == "error")]


def _further(found: list[Finding], known: list[Finding]) -> list[Finding]:
    return gate.further_risks(found, known) + [one for one in found if one.severity == "error" and one not in known]


def _threatened(direct: Assessment, shift: Shift, rest: Assessment | None) -> Threatened:
    transition, victims = direct.transition, victims_of(direct) - victims_of(rest)
    preemptions = [one for one in preemptions_of(transition) if one.victim in victims]
    preemptors = {one.preemptor or "" for one in preemptions}
    # What would happen only between two writes needs no hold: borrowing limits prevent it.
    at_once = (*transition.after.evictions, *transition.raced_evictions)
    by_their_own = {one.victim for one in at_once if one.victim in victims and one.reason == IN_CLUSTER_QUEUE}

    def queues_of(keys: set[str]) -> set[str]:
        worlds = (transition.before, transition.after)
        return {name for one in worlds for key in keys & one.workloads.keys() if (name := one.simulation.queue_of(key))}

    lesser = (one for one in harms_of(direct.risks) if one.code != EVICTS)
    exposed = {queue_in(one) for one in lesser if _is_avoided(one, direct, shift)}
    return Threatened(exposed, queues_of(victims), queues_of(preemptors), queues_of(by_their_own))


def _unavoidable(direct: Assessment, shift: Shift, rest: Assessment | None) -> list[Finding]:
    """The move cuts a pruned queue's quota first, so nobody comes to borrow that before its deletion."""
    only_prunes = not direct.request.installation_changes
    later = [one for one in direct.at_later_gates if not (only_prunes and one.code in WAITED_OUT)]
    findings = [one for one in (*direct.of_change, *later) if not _is_avoided(one, direct, shift)]
    of_the_rest = [risk for risk in rest.risks if risk.code in (*WAITED_OUT, _LOOP)] if rest else []
    return findings + _further(of_the_rest, findings)


def _is_avoided(finding: Finding, direct: Assessment, shift: Shift) -> bool:
    """An eviction is waited out even where it is allowed. For the lesser risks, `allow` ends the wait."""
    if finding in direct.rollouts.findings:  # whoever applies that manifest does not wait for the move
        return False
    # A loop is one of evictions, so the pauses stay until the work in it has ended.
    if finding.code == "admitted-between-writes" or (finding.code == _LOOP and finding.severity == "risk"):
        return True
    if finding.code == "strands-pending-work" and finding.workloads:  # they would wait only if they were evicted
        return {one.victim for one in direct.transition.evictions if one.preemptor}.issuperset(finding.workloads)
    if not (finding.severity == "risk" and finding.code in WAITED_OUT and (name := queue_in(finding))):
        return False
    if finding.code == EVICTS or gate.is_among(finding, direct.request.allow):
        return finding.code == EVICTS
    return is_waited_out(direct, shift, name)


def _apart_from_quota(direct: Assessment, shift: Shift) -> Assessment | None:
    """The change with every amount as it is. No wait spares work from that. None if there is no more to it."""
    request = direct.request
    is_alone = not (
        request.upcoming or request.installation_changes or request.desired.jobs or direct.transition.restarts
    )
    if is_alone and not request.unwritten.changes and all(map(is_of_quota, approved_changes(direct))):
        return None
    objects, snapshot = dict(request.desired.objects), without_pauses(request.snapshot)
    if closed_by_quota(shift.before) and not closed_by_quota(shift.after):  # the quota that comes back is moved too
        snapshot = snapshot.changed(put=without_maintenance(snapshot))
    for ref in objects.keys() & shift.wanted.keys():
        was = entries_of(snapshot.get(ref) or {})
        nothing = {key: {"name": key[1], "nominalQuota": "0"} for key in entries_of(objects[ref])}
        objects[ref] = with_entries(objects[ref], nothing | was)
    desired = replace(request.desired, objects=objects, removals=set())
    request = replace(request, snapshot=snapshot, desired=desired, prune=False)
    if not shift.recorded:
        return assess(request)
    # What the quota that has moved already would evict is no part of this.
    moved = replace(left_alone(world_of(request.snapshot, request.installation)), evictions=())
    return assess(request, (moved, moved))
