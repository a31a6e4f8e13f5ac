"""A job that does not wait for quota: admitted, ended, idle, deactivated, or never taken on."""

import pytest

from plugins.module_utils._k8s.kinds import PRIORITY_CLASS_LABEL
from tests.unit.plugin_utils._doctor.examining import (
    JUST_NOW,
    LONG_AGO,
    of_job,
    owner,
    pending_pod,
    queued_job,
    running_pod,
    with_conditions,
    with_metadata,
)
from tests.unit.plugin_utils._doctor.job.asking import OF_MEMBER, ask, ask_files, standing
from tests.unit.plugin_utils._plan.planning import job, queue, running, site, thing, waiting

SITE = site(queue("a", 2))
ADMITTED = of_job(running("train", "a"))
QUOTA = thing("ResourceQuota", "cap", "lab", api="v1", spec={"hard": {"requests.cpu": "500m"}})
RATIO = {"type": "Container", "default": {"cpu": "4"}, "maxLimitRequestRatio": {"cpu": "2"}}
LIMITS = thing("LimitRange", "ratio", "lab", api="v1", spec={"limits": [RATIO]})


def pod(trouble):
    return with_metadata(pending_pod("train-x", trouble), ownerReferences=owner("Job", "train"))


def train(suspend=False, **more):
    made = with_metadata(queued_job("train", **more), creationTimestamp=LONG_AGO)
    return made | {"spec": made["spec"] | {"suspend": suspend}}


@pytest.mark.parametrize(
    ("objects", "expected", "words"),
    [
        ([running_pod("train-x", "Job", "train")], ("running", "Running", True), "1 running pod"),
        ([pod("Unschedulable")], ("stuck", "PodUnschedulable", True), "Insufficient nvidia.com/gpu"),
        ([pod("ImagePullBackOff")], ("stuck", "ImagePullFailing", True), "registry.test/typo"),
        ([QUOTA], ("stuck", "BlockedByResourceQuota", True), "ResourceQuota/lab/cap"),
        ([LIMITS], ("stuck", "BlockedByLimitRange", True), "LimitRange ratio"),
        ([], ("stuck", "NoPods", False), "no pods"),
    ],
)
def test_an_admitted_job_is_what_its_pods_are(objects, expected, words):
    found = ask("lab/train", *SITE, ADMITTED, train(), *objects)
    assert (standing(found), found["start"]) == (expected, None)
    assert words in found["cause"]["message"]
    assert "-secret" not in str(found)


def test_an_event_says_why_there_are_no_pods_and_a_new_admission_needs_none():
    event = {"kind": "Job", "name": "train", "reason": "FailedCreate", "at": JUST_NOW, "message": "no such account"}
    refused = ask("lab/train", *SITE, ADMITTED, events=[event])
    assert (standing(refused), "no such account" in refused["cause"]["message"]) == (("stuck", "NoPods", True), True)
    new = with_conditions(ADMITTED, ("Admitted", "True", "", ""), at="2026-02-01T11:59:50Z")
    assert standing(ask("lab/train", *SITE, new)) == ("admitted", "Starting", True)


@pytest.mark.parametrize(
    ("status", "expected"),
    [
        ({"active": 1, "ready": 1}, ("running", "Running", True)),
        ({"active": 1, "ready": 0}, ("admitted", "Admitted", True)),
        ({}, ("stuck", "NoPods", False)),
    ],
)
def test_a_member_who_sees_no_pods_goes_by_the_counts_of_the_job(status, expected):
    found = ask("lab/train", *SITE, ADMITTED, train(status=status), pod("Unschedulable"), may=OF_MEMBER)
    assert standing(found) == expected
    assert bool(found["not_seen"]) == (expected[0] != "running")


def test_a_snapshot_shows_that_a_pod_has_no_node_but_not_why():
    found = ask_files("lab/train", *SITE, ADMITTED, pod("Unschedulable"))
    assert (standing(found), len(found["not_seen"])) == (("stuck", "PodUnschedulable", True), 1)


@pytest.mark.parametrize("may", [None, OF_MEMBER])
def test_the_states_that_a_workload_shows_need_no_model(may):
    def of(workload, *more):
        return ask("lab/train", *SITE, workload, *more, may=may)

    evicted = with_conditions(ADMITTED, ("Evicted", "True", "PodsReadyTimeout", "late"))
    assert standing(of(evicted)) == ("stopping", "Evicted", True)
    assert "pods were not ready in time" in of(evicted)["eviction"]["message"]

    checked = with_conditions(ADMITTED, ("Admitted", "False", "", ""))
    checked["status"]["admissionChecks"] = [{"name": "nodes", "state": "Pending", "message": "out of stock"}]
    assert standing(of(checked)) == ("waiting", "AdmissionChecksPending", True)
    assert "The check nodes says: out of stock." in of(checked)["cause"]["message"]

    off = of_job(waiting("train", "a"))
    off["spec"]["active"] = False
    assert standing(of(off)) == ("deactivated", "Deactivated", True)
    timed_out = with_conditions(off, ("Evicted", "True", "DeactivatedDueToMaximumExecutionTimeExceeded", ""))
    assert standing(of(timed_out)) == ("deactivated", "MaximumExecutionTimeExceeded", True)
    assert "spec.active" not in str(of(off)["owner_can"])

    done = with_conditions(ADMITTED, ("Finished", "True", "Succeeded", "log-secret"))
    assert standing(of(done)) == ("finished", "Succeeded", True)
    failed = train(status={"conditions": [{"type": "Failed", "status": "True", "reason": "DeadlineExceeded"}]})
    assert standing(of(done, failed)) == ("finished", "Failed", True)
    assert "secret" not in str(of(done))
    assert of(done, train(suspend=True))["verdict"]["status"] == "no_workload"


@pytest.mark.parametrize(
    ("made", "state", "reason"),
    [
        (train(True, labels={PRIORITY_CLASS_LABEL: "gold"}), "no_workload", "PriorityClassNotFound"),
        (train(namespace="other"), "outside_kueue", "NamespaceNotOptedIn"),
    ],
)
def test_why_a_job_has_no_workload_is_not_guessed_without_kueues_settings(made, state, reason):
    name, objects = f"{made['metadata']['namespace']}/train", [*SITE, thing("Namespace", "other", api="v1"), made]
    assert standing(ask(name, *objects)) == (state, reason, True)
    of_member = ask(name, *objects, may=OF_MEMBER)
    assert standing(of_member) == (state, "NoWorkload", False)
    assert "Kueue's settings" in of_member["not_seen"][0]


@pytest.mark.parametrize("may", [None, (*OF_MEMBER, "Pod")])
def test_a_job_with_no_queue_is_outside_kueue_and_its_pod_may_still_find_no_node(may):
    found = ask("lab/train", *SITE, with_metadata(train(), labels={}), pod("Unschedulable"), may=may)
    assert standing(found) == ("outside_kueue", "NoQueueName", True)
    assert "finds no node" in found["cause"]["message"]


def test_a_job_that_kueue_overlooks_and_one_whose_workload_cannot_be_read():
    assert standing(ask("lab/train", *SITE, train(True))) == ("no_workload", "NoWorkload", False)
    assert standing(ask("lab/train", *SITE, train(True), may=["Job"])) == ("unknown", "NotSeen", False)


def test_what_asks_for_nothing_is_idle():
    stopped = with_metadata(
        thing("Notebook", "x", "lab", api="kubeflow.org/v1"), annotations={"kubeflow-resource-stopped": "y"}
    )
    none = thing("Deployment", "x", "lab", api="apps/v1", spec={"replicas": 0})
    run = job("x", "a", {"cpu": 3})
    template = {"metadata": {"labels": run["metadata"]["labels"]}, "spec": run["spec"]}
    cron_job = thing("CronJob", "x", "lab", api="batch/v1", spec={"jobTemplate": template})
    found = [ask("lab/x", *SITE, obj) for obj in (stopped, none, cron_job)]
    assert [standing(one)[:2] for one in found] == [("idle", why) for why in ("Stopped", "ScaledToZero", "NoRun")]
    assert "Its next run can never be admitted" in found[2]["cause"]["message"]


def test_a_set_that_is_scaled_to_zero_while_it_waits_keeps_its_place():
    none = thing("StatefulSet", "x", "lab", api="apps/v1", spec={"replicas": 0})
    found = ask("lab/x", *SITE, running("hog", "a", 2), none, of_job(waiting("x", "a"), "StatefulSet"))
    assert (found["verdict"]["status"], "scaled to zero" in found["notes"][0]) == ("waiting", True)
