"""A chain of cohorts is simulated up to the stated depth, and refused beyond it."""

import pytest
import yaml

from plugins.plugin_utils._plan.cohort_depth import MOST_COHORT_LEVELS
from plugins.plugin_utils._report.plan.html import render_html
from tests.unit.plugin_utils._doctor import examining
from tests.unit.plugin_utils._forecast import forecasting
from tests.unit.plugin_utils._plan.planning import RECLAIM, finding, plan_of, queue, running, said, site, thing, waiting

DEEPEST, TOO_DEEP = MOST_COHORT_LEVELS, MOST_COHORT_LEVELS + 1


def chain(levels):
    """From level-1, which is only named, down to the last level."""
    return [thing("Cohort", f"level-{n}", spec={"parentName": f"level-{n - 1}"}) for n in range(2, levels + 1)]


def queues(levels, moved=0):
    return [
        queue("low", 2 - moved, f"level-{levels}", preemption=RECLAIM),
        queue("high", moved, "level-1", preemption=RECLAIM),
    ]


def cluster(levels):
    work = [running("old", "low"), running("young", "low"), waiting("next", "high")]
    return [*site(*queues(levels)), *chain(levels), *work]


def refusal(levels):
    return [f"cohort-too-deep:Cohort/level-{levels}"]


@pytest.mark.parametrize("policy", ["Classical", "FairSharing"])
def test_the_deepest_chain_is_planned(policy):
    plan = plan_of(cluster(DEEPEST), queues(DEEPEST, moved=1), scheduler={"preemption_policy": policy})
    assert [one["victim"] for one in plan.data["impact"]["evictions"]] == ["Workload/lab/young"]
    assert said(plan, "error") == []
    assert "level-1" in render_html(plan.data)


@pytest.mark.parametrize("levels", [TOO_DEEP, 1000, 5000])
def test_a_deeper_chain_on_the_cluster_is_refused(levels):
    plan = plan_of(cluster(levels), queues(levels, moved=1), prune=True)
    assert (said(plan, "error"), said(plan, "risk")) == (refusal(levels), [])
    assert (plan.data["verdict"]["status"], plan.writes) == ("invalid", [])
    found = finding(plan, "cohort-too-deep")
    assert (found.place, "oc edit" in found.remedy) == ("cluster", True)
    assert f"from level-1 down to level-{levels} has {levels:,} levels. At most 990" in found.message


def test_the_input_is_blamed_for_the_level_that_it_adds(tmp_path):
    (tmp_path / "more.yml").write_text(yaml.safe_dump(chain(TOO_DEEP)[-1]))
    plan = plan_of(cluster(DEEPEST), [str(tmp_path / "more.yml")])
    assert (said(plan, "error"), plan.writes) == (refusal(TOO_DEEP), [])
    assert "more.yml" in finding(plan, "cohort-too-deep").place


def test_a_long_cycle_is_still_a_cycle():
    closing = thing("Cohort", "level-1", spec={"parentName": f"level-{TOO_DEEP}"})
    assert said(plan_of([], [*chain(TOO_DEEP), closing]), "error") == ["cohort-cycle:Cohort/level-1"]


@pytest.mark.parametrize(("levels", "errors"), [(DEEPEST, []), (TOO_DEEP, refusal(TOO_DEEP))])
def test_a_what_if(levels, errors):
    plan = plan_of(cluster(2), what_if=[{"name": "deep", "steps": [{"apply": chain(levels)}]}])
    assert (said(plan, "error"), len(plan.data["what_if"][0]["steps"])) == (errors, 0 if errors else 1)
    assert all(one.place.startswith("what_if") for one in plan.obstacles(applying=False))


@pytest.mark.parametrize(("levels", "errors"), [(DEEPEST, []), (TOO_DEEP, refusal(TOO_DEEP))])
def test_the_doctor(levels, errors):
    diagnosis = examining.diagnosis_of(*cluster(levels))
    assert (examining.said(diagnosis), len(diagnosis["waiting"])) == (errors, 0 if errors else 1)
    assert (examining.statuses(diagnosis)["workloads"] == "unreadable") == bool(errors)


def test_ignoring_the_refusal_does_not_make_the_cluster_healthy():
    assert examining.diagnosis_of(*cluster(TOO_DEEP), ignore=["cohort-too-deep"])["verdict"]["status"] == "incomplete"


@pytest.mark.parametrize("where", ["snapshot", "manifests"])
@pytest.mark.parametrize(("levels", "status"), [(DEEPEST, "complete"), (TOO_DEEP, "invalid")])
def test_a_forecast(where, levels, status):
    layout = forecasting.layout(forecasting.team("a", 1, cohort=f"level-{levels}"))
    forecast = forecasting.forecast_of("one,a,0,1,1,0", baseline=layout, layout=layout, **{where: chain(levels)})
    assert forecast["verdict"]["status"] == status
    places = [one["place"] for one in forecast["findings"] if one["code"] == "cohort-too-deep"]
    assert [place.startswith(where) for place in places] == [True] * (status == "invalid")
