import pytest

from plugins.module_utils._k8s.kinds import QUEUE_LABEL
from tests.unit.module_utils._jobs.builders import example, job, manifest, named, submitted, template


@pytest.mark.parametrize(
    ("spec", "fate"),
    [({}, "runs at once, outside any quota"), ({"suspend": True}, "was created suspended and is never resumed")],
)
def test_a_namespace_that_has_not_opted_in(spec, fate):
    reason, message = submitted(job(spec), opted_in=False).ignored

    assert reason == "NamespaceNotOptedIn"
    assert "Kueue ignores namespace team-a" in message
    assert f"Job train {fate}" in message
    assert "Label the namespace kueue.openshift.io/managed=true" in message


def test_a_leader_worker_set_is_charged_but_not_held_back_where_the_namespace_has_not_opted_in():
    submission = submitted(example("leaderworkerset"), opted_in=False)

    assert len(submission.workloads) == 2
    assert "its pods run at once" in submission.findings[0].message


def test_a_framework_that_is_off():
    reason, message = submitted(job(), frameworks=frozenset({"RayCluster", "Pod"})).ignored

    assert reason == "FrameworkDisabled"
    assert "Add BatchJob" in message


def test_the_default_queue_takes_the_pods_of_a_job_whose_framework_is_off():
    default = named("LocalQueue", "default", "team-a")

    submission = submitted(job({"parallelism": 2}), default, frameworks=frozenset({"Pod"}))

    assert [(one.key, one.local_queue, one.pod_sets[0].count) for one in submission.workloads] == [
        ("Job/team-a/train/0", "default", 1),
        ("Job/team-a/train/1", "default", 1),
    ]
    assert submitted(job({"suspend": True}), default, frameworks=frozenset({"Pod"})).ignored


def test_a_queue_label_on_the_pod_template_alone_queues_the_pods():
    labelled = template() | {"metadata": {"labels": {QUEUE_LABEL: "main"}}}

    submission = submitted(manifest("apps/v1", "Deployment", {"template": labelled}, queue=""))

    assert [one.local_queue for one in submission.workloads] == ["main"]


def test_the_label_policy_decides_the_fate_of_a_job_that_names_no_queue():
    assert submitted(job(queue="")).ignored[0] == "NoQueueName"
    assert "stays suspended" in submitted(job(queue=""), manage_jobs_without_queue_name=True).refused[1]


def test_a_job_that_another_one_made_is_not_charged_twice():
    owner = {"kind": "JobSet", "name": "all", "controller": True}

    assert submitted(job(ownerReferences=[owner])).ignored[0] == "ManagedByOwner"
    assert submitted(job(ownerReferences=[owner | {"kind": "CronJob"}])).workloads
