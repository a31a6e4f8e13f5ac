"""Checks against the names and the hardware."""

import re
from pathlib import Path

import pytest

from plugins.plugin_utils._plan.codes import CODES
from tests.sandbox.objects import node
from tests.unit.plugin_utils._plan.planning import (
    RECLAIM,
    finding,
    findings_of,
    flavor,
    job,
    lab,
    local_queue,
    owned,
    plan_of,
    queue,
    said,
    site,
    thing,
)
from tests.unit.plugin_utils._plan.teams import layout, team

ROOT = Path(__file__).parents[4]
GPU = "nvidia.com/gpu"
GPU_FLAVOR = flavor("gpu", nodeLabels={"nvidia.com/gpu.present": "true"})


def gpu_site(gpus, resource=GPU, the_flavor=GPU_FLAVOR):
    return [lab(), the_flavor, queue("a", quota={"gpu": {resource: gpus}}), local_queue("a")]


def cohort(name, parent):
    return thing("Cohort", name, spec={"parentName": parent})


@pytest.mark.parametrize(
    ("extra", "expected", "words"),
    [
        ([local_queue("b", "alfa")], "missing-cluster-queue:LocalQueue/lab/b", 'the closest is "alpha"'),
        ([flavor("x", nodeLabels={"a": "b"}, topologyName="racks")], "missing-topology:ResourceFlavor/x", "racks"),
        (
            [queue("b", admissionChecksStrategy={"admissionChecks": [{"name": "gate"}]})],
            "missing-admission-check:ClusterQueue/b",
            "gate",
        ),
        ([cohort("x", "y"), cohort("y", "x"), cohort("z", "x")], "cohort-cycle:Cohort/x", "x -> y -> x"),
    ],
)
def test_names_that_lead_nowhere_are_errors(extra, expected, words):
    plan = plan_of([], [*site(queue("alpha", 1)), *extra])
    assert said(plan) == said(plan, "error") == [expected]
    assert words in plan.findings[0].message


def test_an_old_fault_blocks_nothing_until_it_gets_worse():
    broken = queue("a", quota={"gone": {"cpu": 1}})
    assert [(one.severity, one.old) for one in plan_of(owned(broken), [broken, flavor()]).findings] == [
        ("warning", True)
    ]
    worse = queue("a", quota={"gone": {"cpu": 1}, "lost": {"memory": "1Gi"}})
    assert said(plan_of(owned(broken), [worse]), "error") == ["missing-flavor:ClusterQueue/a"]


@pytest.mark.parametrize(
    ("other", "warned"),
    [("reserch", True), ("re-search", True), ("research-2", False), ("serving", False), ("research", False)],
)
def test_a_cohort_name_one_slip_from_another(other, warned):
    plan = plan_of([], site(queue("a", 1, "research"), queue("b", 1, "research"), queue("c", 1, other)))
    assert said(plan) == ["lonely-cohort:ClusterQueue/c"] * warned


def test_an_inactive_admission_check_blocks_its_adoption_but_not_a_second_run():
    inactive = {"conditions": [{"type": "Active", "status": "False"}]}
    check = thing("AdmissionCheck", "gate", spec={"controllerName": "example.com/gate"}, status=inactive)
    gated = site(queue("a", 1, admissionChecksStrategy={"admissionChecks": [{"name": "gate"}]}))
    first, second = plan_of([check, *owned(*site(queue("a", 1)))], gated), plan_of([check, *owned(*gated)], gated)
    assert said(first, "error") == said(second, "warning") == ["unusable-admission-check:ClusterQueue/a"]
    assert second.verify == []


def test_a_selector_that_leaves_out_the_namespace_of_a_local_queue():
    plan = plan_of([], site(queue("a", 1, namespaceSelector={"matchLabels": {"team": "a"}})))
    assert said(plan) == ["namespace-not-selected:ClusterQueue/a"]


@pytest.mark.parametrize(
    ("queues", "policy", "words"),
    [
        ([queue("a", 1, preemption=RECLAIM), queue("b", 1, preemption=RECLAIM)], "Classical", "no cohort"),
        ([queue("a", 1, "all", fairSharing={"weight": 2})], "Classical", "ignores it"),
        (
            [queue("a", 1, "x", preemption=RECLAIM | {"borrowWithinCohort": {"policy": "LowerPriority"}})],
            "FairSharing",
            "does not use",
        ),
        (
            [queue("a", 1, "x", preemption=RECLAIM | {"borrowWithinCohort": {"policy": "LowerPriority"}})],
            "Classical",
            "nothing that it could borrow",
        ),
        (
            [queue("a", {"nominalQuota": 1, "borrowingLimit": 4}, "x"), queue("b", 0, "x")],
            "Classical",
            "no other member",
        ),
    ],
)
def test_policies_that_can_never_fire_are_said_once(queues, policy, words):
    plan = plan_of([], site(*queues), scheduler={"preemption_policy": policy})
    assert words in finding(plan, "ineffective-policy").message


def test_a_limit_range_default_that_the_queue_does_not_cover():
    limits = {"limits": [{"type": "Container", "defaultRequest": {"cpu": "1", "memory": "1Gi"}}]}
    plan = plan_of([thing("LimitRange", "defaults", "lab", api="v1", spec=limits)], site(queue("a", 4)))
    assert (
        "LimitRange defaults, every pod in namespace lab requests memory, which"
        in finding(plan, "uncovered-resource").message
    )


@pytest.mark.parametrize(
    ("nodes", "wanted", "expected"),
    [
        ([], gpu_site(99), []),
        ([node("sliced", gpus=16)], gpu_site(16), []),
        (
            [node("one", gpus=4), node("down", gpus=4, ready=False)],
            gpu_site(8),
            ["quota-above-capacity:ResourceFlavor/gpu"],
        ),
        ([node("one", gpus=4)], gpu_site(5), ["quota-above-capacity:ResourceFlavor/gpu"]),
        ([node("one", gpus=4)], gpu_site(5, "example.com/licence"), []),
        ([node("one", gpus=4)], gpu_site(10**9, "cpu"), []),
        ([node("one", gpus=4)], gpu_site(7, "nvidia.com/mig-1g.5gb"), ["resource-not-offered:ResourceFlavor/gpu"]),
        ([node("one")], gpu_site(4), ["flavor-matches-no-node:ResourceFlavor/gpu"]),
    ],
)
def test_quota_against_what_the_nodes_offer(nodes, wanted, expected):
    assert said(plan_of(nodes, wanted)) == expected


def test_two_flavors_on_the_same_nodes_share_their_capacity():
    twin = [flavor("spot", nodeLabels={"kubernetes.io/hostname": "one"}), queue("b", quota={"spot": {GPU: 3}})]
    plan = plan_of([node("one", gpus=4), node("two", gpus=1)], [*gpu_site(3), *twin])
    assert "6 nvidia.com/gpu of nominal quota (with spot, on the same nodes) against 5" in findings_of(plan)[0].message


def test_upcoming_time_slices_count_as_capacity_and_in_percentages():
    sliced = thing("Node", "one", api="v1", status={"allocatable": {GPU: "16"}})
    layout = {"teams": [{"name": "a", "quota": [{"flavor": "gpu", "resources": {GPU: "50%"}}]}]}
    plan = plan_of([node("one", gpus=4)], [GPU_FLAVOR], layout=layout, upcoming=[sliced]).data
    assert plan["capacity"] == [
        {"flavor": "gpu", "resource": GPU, "nodes": 1, "allocatable": "16", "usable": "16", "nominal": "8"}
    ]


def test_a_topology_level_that_a_node_lacks():
    topology = thing("Topology", "racks", spec={"levels": [{"nodeLabel": "rack"}]})
    racked = flavor("gpu", nodeLabels={"nvidia.com/gpu.present": "true"}, topologyName="racks")
    nodes = [node("one", gpus=4, labels={"rack": "1"}), node("two", gpus=4)]
    plan = plan_of(nodes, [topology, *gpu_site(8, the_flavor=racked)])
    assert "missing on two (1 of its 2 nodes)" in finding(plan, "topology-level-missing").message


@pytest.mark.parametrize(
    ("gpus", "pods", "words"),
    [(8, 1, "the largest node of flavor gpu offers 6"), (4, 3, "room for 2 of the 3 pods"), (3, 4, None)],
)
def test_pods_that_fit_the_quota_but_no_node(gpus, pods, words):
    plan = plan_of([node("one", gpus=6), node("two", gpus=6)], [*gpu_site(12), job("train", "a", {GPU: gpus}, pods)])
    assert [words in one.message for one in findings_of(plan)] == ([True] if words else [])


def test_an_immutable_field_is_an_error_in_use_and_else_a_replacement():
    def racks(level):
        return thing("Topology", "racks", spec={"levels": [{"nodeLabel": level}]})

    user = flavor(nodeLabels={"pool": "x"}, topologyName="racks")
    assert said(plan_of(owned(racks("rack"), user), [racks("row"), user])) == ["immutable-field:Topology/racks"]
    unused = plan_of(owned(racks("rack")), [racks("row")])
    assert (unused.findings, [one.action for one in unused.changes]) == ([], ["replace"])


def test_a_missing_namespace_is_an_error_only_where_all_namespaces_are_known():
    wanted = [flavor(), queue("a", 1), local_queue("a")]
    served = dict.fromkeys(("ClusterQueue", "LocalQueue", "ResourceFlavor"), "kueue.x-k8s.io/v1beta2")
    assert said(plan_of([], wanted)) == []
    assert said(plan_of([], wanted, seen={"served": served})) == ["missing-namespace:Namespace/lab"]


def test_an_object_that_is_being_deleted_cannot_be_changed():
    (leaving,) = owned(queue("a", 1))
    leaving["metadata"]["deletionTimestamp"] = "2026-01-01T00:00:00Z"
    assert said(plan_of([leaving, flavor()], [queue("a", 2)])) == ["object-terminating:ClusterQueue/a"]


def test_a_newer_kueue_gets_a_warning():
    assert said(plan_of([], site(queue("a", 1)), scheduler={"version": "0.25"})) == ["newer-kueue:Kueue/cluster"]


def test_each_team_is_shown_its_guarantee_its_reach_and_its_use():
    def layout(lent):
        return site(queue("a", {"nominalQuota": 8, "lendingLimit": lent}, "all"), queue("b", 2, "all"))

    rows = plan_of(owned(*layout(3)), [*layout(1), job("train", "b", {"cpu": 3})]).data["quota"]
    assert [(row["before"]["guaranteed"], row["after"]["guaranteed"]) for row in rows] == [("5", "7"), ("0", "0")]
    assert rows[1]["after"] == {"nominal": "2", "guaranteed": "0", "reach": "3", "used": "3", "borrowed": "1"}


def test_every_code_is_registered_and_has_one_entry_in_the_manual():
    source = "".join(path.read_text() for path in (ROOT / "plugins").rglob("*.py"))
    raised = set(re.findall(r'Finding\(\s*"([a-z-]+)"', source))
    assert raised <= CODES.keys()
    manual = (ROOT / "docs" / "findings.md").read_text()
    documented = re.findall(r"(?m)^\| `([a-z-]+)` \|", manual[manual.index("## Risks") :])
    assert sorted(documented) == sorted(CODES)


def test_a_missing_flavor_lists_those_that_exist():
    wanted = layout(team("a", 1)) | {"flavors": [{"name": "cpu"}, {"name": "l4"}]}
    assert finding(plan_of([], layout=wanted), "missing-flavor").remedy.endswith("You can choose from cpu and l4.")
