"""Where Kueue's timing decides, the plan names the way that harms running work."""

import pytest

from tests.unit.plugin_utils._plan import racks
from tests.unit.plugin_utils._plan.planning import finding, local_queue, owned, plan_of, queue, running, site, waiting

OWN = {"withinClusterQueue": "LowerPriority"}


def drained(*sizes):
    open_queue = local_queue("side", "a")
    configuration = site(queue("a", 12, preemption=OWN, queueingStrategy="StrictFIFO"))
    urgent = [running(f"urgent{index}", "side", cpu, priority=9) for index, cpu in enumerate(sizes)]
    for workload in urgent:
        workload["status"]["admission"]["clusterQueue"] = "a"
    work = [*urgent, running("low", "a", 4), waiting("next", "a", 8, priority=5)]
    stopped = open_queue | {"spec": open_queue["spec"] | {"stopPolicy": "HoldAndDrain"}}
    return plan_of([*owned(*configuration, open_queue), *work], [*configuration, stopped])


@pytest.mark.parametrize(("sizes", "at_risk"), [((4, 4), True), ((8,), False)])
def test_waiting_work_may_preempt_while_a_drain_has_freed_only_part_of_its_quota(sizes, at_risk):
    plan = drained(*sizes)
    risk = finding(plan, "evicts-running-work")
    assert ("Workload/lab/low" in risk.workloads) == at_risk
    assert ("may evict 1 running workload of ClusterQueue a: Workload/lab/low" in risk.message) == at_risk
    assert "Workload/lab/low" not in [one["victim"] for one in plan.data["impact"]["evictions"]]


@pytest.mark.parametrize(("policy", "named"), [("FairSharing", [("Job/lab/low",)]), ("Classical", [])])
def test_under_fair_sharing_either_of_two_cohorts_may_get_the_last_rack(policy, named):
    after = racks.racks(racks.queue("a", 8), racks.queue("b", preemption=OWN))
    closed = racks.RACKED | {"spec": racks.RACKED["spec"] | {"nodeTaints": [{"key": "x", "effect": "NoSchedule"}]}}
    work = [*racks.placed("low", "b", ["b1"]), racks.gang("high", "b", 2, priority=9), racks.gang("other", "a", 2)]
    cluster = [*owned(*(closed if one is racks.RACKED else one for one in after)), *racks.NODES, *work]
    plan = plan_of(cluster, after, scheduler={"preemption_policy": policy})
    assert [one.workloads for one in plan.findings if one.severity == "risk"] == named


@pytest.mark.parametrize("spec", [{"preemption": OWN}, {"stopPolicy": "HoldAndDrain"}])
def test_a_node_that_may_come_back_excuses_no_eviction_of_its_work(spec):
    before, nodes = racks.racks(racks.queue("a", 8)), [racks.host("a1", ready=False), *racks.NODES[1:]]
    cluster = [*owned(*before), *nodes, *racks.placed("job", "a", ["a1", "a2"]), racks.gang("high", "a", 2, priority=9)]
    changed = plan_of(cluster, racks.racks(racks.queue("a", 8, **spec)))
    assert finding(changed, "evicts-running-work").workloads == ("Job/lab/job",)
    assert plan_of(cluster, racks.racks(racks.queue("a", 9))).data["verdict"]["status"] == "safe"
