"""Where Kueue's timing decides, the plan names the way that harms running work."""

import pytest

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
