"""Whatever in `manifests` may take quota is simulated, or else keeps the plan from being safe."""

import copy
import re

import pytest

from plugins.module_utils._k8s.kinds import QUEUE_LABEL
from tests.unit.plugin_utils._plan.planning import finding, job, local_queue, plan_of, queue, said, site, thing
from tests.unit.plugin_utils._plan.test_cases import CASES, documents

SITE = site(queue("a", cpu=4))
QUEUED = {QUEUE_LABEL: "a"}
POD = job("x", "a", {"cpu": 1})["spec"]["template"]


def steps_of(case):
    return map(documents, re.split(r"(?m)^# Step \d.*\n", (CASES / f"{case}.yaml").read_text()))


def status(plan):
    return plan.data["verdict"]["status"]


def evictions(plan):
    return [(one["preemptor"], one["victim"]) for one in plan.data["impact"]["evictions"]]


@pytest.mark.parametrize(
    ("case", "eviction"),
    [
        ("trainjob-evicts-unseen", ("TrainJob/loom/tune", "Job/loom/sweep")),
        ("rayservice-evicts-unseen", ("RayService/booth/chat", "Job/booth/sweep")),
    ],
)
def test_an_urgent_job_in_the_manifests_is_refused_and_its_victim_named(case, eviction):
    plan = plan_of(*steps_of(case))
    assert (status(plan), evictions(plan), plan.data["skipped"]) == ("refused", [eviction], [])


def test_a_cron_job_in_the_manifests_is_judged_by_its_job():
    plan = plan_of(*steps_of("cronjob-never-starts"))
    assert (said(plan), plan.data["skipped"]) == (["never-admitted:ClusterQueue/clock"], [])
    assert "memory" in finding(plan, "never-admitted").message


@pytest.mark.parametrize("seen", [None, {"served": {"ClusterQueue": "kueue.x-k8s.io/v1beta2", "Pod": "v1"}}])
def test_a_runtime_may_come_with_its_train_job(seen):
    (*cluster, runtime), arriving = steps_of("trainjob-evicts-unseen")
    sweep = cluster.pop()
    runtime["metadata"]["namespace"] = "loom"  # as a kustomization does to kinds that it does not know
    plan = plan_of(cluster, [sweep, *arriving, runtime], seen)
    assert evictions(plan) == [("TrainJob/loom/tune", "Job/loom/sweep")]


def test_a_train_job_without_its_runtime_is_not_safe():
    (*cluster, _runtime), arriving = steps_of("trainjob-evicts-unseen")
    plan = plan_of(cluster, arriving)
    assert status(plan) == "unverified"
    assert 'ClusterTrainingRuntime "torch-plain"' in finding(plan, "job-not-simulated").message
    assert plan.data["impact"]["workloads"]["TrainJob/loom/tune"]["reason"] == "NotSimulated"


def test_a_new_kind_without_a_namespace_is_not_safe_and_no_error():
    cluster, (cron_job,) = steps_of("cronjob-never-starts")
    del cron_job["metadata"]["namespace"]
    plan = plan_of(cluster, [cron_job])
    assert (status(plan), finding(plan, "job-not-simulated").remedy) == ("unverified", "Set metadata.namespace.")


@pytest.mark.parametrize(
    ("kind", "api", "meant"),
    [
        ("Jbo", "batch/v1", "Job, apiVersion: batch/v1"),
        ("job", "batch/v1", "Job, apiVersion: batch/v1"),
        ("Jobs", "batch/v1", "Job, apiVersion: batch/v1"),
        ("Job", "v1", "Job, apiVersion: batch/v1"),
        ("Job", "batch", "Job, apiVersion: batch/v1"),
        ("Job", "bacth/v1", "Job, apiVersion: batch/v1"),
        ("Job", "batch.k8s.io/v1", "Job, apiVersion: batch/v1"),
        ("Cronjob", "batch/v1", "CronJob, apiVersion: batch/v1"),
        ("PytorchJob", "kubeflow.org/v1", "PyTorchJob, apiVersion: kubeflow.org/v1"),
        ("RayClutser", "ray.io/v1", "RayCluster, apiVersion: ray.io/v1"),
        ("TrainJob", "kubeflow.org/v1", "TrainJob, apiVersion: trainer.kubeflow.org/v1alpha1"),
        ("JobSet", "jobset.k8s.io/v1alpha2", "JobSet, apiVersion: jobset.x-k8s.io/v1alpha2"),
    ],
)
def test_a_slip_in_the_head_of_a_job_is_not_skipped_even_without_a_queue(kind, api, meant):
    plan = plan_of(SITE, [thing(kind, "x", "lab", api=api, spec={"template": POD})])
    assert (status(plan), plan.data["skipped"]) == ("unverified", [])
    assert finding(plan, "job-not-simulated").remedy == f"Did you mean kind: {meant}?"


@pytest.mark.parametrize(
    "obj",
    [
        thing("PipelineRun", "x", "lab", QUEUED, "tekton.dev/v1"),
        thing("Job", "x", "lab", QUEUED, "batch.volcano.sh/v1alpha1"),
        thing("Workflow", "x", api="argoproj.io/v1alpha1", spec={"templates": [{"metadata": {"labels": QUEUED}}]}),
        thing("ReplicaSet", "x", "lab", api="apps/v1", spec={"template": POD | {"metadata": {"labels": QUEUED}}}),
        thing("ReplicationController", "x", "lab", QUEUED, "v1", spec={"template": POD}),
        thing("LLMInferenceService", "x", api="serving.kserve.io/v1alpha1")
        | {"metadata": {"name": "x", "annotations": {"opendatahub.io/hardware-profile-name": "gpu"}}},
    ],
    ids=lambda obj: obj["kind"],
)
def test_an_unknown_kind_that_names_a_queue_is_not_skipped(obj):
    plan = plan_of(SITE, [obj])
    assert (status(plan), plan.data["skipped"]) == ("unverified", [])
    assert obj["kind"] in finding(plan, "job-not-simulated").message


@pytest.mark.parametrize(
    "obj",
    [
        thing("Service", "x", "lab", QUEUED, "v1"),
        thing("ConfigMap", "x", "lab", QUEUED, "v1"),
        thing("Role", "x", "lab", QUEUED, "rbac.authorization.k8s.io/v1"),
        thing("Job", "x", "lab", api="batch.volcano.sh/v1alpha1", spec={"tasks": [{"template": POD}]}),
        thing("ReplicaSet", "x", "lab", api="apps/v1", spec={"template": POD}),
        thing("PodTemplate", "x", "lab", api="v1", template=POD),
    ],
    ids=lambda obj: obj["kind"],
)
def test_what_cannot_get_into_a_queue_is_still_skipped(obj):
    plan = plan_of(SITE, [obj])
    assert (status(plan), plan.data["skipped"]) == ("safe", [f"{obj['kind']}/lab/x"])


@pytest.mark.parametrize(("frameworks", "verdict"), [(["BatchJob", "Pod"], "unverified"), (["BatchJob"], "safe")])
def test_a_default_queue_takes_the_pods_of_any_kind(frameworks, verdict):
    replica_set = thing("ReplicaSet", "x", "lab", api="apps/v1", spec={"template": POD})
    plan = plan_of([*SITE, local_queue("default", "a")], [replica_set], scheduler={"frameworks": frameworks})
    assert status(plan) == verdict


@pytest.mark.parametrize(("nodes", "verdict"), [(1, "safe"), (2, "unverified")])
def test_an_edit_of_a_runtime_is_not_safe_under_work(nodes, verdict):
    """Kueue stops a TrainJob whose Workload no longer matches its runtime, at the job's next update."""
    (*cluster, stored), _arriving = steps_of("trainjob-evicts-unseen")
    given = copy.deepcopy(stored)
    given["spec"]["mlPolicy"]["numNodes"] = nodes
    stored["spec"]["template"]["spec"]["replicatedJobs"][0]["replicas"] = 1
    assert status(plan_of([*cluster, stored], [given])) == verdict


def test_a_what_if_whose_job_cannot_be_simulated_is_not_safe():
    (*cluster, _runtime), (arriving,) = steps_of("trainjob-evicts-unseen")
    assert status(plan_of(cluster, what_if=[{"name": "tune", "steps": [{"submit": arriving}]}])) == "unverified"


def test_an_expectation_of_a_cron_job_that_makes_no_job_fails():
    cluster, (cron_job,) = steps_of("cronjob-never-starts")
    cron_job["spec"]["suspend"] = True
    step = {"submit": cron_job, "expect": {"admitted": ["{namespace}/{name}".format(**cron_job["metadata"])]}}
    plan = plan_of(cluster, what_if=[{"name": "night", "steps": [step]}])
    assert "but is without a workload" in finding(plan, "expectation-failed").message
