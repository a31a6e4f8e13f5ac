"""What Kueue makes of the jobs that another object's controller creates."""

import copy

import pytest

from plugins.module_utils._k8s.kinds import QUEUE_LABEL
from tests.unit.module_utils._jobs.builders import job, manifest, named, submitted, template
from tests.unit.module_utils._jobs.test_jobs import places

CLUSTER = {"headGroupSpec": {"template": template()}}
RAY_SERVICE = manifest("ray.io/v1", "RayService", {"rayClusterConfig": CLUSTER})
RAY_JOB = manifest("ray.io/v1", "RayJob", {"rayClusterSpec": CLUSTER, "shutdownAfterJobFinishes": True})
NOTEBOOK = manifest("kubeflow.org/v1", "Notebook", {"template": template()})
STEP = {"labels": {"trainer.kubeflow.org/trainjob-ancestor-step": "trainer"}}
NODE = {"name": "node", "template": {"metadata": STEP, "spec": {"template": template()}}}
RUNTIME = named(
    "ClusterTrainingRuntime", "torch", spec={"mlPolicy": {}, "template": {"spec": {"replicatedJobs": [NODE]}}}
)


def train_job(**spec):
    return manifest("trainer.kubeflow.org/v1alpha1", "TrainJob", {"runtimeRef": {"name": "torch"}, **spec})


def cron_job(policy):
    spec = {"concurrencyPolicy": policy, "jobTemplate": {key: job()[key] for key in ("metadata", "spec")}}
    return manifest("batch/v1", "CronJob", spec, queue=None)


def workload_of(kind, name):
    metadata = {"name": "w", "namespace": "team-a", "ownerReferences": [{"kind": kind, "name": name}]}
    return {"kind": "Workload", "metadata": metadata}


def keys(submission):
    return [workload.key for workload in submission.workloads]


@pytest.mark.parametrize("parent", [RAY_SERVICE, RAY_JOB], ids=lambda parent: parent["kind"])
def test_with_its_own_framework_off_it_is_queued_as_its_ray_cluster(parent):
    (workload,) = submitted(parent, frameworks=frozenset({"RayCluster"})).workloads
    assert (workload.local_queue, [pod_set.name for pod_set in workload.pod_sets]) == ("main", ["head"])
    assert submitted(parent, frameworks=frozenset({"BatchJob"})).ignored[0] == "FrameworkDisabled"


def test_a_framework_that_the_release_lacks_is_off_where_the_settings_are_unknown():
    assert submitted(train_job(), RUNTIME, version=(0, 12)).ignored[0] == "FrameworkDisabled"


def test_a_job_set_has_the_labels_that_its_train_job_passes_on_and_not_its_own():
    only_job_sets = {"frameworks": frozenset({"JobSet"})}
    assert submitted(train_job(), RUNTIME, **only_job_sets).ignored[0] == "FrameworkDisabled"
    (workload,) = submitted(train_job(labels={QUEUE_LABEL: "inner"}), RUNTIME, **only_job_sets).workloads
    assert workload.local_queue == "inner"


def test_the_overrides_of_the_older_trainer_reach_the_jobs_that_they_target():
    overrides = [{"targetJobs": [{"name": name}], "spec": {"nodeSelector": {name: "x"}}} for name in ("node", "other")]
    (workload,) = submitted(train_job(podTemplateOverrides=overrides), RUNTIME).workloads
    assert workload.pod_sets[0].node_selector == (("node", "x"),)


def test_a_missing_runtime_matters_only_where_kueue_looks():
    assert "did you mean torch?" in submitted(train_job(runtimeRef={"name": "troch"}), RUNTIME).refused[1]
    outside = submitted(train_job(), opted_in=False)
    assert (outside.ignored[0], outside.findings) == ("NamespaceNotOptedIn", ())


def test_no_wrong_value_in_a_runtime_raises_and_its_place_is_told():
    runtime, told = copy.deepcopy(RUNTIME), set()
    for holder, key in places(runtime["spec"]):
        right = holder[key]
        for wrong in (None, "x", -1, 1.5, True, [None], {1: []}):
            holder[key] = wrong
            told |= {finding.message for finding in submitted(train_job(), runtime).findings}
        holder[key] = right
    assert len(told) > 20
    assert [message for message in told if "ClusterTrainingRuntime/torch" not in message] == []


@pytest.mark.parametrize(
    ("parent", "there", "key"),
    [
        (NOTEBOOK, workload_of("StatefulSet", "train"), "StatefulSet/team-a/train"),
        (NOTEBOOK, named("StatefulSet", "train", "team-a"), "StatefulSet/team-a/train"),
        (NOTEBOOK, named("StatefulSet", "train", "team-b"), "Notebook/team-a/train"),
        (cron_job("Forbid"), workload_of("Job", "train-29000000"), "Job/team-a/train-29000000"),
        (cron_job("Forbid"), workload_of("Job", "train-more-29000000"), "CronJob/team-a/train"),
        (cron_job("Allow"), workload_of("Job", "train-29000000"), "CronJob/team-a/train"),
        (RAY_SERVICE, workload_of("RayCluster", "train-x7k2p"), "RayCluster/team-a/train-x7k2p"),
    ],
)
def test_a_child_that_is_there_already_keeps_its_key(parent, there, key):
    assert keys(submitted(parent, there, frameworks=frozenset({"BatchJob", "RayCluster", "StatefulSet"}))) == [key]
