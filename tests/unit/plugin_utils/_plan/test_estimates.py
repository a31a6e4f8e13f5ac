"""Features that the model lacks: which plans they mark, and where they are a risk."""

from pathlib import Path

import pytest

from tests.sandbox.objects import node
from tests.unit.plugin_utils._plan.planning import (
    RECLAIM,
    finding,
    flavor,
    owned,
    plan_of,
    queue,
    running,
    said,
    site,
    thing,
    waiting,
)

FAULT = Path(__file__).parents[3] / "faults" / "topology-missed-eviction"
TOPOLOGY = thing("Topology", "racks", spec={"levels": [{"nodeLabel": "rack"}]})
RACKED = flavor("racked", nodeLabels={"pool": "x"}, topologyName="racks")


def racks(a=4, b=4, far=4, preemption=RECLAIM, spare=8):
    """The queues a and b share racks. b borrows. The queue far has nothing to do with them."""
    return [
        TOPOLOGY,
        RACKED,
        *site(
            queue("a", cohort="all", quota={"racked": {"cpu": a}}, preemption=preemption),
            queue("b", cohort="all", quota={"racked": {"cpu": b}}),
            queue("spare", cohort="all", quota={"racked": {"cpu": spare}}),
            queue("far", far),
        ),
    ]


def change(before, after, work, **options):
    return plan_of([*owned(*before), *work], after, **options)


def verdict(plan):
    return plan.data["verdict"]["status"]


BORROWER = running("big", "b", 6, on="racked")
WORK = [BORROWER, running("small", "far")]


def test_the_eviction_that_freed_a_rack_is_refused():
    plan = plan_of([str(FAULT / "snapshot.json")], [str(FAULT / "manifests.yml")], layout=str(FAULT / "after.yml"))
    risk = finding(plan, "evicts-running-work")
    assert (verdict(plan), risk.subject, risk.workloads) == ("refused", "ClusterQueue/recsys-cq", ("Job/recsys/big",))
    assert "Job/speech/two" in risk.message


def test_the_same_cluster_is_safe_while_nothing_changes():
    plan = plan_of([str(FAULT / "snapshot.json")], [str(FAULT / "manifests.yml")], layout=str(FAULT / "before.yml"))
    assert (plan.changes, verdict(plan)) == ([], "safe")


@pytest.mark.parametrize(
    ("after", "status", "unmodelled"),
    [
        (racks(), "safe", []),
        (racks(far=8), "safe", []),
        ([*racks(), queue("new", 2, "other")], "safe", []),
        (racks(a=5), "unverified", ["TopologyAwareScheduling"]),
    ],
)
def test_an_estimate_marks_only_the_trees_that_are_touched(after, status, unmodelled):
    plan = change(racks(), after, WORK)
    assert (verdict(plan), plan.data["impact"]["unmodelled"]) == (status, unmodelled)


@pytest.mark.parametrize(("pool", "status"), [("x", "unverified"), ("y", "safe")])
def test_a_node_touches_the_trees_whose_topology_it_is_in(pool, status):
    one = node("one", labels={"pool": pool, "rack": "1"})
    patch = {"kind": "Node", "metadata": {"name": "one", "labels": {"rack": "2"}}}
    assert verdict(change(racks(), racks(), [*WORK, one], upcoming=[patch])) == status


def test_new_settings_touch_every_tree():
    known = {"apiVersion": "kueue.openshift.io/v1", "kind": "Kueue", "metadata": {"name": "cluster"}}
    known["spec"] = {"config": {"integrations": {"frameworks": ["BatchJob"]}}}
    plan = change(racks(), racks(), [*WORK, known], scheduler={"frameworks": ["BatchJob", "RayJob"]})
    assert plan.data["impact"]["unmodelled"] == ["TopologyAwareScheduling"]


LOWER = {"reclaimWithinCohort": "LowerPriority"}
OWN = {"withinClusterQueue": "LowerPriority"}


@pytest.mark.parametrize(
    ("preemption", "work", "victims"),
    [
        (RECLAIM, [BORROWER, waiting("next", "a", 4)], ["big"]),
        (RECLAIM, [BORROWER], []),
        (RECLAIM, [BORROWER, waiting("elsewhere", "far", 9)], []),
        (RECLAIM, [running("within", "b", 4, on="racked"), waiting("next", "a", 4)], []),
        (RECLAIM, [BORROWER, running("full", "a", 4, on="racked"), waiting("would-borrow", "a", 2)], []),
        (RECLAIM, [BORROWER, waiting("hopeless", "a", 99)], []),
        ({}, [BORROWER, waiting("next", "a", 4)], []),
        (LOWER, [BORROWER, waiting("equal", "a", 4)], []),
        (LOWER, [BORROWER, waiting("higher", "a", 4, priority=1)], ["big"]),
        (OWN, [BORROWER, running("own", "a", 1, on="racked"), waiting("higher", "a", 2, priority=1)], ["own"]),
    ],
)
def test_it_is_a_risk_only_where_waiting_work_may_preempt(preemption, work, victims):
    plan = change(racks(preemption=preemption), racks(a=5, preemption=preemption), work)
    named = [key.rpartition("/")[2] for one in plan.findings if one.severity == "risk" for key in one.workloads]
    assert (named, verdict(plan)) == (victims, "refused" if victims else "unverified")


def test_work_that_finds_no_rack_may_preempt_on_the_next_flavor():
    def layout(cpu):
        both = queue("a", quota={"racked": {"cpu": cpu}}, preemption=OWN)
        both["spec"]["resourceGroups"][0]["flavors"] += queue("a", 2)["spec"]["resourceGroups"][0]["flavors"]
        return [TOPOLOGY, RACKED, *site(both)]

    plan = change(layout(4), layout(5), [running("low", "a", 2), waiting("high", "a", 2, priority=1)])
    assert finding(plan, "evicts-running-work").workloads == ("Workload/lab/low",)


def test_waiting_work_in_a_tree_that_is_not_touched_is_no_risk():
    assert verdict(change(racks(), racks(far=8), [*WORK, waiting("next", "a", 4)])) == "safe"


@pytest.mark.parametrize(("claims", "risks"), [([{"name": "gpu"}], ["evicts-running-work:ClusterQueue/a"]), ([], [])])
def test_a_workload_whose_charge_is_unknown_may_preempt(claims, risks):
    claiming = waiting("claiming", "a", priority=1)
    claiming["spec"]["podSets"][0]["template"]["spec"]["resourceClaims"] = claims
    layouts = (site(queue("a", cpu, preemption=OWN)) for cpu in (4, 5))
    assert said(change(*layouts, [running("low", "a"), claiming]), "risk") == risks


@pytest.mark.parametrize(
    ("to", "expect", "status"),
    [
        ("a", {"admitted": ["lab/try"]}, "unverified"),
        ("a", {"evicted": []}, "unverified"),
        ("a", {}, "safe"),
        ("a", {"pending": ["lab/try"]}, "invalid"),
        ("far", {"admitted": ["lab/try"], "evicted": []}, "safe"),
    ],
)
def test_an_expectation_that_rests_on_an_estimate(to, expect, status):
    steps = [{"submit": waiting("try", to), "expect": expect}]
    plan = change(racks(), racks(), WORK, what_if=[{"name": "try", "steps": steps}])
    assert verdict(plan) == status
    assert plan.data["what_if"][0]["steps"][0]["estimate"] == (to == "a")
