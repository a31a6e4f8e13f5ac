"""What teams take from `defaults`, and how they decline it."""

import re

import jsonschema
import pytest
import yaml

from plugins.plugin_utils._inputs.layout.json_schema import json_schema
from tests.unit.plugin_utils._inputs.loading import ROOT, desired, only, said, team
from tests.unit.plugin_utils._plan.planning import plan_of

RECLAIM = {"reclaim_within_cohort": "Any"}
WITHIN = {"within_cluster_queue": "LowerPriority"}
SELECTOR = {"match_labels": {"tier": "gold"}}
DEFAULTS = {"cohort": "gpus", "preemption": RECLAIM, "labels": {"org": "ml"}, "groups": ["admins"]}


@pytest.mark.parametrize(
    ("defaults", "own", "meant"),
    [
        (DEFAULTS, {}, DEFAULTS),
        (DEFAULTS, dict.fromkeys(DEFAULTS), {}),
        ({"cohort": "gpus"}, {"cohort": "own"}, {"cohort": "own"}),
        ({"preemption": RECLAIM}, {"preemption": WITHIN}, {"preemption": RECLAIM | WITHIN}),
        ({"preemption": RECLAIM | WITHIN}, {"preemption": dict.fromkeys(RECLAIM)}, {"preemption": WITHIN}),
        ({"preemption": RECLAIM}, {"preemption": {}}, {"preemption": {}}),
        ({"labels": {"a": "1", "b": "1"}}, {"labels": {"a": None, "c": "2"}}, {"labels": {"b": "1", "c": "2"}}),
        ({"labels": {"a": "1"}}, {"labels": {}}, {}),
        ({"groups": ["admins"]}, {"groups": ["own"]}, {"groups": ["own"]}),
        ({"groups": ["admins"]}, {"groups": [], "namespaces": []}, {"namespaces": []}),
        ({"local_queue": "default"}, {"local_queue": None}, {}),
        ({"namespace_selector": {}}, {}, {"namespace_selector": {}}),
        ({"namespace_selector": {}}, {"namespace_selector": None}, {}),
        ({"namespace_selector": {"match_labels": {"a": "b"}}}, *[{"namespace_selector": SELECTOR}] * 2),
        (None, {}, {}),
    ],
)
def test_a_team_is_as_if_it_had_said_all_that_it_takes(defaults, own, meant):
    layout = {"defaults": defaults, "teams": [team(**own)]}
    found = desired(layout)
    assert (found.findings, found.objects) == ([], desired({"teams": [team(**meant)]}).objects)
    if defaults:
        jsonschema.validate(layout, json_schema())


def test_even_the_quota_may_be_a_default():
    layout = {"defaults": {"quota": team()["quota"]}, "teams": [{"name": "a"}, team("b", {"memory": "1Gi"})]}
    assert desired(layout).objects == desired({"teams": [team("a"), team("b", {"memory": "1Gi"})]}).objects


@pytest.mark.parametrize("teams", [[], [team("a"), team("b"), team("c", preemption=WITHIN)]])
@pytest.mark.parametrize(
    ("defaults", "words"),
    [
        ({"cohrt": "gpus"}, "layout.defaults.cohrt defaults.cohrt is not a known field. Use `cohort`."),
        ({"preemption": {"reclaim_within_cohort": "All"}}, "layout.defaults.preemption.reclaim_within_cohort "),
        ({"name": "x"}, "layout.defaults.name "),
        ({"cluster_queue": "x"}, "layout.defaults.cluster_queue "),
        ({"labels": {"gpuops.kueue/owner": "x"}}, "layout.defaults.labels.gpuops.kueue/owner "),
        ([{"cohort": "gpus"}], "must be a mapping"),
    ],
)
def test_a_fault_in_the_defaults_is_told_once_and_no_team_is_made(defaults, words, teams):
    found = desired({"defaults": defaults, "teams": teams})
    assert words in said(only(found.findings))
    assert {ref.kind for ref in found.objects} <= {"Namespace"}


def test_a_default_that_does_not_suit_one_team_says_where_it_comes_from(tmp_path):
    path = tmp_path / "layout.yml"
    path.write_text("defaults: {groups: [admins]}\nteams:\n  - {name: a}\n  - {name: lender, namespaces: []}\n")
    finding = only(desired(str(path)).findings)
    assert (finding.place, finding.subject) == (f"{path}:4", "ClusterQueue/lender-cq")
    assert finding.remedy.endswith("The team has this from `defaults`. Set `groups: null` to opt out.")


def test_a_null_that_opts_out_of_nothing_is_still_a_slip():
    finding = only(desired({"defaults": {"labels": {"a": "1"}}, "teams": [team(labels={"b": None})]}).findings)
    assert finding.place == "layout.teams[0].labels.b"


def test_the_manuals_first_layout_and_its_further_teams_give_what_it_says():
    first, *teams = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/layout.md").read_text(), re.DOTALL)[:3]
    layout = yaml.safe_load("".join((first, *teams)))
    jsonschema.validate(layout, json_schema())
    plan = plan_of(layout=layout)
    assert plan.findings == []
    rows = [row["after"]["nominal"] for row in plan.data["quota"] if row["cluster_queue"] == "vision-cq"]
    assert rows == ["8", "96", "768Gi"]


def paths_in(value, path=()):
    yield path
    if isinstance(value, (dict, list)):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from paths_in(value[key], (*path, key))


def with_value(value, path, new):
    if not path:
        return new
    if isinstance(value, list):
        return [with_value(item, path[1:], new) if index == path[0] else item for index, item in enumerate(value)]
    return value | {path[0]: with_value(value[path[0]], path[1:], new)}


@pytest.mark.parametrize("slip", [{}, {"cohrt": "gpus"}])
def test_any_wrong_value_is_an_error_with_its_place_or_means_something(slip):
    quota = [{"flavor": "f", "resources": {"nvidia.com/gpu": {"nominal": 2, "lending_limit": 1}}}]
    period = {"start": "2027-01-01T00:00:00Z", "end": "2027-02-01T00:00:00Z"}
    layout = {
        "defaults": DEFAULTS | slip | {"quota": quota, "annotations": {"note": "x"}},
        "flavors": [{"name": "f", "per_gpu": {"cpu": 2}}],
        "teams": [{"name": "a", "labels": {"org": None}, "preemption": WITHIN}, {"name": "b", "quota": quota}],
        "transfers": [{"from": "a", "to": "b", "flavor": "f", "resources": {"nvidia.com/gpu": 1}, **period}],
    }
    assert len(desired(layout).findings) == len(slip)
    for path in list(paths_in(layout))[1:]:
        for wrong in (None, "", "?", 1.5, True, [], [None], [[1]], {}, {1: None}, {"x": {"y": 1}}):
            found = desired(with_value(layout, path, wrong))
            assert all(one.place.startswith("layout") and one.remedy for one in found.findings)
            assert found.findings or not found.invalid
