"""Gradual moves, transfers and the way back, through the playbooks. Nothing schedules here; tests/live has Kueue."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone

import pytest

from plugins.module_utils._k8s.marks import GRADUAL_MOVE
from plugins.module_utils._kueue.quotas import nominal_of
from tests.sandbox.waiting import eventually
from tests.unit.plugin_utils._plan.teams import KEY, Cluster, layout, team

OLD, NEW = (layout(team("a", a), team("b", b), team("c", 0)) for a, b in ((8, 8), (2, 14)))
GRADUAL = {"kueue_apply": True, "kueue_pace": "gradual"}


@pytest.fixture
def cluster(new_cluster):
    """Both teams use all of their 8 GPUs, and b waits for 6 more."""
    cluster, model = new_cluster(rhbok="1.4"), Cluster(OLD)
    model.submit("a", 2, 6)
    model.submit("b", 8, 6)
    cluster.api.apply(*model.snapshot())
    cluster.stand_in.settle()
    return cluster


def admitted(name, gpus):
    model = Cluster(NEW)
    model.submit("b", 8, gpus)
    return next(obj for obj in model.snapshot() if obj["metadata"]["name"] == name)


def stored(cluster):
    return {
        one["metadata"]["name"]: (one["spec"], one["metadata"].get("annotations"))
        for one in cluster.api.list("ClusterQueue")
    }


def quotas(cluster):
    return [nominal_of(one)[KEY] for one in cluster.api.list("ClusterQueue")]


def test_a_move_times_out_is_seen_by_the_doctor_goes_on_and_is_undone(cluster, ansible, tmp_path):
    before, undo = stored(cluster), tmp_path / "kept" / "undo.json"
    variables = GRADUAL | {"kueue_layout": NEW, "kueue_undo_file": str(undo)}
    planned = ansible.playbook("playbooks/plan.yml", variables, check=True).result("quota_plan")
    assert (planned["changed"], planned["plan"]["verdict"]["status"], undo.exists()) == (True, "safe", False)
    variables["kueue_approved_digest"] = planned["plan"]["digest"]

    audit = cluster.audit()
    first = ansible.playbook("playbooks/plan.yml", variables | {"kueue_wait_timeout": 0}, fails=True)
    assert "has not ended within 0 s: a-cq is 6 nvidia.com/gpu of h100 above its quota" in first.failure["msg"]
    assert "Moving quota. Done: Cut the quota of a-cq." in first.output
    assert (quotas(cluster), audit.changes != []) == ([2, 14, 0], True)
    doctor = ansible.playbook("playbooks/doctor.yml", fails=None).result("doctor")["diagnosis"]
    assert "unfinished-move" in {finding["code"] for finding in doctor["findings"]}

    saved = undo.read_text()
    with ThreadPoolExecutor() as pool:
        audit = cluster.audit()
        second = pool.submit(ansible.playbook, "playbooks/plan.yml", variables)
        eventually(lambda: sum("clusterqueues" in str(one) for one in audit.requests) > 1, timeout=100)
        cluster.api.delete("Workload", "a-1", "a")
        cluster.api.apply(admitted("b-1", 6))
    assert "Moving quota, with" in second.result().output
    assert "The move has ended, and its pauses are lifted.\nApplied: " in second.result().output
    assert "Applied:" not in first.output
    assert GRADUAL_MOVE not in json.dumps(stored(cluster))
    assert (quotas(cluster), undo.read_text()) == ([2, 14, 0], saved)

    back = {"kueue_undo_file": str(undo), "kueue_layout": NEW}
    refusal = ansible.playbook("playbooks/rollback.yml", back, fails=True).failure["msg"]
    assert "can evict running work of ClusterQueue b-cq that was safer before" in refusal
    cluster.api.delete("Workload", "b-1", "b")
    assert ansible.playbook("playbooks/rollback.yml", back).changed == 1
    assert stored(cluster) == before


def test_a_move_that_waits_stops_when_another_run_puts_it_back(cluster, ansible):
    before = stored(cluster)
    with ThreadPoolExecutor() as pool:
        first = pool.submit(ansible.playbook, "playbooks/site.yml", GRADUAL | {"kueue_layout": NEW}, fails=True)
        eventually(lambda: quotas(cluster) == [2, 14, 0], timeout=100)
        ansible.playbook("playbooks/plan.yml", {"kueue_layout": OLD, "kueue_apply": True})
        assert "The queues or the input changed while this task moved quota" in first.result().failure["msg"]
    assert stored(cluster) == before


def test_a_transfer_is_given_and_returned_and_a_later_edit_is_not_undone(new_cluster, ansible, tmp_path):
    cluster, now, undo = new_cluster(rhbok="1.4"), datetime.now(timezone.utc), tmp_path / "undo.json"

    def task(start, end, **options):
        times = {"start": now + timedelta(days=start), "end": now + timedelta(days=end)}
        transfer = {"from": "a", "to": "b", "flavor": "h100", "resources": {KEY[1]: 3}, **times}
        return {"gpuops.kueue.quota_plan": {"layout": OLD | {"transfers": [transfer]}, "apply": True, **options}}

    run = ansible.tasks([task(1, 2), task(-1, 2, pace="gradual"), task(-2, -1, undo_file=str(undo))])
    plans = [result["plan"] for result in run.results("quota_plan")]
    assert [plan["transfers"][0]["state"] for plan in plans] == ["upcoming", "active", "ended"]
    assert [[row["after"]["nominal"] for row in plan["quota"]][:2] for plan in plans] == [
        ["8", "8"],
        ["5", "11"],
        ["8", "8"],
    ]
    assert quotas(cluster) == [8, 8, 0]

    cluster.api.patch("ClusterQueue", "b-cq", {"spec": {"queueingStrategy": "StrictFIFO"}})
    failure = ansible.playbook("playbooks/rollback.yml", {"kueue_undo_file": str(undo)}, fails=True).failure
    assert "ClusterQueue/b-cq has been changed in spec.queueingStrategy since" in failure["msg"]
    assert quotas(cluster) == [8, 8, 0]
