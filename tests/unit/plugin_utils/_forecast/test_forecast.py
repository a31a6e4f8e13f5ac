"""Histories so small that their answers can be worked out on paper."""

import json

import pytest

from plugins.module_utils._k8s.kinds import OWNER_LABEL
from plugins.module_utils._k8s.snapshot import Snapshot
from plugins.module_utils._kueue.installation import Installation
from plugins.plugin_utils._action.size import MOST_BYTES, fitted, forecast_cuts
from plugins.plugin_utils._inputs.files.locating import Files
from plugins.plugin_utils._inputs.layout_and_manifests import load_desired
from tests.sandbox.objects import node
from tests.unit.plugin_utils._forecast.forecasting import (
    GPU,
    HOUR,
    SHARING,
    figures,
    finished,
    forecast_of,
    layout,
    said,
    team,
)

APART = layout(team("a", 4), team("b", 4))
SHARED = layout(team("a", 4, **SHARING), team("b", 4, **SHARING))
# Apart, b2 waits for b1 until hour 10. Shared, it borrows at 0, is evicted at 3, and starts again at 5.
BORROWING = ("b1,b,0,10,4,", "b2,b,0,4,4,", "a1,a,3,2,4,")
COSTS = ("wait_max", "preemptions", "gpu_hours", "gpu_hours_lost")
WITHIN = {"within_cluster_queue": "LowerPriority"}


def objects_of(desired):
    objects = load_desired(desired, [], Files(), Snapshot(), Installation()).objects.values()
    labelled = ({**obj["metadata"], "labels": {OWNER_LABEL: "default"}} for obj in objects)
    return [{**obj, "metadata": metadata} for obj, metadata in zip(objects, labelled, strict=True)]


def test_waits_of_twenty_jobs_in_a_row_and_two_at_a_time():
    rows = [f"j{number},a,0,1,1," for number in range(20)]
    forecast = forecast_of(*rows, baseline=layout(team("a", 1)), layout=layout(team("a", 2)))
    keys = ("wait_median", "wait_p95", "wait_max", "span")
    assert figures(forecast, None, "baseline", *keys) == (9.5 * HOUR, 18 * HOUR, 19 * HOUR, 20 * HOUR)
    assert figures(forecast, None, "proposed", *keys) == (4.5 * HOUR, 9 * HOUR, 9 * HOUR, 10 * HOUR)


def test_a_borrower_loses_its_run_and_waits_again():
    forecast = forecast_of(*BORROWING, baseline=APART, layout=SHARED)
    assert figures(forecast, "b", "baseline", *COSTS) == (10 * HOUR, 0, 56, 0)
    assert figures(forecast, "b", "proposed", *COSTS) == (2 * HOUR, 1, 56, 12)
    assert figures(forecast, "a", "proposed", *COSTS) == (0, 0, 8, 0)
    assert forecast["verdict"]["status"] == "complete"
    assert "starts again from the beginning" in forecast["assumptions"][0]


def test_use_of_quota_is_over_the_period_of_the_history():
    forecast = forecast_of(*BORROWING, baseline=APART, layout=SHARED)
    assert forecast["history"]["period"] == 10 * HOUR
    assert figures(forecast, "b", "baseline", "quota_use") == (40 / 40,)
    assert figures(forecast, "b", "proposed", "quota_use", "use_by_resource") == (68 / 40, {GPU: 68 / 40})
    assert figures(forecast, None, "proposed", "quota_use", "gpu_quota") == (76 / 80, 8)


def test_the_curves_show_each_hour():
    timeline = forecast_of(*BORROWING, baseline=APART, layout=SHARED)["timeline"]
    curves, hourly = timeline["teams"]["b"]["proposed"], slice(None, None, round(HOUR / timeline["step"]))
    assert curves["gpus"][hourly] == [8, 8, 8, 4, 4, 8, 8, 8, 8, 4, 0, 0, 0, 0]
    assert curves["waiting"][hourly] == [0, 0, 0, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0]


def test_work_that_resumes_loses_nothing():
    forecast = forecast_of(*BORROWING, baseline=APART, layout=SHARED, evicted_work="resumes")
    assert figures(forecast, "b", "proposed", *COSTS, "quota_use") == (2 * HOUR, 1, 56, 0, 56 / 40)
    assert "goes on where it stopped" in forecast["assumptions"][0]


def test_work_that_ends_as_its_preemptor_arrives_is_not_evicted():
    forecast = forecast_of("b1,b,0,3,8,", "a1,a,3,1,4,", "a2,a,3,0,4,", baseline=SHARED, layout=SHARED)
    assert figures(forecast, None, "proposed", "finished", *COSTS) == (3, 0, 0, 28, 0)


def test_a_priority_class_has_the_value_that_each_layout_gives_it():
    def with_value(value):
        return layout(team("a", 4, preemption=WITHIN), priority_classes=[{"name": "urgent", "value": value}])

    forecast = forecast_of("old,a,0,5,4,50", "new,a,2,1,4,urgent", baseline=with_value(10), layout=with_value(100))
    assert figures(forecast, "a", "baseline", *COSTS) == (3 * HOUR, 0, 24, 0)
    assert figures(forecast, "a", "proposed", *COSTS) == (HOUR, 1, 24, 8)


def test_work_that_never_fits_is_reported_with_all_that_it_blocks():
    strict = layout(team("a", 2, queueing_strategy="StrictFIFO"))
    forecast = forecast_of("big,a,0,1,4,", "small,a,1,1,1,", baseline=layout(team("a", 4)), layout=strict)
    assert figures(forecast, "a", "baseline", "finished", "never_admitted") == (2, 0)
    assert figures(forecast, "a", "proposed", "finished", "never_admitted", "wait_median") == (0, 2, None)
    assert said(forecast) == [("never-admitted", "a", "proposed")] * 2
    assert [(one["workloads"], one["place"]) for one in forecast["findings"]] == [
        (["big"], "history.csv:2"),
        (["small"], "history.csv:3"),
    ]
    assert "never admitted from 0 to 2" in forecast["verdict"]["summary"]


def test_stranded_work_is_not_hidden_by_other_work_that_is_freed():
    before, after = layout(team("a", 4), team("b", 2)), layout(team("a", 2), team("b", 4))
    forecast = forecast_of("a1,a,0,1,4,", "b1,b,0,1,4,", "huge,b,0,1,9,", baseline=before, layout=after)
    summary = forecast["verdict"]["summary"]
    assert "It strands 1 workload that the baseline finishes. Neither layout finishes 1 workload." in summary


def test_a_team_that_the_proposal_drops_is_never_admitted_and_a_new_one_is_idle():
    forecast = forecast_of(*BORROWING, baseline=APART, layout=layout(team("a", 4), team("c", 4)))
    assert figures(forecast, "b", "proposed", "cluster_queue", "never_admitted") == (None, 2)
    assert figures(forecast, "c", "proposed", "cluster_queue", "quota_use") == ("c-cq", 0)


@pytest.mark.parametrize(("prune", "finishes"), [(False, 2), (True, 0)])
def test_a_layout_leaves_a_clusters_other_queues_unless_it_prunes(prune, finishes):
    rows = ("b1,b-cq,0,1,4,", "b2,b,0,1,4,")
    forecast = forecast_of(*rows, snapshot=objects_of(APART), layout=layout(team("a", 8)), prune=prune)
    assert figures(forecast, "b-cq", "proposed", "finished") == (finishes,)


def test_a_namespace_keeps_the_labels_that_a_queue_selects_it_by():
    desired = layout(team("a", 4, namespace_selector={"match_labels": {OWNER_LABEL: "default"}}))
    forecast = forecast_of("a1,a,0,1,1,", snapshot=objects_of(desired), layout=desired)
    assert figures(forecast, "a", "proposed", "finished") == (1,)


def test_teams_that_are_merged_keep_their_own_rows():
    merged = layout(team("both", 8, namespaces=["a", "b"]))
    forecast = forecast_of(*BORROWING, baseline=APART, layout=merged)
    assert [(row["name"], row["workloads"]) for row in forecast["teams"]] == [("a", 1), ("b", 2)]
    assert figures(forecast, "a", "proposed", "cluster_queue", "wait_max") == ("both-cq", HOUR)


def test_a_node_selector_keeps_work_off_other_flavors():
    flavors = [{"name": name, "node_labels": {"model": name}} for name in ("t4", "a100")]
    quota = [{"flavor": one["name"], "resources": {GPU: 1}} for one in flavors]
    desired = {"flavors": flavors, "teams": [{"name": "a", "quota": quota}]}
    for selector, wait in (("", 0), ("model=a100", HOUR)):
        rows = [f"a,0,1,1,{selector}"] * 2
        forecast = forecast_of(
            *rows, header="team,arrival_h,duration_h,gpus,node selector", baseline=desired, layout=desired
        )
        assert figures(forecast, "a", "proposed", "wait_max") == (wait,)


def test_finished_workloads_run_from_their_last_admission_with_all_their_pods():
    first, second = finished("first", "a", 0, 5, 7, gpus=2, count=2), finished("second", "a", 1, 7, 8, gpus=4)
    first["status"]["reclaimablePods"] = [{"name": "main", "count": 1}]
    first["spec"]["active"] = False
    others = [finished("running", "a", 0, 0, None), finished("cancelled", "a", 0, None, 1)]
    forecast = forecast_of(snapshot=[first, second, *others], baseline=APART, layout=SHARED)
    assert figures(forecast, "a", "baseline", *COSTS) == (HOUR, 0, 12, 0)
    assert figures(forecast, "a", "proposed", *COSTS) == (0, 0, 12, 0)
    assert forecast["history"]["start"] == "2026-03-02T00:00:00Z"
    assert forecast["history"]["recorded"]["wait_median"] == 5.5 * HOUR
    assert [(one["code"], one["workloads"]) for one in forecast["findings"]] == [
        ("history-incomplete", ["Workload/a/running"]),
        ("history-incomplete", ["Workload/a/cancelled"]),
    ]


def test_an_eviction_loop_is_reported_and_the_run_ends():
    """The real controller loops on this: partial-6 of the recorded livelocks."""

    def sharing(name, gpus, **more):
        return team(name, gpus, cohort="pool", preemption={"reclaim_within_cohort": "Any", **WITHIN, **more})

    pool = {"name": "pool", "quota": [{"flavor": "gpu", "resources": {GPU: 2}}]}
    borrowing = {"borrow_within_cohort": {"policy": "LowerPriority"}}
    looping = layout(sharing("a", 1), sharing("b", 1, **borrowing), sharing("c", 2, **borrowing), cohorts=[pool])
    history = [
        finished("w1", "c", 0, 0, 10, gpus=2, priority=500),
        finished("w3", "b", 1, 1, 11, count=4, min_count=1, priority=50),
        finished("w4", "a", 2, 2, 12, priority=500),
        finished("w5", "c", 3, 3, 13, count=5, min_count=2, priority=500),
    ]
    forecast = forecast_of(snapshot=history, baseline=layout(*(team(name, 8) for name in "abc")), layout=looping)
    assert said(forecast) == [("eviction-loop", "b", "proposed"), ("eviction-loop", "c", "proposed")]
    assert forecast["verdict"]["status"] == "estimate"
    assert figures(forecast, "c", "proposed", "instant_preemptions") > (0,)
    assert "rough estimate" in forecast["verdict"]["summary"]


def test_an_unmodelled_feature_makes_it_an_estimate():
    workload = finished("tight", "a", 0, 0, 1)
    workload["metadata"]["annotations"] = {"kueue.x-k8s.io/elastic-job": "true"}
    forecast = forecast_of(snapshot=[workload], baseline=APART, layout=SHARED)
    assert (forecast["unmodelled"], forecast["verdict"]["status"]) == (["ElasticJobs"], "estimate")


def test_quota_that_the_nodes_lack_is_pointed_out():
    forecast = forecast_of(*BORROWING, snapshot=[node("one", gpus=8)], baseline=APART, layout=layout(team("b", 64)))
    assert ("quota-above-capacity", "ResourceFlavor/gpu", "proposed") in said(forecast)


TWO_QUEUES = layout(team("x", 1, namespaces=["lab"], local_queue="x"), team("y", 1, namespaces=["lab"]))


@pytest.mark.parametrize(
    ("rows", "options", "code", "place", "words"),
    [
        (["j,bb,0,1,1,"], {}, "invalid-value", "history.csv:2", 'The closest is "b"'),
        (["j,a,0,1,1,urgent"], {}, "invalid-value", "history.csv:2", 'The priority "urgent"'),
        (["j,lab,0,1,1,"], {"layout": TWO_QUEUES}, "ambiguous-value", "history.csv:2", "lab/local-queue and lab/x"),
        (BORROWING, {"baseline": layout(team("a", "many"))}, "invalid-value", "baseline.teams[0]", "many"),
        (BORROWING, {"baseline": None}, "empty-input", "baseline", "no ClusterQueue today"),
        (BORROWING, {"layout": None}, "empty-input", "layout", "no objects"),
        (BORROWING, {"time_limit": -1}, "time-limit", "", "0 of 3 arrivals"),
        (BORROWING, {"seen": {"unreadable": {"Cohort": "403"}}}, "incomplete-snapshot", "", "Cohort objects"),
        ([], {}, "empty-input", "history", "finished: true"),
    ],
)
def test_bad_input_gives_no_figures(rows, options, code, place, words):
    forecast = forecast_of(*rows, **{"baseline": APART, "layout": SHARED, **options})
    (finding,) = forecast["findings"]
    assert (forecast["verdict"]["status"], finding["code"], "teams" in forecast) == ("invalid", code, False)
    assert finding.get("place", "").startswith(place)
    assert words in finding["message"] + finding["remedy"]


def test_a_large_result_keeps_the_team_that_is_hurt():
    names = [f"team-{number}" for number in range(1500)]
    before, after = (layout(*(team(name, gpus if name == "team-999" else 2) for name in names)) for gpus in (2, 1))
    rows = [f"{name}-{gpus},{name},0,1,{gpus}," for name in names for gpus in (2, 99)]
    forecast = forecast_of(*rows, baseline=before, layout=after)
    small = fitted(forecast, forecast_cuts, MOST_BYTES)
    assert len(json.dumps(forecast)) > MOST_BYTES >= len(json.dumps(small))
    assert figures(small, "team-999", "proposed", "never_admitted") == (2,)
    assert (small["total"], len(small["teams"]) + small["truncated"]["teams"]) == (forecast["total"], 1500)
