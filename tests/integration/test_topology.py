"""Placements through a real API server, whose CRDs decide in which form a Workload holds them."""

import pytest

from tests.unit.plugin_utils._plan.racks import NODES, gang, placed, queue, racks

OWN = {"withinClusterQueue": "LowerPriority"}


def in_slices(workload):
    (given,) = workload["status"]["admission"]["podSetAssignments"]
    assignment = given["topologyAssignment"]
    assignment["slices"] = [
        {"domainCount": 1, "valuesPerLevel": [{"universal": one["values"][0]}], "podCounts": {"universal": 1}}
        for one in assignment.pop("domains")
    ]
    return workload


@pytest.mark.usefixtures("real_crds")
def test_a_saved_snapshot_knows_where_running_work_sits(new_cluster, ansible, tmp_path):
    cluster = new_cluster(rhbok="1.4")
    cluster.api.apply(*NODES)
    ansible.tasks([{"gpuops.kueue.quota_plan": {"manifests": racks(queue("a", preemption=OWN)), "apply": True}}])
    for name, host, priority in (("low", "b2", 0), ("high", "a1", 20)):
        workload = in_slices(placed(name, "a", [host], 1, priority=priority)[0])
        del workload["metadata"]["ownerReferences"]
        cluster.api.apply(workload)

    saved = str(tmp_path / "snapshot.json")
    what_if = [{"name": "rack", "steps": [{"submit": gang("new", "a", 2, priority=9)}]}]
    ansible.playbook("playbooks/snapshot.yml", {"kueue_dest": saved})
    result = ansible.tasks([{"gpuops.kueue.quota_plan": {"snapshot": [saved], "what_if": what_if}}])

    (step,) = result.result("quota_plan")["plan"]["what_if"][0]["steps"]
    placements = {key: one["pod_sets"]["main"]["placement"] for key, one in step["workloads"].items()}
    assert placements == {"Workload/lab/new": {"b1": 1, "b2": 1}, "Workload/lab/low": {"a1": 1}}
    assert ([one["victim"] for one in step["evictions"]], step["estimate"]) == (["Workload/lab/low"], False)
