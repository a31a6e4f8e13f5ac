"""A what-if's step that puts work back as the snapshot has it."""

import pytest

from plugins.plugin_utils._report.plan.html import render_html
from plugins.plugin_utils._report.plan.markdown import render_markdown
from plugins.plugin_utils._report.plan.text import render_text
from tests.unit.plugin_utils._plan.planning import finding, owned, plan_of, queue, running, said, site

TRAIN = "Workload/lab/train"
BEFORE = [*owned(*site(queue("a", 4))), running("train", "a", 4)]
RESUME = {"apply": [queue("a", 4)]}
NO_NEWS = "No other workload changes."


def after_a_drain(*steps):
    drained, allow = site(queue("a", 4, stopPolicy="HoldAndDrain")), ["evicts-running-work", "strands-pending-work"]
    return plan_of(BEFORE, drained, allow=allow, what_if=[{"name": "w", "steps": list(steps)}])


def test_only_the_step_that_readmits_the_work_has_it_as_restored():
    steps = after_a_drain(RESUME, RESUME, {"finish": TRAIN}).data["what_if"][0]["steps"]
    assert [(step["workloads"], list(step["restored"])) for step in steps] == [({}, [TRAIN]), ({}, []), ({}, [])]
    assert steps[0]["restored"][TRAIN]["state"] == "admitted"


@pytest.mark.parametrize("render", [lambda plan: render_text(plan, lambda text, _: text), render_markdown, render_html])
def test_a_report_tells_of_the_readmission_once(render):
    report = render(after_a_drain(RESUME, RESUME).data)
    assert (report.count("1 pod in a, on plain"), report.count(NO_NEWS)) == (1, 1)
    assert report.index("1 pod in a, on plain") < report.index(NO_NEWS)


def test_an_expectation_of_no_admission_holds_as_in_release_1_0_but_not_in_silence():
    plan = after_a_drain(RESUME | {"expect": {"admitted": []}})
    assert plan.data["verdict"]["status"] == "accepted"
    assert f"admits {TRAIN} again" in finding(plan, "ambiguous-value").message
    assert said(after_a_drain(RESUME | {"expect": {"admitted": [TRAIN], "pending": []}}), "warning") == []
