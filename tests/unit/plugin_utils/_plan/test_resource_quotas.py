"""Admitted work whose pods a ResourceQuota refuses. The integration tests hold the charges to a real API server."""

from pathlib import Path

import pytest
import yaml

from tests.unit.plugin_utils._doctor import examining
from tests.unit.plugin_utils._doctor.examining import owner, with_metadata
from tests.unit.plugin_utils._plan.planning import (
    API,
    finding,
    job,
    owned,
    plan_of,
    queue,
    running,
    said,
    site,
    thing,
    waiting,
)

CASE = Path(__file__).parents[3] / "cases/resourcequota-blocks-admitted-job.yaml"
CODE = "blocked-by-resource-quota"
BLOCKED = f"{CODE}:ResourceQuota/lab/cap"
CLUSTER = {"served": {"ClusterQueue": API, "Pod": "v1"}}
NO_PODS = CLUSTER | {"unseen": {"Pod": "403"}}


def cap(hard, used=None):
    status = {} if used is None else {"status": {"used": {"requests.cpu": str(used)}}}
    return thing("ResourceQuota", "cap", "lab", api="v1", spec={"hard": {"requests.cpu": str(hard)}}, **status)


def of_job(workload, kind="Job"):
    return with_metadata(workload, ownerReferences=owner(kind, workload["metadata"]["name"]))


def pod(name, cpu, of=None):
    spec = {"containers": [{"name": "main", "resources": {"requests": {"cpu": str(cpu)}}}]}
    return with_metadata(thing("Pod", name, "lab", api="v1", spec=spec), ownerReferences=owner("Job", of) if of else [])


def resized(before, after, *objects, seen=CLUSTER, **spec):
    snapshot = [*owned(*site(queue("a", before, **spec))), *objects]
    return plan_of(snapshot, site(queue("a", after, **spec)), seen, scheduler={"preemption_policy": "Classical"})


def test_the_case_as_a_plan_warns_of_jobs_that_are_only_tried_out():
    plan = plan_of([], [str(CASE)])
    found = finding(plan, CODE)
    assert (plan.data["verdict"]["status"], found.severity, found.old) == ("safe", "warning", False)
    assert found.workloads == ("Job/ledger/wide", "Job/ledger/small")


def test_the_case_is_a_risk_where_the_change_admits_the_job():
    objects = list(filter(None, yaml.safe_load_all(CASE.read_text())))
    (wanted,) = [obj for obj in objects if obj["kind"] == "ClusterQueue"]
    narrow = yaml.safe_load(yaml.safe_dump(wanted).replace("'8'", "'4'"))
    plan = plan_of(owned(*(narrow if obj is wanted else obj for obj in objects[:-1])), [wanted])
    assert said(plan, "risk") == [f"{CODE}:ResourceQuota/ledger/old-cap"]
    assert finding(plan, CODE).workloads == ("Job/ledger/wide",)
    assert "before this change" in finding(plan, CODE).remedy


def test_the_doctor_names_the_job_the_quota_and_what_waits():
    objects = [*site(queue("a", 4)), of_job(running("wide", "a", 4)), of_job(waiting("small", "a")), cap(2, 0)]
    diagnosis = examining.diagnosis_of(*objects, served=examining.SERVED | CLUSTER["served"])
    assert examining.said(diagnosis, "warning") == [BLOCKED]
    assert {one["code"]: one["workloads"] for one in diagnosis["findings"]} == {
        "admitted-without-pods": ["Job/lab/wide"],
        CODE: ["Job/lab/wide", "Job/lab/small"],
    }


@pytest.mark.parametrize("seen", [CLUSTER, NO_PODS])
@pytest.mark.parametrize(("hard", "risks"), [(7, [BLOCKED]), (8, [])])
def test_pods_that_exist_are_charged_once_whoever_made_them(seen, hard, risks):
    pods = [pod("first-0", 2, "first"), pod("web", 3)] if seen is CLUSTER else []
    work = [of_job(running("first", "a", 2)), of_job(waiting("next", "a", 3))]
    plan = resized(2, 5, *work, *pods, cap(hard, 5), seen=seen)
    assert said(plan) == said(plan, "risk") == risks
    if risks:
        assert finding(plan, CODE).workloads == ("Job/lab/next",)
        assert "needs 3 of requests.cpu, and 2 of 7 are left" in finding(plan, CODE).message


def test_pods_count_where_the_quota_has_no_status():
    assert said(resized(0, 3, of_job(waiting("next", "a", 3)), pod("web", 3), cap(5)), "risk") == [BLOCKED]


@pytest.mark.parametrize("seen", [CLUSTER, NO_PODS])
def test_a_job_that_runs_above_a_lowered_quota_is_not_blocked(seen):
    pods = [pod("first-0", 4, "first")] if seen is CLUSTER else []
    assert said(resized(4, 5, of_job(running("first", "a", 4)), *pods, cap(2, 4), seen=seen)) == []


@pytest.mark.parametrize("seen", [CLUSTER, NO_PODS])
def test_a_victims_pods_make_room(seen):
    pods = [pod("low-0", 4, "low")] if seen is CLUSTER else []
    work = [of_job(running("low", "a", 4)), of_job(waiting("high", "a", 5, priority=9)), *pods]
    policy = {"preemption": {"withinClusterQueue": "LowerPriority"}}
    assert BLOCKED not in said(resized(4, 5, *work, cap(5, 4), seen=seen, **policy))
    assert BLOCKED in said(resized(4, 5, *work, cap(4, 4), seen=seen, **policy), "risk")


def test_a_pod_behind_kueues_gate_is_charged_already():
    gated = [of_job(waiting("gated", "a", 3), "Pod"), pod("gated", 3)]
    assert said(resized(0, 3, *gated, cap(3, 3))) == []


def test_a_job_that_is_stuck_already_is_a_risk_only_if_the_change_leaves_work_behind_it():
    stuck = [of_job(running("wide", "a", 4)), of_job(waiting("small", "a", 1)), cap(2, 0)]
    old = finding(resized(5, 6, *stuck), CODE)
    assert (old.severity, old.old) == ("warning", True)
    cut = finding(resized(5, 4, *stuck), CODE)
    assert (cut.severity, cut.workloads) == ("risk", ("Job/lab/wide", "Job/lab/small"))


def test_a_what_if_can_add_and_delete_the_quota():
    steps = [
        {"apply": [cap(3)]},
        {"submit": [job("wide", "a", {"cpu": 2}, parallelism=2)]},
        {"delete": [cap(3)]},
        {"submit": [job("again", "a", {"cpu": 4})]},
    ]
    (played,) = plan_of(site(queue("a", 8)), what_if=[{"name": "cap", "steps": steps}]).data["what_if"]
    messages = [[one["message"] for one in step["findings"]] for step in played["steps"]]
    assert list(map(len, messages)) == [0, 1, 0, 0]
    assert "refuses 1 pod of it: a pod needs 2 of requests.cpu, and 1 of 3 are left" in messages[1][0]


def test_a_workbench_that_has_its_pod_is_not_blocked():
    stateful_set = thing("StatefulSet", "bench", "lab", api="apps/v1", spec={})
    items = [
        with_metadata(stateful_set, ownerReferences=owner("Notebook", "bench")),
        with_metadata(pod("bench-0", 4), ownerReferences=owner("StatefulSet", "bench")),
    ]
    saved = {"apiVersion": "gpuops.kueue/v1", "kind": "Snapshot", "format": 2, "items": items}
    work = of_job(running("bench", "a", 4), "StatefulSet"), cap(4, 4)
    assert BLOCKED not in said(resized(4, 8, *work, saved), "warning")
    assert BLOCKED in said(resized(4, 8, *work, saved | {"items": items[:1]}), "warning")


@pytest.mark.parametrize(("kind", "blocked"), [("Job", False), ("StatefulSet", True)])
def test_an_evicted_stateful_set_keeps_its_share(kind, blocked):
    its_pod = with_metadata(pod("low-0", 4), ownerReferences=owner(kind, "low"))
    work = of_job(running("low", "a", 4), kind), its_pod, of_job(waiting("high", "a", 4, priority=10)), cap(4, 4)
    preempting = queue("a", 4, preemption={"withinClusterQueue": "LowerPriority"})
    snapshot = [*owned(*site(queue("a", 4))), *work]
    plan = plan_of(snapshot, [preempting], CLUSTER, scheduler={"preemption_policy": "Classical"})
    assert [one["victim"] for one in plan.data["impact"]["evictions"]] == [f"{kind}/lab/low"]
    assert (BLOCKED in said(plan, "risk")) == blocked


@pytest.mark.parametrize("seen", [CLUSTER | {"unseen": {"ResourceQuota": "403"}}, {"served": {"ClusterQueue": API}}])
def test_quotas_that_cannot_be_seen_matter_only_where_the_change_admits_work(seen):
    work = of_job(running("runs", "a", 2)), of_job(waiting("next", "a", 2))
    made = resized(2, 4, *work, seen=seen)
    assert (made.data["verdict"]["status"], finding(made, "not-judged").workloads) == ("unverified", ("Job/lab/next",))
    assert resized(2, 3, *work, seen=seen).data["verdict"]["status"] == "safe"
    assert resized(2, 4, *work).data["verdict"]["status"] == "safe"


@pytest.mark.parametrize(
    ("defaults", "words"),
    [
        ({}, "it limits limits.cpu, which a container does not state"),
        ({"defaultRequest": {"cpu": "1"}}, "it limits limits.cpu, which a container does not state"),
        ({"default": {"cpu": "3"}}, "a pod needs 3 of limits.cpu"),
        ({"default": {"cpu": "2"}}, None),
    ],
)
def test_a_job_that_is_tried_out_needs_a_limit_of_its_own_or_of_a_limit_range(defaults, words):
    quota = thing("ResourceQuota", "cap", "lab", api="v1", spec={"hard": {"limits.cpu": "2"}})
    limits = thing("LimitRange", "caps", "lab", api="v1", spec={"limits": [{"type": "Container", **defaults}]})
    plan = plan_of([*site(queue("a", 4)), quota, limits], [job("train", "a", {"cpu": 1})])
    assert [(one.code, words in one.message) for one in plan.findings] == ([(CODE, True)] if words else [])


@pytest.mark.parametrize("scope", ["Terminating", "NotTerminating"])
@pytest.mark.parametrize("deadline", [None, 3600])
def test_the_deadline_of_a_job_that_is_tried_out_decides_the_scope_of_its_pods(scope, deadline):
    quota = thing("ResourceQuota", "cap", "lab", api="v1", spec={"hard": {"requests.cpu": "1"}, "scopes": [scope]})
    tried = job("train", "a", {"cpu": 2})
    tried["spec"]["template"]["spec"]["activeDeadlineSeconds"] = deadline
    plan = plan_of([*site(queue("a", 4)), quota], [tried])
    assert [one.code for one in plan.findings] == [CODE] * (bool(deadline) == (scope == "Terminating"))
