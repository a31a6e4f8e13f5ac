"""The stand-in makes no Workloads, so these tests play Kueue's part. tests/live/test_submit.py has the real one."""

import pytest

from plugins.module_utils._api.client import Client
from plugins.module_utils._api.connection import resolve
from plugins.module_utils._k8s.errors import ClusterError, Conflict, TimedOut
from plugins.module_utils._k8s.kinds import QUEUE_LABEL
from plugins.modules import workload
from tests.sandbox.in_process import call
from tests.sandbox.objects import manifest, namespace
from tests.sandbox.programs import ROOT

TEMPLATE = {"spec": {"restartPolicy": "Never", "containers": [{"name": "main", "image": "example.com/train"}]}}
JOB = manifest("Job", "train", "team-a", apiVersion="batch/v1", spec={"suspend": True, "template": TEMPLATE})
LEADER_WORKER_SET = "examples/workloads/leaderworkerset.yml"
SHORT = "couldn't assign flavors to pod set main: insufficient unused quota for cpu in flavor cpus, 1 more needed"


@pytest.fixture
def cluster(new_cluster):
    cluster = new_cluster(rhbok="1.4", operators=["lws"], frameworks=["BatchJob", "LeaderWorkerSet"])
    cluster.api.apply(
        namespace("team-a", managed=True),
        namespace("outside"),
        namespace("empty", managed=True),
        manifest("WorkloadPriorityClass", "high", value=10),
        *(manifest("LocalQueue", "local-queue", name, spec={"clusterQueue": "cq"}) for name in ("team-a", "outside")),
    )
    return cluster


def add_workload(cluster, kind, owner_name, name, **conditions):
    owner = cluster.api.get(kind, owner_name, "team-a")
    spec = {"queueName": "local-queue", "podSets": [{"name": "main", "count": 1, "template": TEMPLATE}]}
    made = manifest("Workload", name, "team-a", spec=spec)
    made["metadata"]["ownerReferences"] = [
        {"apiVersion": owner["apiVersion"], "kind": kind, "name": owner_name, "uid": owner["metadata"]["uid"]}
    ]
    cluster.api.create(made)
    set_conditions(cluster, name, **conditions)


def set_conditions(cluster, name, **conditions):
    stamp = {"lastTransitionTime": "2026-01-01T00:00:00Z"}
    entries = [
        {"type": kind, "status": status, "reason": reason, "message": message, **stamp}
        for kind, (status, reason, message) in conditions.items()
    ]
    cluster.api.patch_status("Workload", name, {"conditions": entries}, "team-a")


def test_the_playbook_fills_in_variables_and_the_namespace(cluster, ansible):
    job = JOB | {"metadata": {"name": "train-${N}"}, "spec": JOB["spec"] | {"parallelism": "${N}"}}
    variables = {"kueue_workload": job, "kueue_namespace": "team-a", "kueue_variables": {"N": 3}, "kueue_wait": False}
    ansible.playbook("playbooks/submit.yml", variables)
    assert cluster.api.get("Job", "train-3", "team-a")["spec"]["parallelism"] == 3


def test_the_playbook_submits_once_and_waits_for_every_replica(cluster, ansible):
    variables = {"kueue_workload": LEADER_WORKER_SET, "kueue_wait_timeout": "0"}
    admitted = ("True", "Admitted", "")
    audit = cluster.audit()
    assert (ansible.playbook("playbooks/submit.yml", variables, check=True).changed, audit.writes) == (1, [])

    failure = ansible.playbook("playbooks/submit.yml", variables, fails=True).failure
    assert (failure["changed"], failure["reason"]) == (True, "NoWorkload")
    add_workload(cluster, "LeaderWorkerSet", "sharded-model", "first", Admitted=admitted)
    assert "1 of 2 Workloads" in call(workload, cluster, src=str(ROOT / LEADER_WORKER_SET), wait=False)["message"]
    add_workload(cluster, "LeaderWorkerSet", "sharded-model", "second", Admitted=admitted)

    run = ansible.playbook("playbooks/submit.yml", variables)
    assert run.result("Say where")["msg"] == "LeaderWorkerSet/team-a/sharded-model in local-queue: admitted"
    assert (run.changed, audit.changes) == (0, ["create leaderworkersets/team-a/sharded-model"])


def test_a_job_that_kueue_would_not_queue_is_not_created(cluster):
    pod = manifest("Deployment", "serve", "team-a", apiVersion="apps/v1", spec={"template": TEMPLATE})
    audit = cluster.audit()
    for options, message in [
        ({"namespace": "outside"}, "was not created.*kueue.openshift.io/managed=true"),
        ({"namespace": "nowhere"}, "namespace nowhere does not exist"),
        ({"namespace": "empty"}, "has no LocalQueue. Add the namespace to a team"),
        ({"queue": "local-que"}, "did you mean local-queue"),
        ({"priority_class": "hihg"}, 'unknown priority class "hihg"'),
        ({"definition": pod}, "framework Deployment is off"),
        ({"definition": manifest("ConfigMap", "a", "team-a", apiVersion="v1")}, "no framework for ConfigMap"),
        ({"definition": {**JOB, "metadata": {"generateName": "a-"}}}, "has no metadata.name"),
    ]:
        with pytest.raises(ClusterError, match=message):
            call(workload, cluster, **{"definition": JOB, **options})
    assert audit.writes == []


def test_it_follows_the_workload_and_repeats_kueues_reason(cluster):
    assert call(workload, cluster, definition=JOB, wait=False)["queue"] == "local-queue"
    add_workload(cluster, "Job", "train", "job-train", QuotaReserved=("False", "Pending", SHORT))
    with pytest.raises(TimedOut, match=f"{SHORT}. It stays in the queue") as failure:
        call(workload, cluster, definition=JOB, wait_timeout=0)
    assert failure.value.result.items() >= {"changed": False, "state": "pending", "workloads": ["job-train"]}.items()

    cluster.api.patch("Workload", "job-train", {"spec": {"active": False}}, "team-a")
    with pytest.raises(ClusterError, match="is deactivated"):
        call(workload, cluster, definition=JOB)
    set_conditions(cluster, "job-train", Finished=("True", "Succeeded", "Job finished"))
    assert call(workload, cluster, definition=JOB).items() >= {"changed": False, "state": "finished"}.items()

    with pytest.raises(Conflict, match="from another manifest"):
        call(workload, cluster, definition={**JOB, "spec": {**JOB["spec"], "parallelism": 2}})


def test_a_team_member_needs_no_rights_beyond_jobs_and_queues(cluster):
    rules = [
        {"apiGroups": ["batch"], "resources": ["jobs"], "verbs": ["get", "create"]},
        {"apiGroups": ["kueue.x-k8s.io"], "resources": ["localqueues", "workloads"], "verbs": ["list"]},
    ]
    kubeconfig = cluster.kubeconfig_for("member", cluster.account("member", rules))
    client = Client(resolve({"kubeconfig": str(kubeconfig)}, environ={}))
    assert call(workload, cluster, client=client, definition=JOB, priority_class="high", wait=False)["changed"]
    assert cluster.api.get("Job", "train", "team-a")["metadata"]["labels"][QUEUE_LABEL] == "local-queue"
