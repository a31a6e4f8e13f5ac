"""The options of quota_forecast become a request."""

import pytest

from plugins.module_utils._k8s.kinds import Ref, labels_of
from plugins.module_utils._k8s.snapshot import Snapshot
from plugins.plugin_utils._action.forecasting import FORECAST_SPEC, request_of, snapshot_entries
from plugins.plugin_utils._inputs.files.locating import Files
from tests.unit.plugin_utils._forecast.forecasting import figures, forecast_of, layout, team
from tests.unit.plugin_utils._plan.planning import thing


@pytest.mark.parametrize(
    ("snapshot", "baseline", "entries"),
    [(None, None, None), (None, "today.yml", []), (["s.json"], "a.yml", ["s.json"])],
)
def test_the_cluster_is_read_only_without_a_snapshot_or_a_baseline(snapshot, baseline, entries):
    assert snapshot_entries({"snapshot": snapshot, "baseline": baseline}) == entries


def test_a_proposed_namespace_keeps_its_other_labels():
    today, proposed = (thing("Namespace", "lab", labels=labels, api="v1") for labels in ({"a": "1"}, {"b": "2"}))
    options = {name: spec.get("default") for name, spec in FORECAST_SPEC.items()} | {"manifests": [proposed]}
    request = request_of(options, Snapshot().changed([today]), [], Files())
    sides = (request.baseline, request.proposed)
    assert [labels_of(side.world.snapshot.get(Ref("Namespace", "", "lab"))) for side in sides] == [
        {"a": "1"},
        {"a": "1", "b": "2"},
    ]


INACTIVE = {"status": {"conditions": [{"type": "Active", "status": "False"}]}}
PARAMETERS = {"parameters": {"apiGroup": "example.com", "kind": "Budget", "name": "more"}}


@pytest.mark.parametrize(
    ("status", "edit", "never_admitted"),
    [
        (INACTIVE, {}, [1, 1]),
        (INACTIVE, PARAMETERS, [1, 1]),
        (INACTIVE, {"controllerName": "example.com/other"}, [1, 0]),  # it is deleted and created anew
        ({}, PARAMETERS, [0, 0]),
    ],
)
def test_a_restated_admission_check_stays_as_active_as_it_is(status, edit, never_admitted):
    def check(**spec):
        return thing("AdmissionCheck", "budget") | {"spec": {"controllerName": "example.com/budget", **spec}}

    checked = layout(team("a", 4, admission_checks_strategy={"admission_checks": [{"name": "budget"}]}))
    forecast = forecast_of(
        "job,a,0,1,1,", snapshot=[check() | status], baseline=checked, layout=checked, manifests=[check(**edit)]
    )
    assert [figures(forecast, "a", side, "never_admitted")[0] for side in ("baseline", "proposed")] == never_admitted


def test_a_terminating_queue_that_a_layout_restates_is_created_anew():
    going = thing("ClusterQueue", "a-cq") | {"spec": {}}
    going["metadata"]["deletionTimestamp"] = "2026-01-01T00:00:00Z"
    wanted = layout(team("a", 4))

    forecast = forecast_of("job,a,0,1,1,", snapshot=[going], baseline=wanted, layout=wanted)

    assert [figures(forecast, "a", side, "never_admitted")[0] for side in ("baseline", "proposed")] == [0, 0]
