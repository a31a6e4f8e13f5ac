"""The pace of a move's writes, on a clock of the test's own."""

import json
from types import SimpleNamespace

import pytest

from plugins.plugin_utils._action import applying
from tests.unit.plugin_utils._plan.gradual.test_move import NEW, OLD, busy
from tests.unit.plugin_utils._plan.teams import Cluster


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
