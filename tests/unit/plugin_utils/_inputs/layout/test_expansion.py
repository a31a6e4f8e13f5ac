import json
import os

import jsonschema
import pytest
import yaml

from plugins.module_utils._k8s.kinds import Ref
from plugins.plugin_utils._inputs.layout.json_schema import json_schema
from tests.sandbox.objects import node
from tests.unit.plugin_utils._inputs.loading import ROOT, desired, kueue, only, said, snapshot_of, team

QUEUE = Ref("ClusterQueue", "", "a-cq")
GPU = "nvidia.com/gpu"


def spec_of(*teams, **options):
    state = desired({"teams": list(teams), "flavors": [{"name": "f", "node_labels": {"pool": "a"}}]}, **options)
    assert state.findings == []
    return state.objects[QUEUE]["spec"]


def test_team_becomes_its_objects():
    state = desired({"teams": [team(namespaces=["y", "x"], groups=["A Team"], cohort="c", stop_policy="Hold")]})
    assert state.objects[QUEUE]["spec"] == {
        "cohortName": "c",
        "stopPolicy": "Hold",
        "namespaceSelector": {
            "matchExpressions": [{"key": "kubernetes.io/metadata.name", "operator": "In", "values": ["x", "y"]}]
        },
        "resourceGroups": [
            {
                "coveredResources": ["cpu"],
                "flavors": [{"name": "f", "resources": [{"name": "cpu", "nominalQuota": "4"}]}],
            }
        ],
    }
    assert state.objects[Ref("Namespace", "", "x")]["metadata"]["labels"] == {"kueue.openshift.io/managed": "true"}
    assert state.objects[Ref("LocalQueue", "y", "local-queue")]["spec"] == {"clusterQueue": "a-cq"}
    binding = state.objects[Ref("RoleBinding", "x", "a-kueue-batch-users")]
    assert (binding["roleRef"]["name"], binding["subjects"][0]["name"]) == ("kueue-batch-user-role", "A Team")
    assert (len(state.objects), state.teams, state.places[QUEUE]) == (7, {"a-cq": "a"}, "layout.teams[0]")


def test_selector_can_be_overridden_and_its_keys_are_untouched():
    assert spec_of(team(namespace_selector={}))["namespaceSelector"] == {}
    selector = spec_of(team(namespace_selector={"match_labels": {"my_key": True, "camelKey": 4}}))["namespaceSelector"]
    assert selector == {"matchLabels": {"my_key": "true", "camelKey": "4"}}
    assert "namespaceSelector" not in spec_of(team(namespaces=[]))


def test_teams_share_a_namespace_under_different_names():
    teams = [team(name, namespaces=["shared"], groups=[name]) for name in "ab"]
    assert "another `local_queue`" in only(desired({"teams": teams}).findings).remedy
    teams[1]["local_queue"] = "b"
    state = desired({"teams": teams})
    assert state.findings == []
    assert sum(ref.kind == "RoleBinding" for ref in state.objects) == 2


def test_equal_resources_form_one_group_in_any_order():
    quota = [
        {"flavor": "one", "resources": {"cpu": 1, "memory": "1Gi"}},
        {"flavor": "gpu", "resources": {GPU: 1}},
        {"flavor": "two", "resources": {"memory": "2Gi", "cpu": 0.5}},
    ]
    first, second = spec_of(team(quota=quota))["resourceGroups"]
    assert [flavor["name"] for flavor in first["flavors"]] == ["one", "two"]
    assert [tuple(entry.values()) for entry in first["flavors"][1]["resources"]] == [("cpu", "0.5"), ("memory", "2Gi")]
    assert second["coveredResources"] == [GPU]


NODES = [
    node("n1", cpu="3500m", memory="1025Mi", gpus=4, labels={"pool": "a"}),
    node("n2", cpu=1, memory="0", gpus=3, labels={"pool": "a"}, ready=False),
    node("other", gpus=8),
]


def test_percentages_round_down():
    resources = {"cpu": "33.33%", "memory": "50%", GPU: {"nominal": "50%", "borrowing_limit": "100%"}}
    spec = spec_of(team(resources=resources, cohort="c"), snapshot=snapshot_of(*NODES))
    assert spec["resourceGroups"][0]["flavors"][0]["resources"] == [
        {"name": "cpu", "nominalQuota": "1499m"},
        {"name": "memory", "nominalQuota": "512Mi"},
        {"name": GPU, "nominalQuota": "3", "borrowingLimit": "7"},
    ]


@pytest.mark.parametrize("source", ["manifests", "snapshot"])
def test_percentage_of_a_flavor_from_elsewhere(source):
    flavor = kueue("ResourceFlavor", {}, "f")
    snapshot = snapshot_of(*NODES, *[flavor] * (source == "snapshot"))
    cohort = {"name": "c", "quota": team(resources={GPU: "100%"})["quota"]}
    state = desired({"cohorts": [cohort]}, [flavor] * (source == "manifests"), snapshot=snapshot)
    groups = state.objects[Ref("Cohort", "", "c")]["spec"]["resourceGroups"]
    assert groups[0]["flavors"][0]["resources"] == [{"name": GPU, "nominalQuota": "15"}]


@pytest.mark.parametrize(
    ("nodes", "resource", "words"),
    [([], GPU, "no Nodes are known"), (NODES[2:], GPU, "selects none"), (NODES, "amd.com/gpu", "offer none")],
)
def test_percentage_of_nothing_is_no_quota_of_zero(nodes, resource, words):
    layout = {"flavors": [{"name": "f", "node_labels": {"pool": "a"}}], "teams": [team(resources={resource: "50%"})]}
    finding = only(desired(layout, snapshot=snapshot_of(*nodes)).findings)
    assert finding.code == "percentage-without-nodes"
    assert words in finding.message


FAULTY = """\
x-gpu: &gpu {nominal: 2, lending_limit: 3}
priorityClasses: []
teams:
  - name: a
    cohort_name: c
    quota:
      - flavor: f
        resources:
          cpu: 010
          memory: 36m
      - flavor: g
        resources: {cpu: {guaranteed: 1}}
  - name: b.c
    preemption: {borrow_within_cohort: {policy: LowerPriority}}
    quota:
      - flavor: f
        resources:
          nvidia.com/gpu: *gpu
"""


def test_errors_speak_the_layouts_words_and_lines(tmp_path):
    (tmp_path / "l.yml").write_text(FAULTY)
    texts = [said(finding).replace(f"{tmp_path}/l.yml", "") for finding in desired(str(tmp_path / "l.yml")).findings]
    expected = [
        (":2 ", "Use `priority_classes`"),
        (":5 ", "Use `cohort`"),
        (":9 ", "octal"),
        (":12 ", "Use `nominal`"),
        (":12 ", "only one of them has memory"),
        (":10 ", "teams[0].quota[0].resources.memory is 36m"),
        (":14 ", "borrow_within_cohort is on while `reclaim_within_cohort` is Never"),
        (":13 ", "Set `namespaces`"),
        (":1 ", "lending_limit is set, but there is no cohort to share with. Set `cohort`"),
        (":1 ", "more than the `nominal` of 2"),
    ]
    assert len(texts) == len(expected), texts
    for text, (line, words) in zip(texts, expected, strict=True):
        assert line in text
        assert words in text


def test_object_in_layout_and_manifests_is_an_error():
    finding = only(desired({"flavors": [{"name": "x"}]}, [kueue("ResourceFlavor", {})]).findings)
    assert said(finding).startswith("duplicate-object manifests[0] ")
    assert "layout.flavors[0]" in finding.message


def test_published_schema_is_current():
    """Run with UPDATE_SCHEMA=1 to write it."""
    path, text = ROOT / "schemas/layout.schema.json", json.dumps(json_schema(), indent=2) + "\n"
    if os.environ.get("UPDATE_SCHEMA"):
        path.write_text(text)
    assert path.read_text() == text
    assert '"description": ""' not in text


def test_schema_takes_the_examples_and_refuses_a_slip():
    jsonschema.Draft7Validator.check_schema(json_schema())
    validator = jsonschema.Draft7Validator(json_schema())
    texts = [path.read_text() for path in ROOT.glob("examples/*/layout*.yml")]
    texts.append((ROOT / "docs/layout.md").read_text().split("```yaml")[1].split("```")[0])
    assert len(texts) > 1
    for layout in map(yaml.safe_load, texts):
        validator.validate(layout)
        assert {finding.code for finding in desired(layout).findings} <= {"percentage-without-nodes"}
    for slip in (team(cohort_name="c"), team(resources={"memory": "24GB"}), team("A"), team(stop_policy="hold")):
        assert not validator.is_valid({"teams": [slip]})
