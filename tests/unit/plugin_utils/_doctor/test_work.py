"""What the doctor says of work: Kueue's own message, rollouts that stand still, and admitted jobs with no pods."""

from pathlib import Path

import pytest
import yaml

from plugins.module_utils._health.symptoms import Component
from plugins.module_utils._k8s.kinds import KNOWN_KINDS
from plugins.module_utils._kueue.specs import MULTIKUEUE
from plugins.module_utils._kueue.workload_objects import trim_workload
from plugins.plugin_utils._doctor.components import COMPONENT_CODES
from tests.unit.plugin_utils._doctor.examining import (
    JUST_NOW,
    LONG_AGO,
    SERVED,
    diagnosis_of,
    of_job,
    running_pod,
    said,
    with_conditions,
    with_metadata,
)
from tests.unit.plugin_utils._plan.planning import API, queue, running, site, thing, waiting

CASE = Path(__file__).parents[3] / "cases" / "rollout-needs-spare-quota.yaml"
WITH_PODS = SERVED | {"Pod": "v1"}
SITE = site(queue("a", 2))
GPU = {"cpu": 1, "nvidia.com/gpu": 1}
STUCK = "rollout-stuck:Deployment/stage/model"
NO_PODS = "admitted-without-pods:Namespace/lab"
SHORT = "couldn't assign flavors to pod set main: insufficient unused quota for cpu in flavor plain, 1 more needed"


def replica(template, suffix, make, since, requests=GPU):
    """A pod of the case's Deployment, and its Workload."""
    name = f"model-{template}-{suffix}"
    pod = running_pod(name, "ReplicaSet", f"model-{template}", "stage", since, {"pod-template-hash": template})
    if make is waiting:
        pod |= {"spec": {"containers": [], "schedulingGates": [{"name": "kueue.x-k8s.io/admission"}]}}
        pod |= {"status": {"phase": "Pending"}}
    workload = of_job(make(name, "stage", requests=requests, **({"on": "stage"} if make is running else {})), "Pod")
    return [pod, with_metadata(workload, namespace="stage", creationTimestamp=since)]


def rollout(since="2026-01-02T00:00:00Z", gpus=1):
    """The case as its last step leaves it."""
    *queues, _first, changed = yaml.safe_load_all(CASE.read_text())
    queues[2]["spec"]["resourceGroups"][0]["flavors"][0]["resources"][1]["nominalQuota"] = str(gpus)
    old, new = replica("6d4cf56db6", "b2x7k", running, LONG_AGO), replica("7f9c8b5d44", "q5zt9", waiting, since)
    return [*queues, changed, *old, *new]


def test_the_case_of_a_rollout_that_needs_spare_quota():
    diagnosis = diagnosis_of(*rollout(), served=WITH_PODS)
    assert said(diagnosis) == [STUCK]
    stuck = diagnosis["findings"][0]
    assert "cannot finish" in stuck["message"]
    assert stuck["workloads"] == ["Pod/stage/model-7f9c8b5d44-q5zt9", "Pod/stage/model-6d4cf56db6-b2x7k"]
    assert all(way in stuck["remedy"] for way in ("maxSurge to 0", "Recreate", "leave quota"))
    assert [(row["reason"], row["remedy"]) for row in diagnosis["waiting"]] == [("RolloutStuck", stuck["remedy"])]


def test_a_rollout_is_no_error_while_it_is_new_or_other_work_can_make_room():
    new = diagnosis_of(*rollout(JUST_NOW), served=WITH_PODS)
    assert STUCK in said(new, "warning")
    other = with_metadata(running("other", "stage", on="stage", requests=GPU), namespace="stage")
    delayed = diagnosis_of(*rollout(gpus=2), other, served=WITH_PODS)
    (finding,) = [one for one in delayed["findings"] if one["code"] == "rollout-stuck"]
    assert (finding["severity"], "until other work ends" in finding["message"]) == ("warning", True)


def test_a_rollout_that_moves_and_a_deployment_that_only_grows_are_not_stuck():
    starting = replica("7f9c8b5d44", "m8m8m", running, JUST_NOW)
    starting[0]["status"] = {"phase": "Pending"}
    leaving = rollout()
    leaving[-4] = with_metadata(leaving[-4], deletionTimestamp=JUST_NOW)
    grown = [*rollout()[:-2], *replica("6d4cf56db6", "q5zt9", waiting, LONG_AGO)]
    for objects in ([*rollout(gpus=2), *starting], leaving, grown, rollout(gpus=2)):
        assert "rollout-stuck" not in [one["code"] for one in diagnosis_of(*objects, served=WITH_PODS)["findings"]]


@pytest.mark.parametrize(("cpu", "severity"), [(1, "warning"), (2, "error")])
def test_a_rollout_whose_new_pod_is_ready_may_only_be_slow_unless_its_pods_have_grown(cpu, severity):
    ready = replica("7f9c8b5d44", "m8m8m", running, JUST_NOW, GPU | {"cpu": cpu})
    diagnosis = diagnosis_of(*rollout(gpus=2), *ready, served=WITH_PODS)
    (finding,) = [one for one in diagnosis["findings"] if one["code"] == "rollout-stuck"]
    assert (finding["severity"], "may be stuck" in finding["message"]) == (severity, severity == "warning")


@pytest.mark.parametrize(("replicas", "is_stuck"), [(2, True), (3, False)])
def test_the_extra_group_of_a_leader_worker_sets_update_may_be_stuck(replicas, is_stuck):
    owner = {"kind": "LeaderWorkerSet", "name": "llm", "controller": True}
    groups = [
        with_metadata(make(f"leaderworkerset-llm-{index}-1a2b3", "a"), ownerReferences=[owner])
        for index, make in enumerate((running, running, waiting))
    ]
    job = thing("LeaderWorkerSet", "llm", "lab", api="leaderworkerset.x-k8s.io/v1", spec={"replicas": replicas})
    diagnosis = diagnosis_of(*SITE, job, *groups, served=WITH_PODS)
    assert ("rollout-stuck:LeaderWorkerSet/lab/llm" in said(diagnosis, "warning")) == is_stuck
    assert [("LeaderWorkerSet's maxSurge" in row["remedy"]) for row in diagnosis["waiting"]] == [is_stuck]


def test_an_admitted_job_without_pods_is_an_error_only_if_a_resource_quota_refuses_them():
    job = of_job(running("train", "a"))
    diagnosis = diagnosis_of(*SITE, job, served=WITH_PODS)
    assert (said(diagnosis), diagnosis["findings"][0]["workloads"]) == ([], ["Job/lab/train"])
    assert NO_PODS in said(diagnosis, "warning")
    quota = thing("ResourceQuota", "cap", "lab", api="v1", spec={"hard": {"requests.cpu": "500m"}})
    refused = diagnosis_of(*SITE, job, quota, served=WITH_PODS)
    assert said(refused) == [NO_PODS]
    assert "ResourceQuota/lab/cap refuses them" in refused["findings"][0]["message"]


@pytest.mark.parametrize(
    ("objects", "more"),
    [
        ([of_job(running("train", "a")), running_pod("train-x", "Job", "train")], {}),
        ([with_conditions(of_job(running("train", "a")), ("Admitted", "True", "Admitted", ""), at=JUST_NOW)], {}),
        ([with_conditions(of_job(running("train", "a")), ("Evicted", "True", "Preempted", ""))], {}),
        ([running("bare", "a")], {}),
        ([of_job(running("train", "a"))], {"unread": {"Pod": "Forbidden."}}),
        ([of_job(running("train", "a"), "RayJob")], {"unread": {"RayCluster": "Forbidden."}}),
    ],
)
def test_work_is_not_said_to_lack_pods_that_it_has_is_not_due_or_that_cannot_be_seen(objects, more):
    diagnosis = diagnosis_of(*SITE, *objects, served=WITH_PODS, **more)
    assert NO_PODS not in said(diagnosis) + said(diagnosis, "warning")


@pytest.mark.parametrize(("controller", "warnings"), [(MULTIKUEUE, []), ("example.com/budget", [NO_PODS])])
def test_the_pods_of_multikueue_run_elsewhere(controller, warnings):
    job = of_job(running("train", "a"))
    job["status"]["admissionChecks"] = [{"name": "far", "state": "Ready"}]
    check = thing("AdmissionCheck", "far", spec={"controllerName": controller})
    diagnosis = diagnosis_of(*SITE, job, check, served=WITH_PODS)
    assert (said(diagnosis), said(diagnosis, "warning")) == ([], warnings)


def test_a_row_of_waiting_work_keeps_kueues_message_but_not_that_of_an_admission_check():
    tried = with_conditions(waiting("tried", "a"), ("QuotaReserved", "False", "Pending", SHORT))
    (row,) = diagnosis_of(*SITE, running("first", "a", 2), waiting("a-twin", "a"), trim_workload(tried))["waiting"]
    assert (row["count"], row["kueue_message"]) == (2, SHORT)
    quoting = [("QuotaReserved", "False", "Pending", "SECRET"), ("Evicted", "True", "AdmissionCheck", "SECRET")]
    assert "SECRET" not in str(trim_workload(with_conditions(waiting("checked", "a"), *quoting)))


def test_a_stateful_set_that_is_scaled_to_zero_does_not_wait():
    on_hold = with_conditions(of_job(waiting("db", "a"), "StatefulSet"), ("QuotaReserved", "False", "OnHold", "zero"))
    deactivated = waiting("off", "a")
    deactivated["spec"]["active"] = False
    (row,) = diagnosis_of(*SITE, on_hold, deactivated)["waiting"]
    assert (row["workloads"], "kueue_message" in row) == (["Workload/lab/off"], False)


def test_an_account_that_may_not_read_the_cluster_is_not_told_that_it_is_broken():
    forbidden = dict.fromkeys(KNOWN_KINDS, "Forbidden.")
    components = dict.fromkeys(COMPONENT_CODES, Component("unreadable", "", "Forbidden.", forbidden=True))
    blind = diagnosis_of(served=dict.fromkeys(KNOWN_KINDS, API), unreadable=forbidden, components=components)
    assert blind["verdict"]["status"] == "incomplete"
    assert all(word in blind["verdict"]["summary"] for word in ("may not list", "ClusterQueue", "explain.yml"))
    assert {one["code"] for one in blind["findings"]} == {"not-checked"}

    outage = diagnosis_of(served=None, unreadable=forbidden)
    down = {"webhook": Component("broken", "Service/x", "down", "Mend.")}
    also_down = diagnosis_of(unreadable={"ClusterQueue": "Forbidden."}, components=down)
    assert outage["verdict"]["status"] == also_down["verdict"]["status"] == "broken"
