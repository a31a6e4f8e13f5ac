"""The cluster changes, or the run is killed, while a task of the real ansible-playbook waits."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from plugins.module_utils._k8s.kinds import OWNER_LABEL
from tests.integration.planned_writes import flavor, local_queue, queue, workload
from tests.sandbox.objects import manifest, namespace
from tests.sandbox.programs import ROOT
from tests.sandbox.runner import PROGRAMS
from tests.sandbox.waiting import eventually

KEEP = {"metadata": {"finalizers": ["example.com/keep"]}}
RELEASE = {"metadata": {"finalizers": None}}


def team(name, **more):
    quota = [{"flavor": "cpu", "resources": {"cpu": 8}}]
    return {"name": name, "cluster_queue": name, "local_queue": "local-queue", "quota": quota, **more}


def apply(*teams, **options):
    layout = {"flavors": [{"name": "cpu"}], "teams": teams}
    return {"gpuops.kueue.quota_plan": {"layout": layout, "apply": True, "wait_timeout": 200, **options}}


def prune(*teams, **options):
    return apply(*teams, prune=True, **{"allow": ["deletes-in-use"], **options})


@pytest.fixture
def cluster(new_cluster):
    """Team a is idle, and team b runs one job."""
    cluster = new_cluster(rhbok="1.4")
    cluster.api.apply(flavor())
    for name in "ab":
        cluster.api.apply(namespace(name, managed=True), queue(name), local_queue(name))
    cluster.api.apply(workload("train", "b", "b"))
    cluster.stand_in.settle()
    return cluster


def wait_for_the_wait(audit):
    """Only a prune that waits asks for one Workload by its name."""
    eventually(lambda: any("workloads/b/train" in str(request) for request in audit.requests), timeout=200)


@contextmanager
def while_it_waits(cluster, ansible, task):
    audit = cluster.audit()
    with ThreadPoolExecutor() as pool:
        run = pool.submit(ansible.tasks, [task], fails=None)
        wait_for_the_wait(audit)
        yield run


def local_queues(cluster):
    return sorted(f"{one['metadata']['namespace']}/{one['metadata']['name']}" for one in cluster.api.list("LocalQueue"))


def test_a_prune_stops_soon_when_a_second_run_puts_the_team_back(cluster, ansible):
    with while_it_waits(cluster, ansible, prune(team("a"))) as first:
        ansible.tasks([apply(team("a"), team("b"))])
        message = first.result(timeout=60).failure["msg"]

    assert "While this task waited, someone else has touched ClusterQueue/b (changed)" in message
    assert "Written before this: " in message
    assert "update ClusterQueue/b" in message
    assert local_queues(cluster) == ["a/local-queue", "b/local-queue"]
    assert cluster.api.get("ClusterQueue", "b")["spec"].get("stopPolicy", "None") == "None"


def test_jobs_that_arrive_in_a_local_queue_that_is_still_to_go_are_a_risk(cluster, ansible):
    with while_it_waits(cluster, ansible, prune(team("a", local_queue="renamed"))) as run:
        cluster.api.apply(workload("late", "a", "a"))
        cluster.api.delete("Workload", "train", "b")

    failure = run.result().failure
    assert "LocalQueue/a/local-queue is deleted while in use by Workload/a/late" in failure["msg"]
    assert "allow deletes-in-use:LocalQueue/a/local-queue" in failure["msg"]
    assert "create LocalQueue/a/renamed" in failure["msg"]
    assert "Nothing was written" not in failure["msg"]
    assert failure["changed"]
    assert "delete" not in {entry["action"] for entry in failure["written"]}
    assert local_queues(cluster) == ["a/local-queue", "a/renamed", "b/local-queue"]


def test_a_prune_goes_on_when_the_work_ends_and_names_who_came_under_its_accepted_risks(cluster, ansible):
    allow = ["deletes-in-use", "strands-pending-work:LocalQueue/b/local-queue"]
    with while_it_waits(cluster, ansible, prune(team("a"), allow=allow)) as run:
        cluster.api.apply(workload("late", "b"))
        cluster.api.delete("Workload", "train", "b")

    result = run.result().result("quota_plan")
    assert run.result().returncode == 0, result["msg"]
    assert "LocalQueue/b/local-queue is deleted while in use by Workload/b/late" in result["msg"]
    of_b = [(one["action"], one["kind"]) for one in result["written"] if "b" in (one["name"], one["namespace"])]
    assert of_b == [("update", "ClusterQueue"), ("delete", "LocalQueue"), ("delete", "ClusterQueue")]


def test_a_replacement_that_had_to_wait_is_finished_with_the_labels_of_others(cluster, ansible):
    cluster.api.patch("LocalQueue", "local-queue", {"metadata": {**KEEP["metadata"], "labels": {"theirs": "x"}}}, "a")

    with ThreadPoolExecutor() as pool:
        run = pool.submit(ansible.tasks, [apply(team("a", cluster_queue="new"), team("b"))])
        eventually(
            lambda: cluster.api.get("LocalQueue", "local-queue", "a")["metadata"].get("deletionTimestamp"), timeout=200
        )
        audit = cluster.audit()
        eventually(lambda: len(audit.requests) > 2)
        cluster.api.patch("LocalQueue", "local-queue", RELEASE, "a")

    written = run.result().result("quota_plan")["written"]
    assert [one["action"] for one in written if one["namespace"] == "a"] == ["replace"]
    live = cluster.api.get("LocalQueue", "local-queue", "a")
    assert (live["spec"]["clusterQueue"], {"theirs", OWNER_LABEL} - live["metadata"]["labels"].keys()) == ("new", set())


def living_processes():
    """The parent of each."""
    listed = subprocess.run(["ps", "-A", "-o", "pid=,ppid=,state="], capture_output=True, text=True, check=True)
    rows = [line.split() for line in listed.stdout.splitlines()]
    return {int(pid): int(parent) for pid, parent, state in rows if not state.startswith("Z")}


@contextmanager
def killed_afterwards(ansible, tmp_path, task):
    """Kills ansible-playbook alone, and then waits for all that it had started to end by itself."""
    playbook = tmp_path / "killed.yml"
    playbook.write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": [task]}]))
    environment = ansible.environment(tmp_path, {"ANSIBLE_COLLECTIONS_PATH": ROOT / "playbooks" / "collections"})
    with subprocess.Popen([PROGRAMS / "ansible-playbook", playbook], env=environment, stdin=subprocess.DEVNULL) as run:
        try:
            yield
            parents, family = living_processes(), [run.pid]
            for member in family:
                family += [pid for pid, parent in parents.items() if parent == member]
        finally:
            run.kill()
    assert len(family) >= 3  # with its worker and the module
    eventually(lambda: living_processes().keys().isdisjoint(family), timeout=60)


def test_a_prune_ends_with_the_run_that_started_it(cluster, ansible, tmp_path):
    audit = cluster.audit()
    with killed_afterwards(ansible, tmp_path, prune(team("a"))):
        wait_for_the_wait(audit)

    assert local_queues(cluster) == ["a/local-queue", "b/local-queue"]


def test_a_plain_module_ends_with_the_run_that_started_it(cluster, ansible, tmp_path):
    account = manifest("ServiceAccount", "later", "a", apiVersion="v1")
    cluster.api.apply(account)
    cluster.api.patch("LocalQueue", "local-queue", KEEP, "a")
    task = {"gpuops.kueue.objects": {"definitions": [local_queue("a"), account], "state": "absent"}}

    with killed_afterwards(ansible, tmp_path, task):
        eventually(
            lambda: cluster.api.get("LocalQueue", "local-queue", "a")["metadata"].get("deletionTimestamp"), timeout=200
        )

    assert cluster.api.get("ServiceAccount", "later", "a")


def test_a_prune_that_was_approved_with_release_1_0_goes_on_after_its_wait(cluster, ansible):
    ((action, options),) = prune(team("a")).items()
    checked = ansible.tasks([{action: options}], check=True).result("quota_plan")
    approved = prune(team("a"), approved_digest=checked["_first_plan"]["released_digests"][0])
    with while_it_waits(cluster, ansible, approved) as run:
        cluster.api.delete("Workload", "train", "b")

    assert run.result().returncode == 0, run.result().failure["msg"]
    assert local_queues(cluster) == ["a/local-queue"]
