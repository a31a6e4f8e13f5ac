"""What an apply does between its writes, with a stand-in for the module that makes them."""

import json
from types import SimpleNamespace

import pytest

from plugins.module_utils._k8s.kinds import ref_of
from plugins.plugin_utils._action import applying
from plugins.plugin_utils._action.results import less_findings_in
from tests.unit.plugin_utils._plan.gradual.test_move import NEW, OLD, busy
from tests.unit.plugin_utils._plan.planning import owned, queue, running
from tests.unit.plugin_utils._plan.teams import Cluster
from tests.unit.plugin_utils._plan.test_remainder import HELD, RISKS, pruning


@pytest.mark.parametrize(("wait_timeout", "writes"), [(0, 8), (65, 15)])
def test_steps_that_never_end_are_slowed_down_and_time_out(monkeypatch, wait_timeout, writes):
    clock, calls = SimpleNamespace(now=0.0), []

    def sleep(seconds):
        clock.now += seconds

    def call(module, **arguments):
        calls.append(module)
        return {"written": "[]", "left": "[]"}

    monkeypatch.setattr(applying, "time", SimpleNamespace(monotonic=lambda: clock.now, sleep=sleep))
    monkeypatch.setattr(applying.multiprocessing, "parent_process", lambda: None)
    action, plan = SimpleNamespace(diff_mode=False, check_mode=False, call=call), busy().plan(NEW, pace="gradual")
    options = {"wait": True, "wait_timeout": wait_timeout, "approved_digest": None, "allow": [], "show": False}
    result = applying.apply_plan(action, plan, lambda given: plan, options | {"_parts": None, "_first_plan": None})
    assert (len(calls), "its queues keep changing. The pauses of the move stay" in result["msg"]) == (writes, True)


@pytest.mark.parametrize(
    ("check_mode", "more", "lines"),
    [
        (False, {}, ["Applied: 2 changes."]),
        (True, {}, []),
        (False, {"show": False}, []),
        (False, {"_parts": {"operator": {}}}, []),
    ],
)
def test_an_apply_says_that_it_applied(monkeypatch, check_mode, more, lines):
    plan, shown = Cluster(OLD).plan(NEW), []
    done = {"written": json.dumps([change.as_entry() for change in plan.changes]), "left": "[]"}
    monkeypatch.setattr(applying.multiprocessing, "parent_process", lambda: None)
    action = SimpleNamespace(diff_mode=False, check_mode=check_mode, call=lambda *_, **__: done, show=shown.append)
    options = {"wait": True, "wait_timeout": 0, "approved_digest": None, "show": True, "_parts": None}
    result = applying.apply_plan(action, plan, lambda given: plan, options | {"_first_plan": None} | more)
    assert (shown, result["changed"], "msg" in result) == (lines, True, False)


@pytest.mark.parametrize(
    "shown_by", [{"show": True, "_first_plan": None}, {"show": False, "_first_plan": {"show": True}}]
)
def test_a_risk_that_came_up_during_a_wait_is_printed_with_its_entry(monkeypatch, shown_by):
    late = running("late", "a")
    late["spec"]["queueName"] = "idle"
    first = pruning(owned(queue("b", 4)), running("one", "b"))
    fresh, shown = pruning(owned(HELD), late), []
    left = json.dumps([(write["stage"], str(ref_of(write["object"]))) for write in first.writes[1:]])
    action = SimpleNamespace(diff_mode=False, check_mode=False, show=shown.append, paint=lambda text, _: text)
    action.call = lambda module, **_: {"written": "[]", "left": left}
    monkeypatch.setattr(applying.multiprocessing, "parent_process", lambda: None)
    options = {"wait": True, "wait_timeout": 0, "approved_digest": None, "allow": RISKS, "_parts": None}
    result = applying.apply_plan(action, first, lambda given: fresh, options | shown_by)
    printed = less_findings_in(shown[-1], result["msg"])
    assert "A bare code does not accept" in printed
    assert "allow deletes-in-use:LocalQueue/lab/idle" in printed
