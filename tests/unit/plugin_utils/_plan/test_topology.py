"""What plans say of topology-aware flavors, from a snapshot of running work. The recordings hold the placements."""

from pathlib import Path

import pytest

from plugins.plugin_utils._report.plan.html import render_html
from tests.unit.plugin_utils._plan.planning import RECLAIM, finding, flavor, owned, plan_of, running, said, thing
from tests.unit.plugin_utils._plan.racks import GPU, NODES, RACK, gang, host, placed, pod, queue, racks

FAULTS = Path(__file__).parents[3] / "faults"
OWN = {"withinClusterQueue": "LowerPriority"}
SCATTERED = [*placed("one", "a", ["a1"], 2), *placed("two", "a", ["a2"], 2), *placed("wide", "a", ["b1", "b2"], 3)]
TAINT = {"key": "repair", "effect": "NoSchedule"}


def outcome(cluster, *steps, queues=None, nodes=NODES, **options):
    configuration = owned(*racks(*(queues or [queue("a")])))
    plan = plan_of([*configuration, *nodes, *cluster], what_if=[{"name": "try", "steps": list(steps)}], **options)
    return plan.data["what_if"][0]["steps"][-1]


def submit(*arguments, **more):
    return {"submit": gang("new", *arguments, **more)}


def lose(*names):
    return {"delete": [{"kind": "Node", "name": name} for name in names]}


def victims(step):
    return [(one["victim"].rpartition("/")[2], one["reason"]) for one in step["evictions"]]


def placement(step, key):
    return step["workloads"][key]["pod_sets"]["main"].get("placement")


def test_the_eviction_that_freed_a_rack_is_foretold_with_its_placement():
    """The real Kueue then evicted that job, and the two pods ran on these nodes."""
    fault = FAULTS / "topology-missed-eviction"
    snapshot, layout = str(fault / "snapshot-with-placements.json"), str(fault / "after.yml")
    plan = plan_of([snapshot], [str(fault / "manifests.yml")], layout=layout)
    impact = plan.data["impact"]
    assert said(plan, "risk") == ["evicts-running-work:ClusterQueue/recsys-cq"]
    assert [(one["victim"], one["preemptor"], one["gpus"]) for one in impact["evictions"]] == [
        ("Job/recsys/big", "Job/speech/two", 24)
    ]
    assert placement(impact, "Job/speech/two") == {"h100-4": 1, "h100-5": 1}
    assert "TopologyAwareScheduling" not in impact["unmodelled"]


def test_a_topology_whose_level_no_node_has_strands_what_waits():
    fault = FAULTS / "topology-strands"
    plan = plan_of([str(fault / "snapshot.json")], [str(fault / "topology.yml")], layout=str(fault / "layout.yml"))
    assert plan.data["verdict"]["status"] == "refused"
    assert "a label for every level of Topology t" in finding(plan, "strands-pending-work").message


def test_a_fragmented_rack_is_a_wait_that_names_who_is_there():
    state = outcome(SCATTERED, submit("a", 2), queues=[queue("a", 32)])["workloads"]["Workload/lab/new"]
    assert (state["reason"], state["permanent"]) == ("InsufficientRoom", False)
    assert f"needs 8 {GPU} in one rack of flavor gpu, and the best rack, a, has 4 free" in state["message"]
    assert sorted(state["blockers"]) == ["Job/lab/one", "Job/lab/two"]


@pytest.mark.parametrize(
    ("cluster", "nodes", "pods", "gpus", "permanent", "words"),
    [
        ([], NODES, 3, 4, True, "the largest rack, a, has 8"),
        ([], NODES, 1, 5, True, "has 8, but no node there has the 5 of one pod"),
        ([], [host("a1"), host("a2", ready=False)], 2, 4, False, "Cordoned or not ready: a2"),
        ([], [host("a1"), host("a2", taints=[TAINT])], 2, 4, True, "has 4 that it may use"),
        ([], [host("a1", taints=[TAINT])], 1, 1, True, "rule out every node of flavor gpu"),
        ([pod("squatter", "a1", 1)], NODES[:2], 2, 4, False, "pods that Kueue did not place hold 1"),
        ([pod("agent", "a1", 1, ownerReferences=[{"kind": "DaemonSet", "name": "d"}])], NODES[:2], 2, 4, True, "has 7"),
    ],
)
def test_never_is_told_from_not_now(cluster, nodes, pods, gpus, permanent, words):
    state = outcome(cluster, submit("a", pods, gpus), nodes=nodes)["workloads"]["Workload/lab/new"]
    assert (state["state"], state["permanent"]) == ("pending", permanent)
    assert words in state["message"]


def test_work_of_another_cohort_on_the_same_nodes_is_in_the_way_and_stays():
    step = outcome(SCATTERED, submit("b", 2, priority=9), queues=[queue("a"), queue("b", preemption=OWN | RECLAIM)])
    assert victims(step) == []
    assert "ClusterQueue a shares the nodes but no cohort" in step["workloads"]["Workload/lab/new"]["message"]


def test_a_plan_with_all_placements_is_no_estimate():
    before, after = (racks(queue("a", gpus)) for gpus in (12, 16))
    plan = plan_of([*owned(*before), *NODES, *SCATTERED, gang("next", "a", 2, 2)], after)
    assert (plan.data["verdict"]["status"], plan.data["impact"]["unmodelled"]) == ("safe", [])
    assert placement(plan.data["impact"], "Workload/lab/next") == {"a1": 1, "a2": 1}


@pytest.mark.parametrize(
    ("cluster", "nodes", "seen", "is_placed"),
    [
        ([], [], None, False),
        ([running("old", "a", on="gpu", requests={GPU: 4})], NODES, None, False),
        ([], NODES, {"unseen": {"Pod": "forbidden"}}, True),
    ],
    ids=["no nodes", "running work without a placement", "no pods"],
)
def test_what_the_snapshot_does_not_show_makes_an_estimate(cluster, nodes, seen, is_placed):
    step = outcome(cluster, submit("a", 2), nodes=nodes, seen=seen)
    assert (step["unmodelled"], step["workloads"]["Workload/lab/new"]["state"]) == (
        ["TopologyAwareScheduling"],
        "admitted",
    )
    assert bool(placement(step, "Workload/lab/new")) == is_placed


@pytest.mark.parametrize(("to", "unmodelled"), [("a", ["TASBalancedPlacement=true"]), ("plain", [])])
def test_a_gate_of_topology_aware_scheduling_bears_only_on_trees_that_have_a_topology(to, unmodelled):
    settings = "kind: Configuration\nfeatureGates: {TASBalancedPlacement: true, TASProfileMixed: true}"
    config = thing("ConfigMap", "kueue-manager-config", "kueue-system", api="v1")
    config["data"] = {"controller_manager_config.yaml": settings}
    plain = thing("ClusterQueue", "plain", spec={"namespaceSelector": {}})
    assert outcome([config], submit(to, 1), queues=[queue("a"), plain])["unmodelled"] == unmodelled


def test_the_pods_of_work_on_a_plain_flavor_take_room_until_it_ends():
    plain = running("plain", "b", on="plain", requests={GPU: 4})
    plain["metadata"]["ownerReferences"] = owners = [{"kind": "Job", "name": "plain", "controller": True}]
    cluster, queues = [plain, pod("p", "a1", 4, ownerReferences=owners)], [queue("a"), queue("b")]
    queues[1]["spec"]["resourceGroups"][0]["flavors"][0]["name"] = "plain"
    steps = [submit("a", 2), {"finish": "lab/plain"}]
    states = [outcome(cluster, *steps[:end], queues=queues, nodes=NODES[:2])["workloads"] for end in (1, 2)]
    assert [one["Workload/lab/new"]["state"] for one in states] == ["pending", "admitted"]


@pytest.mark.parametrize(
    ("hosts", "mode", "lost", "evicted", "now"),
    [
        (["a1"], "required", ["a1"], False, {"a2": 1}),
        (["a1", "a2"], "preferred", ["a1"], False, {"a2": 1, "b1": 1}),
        (["a1", "a2"], "required", ["a1"], True, {"b1": 1, "b2": 1}),
        (["a1", "a2"], "preferred", ["a1", "a2"], True, {"b1": 1, "b2": 1}),
    ],
)
def test_a_lost_node_is_replaced_if_the_rest_of_the_gang_can_stay(hosts, mode, lost, evicted, now):
    step = outcome(placed("job", "a", hosts, mode=mode), lose(*lost))
    assert (victims(step), placement(step, "Job/lab/job")) == ([("job", "NodeFailures")] * evicted, now)


@pytest.mark.parametrize(("rival_gpus", "stranded"), [(0, []), (1, []), (2, ["Job/lab/job"])])
def test_a_moved_job_is_stranded_only_if_a_pod_outside_kueue_may_take_its_new_node(rival_gpus, stranded):
    owner = {"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "rival", "controller": True}
    rivals = [pod("rival-0", "a1", rival_gpus, ownerReferences=[owner])] * bool(rival_gpus)
    step = outcome([*placed("job", "a", ["a1"], 2), pod("sitting", "a2", 1), *rivals], lose("a1"))
    named = [key for one in step["findings"] if one["code"] == "strands-running-work" for key in one["workloads"]]
    assert (placement(step, "Job/lab/job"), named) == ({"a2": 1}, stranded)


def test_a_step_shows_only_the_racks_that_it_changes():
    (row,) = outcome(placed("job", "a", ["a1"]), submit("a", 2))["topology"]
    seats = {one["path"][-1]: one["after"]["workloads"] for one in row["domains"]}
    assert seats == {"b1": {"Workload/lab/new": "4"}, "b2": {"Workload/lab/new": "4"}}


@pytest.mark.parametrize(
    ("effect", "has_its_pod", "version", "evicted"),
    [
        ("NoSchedule", True, "0.18", False),
        ("NoSchedule", False, "0.18", True),
        ("NoExecute", True, "0.18", True),
        ("NoExecute", True, "0.16", False),
    ],
)
def test_a_taint_fails_a_node_once_the_pod_there_is_gone(effect, has_its_pod, version, evicted):
    workload, first, second = placed("job", "a", ["a1", "a2"])
    tainted = {"apply": [host("a1", taints=[TAINT | {"effect": effect}])]}
    step = outcome([workload, second, *[first] * has_its_pod], tainted, scheduler={"version": version})
    assert victims(step) == [("job", "NodeFailures")] * evicted


def test_a_change_of_a_node_that_lets_waiting_work_preempt_is_refused():
    nodes, configuration = [host("a1"), host("a2", taints=[TAINT])], owned(*racks(queue("a", preemption=OWN)))
    cluster = [*configuration, *nodes, *placed("low", "a", ["a1"]), gang("high", "a", 2, priority=9)]
    untainted = {"kind": "Node", "metadata": {"name": "a2"}, "spec": {"taints": []}}
    plan = plan_of(cluster, configuration, upcoming=[untainted])
    assert finding(plan, "evicts-running-work").workloads == ("Job/lab/low",)


def test_a_topology_takes_effect_with_the_release_that_has_it():
    assert "placement" not in str(outcome([], submit("a", 3), scheduler={"version": "0.12"})["workloads"])


def test_a_pod_set_cannot_be_placed_by_two_flavors():
    both = queue("a")
    both["spec"]["resourceGroups"].append(
        {"coveredResources": ["cpu"], "flavors": [{"name": "cpu", "resources": [{"name": "cpu", "nominalQuota": "9"}]}]}
    )
    step = submit("a", 1)
    step["submit"]["spec"]["podSets"][0]["template"]["spec"]["containers"][0]["resources"]["requests"]["cpu"] = "1"
    second = flavor("cpu", nodeLabels={RACK: "a"}, topologyName="racks")
    state = outcome([second], step, queues=[both])["workloads"]["Workload/lab/new"]
    assert (state["permanent"], "the flavors cpu, gpu" in state["message"]) == (True, True)


def test_the_plan_and_its_page_show_who_sits_where_before_and_after():
    before, after = (racks(queue("a", preemption=policy)) for policy in ({}, OWN))
    cluster = [*NODES, *placed("low", "a", ["b1"]), pod("squatter", "a1", 1), gang("high", "a", 2, priority=9)]
    plan = plan_of([*owned(*before), *cluster, host("c1", ready=False)], after).data
    (row,) = plan["topology"]
    seats = {one["path"][-1]: [list(one[side]["workloads"]) for side in ("before", "after")] for one in row["domains"]}
    assert seats == {
        "a1": [[], []],
        "a2": [[], ["Job/lab/low"]],
        "b1": [["Job/lab/low"], ["Workload/lab/high"]],
        "b2": [[], ["Workload/lab/high"]],
        "c1": [[], []],
    }
    page = render_html(plan)
    for drawn in (
        'class="leaves" style="width:100.00%" title="Job/lab/low: 4"',
        "other pods: 1",
        "node down",
        "after: 3 free",
    ):
        assert drawn in page
