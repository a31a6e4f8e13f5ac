"""A job that has a Workload, given again in the manifests or in a what-if."""

from pathlib import Path

import pytest
import yaml

from tests.unit.plugin_utils._plan.clusters import GATED, batch_job, cluster, deployment, of, replica, risks, verdict
from tests.unit.plugin_utils._plan.planning import finding, plan_of, queue, running, said, site, thing, waiting

CASE = Path(__file__).parents[3] / "cases" / "priority-added-to-waiting-job.yaml"
EVICTS = "evicts-running-work"
SITE = [
    *site(queue("a", 4, preemption={"withinClusterQueue": "LowerPriority"}), queue("b", 4)),
    *(thing("WorkloadPriorityClass", name, value=value) for name, value in (("low", 1), ("mid", 5), ("high", 9))),
]


def runs(name, cpu=4, **more):
    return of("Job", name, running(f"job-{name}", "a", cpu, **more))


def waits(name, cpu=4, **more):
    return of("Job", name, waiting(f"job-{name}", "a", cpu, **more))


def states(plan):
    return {key: (one["state"], one["cluster_queue"]) for key, one in plan.data["impact"]["workloads"].items()}


def test_the_case_with_the_edit_in_the_manifests():
    *before, edited = filter(None, yaml.safe_load_all(CASE.read_text()))
    plan = plan_of(before, [edited])
    assert (verdict(plan), risks(plan)) == ("refused", {EVICTS: ["Job/attic/sweep"]})
    assert states(plan)["Job/attic/late"] == ("admitted", "attic")


def test_a_job_that_is_as_it_was_is_no_edit():
    plan = plan_of(
        cluster(*SITE, runs("train"), waits("next")), [batch_job("train", "a", 4), batch_job("next", "a", 4)]
    )
    assert (said(plan), states(plan)) == ([], {})


def test_a_job_whose_first_pods_have_succeeded_is_no_edit():
    workload = runs("train", 1, count=4)
    workload["status"]["reclaimablePods"] = [{"name": "main", "count": 3}]
    assert said(plan_of(cluster(*SITE, workload), [batch_job("train", "a", parallelism=4)])) == []


def test_a_waiting_job_moves_to_another_queue():
    plan = plan_of(cluster(*SITE, runs("train"), waits("next")), [batch_job("next", "b", 4, suspend=True)])
    assert states(plan) == {"Job/lab/next": ("admitted", "b")}


def test_a_waiting_job_that_is_edited_keeps_its_place():
    work = [runs("train"), waits("first", 3), waits("second")]
    steps = [
        {"apply": [batch_job("first", "a", 4, suspend=True)]},
        {"finish": "lab/train", "expect": {"admitted": ["lab/first"]}},
    ]
    assert said(plan_of(cluster(*SITE, *work), what_if=[{"name": "x", "steps": steps}])) == []


def test_a_waiting_job_that_shrinks_fits():
    plan = plan_of(cluster(*SITE, runs("train", 2), waits("next", 1, count=4)), [batch_job("next", "a", parallelism=2)])
    assert states(plan) == {"Job/lab/next": ("admitted", "a")}


@pytest.mark.parametrize(("parallelism", "state"), [(2, "admitted"), (3, "pending")])
def test_a_running_job_that_is_resized_is_stopped_and_queues_anew(parallelism, state):
    manifest = batch_job("train", "a", parallelism=parallelism)
    plan = plan_of(cluster(*SITE, runs("train", 1), runs("other", 2)), [manifest])
    assert (risks(plan), states(plan)) == ({EVICTS: ["Job/lab/train"]}, {"Job/lab/train": (state, "a")})
    assert "queues it anew" in finding(plan, EVICTS).remedy


def test_a_running_job_that_gets_a_lower_class_gives_way():
    work = [runs("train", priority=9, priority_class="high"), waits("next", priority=5, priority_class="mid")]
    assert risks(plan_of(cluster(*SITE, *work), [batch_job("train", "a", 4, "low")])) == {EVICTS: ["Job/lab/train"]}


@pytest.mark.parametrize(
    ("workload", "manifest", "words"),
    [
        (runs("train"), batch_job("train", "b", 4), "stays in LocalQueue a"),
        (runs("train"), batch_job("train", "a", 4, "high"), "adds no priority class"),
        (runs("train", priority=9, priority_class="high"), batch_job("train", "a", 4), "take a priority class away"),
        (runs("train"), batch_job("train", "a", 4, "missing"), "unknown priority class"),
        (runs("train"), batch_job("train", None, 4), "names no queue"),
        (runs("train"), batch_job("train", "a", 4, suspend=True), "stops its pods"),
    ],
)
def test_an_edit_that_kueue_does_not_follow_is_said(workload, manifest, words):
    plan = plan_of(cluster(*SITE, workload), [manifest])
    assert said(plan) == ["job-edited:Job/lab/train"]
    assert words in plan.findings[0].message
    assert states(plan) == {"Job/lab/train": ("admitted", "a")}


def test_a_bare_workload_that_is_deactivated_is_evicted():
    manifest = waiting("train", "a", 4)
    manifest["spec"]["active"] = False
    assert risks(plan_of(cluster(*SITE, running("train", "a", 4)), [manifest])) == {EVICTS: ["Workload/lab/train"]}


@pytest.mark.parametrize(("replicas", "used"), [(1, "1"), (2, "2"), (3, "3")])
def test_a_deployment_is_scaled_from_the_pods_that_it_has(replicas, used):
    pods = [replica("web", index, {GATED: "true"}) for index in range(2)]
    workloads = [of("Pod", f"web-abc-{index}", running(f"pod-{index}", "a")) for index in range(2)]
    snapshot = cluster(*SITE, deployment("web", "a", replicas=2), *pods, *workloads)
    plan = plan_of(snapshot, [deployment("web", "a", replicas=replicas)])
    assert plan.data["impact"]["cluster_queues"]["a"]["usage"] == {"plain": {"cpu": used}}


def test_a_simulated_deployment_is_scaled_down():
    steps = [{"apply": [deployment("web", "a", replicas=replicas)]} for replicas in (3, 1)]
    outcomes = plan_of(SITE, what_if=[{"name": "x", "steps": steps}]).data["what_if"][0]["steps"]
    assert [one["cluster_queues"]["a"]["usage"]["plain"]["cpu"] for one in outcomes] == ["3", "1"]
