"""Work that is placed on a node which has failed, before a plan or between the steps of a what-if."""

import pytest

from tests.sandbox.objects import node
from tests.unit.plugin_utils._doctor.examining import diagnosis_of
from tests.unit.plugin_utils._plan.planning import finding, owned, plan_of, said
from tests.unit.plugin_utils._plan.racks import NODES, gang, host, placed, pod, queue, racks

CONFIGURATION = owned(*racks(queue("a")))
DOWN = [host("a1", ready=False), *NODES[1:]]
POLICIES = ("FairSharing", "Classical")


def last_step(cluster, *steps):
    plan = plan_of([*CONFIGURATION, *cluster], what_if=[{"name": "try", "steps": list(steps)}])
    return plan.data["what_if"][0]["steps"][-1]


@pytest.mark.parametrize(
    ("nodes", "hosts", "fate"),
    [(DOWN, ["a1", "a2"], "Kueue evicts"), (DOWN, ["a1"], "Kueue moves"), (NODES[1:], ["a1"], "does not move")],
)
def test_plan_and_doctor_say_what_becomes_of_it(nodes, hosts, fate):
    cluster = [*CONFIGURATION, *nodes, placed("job", "a", hosts)[0]]
    for findings in (plan_of(cluster).data["findings"], diagnosis_of(*cluster)["findings"]):
        (found,) = [one for one in findings if one["code"] == "work-on-lost-node"]
        assert (found["workloads"], "a1" in found["message"], fate in found["message"]) == (["Job/lab/job"], True, True)


@pytest.mark.parametrize(("nodes", "risks"), [(DOWN, ["strands-running-work:ClusterQueue/a"]), (NODES, [])])
def test_a_hold_keeps_kueue_from_replacing_the_node(nodes, risks):
    plan = plan_of([*CONFIGURATION, *nodes, *placed("job", "a", ["a1"])], racks(queue("a", stopPolicy="Hold")))
    assert said(plan, "risk") == risks
    assert not risks or finding(plan, "strands-running-work").workloads == ("Job/lab/job",)


@pytest.mark.parametrize(
    ("hosts", "first", "second", "risks"),
    [
        (["a1"], {"lose_nodes": "a1"}, {"lose_nodes": "a2"}, ["With the loss of a2, Job/lab/job loses 1 pod."]),
        (["a1"], {"lose_nodes": "a1"}, {"cordon_nodes": "b1"}, []),
        (["a1"], {"finish": "lab/job"}, {"lose_nodes": "a1"}, []),
        (["a1", "a2"], {"lose_nodes": "a1"}, {"lose_nodes": "a2"}, []),
    ],
)
def test_a_later_step_finds_the_pods_where_an_earlier_one_left_them(hosts, first, second, risks):
    step = last_step([*NODES, *placed("job", "a", hosts)], first, second)
    assert [one["message"] for one in step["findings"] if one["severity"] == "risk"] == risks


def outsider(on, gpus=4, owner="Job"):
    owners = [{"apiVersion": "v1", "kind": owner, "name": "outsider", "controller": True}] if owner else []
    return pod("outsider-0", on, gpus, ownerReferences=owners)


@pytest.mark.parametrize(
    ("other", "first", "is_estimate"),
    [
        (outsider("a1"), {"lose_nodes": "a1"}, True),
        (outsider("a1"), {"apply": [host("a1", ready=False)]}, True),
        (outsider("a1"), {"cordon_nodes": "a1"}, False),
        (outsider("a2"), {"lose_nodes": "a1"}, False),
        (outsider("a1", owner=None), {"lose_nodes": "a1"}, False),
        (outsider("a1", owner="DaemonSet"), {"lose_nodes": "a1"}, False),
        (outsider("a1", gpus=0), {"lose_nodes": "a1"}, False),
        (outsider("elsewhere"), {"lose_nodes": "elsewhere"}, False),
    ],
)
def test_room_is_an_estimate_once_a_pod_outside_kueue_needs_other_gpus(other, first, is_estimate):
    steps = [first, {"submit": gang("new", "a", 2), "expect": {"evicted": []}}]
    plan = plan_of([*CONFIGURATION, *NODES, node("elsewhere"), other], what_if=[{"name": "try", "steps": steps}])
    assert plan.data["what_if"][0]["steps"][-1]["unmodelled"] == ["TopologyAwareScheduling"] * is_estimate
    assert plan.data["verdict"]["status"] == ("unverified" if is_estimate else "safe")


def test_a_cordon_does_not_evict_the_pod_that_was_moved_there():
    cluster = [*NODES, host("a3"), *placed("job", "a", ["a1", "a2"])]
    assert last_step(cluster, {"lose_nodes": "a1"}, {"cordon_nodes": "a3"})["evictions"] == []


def test_an_unready_node_that_reports_no_gpus_is_no_reason_to_say_never():
    down = host("a2", ready=False)
    down["status"]["allocatable"]["nvidia.com/gpu"] = "0"
    state = last_step([host("a1"), down], {"submit": gang("new", "a", 2)})["workloads"]["Workload/lab/new"]
    assert (state["permanent"], "Cordoned or not ready: a2" in state["message"]) == (False, True)


def test_a_strict_head_keeps_kueue_from_replacing_the_node_under_fair_sharing():
    cluster = [*CONFIGURATION, *DOWN, *placed("job", "a", ["a1"]), *placed("b", "a", ["b1"]), gang("head", "a", 2)]
    strict = racks(queue("a", queueingStrategy="StrictFIFO"))
    fair, classical = (plan_of(cluster, strict, scheduler={"preemption_policy": one}) for one in POLICIES)
    assert "keeps waiting, under fair sharing" in finding(fair, "strands-running-work").message
    assert said(classical, "risk") == []
