"""Set-ups that Kueue accepts, and that do not do what their authors meant."""

from pathlib import Path

import pytest

from tests.sandbox.objects import node
from tests.unit.plugin_utils._doctor import examining
from tests.unit.plugin_utils._plan.features import settings
from tests.unit.plugin_utils._plan.planning import (
    finding,
    flavor,
    job,
    lab,
    local_queue,
    owned,
    plan_of,
    queue,
    running,
    said,
    site,
)

GPU = "nvidia.com/gpu"


def codes(plan):
    return [one.code for one in plan.findings]


def covering(*resources, **spec):
    return queue("a", quota={"plain": dict.fromkeys(resources, 4)}, **spec)


@pytest.mark.parametrize(
    ("resources", "is_warned_of"),
    [
        ([GPU], True),
        (["amd.com/gpu", "pods"], True),
        (["nvidia.com/mig-1g.5gb"], True),
        (["google.com/tpu"], True),
        ([GPU, "cpu"], False),
        ([GPU, "memory"], False),
        (["example.com/gpu-slots"], False),
    ],
)
def test_a_queue_that_covers_only_gpus(resources, is_warned_of):
    assert codes(plan_of([], site(covering(*resources)))) == ["covers-only-gpus"] * is_warned_of
    found = examining.said(examining.diagnosis_of(*site(covering(*resources))), "warning")
    assert ("covers-only-gpus:ClusterQueue/a" in found) == is_warned_of


@pytest.mark.parametrize(
    ("resources", "words"),
    [
        ({"excludeResourcePrefixes": ["cpu", "memory"]}, None),
        ({"quotaCheckStrategy": "IgnoreUndeclared"}, None),
        ({"excludeResourcePrefixes": ["cpu"]}, "but no memory"),
    ],
)
def test_gpus_alone_are_enough_where_kueue_charges_nothing_else(resources, words):
    plan = plan_of([settings(resources=resources)], site(covering(GPU)))
    assert [words in one.message for one in plan.findings if one.code == "covers-only-gpus"] == [True] * bool(words)


def test_a_queue_that_only_lends_or_whose_work_requests_only_gpus_is_not_warned_of():
    assert "covers-only-gpus" not in codes(plan_of([], [flavor(), covering(GPU, namespaceSelector=None)]))
    cluster = [*owned(*site(covering(GPU))), running("train", "a", requests={GPU: 1})]
    assert codes(plan_of(cluster, site(covering(GPU)))) == []


def test_taking_cpu_out_of_a_queue_whose_work_requests_it_is_warned_of():
    cluster = [*owned(*site(covering(GPU, "cpu"))), running("train", "a", requests={GPU: 1, "cpu": 1})]
    assert not finding(plan_of(cluster, site(covering(GPU))), "covers-only-gpus").old


SPOT = {"key": "spot", "value": "true", "effect": "NoSchedule"}


def with_spot(toleration, taint=SPOT):
    both = queue("a", quota={"spot": {"cpu": 4}, "plain": {"cpu": 4}})
    first, second = both["spec"]["resourceGroups"]
    both["spec"]["resourceGroups"] = [first | {"flavors": first["flavors"] + second["flavors"]}]
    return [*site(both), flavor("spot", nodeTaints=[taint], tolerations=[toleration])]


@pytest.mark.parametrize(
    ("toleration", "taint", "words"),
    [
        (SPOT, SPOT, "the toleration for spot cancels"),
        ({"operator": "Exists"}, SPOT, "the toleration for every key cancels"),
        ({"key": "spot", "operator": "Exists"}, SPOT | {"effect": "NoExecute"}, "spot=true:NoExecute"),
        (SPOT | {"value": "false"}, SPOT, None),
        (SPOT | {"effect": "NoExecute"}, SPOT, None),
        ({"operator": "Exists"}, SPOT | {"effect": "PreferNoSchedule"}, None),
    ],
)
def test_a_toleration_that_cancels_its_flavors_taint(toleration, taint, words):
    assert [words in one.message for one in plan_of([], with_spot(toleration, taint)).findings] == [True] * bool(words)


def test_only_the_work_that_the_cancelled_taint_lets_in_is_named():
    willing = job("willing", "a", {"cpu": 1})
    willing["spec"]["template"]["spec"]["tolerations"] = [SPOT]
    steps = [{"submit": willing}, {"submit": job("payroll", "a", {"cpu": 1})}]
    first, second = plan_of(with_spot(SPOT), what_if=[{"name": "jobs", "steps": steps}]).data["what_if"][0]["steps"]
    assert (first["findings"], [one["workloads"] for one in second["findings"]]) == ([], [["Job/lab/payroll"]])


def two_groups(first, second, resource="cpu"):
    """Each group maps its flavors to their node labels."""
    made = queue("a")
    made["spec"]["resourceGroups"] = [
        {
            "coveredResources": [name],
            "flavors": [{"name": one, "resources": [{"name": name, "nominalQuota": "4"}]} for one in flavors],
        }
        for name, flavors in ((resource, first), (GPU, second))
    ]
    return [lab(), made, local_queue("a"), *(flavor(name, nodeLabels=one) for name, one in (first | second).items())]


@pytest.mark.parametrize(
    ("first", "second", "words"),
    [
        ({"x": {"pool": "cpu"}}, {"y": {"pool": "gpu"}}, "Every job that requests both gets both flavors"),
        ({"x": {"pool": "cpu"}}, {"y": {"pool": "a100"}, "z": {"pool": "h100"}}, "Every job"),
        ({"x": {"zone": "a"}}, {"y": {"zone": "a"}, "z": {"zone": "b"}}, "which can be x and z"),
        ({"x": {}}, {"y": {"pool": "gpu"}}, None),
        ({"x": {"zone": "a"}}, {"y": {"zone": "a", "pool": "gpu"}}, None),
        ({"x": {"role": "cpu"}}, {"y": {"pool": "gpu"}}, None),
    ],
)
def test_resource_groups_whose_flavors_give_one_label_two_values(first, second, words):
    assert [words in one.message for one in plan_of([], two_groups(first, second)).findings] == [True] * bool(words)


def test_no_pod_needs_the_gpus_of_two_vendors():
    wanted = two_groups({"x": {"pool": "amd"}}, {"y": {"pool": "nvidia"}}, "amd.com/gpu")
    assert "flavors-conflict" not in codes(plan_of([], wanted))


@pytest.mark.parametrize(("of_gpu_node", "conflict"), [({}, True), ({"role": "cpu"}, False)])
def test_flavors_with_other_labels_conflict_where_no_node_has_them_all(of_gpu_node, conflict):
    nodes = [node("one", labels={"role": "cpu"}), node("two", gpus=4, labels={"pool": "gpu", **of_gpu_node})]
    plan = plan_of(nodes, two_groups({"x": {"role": "cpu"}}, {"y": {"pool": "gpu"}}))
    assert said(plan) == ["flavors-conflict:ClusterQueue/a"] * conflict


TWO = site(queue("a", 4), queue("b", 4))


def test_what_the_input_no_longer_has_is_named_and_changes_no_digest():
    plan = plan_of(owned(*TWO), site(queue("a", 5)))
    found = finding(plan, "left-out-of-input")
    assert (plan.data["verdict"]["status"], found.subject) == ("safe", "ClusterQueue/b")
    assert "2 objects that the input no longer has: ClusterQueue/b and LocalQueue/lab/b" in found.message
    theirs = [*owned(*site(queue("a", 4))), *owned(queue("b", 4), local_queue("b"), owner="physics")]
    other = plan_of(theirs, site(queue("a", 5)))
    assert (other.findings, other.data["digest"]) == ([], plan.data["digest"])


@pytest.mark.parametrize(
    "manifests",
    [[], [lab(), job("train", "a", {"cpu": 1})], [*site(queue("a", 4)), queue("b", 4, unknown=1)], TWO],
    ids=["nothing", "jobs alone", "an error", "everything"],
)
def test_an_input_that_drops_nothing(manifests):
    assert "left-out-of-input" not in codes(plan_of(owned(*TWO), manifests))


@pytest.mark.parametrize("layout", ["forecast/today", "forecast/shared", "lab/layout", "aap/layout"])
def test_an_example_that_comes_without_a_cluster_gets_no_warning(layout):
    assert codes(plan_of(layout=str(Path(__file__).parents[4] / "examples" / f"{layout}.yml"))) == []
