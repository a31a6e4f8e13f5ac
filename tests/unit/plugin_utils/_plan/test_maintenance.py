"""A flavor under maintenance admits nothing new, evicts nothing, and comes back as it was."""

import pytest

from plugins.module_utils._k8s.marks import BEFORE_MAINTENANCE, annotated
from tests.unit.plugin_utils._doctor import examining
from tests.unit.plugin_utils._plan.clusters import risks
from tests.unit.plugin_utils._plan.planning import (
    finding,
    local_queue,
    owned,
    plan_of,
    queue,
    running,
    said,
    thing,
    waiting,
)
from tests.unit.plugin_utils._plan.pools import GPU, applied, gpu_job, gpu_pod, layout, nodes, team

EVERYTHING = [{"operator": "Exists"}]
EIGHT = [{"key": f"t{number}", "effect": "PreferNoSchedule"} for number in range(8)]
FLAVORS = {
    "plain": ({}, (0, 18)),
    "old": ({}, (0, 11)),
    "tolerates all": ({"tolerations": EVERYTHING}, (0, 18)),
    "has no room for a taint": ({"node_taints": EIGHT}, (0, 18)),
    "topology": ({"topology_name": "racks"}, (0, 18)),
    "frozen topology": ({"topology_name": "racks"}, (0, 16)),
    "topology that tolerates all": ({"topology_name": "racks", "tolerations": EVERYTHING}, (0, 18)),
}
each_flavor = pytest.mark.parametrize(("fields", "version"), FLAVORS.values(), ids=FLAVORS)
CLOSED = layout(maintenance=True)


def scheduler(version, policy="Classical"):
    return {"version": f"0.{version[1]}", "preemption_policy": policy}


def on(flavor, name, to, gpus=4, **more):
    return running(name, to, on=flavor, requests={GPU: gpus}, **more)


@each_flavor
@pytest.mark.parametrize("policy", ["Classical", "FairSharing"])
def test_it_admits_nothing_new_evicts_nothing_and_is_not_refused(fields, version, policy):
    work = [on("big", "busy", "a"), on("big", "more", "b"), waiting("next", "a", requests={GPU: 4})]
    steps = [{"finish": "lab/more", "expect": {"pending": ["lab/next"], "admitted": [], "evicted": []}}]
    plan = plan_of(
        [*nodes(), *applied(layout(**fields), version), *work],
        layout=layout(maintenance=True, **fields),
        scheduler=scheduler(version, policy),
        what_if=[{"name": "room comes free", "steps": steps}],
    )
    assert (said(plan, "error"), said(plan, "risk"), plan.data["impact"]["evictions"]) == ([], [], [])
    assert {one.code for one in plan.findings} - {"not-judged"} == {"under-maintenance", "waits-for-maintenance"}
    found = finding(plan, "under-maintenance")
    assert (found.workloads, "8 nvidia.com/gpu" in found.message) == (("Workload/lab/busy", "Workload/lab/more"), True)


@each_flavor
def test_lifting_it_undoes_every_field_and_is_not_refused(fields, version):
    teams = team("a", {"nominal": 4, "lending_limit": 3, "borrowing_limit": 2}), team("b", small=2)
    opened, closed = (layout(*teams, maintenance=state, **fields) for state in (False, True))

    def plan(old, new):
        return plan_of(
            [*nodes(), *applied(old, version), on("big", "busy", "b", 6)], layout=new, scheduler=scheduler(version)
        )

    there, back = plan(opened, closed), plan(closed, opened)
    assert said(back, "error") == said(back, "risk") == plan(closed, closed).changes == []
    assert {(one.ref, field.path) for one in back.changes for field in one.fields} == {
        (one.ref, field.path) for one in there.changes for field in one.fields
    }
    assert {one.action for one in (*there.changes, *back.changes)} == {"update"}


@pytest.mark.parametrize("used_by_b", [4, 6])
def test_giving_quota_back_lets_no_queue_reclaim_between_two_writes(used_by_b):
    teams = team("a"), team("b"), team("c")
    opened, closed = (layout(*teams, maintenance=state, node_taints=EIGHT) for state in (False, True))
    work = [on("big", "mine", "a", 2), on("big", "theirs", "b", used_by_b), waiting("next", "a", requests={GPU: 2})]
    plan = plan_of([*applied(closed), *work], layout=opened)
    assert (said(plan), plan.data["impact"]["workloads"]["Workload/lab/next"]["state"]) == ([], "admitted")


@each_flavor
@pytest.mark.parametrize("was_closed", [False, True])
def test_it_hides_no_cut_of_quota_under_running_work(fields, version, was_closed):
    objects = [*nodes(), *applied(layout(maintenance=was_closed, **fields), version), on("big", "busy", "a")]
    cut = layout(team("a", 2), team("b", 6, 2), maintenance=True, **fields)
    assert {"over-quota", "exposes-running-work"} == risks(
        plan_of(objects, layout=cut, scheduler=scheduler(version))
    ).keys()


def test_it_closes_the_flavor_to_the_queues_of_others():
    theirs = owned(queue("far", cohort="all", quota={"big": {GPU: 0}}), local_queue("far"), owner="other")
    plan = plan_of([*applied(layout()), *theirs], [gpu_job("loan", "far")], layout=CLOSED)
    assert finding(plan, "waits-for-maintenance").workloads == ("Job/lab/loan",)
    assert said(plan, "risk") == []


def test_a_queue_that_keeps_its_quota_in_a_flavor_without_the_taint_is_named():
    theirs = owned(queue("far", quota={"big": {GPU: 1}}), local_queue("far"), owner="other")
    plan = plan_of([*applied(layout(node_taints=EIGHT)), *theirs], layout=layout(maintenance=True, node_taints=EIGHT))
    assert "ClusterQueue far still has quota" in finding(plan, "maintenance-bypassed").message


@pytest.mark.parametrize(
    ("tolerations", "state"), [(EVERYTHING, "admitted"), ([{"operator": "Exists", "effect": "NoSchedule"}], "pending")]
)
def test_only_a_pod_that_tolerates_every_taint_gets_in_and_it_is_named(tolerations, state):
    plan = plan_of(applied(layout()), [gpu_job("bold", "a", tolerations=tolerations)], layout=CLOSED)
    assert plan.data["impact"]["workloads"]["Job/lab/bold"]["state"] == state
    assert ("maintenance-bypassed:ResourceFlavor/big" in said(plan)) == (state == "admitted")


def test_it_names_gpus_that_are_held_outside_kueue():
    plan = plan_of([*nodes(), *applied(layout()), gpu_pod("squatter", "big-1")], layout=CLOSED)
    assert "held by Pod/lab/squatter" in finding(plan, "under-maintenance").message


def test_work_that_falls_through_to_another_flavor_may_preempt_there():
    preempting = {"preemption": {"within_cluster_queue": "LowerPriority"}}
    wanted = layout(team("a", 4, 2, **preempting), team("b"))
    closed = layout(team("a", 4, 2, **preempting), team("b"), maintenance=True)
    submit = {"submit": waiting("urgent", "a", priority=9, requests={GPU: 2})}
    plan = plan_of(
        [*applied(wanted), on("small", "victim", "a", 2)], layout=closed, what_if=[{"name": "x", "steps": [submit]}]
    )
    assert [one["victim"] for one in plan.data["what_if"][0]["steps"][0]["evictions"]] == ["Workload/lab/victim"]


def test_a_strict_head_that_waits_for_it_must_not_block_other_pools_unasked():
    teams = [team("a", 4, 2, queueing_strategy="StrictFIFO"), team("b")]
    work = [
        on("big", "busy", "a"),
        on("big", "more", "b"),
        *(waiting(name, "a", requests={GPU: n}) for name, n in (("head", 4), ("tail", 1))),
    ]
    plan = plan_of([*applied(layout(*teams)), *work], layout=layout(*teams, maintenance=True))
    assert risks(plan) == {"strands-pending-work": ["Workload/lab/tail"]}
    assert finding(plan, "waits-for-maintenance").workloads == ("Workload/lab/head",)


@pytest.mark.parametrize("was", [layout(), CLOSED])
def test_it_hides_no_change_that_strands_work_for_good(was):
    work = [on("big", "busy", "a", 1), on("big", "more", "b", 1), waiting("wide", "a", requests={GPU: 8})]
    plan = plan_of([*applied(was), *work], layout=layout(team("a", 2), team("b", 2, 2), maintenance=True))
    assert risks(plan) == {"strands-pending-work": ["Workload/lab/wide"]}


def test_lifting_it_is_refused_where_work_that_waited_then_preempts():
    work = [on("big", "loan", "b", 8), waiting("owner", "a", requests={GPU: 4})]
    assert risks(plan_of([*applied(CLOSED), *work], layout=layout()))["evicts-running-work"] == ["Workload/lab/loan"]


def test_the_runs_of_a_cron_job_only_wait():
    template = gpu_job("run", "a")
    spec = {
        "schedule": "0 0 * * *",
        "jobTemplate": {"metadata": {"labels": template["metadata"]["labels"]}, "spec": template["spec"]},
    }
    plan = plan_of([*applied(layout()), thing("CronJob", "nightly", "lab", api="batch/v1", spec=spec)], layout=CLOSED)
    assert (said(plan, "risk"), finding(plan, "waits-for-maintenance").workloads) == ([], ("CronJob/lab/nightly",))


@each_flavor
def test_the_doctor_finds_no_fault_in_it(fields, version):
    work = [on("big", "busy", "a"), waiting("next", "a", requests={GPU: 4})]
    objects = applied(layout(maintenance=True, **fields), version)
    diagnosis = examining.diagnosis_of(*nodes(), *objects, *work, version=f"0.{version[1]}")
    assert examining.said(diagnosis) == []
    assert "under-maintenance:ResourceFlavor/big" in examining.said(diagnosis, "warning")


@pytest.mark.parametrize(
    "record", ["{", "[]", '{"big": 3}', '{"big": [{"name": "cpu"}], "tolerations": [{"key": []}, 1]}']
)
def test_a_record_that_somebody_spoilt_stops_no_plan(record):
    objects = applied(layout(maintenance=True, node_taints=EIGHT))
    spoilt = [
        annotated(obj, BEFORE_MAINTENANCE, record) if "annotations" in obj["metadata"] else obj for obj in objects
    ]
    plan = plan_of(
        [*spoilt, on("big", "busy", "a"), waiting("next", "a", requests={GPU: 4})], layout=layout(node_taints=EIGHT)
    )
    assert plan.data["impact"]["workloads"]["Workload/lab/next"]["state"] == "admitted"


def test_an_open_flavor_on_the_same_nodes_is_no_all_clear():
    wanted = layout(team("a"), team("c", quota=[{"flavor": "any", "resources": {GPU: 2}}]), maintenance=True)
    wanted["flavors"].append({"name": "any"})
    plan = plan_of(nodes(), [gpu_job("stray", "c", 2)], layout=wanted)
    assert "may run on its nodes: Job/lab/stray" in finding(plan, "under-maintenance").message
    assert "flavor any selects its nodes too" in finding(plan, "maintenance-bypassed").message


def test_running_pods_keep_the_toleration_that_is_set_aside():
    tainted = [one | {"spec": {"taints": [{"key": "gpu", "effect": "NoSchedule"}]}} for one in nodes()[:2]]
    cluster = [*tainted, nodes()[2], *applied(layout(tolerations=EVERYTHING)), on("big", "one", "a")]
    plan = plan_of(cluster, layout=layout(tolerations=EVERYTHING, maintenance=True))
    assert said(plan) == ["under-maintenance:ResourceFlavor/big"]
