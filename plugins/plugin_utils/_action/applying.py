"""Makes a plan's writes. The objects module returns after any wait, and the rest is planned and gated afresh."""

from __future__ import annotations

import gc
import json
import multiprocessing
import os
import time
from collections.abc import Callable

from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import Obj, Ref, ref_of
from ...module_utils._k8s.wording import listing
from ...module_utils._kueue.pauses import is_paused
from ...module_utils._write.results import record_in_words
from .._plan.digests import Approval
from .._plan.gate import acceptance
from .._plan.plan import Plan
from .._plan.remainder import continuation, further_harm, obstacles_after_wait
from .._report.plan.text import render_text
from .._report.plan.timetable import step_in_words
from .arguments import entries_of
from .base import ActionError, ClusterAction, failure_of
from .results import diff_of, refusal
from .runs import closing_line, require_listed_deletions, shows

_MOST_WAITS_IN_VAIN = 5  # a queue that is not held may take new work whenever it is found empty
# A move begins with three or four. Where Kueue does not admit what a step was for, the next may take that step back.
_MOST_STEPS_IN_A_ROW = 8
_MOST_FAILED_LOOKS = 5
# Kueue takes up to 10 s to give freed quota to work that it has set aside. A queue whose pause is lifted before
# that would borrow the quota, and be evicted from it.
_MOST_LOOKS_FOR_REST = 8
_LEAST_FOR_A_STEP = 30  # seconds for Kueue to see it, so that a run with no time to wait still begins the move
_SHORTEST_REST, _LONGEST_REST, _LONGEST_SILENCE = 1.0, 10.0, 60.0  # seconds
_PAUSES_STAY = "The pauses of the move stay. Run again to go on, or with the old layout to put it back."


def apply_plan(action: ClusterAction, plan: Plan, plan_afresh: Callable[[Obj], Plan], options: Obj) -> Obj:
    """For a plan that has passed the gate. `plan_afresh` reads the cluster again, and prints and saves nothing."""
    result: Obj = {"diff": diff_of(plan.changes)} if action.diff_mode and plan.changes else {}
    verify = plan.verify if options["wait"] else []
    if action.check_mode or not (plan.changes or verify):
        return result | {"changed": bool(plan.changes), "written": [], "unverified": len(verify)}
    # A digest of release 1.0 fits only the whole plan, whose own digest then holds what is left after a wait.
    if options["approved_digest"] and options["approved_digest"].strip() in plan.released_digests:
        options = options | {"approved_digest": plan.data["digest"]}
    run = _Apply(action, plan, plan_afresh, options)
    try:
        require_listed_deletions(plan, options)
        run.carry_out()
    except ActionError as error:
        result |= {"failed": True, "msg": str(error)}
    else:
        if run.further_harm:
            heading = f"{plan.data['verdict']['summary']} More work came under accepted risks while this task waited:"
            result["msg"] = "\n".join([heading, *(f"- {one.code}: {one.message}" for one in run.further_harm.values())])
    return result | {"changed": bool(run.written), "written": run.written}


class _Apply:
    def __init__(self, action: ClusterAction, plan: Plan, plan_afresh: Callable[[Obj], Plan], options: Obj) -> None:
        self.written: list[Obj] = []
        self.further_harm: dict[str, Finding] = {}
        self._action, self._first, self._plan_afresh, self._options = action, plan, plan_afresh, options
        self._deadline, self._look_took = time.monotonic() + options["wait_timeout"], 0.0

    def carry_out(self) -> None:
        """Raises ActionError, whose message says what was written."""
        last = self._move(self._first)
        left, waits_in_vain = self._write(last.writes, last.verify), 0
        while left:
            if waits_in_vain == _MOST_WAITS_IN_VAIN:
                queues = listing(ref_of(write["object"]) for write in left if write["when_empty"])
                raise self._stop(f"New work keeps starting in {queues}. Run again, which holds a queue that is busy.")
            count = len(self.written)
            left = self._write(*self._gate_again(left))
            waits_in_vain = waits_in_vain + 1 if len(self.written) == count else 0
        self._close(last)

    def _close(self, last: Plan) -> None:
        """site.yml has further steps, and says itself when all are done."""
        lifts = any(is_paused(change.before or {}) for change in last.changes)
        if lifts and all(finding.code != "unfinished-move" for finding in last.findings):
            self._tell("The move has ended, and its pauses are lifted.")
        if self.written and not self._options["_parts"]:
            self._tell(closing_line(self._first))

    def _move(self, plan: Plan) -> Plan:
        """Takes the steps of a gradual move, each after a new look at the cluster. Returns the plan of the last."""
        said, spoke, rest, steps = "", 0.0, _SHORTEST_REST, 0
        looks_in_vain = 0
        while plan.progress or (plan.is_settling and looks_in_vain < _MOST_LOOKS_FOR_REST):
            looks_in_vain = 0 if plan.progress else looks_in_vain + 1
            if not plan.progress:
                self._sleep(_SHORTEST_REST)
            elif plan.writes and steps < _MOST_STEPS_IN_A_ROW:
                steps += 1
                self._write(plan.writes, plan.verify, _LEAST_FOR_A_STEP)
                self._tell(f"Moving quota. Done: {step_in_words(plan.data['move']['steps'][0], plan.data['move'])}")
            elif (left := self._deadline - time.monotonic()) <= 0:
                raise self._timed_out("its queues keep changing" if plan.writes else plan.progress)
            elif plan.writes:
                steps -= 1
                self._sleep(min(_LONGEST_REST, left))
            else:
                steps = 0
                rest = min(1.5 * rest, _LONGEST_REST) if plan.progress == said else _SHORTEST_REST
                if plan.progress != said or time.monotonic() - spoke > _LONGEST_SILENCE:
                    said, spoke = plan.progress, time.monotonic()
                    self._tell(f"Moving quota, with {left:.0f} s left: {said}.")
                self._sleep(min(max(rest, self._look_took), left))
            plan = self._next(plan)
        return plan

    def _next(self, plan: Plan) -> Plan:
        fresh = self._look_again(_MOST_FAILED_LOOKS)
        approved = Approval.parse(plan.data["digest"])
        if fresh.data["verdict"]["status"] != "invalid" and approved and fresh.terms.differences(approved):
            raise self._stop(
                "The queues or the input changed while this task moved quota, or a transfer has begun or ended. "
                "Check that the input is still what you want, and run again."
            )
        self._require_accepted(fresh)
        return fresh

    def _timed_out(self, progress: str) -> ActionError:
        seconds = self._options["wait_timeout"]
        return self._stop(f"The move has not ended within {seconds} s: {progress}. {_PAUSES_STAY}")

    def _tell(self, line: str) -> None:
        if shows(self._options):
            self._action.show(line)

    def _sleep(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            time.sleep(min(left, 0.5))
            self._end_if_orphaned()

    def _look_again(self, attempts: int = 1) -> Plan:
        gc.collect()  # the last plan's worlds, or each round would add them to the memory in use
        began = time.monotonic()
        try:
            return self._plan_afresh(self._options)
        except ActionError as error:
            if attempts == 1 or time.monotonic() > self._deadline:
                raise self._stop(f"The cluster could not be read again after a wait: {error}") from error
        finally:
            self._look_took = time.monotonic() - began
        self._sleep(_LONGEST_REST)
        return self._look_again(attempts - 1)

    def _write(self, writes: list[Obj], verify: list[Ref], least_timeout: int = 0) -> list[Obj]:
        """Returns the writes that a wait has put off."""
        queues = [str(ref) for ref in verify if self._options["wait"]]
        if not (writes or queues):
            return []
        self._end_if_orphaned()
        timeout = max(self._options["wait_timeout"], least_timeout)
        done = self._action.call("objects", writes=json.dumps(writes), verify=queues, wait_timeout=timeout)
        self._end_if_orphaned()
        self._record(json.loads(done.get("written") or "[]"))
        if done.get("failed"):
            # A module that gave no record may have died in the middle of a write.
            in_doubt = done["in_doubt"] if "in_doubt" in done else [ref_of(write["object"]) for write in writes]
            raise self._stop(failure_of(done), in_doubt)
        left = set(map(tuple, json.loads(done["left"])))
        return [write for write in writes if (write["stage"], str(ref_of(write["object"]))) in left]

    def _gate_again(self, left: list[Obj]) -> tuple[list[Obj], list[Ref]]:
        fresh = self._look_again()
        if fresh.progress:  # the deletions that are left have to be gradual too
            last = self._move(self._next(self._first))
            return last.writes, last.verify
        writes, unplanned = continuation(left, fresh.writes)
        if unplanned:
            others = listing((f"{write['action']} {ref_of(write['object'])}" for write in unplanned), 10)
            raise self._stop(
                f"The cluster or the input changed while this task waited, so its plan no longer holds: it would now "
                f"have to {others}. Check that the input is still what you want, and run again."
            )
        self._require_accepted(fresh)
        return writes, fresh.verify

    def _require_accepted(self, fresh: Plan) -> None:
        obstacles = obstacles_after_wait(self._first, fresh, entries_of(self._options["allow"]))
        harm = [one for one in further_harm(self._first, fresh) if one != self.further_harm.get(acceptance(one))]
        if shows(self._options) and (obstacles or harm):
            self._action.show(f"After a wait, this is left:\n{render_text(fresh.data, self._action.paint)}")
        if obstacles:
            is_moving = any(is_paused(change.before or {}) for change in fresh.changes)
            cause = "After a wait, the rest of the plan was refused." + f" {_PAUSES_STAY}" * is_moving
            # The report shows such a risk as allowed, since the fresh plan does not know the first.
            if len(obstacles) > len(fresh.obstacles(applying=True)):
                cause += " A bare code does not accept a risk that has come up since the first plan."
            raise ActionError(refusal(obstacles, str(self._stop(cause))))
        self.further_harm |= {acceptance(finding): finding for finding in harm}

    def _record(self, entries: list[Obj]) -> None:
        """A deletion before a wait and a creation after it are one replacement."""
        deleted = {_ref_in(entry): entry for entry in self.written if entry["action"] == "delete"}
        for entry in entries:
            if entry["action"] == "create" and _ref_in(entry) in deleted:
                deleted[_ref_in(entry)]["action"] = "replace"
            else:
                self.written.append(entry)

    def _stop(self, cause: str, in_doubt: list[object] | None = None) -> ActionError:
        written = [f"{entry['action']} {_ref_in(entry)}" for entry in self.written]
        return ActionError(f"{cause.rstrip('.')}. {record_in_words(written, in_doubt or ())}")

    def _end_if_orphaned(self) -> None:
        """Ansible's worker outlives a killed ansible-playbook, and would then block on a result that nobody reads."""
        controller = multiprocessing.parent_process()
        if controller and controller.pid != os.getppid():
            self._action.cleanup(force=True)
            os._exit(1)


def _ref_in(entry: Obj) -> Ref:
    return Ref(entry["kind"], entry["namespace"] or "", entry["name"])
