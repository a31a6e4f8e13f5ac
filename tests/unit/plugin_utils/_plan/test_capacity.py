"""Quota and admitted work against what the nodes really have."""

import pytest

from plugins.module_utils._kueue.specs import CONFIG_KIND_OF
from tests.unit.plugin_utils._doctor import examining
from tests.unit.plugin_utils._plan.clusters import of
from tests.unit.plugin_utils._plan.features import settings
from tests.unit.plugin_utils._plan.planning import finding, findings_of, plan_of, running, said, thing
from tests.unit.plugin_utils._plan.pools import (
    GPU,
    applied,
    gpu_job,
    gpu_node,
    gpu_pod,
    layout,
    nodes,
    plan_of_fault,
    team,
)

ABOVE, OVERFULL = "quota-above-capacity:ResourceFlavor/big", "admitted-above-capacity:ResourceFlavor/big"
SMALL = gpu_node("small-1", 2)
RESERVED = {"key": "reserved", "effect": "NoSchedule"}


def training(name, to):
    return of("Job", name, running(name, to, on="big", requests={GPU: 4}))


def test_dead_nodes_hold_no_work():
    plan = plan_of_fault("dead-nodes")
    message = finding(plan, "admitted-above-capacity").message
    assert "admitted 64 nvidia.com/gpu on flavor h100, whose nodes hold 32 usable" in message
    assert "h100-4, h100-5, h100-6 and h100-7" in message
    (row,) = (one for one in plan.data["capacity"] if (one["flavor"], one["resource"]) == ("h100", GPU))
    assert (row["allocatable"], row["usable"]) == ("64", "32")


def test_unallocated_gpus_are_named():
    (found,) = (one for one in plan_of_fault("unallocated-gpus").findings if one.subject == "ResourceFlavor/a100")
    assert (found.code, found.severity) == ("gpus-in-no-quota", "warning")
    assert found.message.startswith("8 of the 48 nvidia.com/gpu")


def test_work_that_waits_for_its_provisioning_request_needs_no_node_yet():
    plan = plan_of_fault("pool-scaled-to-zero")
    assert [one for one in plan.findings if "burst" in one.message + one.subject or "nodeLabels" in one.remedy] == []


@pytest.mark.parametrize(
    ("second", "others", "words"),
    [
        (gpu_node("big-2", ready=False), [], "4 on unready or unschedulable nodes (big-2)"),
        (gpu_node("big-2", cordoned=True), [], "4 on unready or unschedulable nodes (big-2)"),
        (
            gpu_node("big-2", taints=[{"key": "node.kubernetes.io/disk-pressure", "effect": "NoSchedule"}]),
            [],
            "(big-2)",
        ),
        (gpu_node("big-2", taints=[RESERVED]), [], "4 allocatable on the nodes whose taints it tolerates"),
        (
            gpu_node("big-2"),
            [gpu_pod("squatter", "big-2", 3)],
            "5 usable (8 allocatable, less 3 held outside Kueue by Pod/lab/squatter)",
        ),
        (gpu_node("big-2", cordoned=True), [gpu_pod("squatter", "big-2", 3)], "4 usable"),
    ],
)
def test_plan_and_doctor_count_only_what_work_can_get(second, others, words):
    objects = [gpu_node("big-1"), second, SMALL, *applied(layout())]
    assert words in finding(plan_of([*objects, *others], layout=layout()), "quota-above-capacity").message
    assert ABOVE in examining.said(examining.diagnosis_of(*objects, jobs=others), "warning")


def test_the_pods_of_admitted_work_are_not_counted_twice():
    work = [training("one", "a"), gpu_pod("one-0", "big-1", owner="one")]
    assert said(plan_of([*nodes(), *applied(layout()), *work], layout=layout())) == []


@pytest.mark.parametrize(("ready", "expected"), [(True, [ABOVE]), (False, [OVERFULL, ABOVE])])
def test_work_runs_on_while_its_node_is_only_cordoned(ready, expected):
    work = [
        training("one", "a"),
        training("two", "b"),
        gpu_pod("one-0", "big-1", owner="one"),
        gpu_pod("two-0", "big-2", owner="two"),
    ]
    hardware = [gpu_node("big-1"), gpu_node("big-2", cordoned=True, ready=ready), SMALL]
    assert sorted(said(plan_of([*hardware, *applied(layout()), *work], layout=layout()))) == expected


@pytest.mark.parametrize(
    ("tolerations", "is_overfull"), [([], True), ([{"key": "reserved", "operator": "Exists"}], False)]
)
def test_admitted_pods_may_reach_more_nodes_than_their_flavor(tolerations, is_overfull):
    jobs = [gpu_job("one", "a"), gpu_job("two", "b", tolerations=tolerations)]
    plan = plan_of([gpu_node("big-1"), gpu_node("big-2", taints=[RESERVED]), SMALL], jobs, layout=layout())
    assert (OVERFULL in said(plan)) == is_overfull


def test_a_flavor_reaches_the_nodes_that_the_flavors_of_other_resource_groups_tolerate():
    quota = [{"flavor": "cpus", "resources": {"cpu": "100%"}}, {"flavor": "big", "resources": {GPU: 4}}]
    wanted = layout(team("a", quota=quota), team("b", 0), tolerations=[{"key": "reserved", "operator": "Exists"}])
    wanted["flavors"].append({"name": "cpus", "percent_of": "usable"})
    plan = plan_of([gpu_node("cpu-1", 0), gpu_node("big-1", taints=[RESERVED])], layout=wanted)
    assert (said(plan), plan.data["capacity"][1]["nominal"], plan.data["capacity"][1]["usable"]) == ([], "64", "64")


def test_gpus_that_no_flavor_selects():
    plan = plan_of([*nodes(), gpu_node("new-1", 8), gpu_node("new-2", 8, ready=False)], layout=layout())
    assert finding(plan, "gpus-in-no-quota").message.startswith("8 nvidia.com/gpu on new-1 are in no quota")


def test_flavors_on_the_same_nodes_cover_them_together():
    wanted = layout(team("a", 3, 2), team("b", quota=[{"flavor": "any", "resources": {GPU: 5}}]))
    wanted["flavors"].append({"name": "any"})
    assert said(plan_of(nodes(), layout=wanted)) == []
    wanted["teams"][0] = team("a", 2, 2)
    assert (
        "1 of the 10 nvidia.com/gpu of flavor any, big and small"
        in finding(plan_of(nodes(), layout=wanted), "gpus-in-no-quota").message
    )


def test_gpus_that_others_hold_or_a_cohort_owns_are_spoken_for():
    wanted = layout(team("a", 2, 2)) | {
        "cohorts": [{"name": "all", "quota": [{"flavor": "big", "resources": {GPU: 2}}]}]
    }
    assert said(plan_of([*nodes(), gpu_pod("outside", "big-1", owner="outside")], layout=wanted)) == []


def checked(controller="kueue.x-k8s.io/provisioning-request", on=("big",)):
    check = {"name": "nodes", "controller_name": controller}
    if kind := CONFIG_KIND_OF.get(controller):
        check["parameters"] = {"api_group": "kueue.x-k8s.io", "kind": kind, "name": "nodes"}
    strategy = {"admission_checks": [{"name": "nodes", "on_flavors": list(on)}]}
    return layout(team("a", 16, 2, admission_checks_strategy=strategy)) | {"admission_checks": [check]}


WORKERS = [
    thing("MultiKueueConfig", "nodes", spec={"clusters": ["far"]}),
    thing(
        "MultiKueueCluster",
        "far",
        spec={"clusterSource": {"kubeConfig": {"location": "far", "locationType": "Secret"}}},
    ),
]


def config(name="best-effort-atomic-scale-up", **spec):
    return thing(
        "ProvisioningRequestConfig", "nodes", spec={"provisioningClassName": f"{name}.autoscaling.x-k8s.io", **spec}
    )


@pytest.mark.parametrize("present", [[], [gpu_node("big-1")]])
@pytest.mark.parametrize(
    ("wanted", "manifests", "grows"),
    [
        (checked(), [config()], True),
        (checked(on=()), [config(managedResources=[GPU])], True),
        (checked("kueue.x-k8s.io/multikueue", ()), WORKERS, True),
        (layout(team("a", 16, 2), autoscaled=True), [], True),
        (checked(), [config("check-capacity")], False),
        (checked(), [config(managedResources=["google.com/tpu"])], False),
        (checked(on=["small"]), [config()], False),
        (checked("example.com/budget"), [], False),
    ],
)
def test_a_pool_that_grows_on_demand_is_not_measured_by_its_nodes(present, wanted, manifests, grows):
    jobs = [gpu_job("one", "a"), gpu_job("two", "a")]
    plan = plan_of([SMALL, *present, *applied(wanted)], [*manifests, *jobs], layout=wanted)
    codes = {one.code for one in findings_of(plan)}
    usual = (
        {"quota-above-capacity", "admitted-above-capacity"}
        if present
        else {"flavor-matches-no-node", "pod-fits-no-node"}
    )
    assert codes - {"ineffective-policy"} == (set() if grows else usual)


def test_a_pod_too_large_for_a_growing_pool_is_still_named():
    plan = plan_of(nodes(), [gpu_job("wide", "a", 8)], layout=layout(team("a", 16, 2), autoscaled=True))
    assert "the largest node of flavor big offers 4" in finding(plan, "pod-fits-no-node").message


@pytest.mark.parametrize(
    ("percent_of", "first", "nominal"),
    [("all", {}, "8"), ("usable", {}, "2"), ("usable", {"cordoned": True}, "0")],
)
def test_a_percentage_of_all_nodes_or_of_the_usable_ones(percent_of, first, nominal):
    down = [gpu_node("big-2", ready=False), gpu_node("big-3", cordoned=True), gpu_node("big-4", taints=[RESERVED])]
    plan = plan_of([gpu_node("big-1", **first), *down], layout=layout(team("a", "50%"), percent_of=percent_of))
    assert (said(plan, "error"), plan.data["capacity"][0]["nominal"]) == ([], nominal)


@pytest.mark.parametrize(("key", "usable"), [(GPU, "8"), ("reserved", "0")])
def test_beside_a_dead_node_only_the_taint_of_a_gpu_counts_as_tolerated(key, usable):
    taints = [{"key": key, "effect": "NoSchedule"}]
    hardware = [gpu_node("big-1", taints=taints), gpu_node("big-2", taints=taints), gpu_node("big-3", ready=False)]
    assert plan_of([*hardware, SMALL], layout=layout()).data["capacity"][0]["usable"] == usable


def test_a_pool_that_is_down_and_reports_no_gpus_has_no_usable_share():
    down = gpu_node("big-1", ready=False)
    down["status"]["allocatable"][GPU] = "0"
    plan = plan_of([down, SMALL], layout=layout(team("a", "50%"), percent_of="usable"))
    assert (said(plan, "error"), plan.data["capacity"][0]["nominal"]) == ([], "0")


@pytest.mark.parametrize(("slices", "warned"), [("7", False), ("0", True)])
def test_slices_that_are_charged_as_gpus_are_not_held_against_whole_gpus(slices, warned):
    mig, hardware = "nvidia.com/mig-1g.10gb", gpu_node("big-1", 1)
    hardware["status"]["allocatable"][mig] = slices
    rules = settings(resources={"transformations": [{"input": mig, "strategy": "Replace", "outputs": {GPU: 1}}]})
    assert (ABOVE in said(plan_of([hardware, SMALL, rules], layout=layout()))) == warned
