"""When a waiting Workload will start. The model plays on, ending other work at its limit or after its usual time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from heapq import heappop, heappush
from typing import NamedTuple

from ....module_utils._k8s.kinds import Obj
from ....module_utils._k8s.wording import duration_text, listing, moment_text
from ....module_utils._kueue.specs import FlavorResource
from ....module_utils._kueue.workload import Workload
from ..._plan.world import usage_of
from .answer import Answer
from .inquiry import Inquiry
from .reported import message_for, shortfalls_in
from .run_times import Runs, left_by_limit, run_so_far

_ENDS_ONE_BY_ONE = 30  # then ever more at once, so that a large cohort takes some hundred rounds
_MOST_EFFORT = 1_000_000  # rounds times the cohort's workloads, which takes some seconds
# The end of other work does not end these waits.
_NOT_FOR_ROOM = ("Admissible", "AdmissionChecksPending", "BackingOff", "WaitingForPodsReady")

# For a workload and the seconds that it has run since its admission, how many more it runs. None if that is unknown.
Remaining = Callable[[Workload, int], int | None]


class _Admission(NamedTuple):
    at: int
    ended: list[str]  # by then, the last first


class _TooFarError(Exception):
    pass


def start_of(inquiry: Inquiry, workload: Workload, answer: Answer, position: int | None) -> Obj:
    if answer.state != "waiting":
        sure = "It does not start" if answer.certain else "It probably does not start"
        return _unknown(f"{sure} until something is changed.")
    if answer.reason in _NOT_FOR_ROOM:
        return _unknown("The time is unknown.")
    runs = Runs(inquiry)
    if inquiry.is_modelled:
        admission_by = partial(_play, inquiry, workload.key)
        unknown = "The time is unknown. No run-time limit or history says when enough other work will end."
        doubt = "It starts sooner if that work ends early, and later if other work gets ahead of it."
        spec = inquiry.world.queue_specs.get(inquiry.world.simulation.queue_of(workload.key) or "")
        also = " Its admission checks must then pass." * bool(spec and spec.admission_checks)
    else:
        # What a job ahead of it needs, and in which flavor, cannot be known.
        holders = answer.blockers if position == 1 and answer.reason == "InsufficientQuota" else ()
        admission_by = partial(_room_in_local_queue, inquiry, workload, holders)
        unknown = f"The time is unknown, as not all of the work in its way could be seen.{runs.waits(workload)}"
        doubt = "This is an estimate."
        also = " It counts only this LocalQueue. Work that could not be seen may make room sooner, or take it."
    by_limits = by_history = None
    try:
        by_history = admission_by(runs.left) if runs.has_any else None
        by_limits = admission_by(partial(left_by_limit, inquiry))
    except _TooFarError:
        unknown = "The time is unknown. Too much other work would have to be simulated."
    if by_history and (by_limits is None or by_history.at < by_limits.at):
        usual = f"if {listing(by_history.ended, 3)} should run as long as earlier work of the same queue"
        latest = f" Run-time limits make room by {moment_text(by_limits.at)}." if by_limits else ""
        return _known(inquiry, by_history.at, "history", "At about", f"{usual}. This is an estimate.{latest}{also}")
    if by_limits:
        limits = f"when {listing(by_limits.ended, 3)} will have reached a run-time limit"
        lead = "By" if inquiry.is_modelled else "Probably by"
        return _known(inquiry, by_limits.at, "limits", lead, f"{limits}. {doubt}{also}")
    return _unknown(unknown)


def _known(inquiry: Inquiry, at: int, basis: str, lead: str, rest: str) -> Obj:
    message = f"{lead} {moment_text(at)} (in {duration_text(at - inquiry.now)}), {rest}"
    return {"at": moment_text(at), "basis": basis, "message": message}


def _unknown(message: str) -> Obj:
    return {"at": None, "basis": "unknown", "message": message}


def _room_in_local_queue(
    inquiry: Inquiry, workload: Workload, holders: Sequence[str], remaining: Remaining
) -> _Admission | None:
    """Without the model: when these have freed all that it asks for, or all that they hold if that was enough."""
    shortfalls = shortfalls_in(message_for(inquiry, workload)[0])
    running = [inquiry.world.workloads[key] for key in holders]
    held, wanted = usage_of(running), Counter[FlavorResource]()
    for (flavor, resource), short in shortfalls.items():
        asked = sum(one.count * dict(one.requests).get(resource, 0) for one in workload.pod_sets)
        # Kueue's figure may be old, and other work may since have taken what was free.
        wanted[flavor, resource] = max(short or asked, min(asked, held[flavor, resource]))
    lefts = ((remaining(one, run_so_far(inquiry, one)), one) for one in running if _has_started(one))
    ended: list[str] = []
    for left, key in sorted((left, one.key) for left, one in lefts if left is not None):
        ended.insert(0, key)
        wanted -= usage_of([inquiry.world.workloads[key]])
        if {flavor for flavor, _resource in shortfalls} - {flavor for flavor, _resource in wanted}:
            return _Admission(inquiry.now + left, ended)
    return None


def _has_started(workload: Workload) -> bool:
    return bool(workload.admission and workload.admission.checks_passed)


def _play(inquiry: Inquiry, key: str, remaining: Remaining) -> _Admission | None:
    """Nothing new is submitted meanwhile."""
    simulation, tree_of = inquiry.case.settled.simulation.with_prompt_pods(), inquiry.world.tree_of_workload
    tree = tree_of(key)
    due: dict[str, int] = {}
    ends: list[tuple[int, str]] = []

    def note(workload: Workload, at: int, ran: int) -> None:
        due.pop(workload.key, None)
        if _has_started(workload) and (left := remaining(workload, ran)) is not None:
            due[workload.key] = at + left
            heappush(ends, (at + left, workload.key))

    for workload in inquiry.case.settled.reserving:
        if tree_of(workload.key) == tree:
            is_untouched = workload.key not in inquiry.case.settled.victims
            note(workload, inquiry.now, run_so_far(inquiry, workload) * is_untouched)
    ended: list[str] = []
    at = inquiry.now
    rounds = _MOST_EFFORT // max(sum(tree_of(other) == tree for other in inquiry.world.workloads), 1)
    while ends:
        if (rounds := rounds - 1) < 0:
            raise _TooFarError
        most = len(ended) + 1 + len(ended) // _ENDS_ONE_BY_ONE
        while ends and len(ended) < most:
            end, over = heappop(ends)
            if due.get(over) == end:
                del due[over]
                simulation.remove(over)
                ended.append(over)
                at = end
        settled = simulation.settle()
        if simulation.workload(key).admission:
            return _Admission(at, ended[::-1])
        victims = {one.victim for one in settled.evictions}
        for other in sorted((settled.touched | victims) & simulation.keys()):
            if other in victims or other not in due:
                note(simulation.workload(other), at, 0)
    return None
