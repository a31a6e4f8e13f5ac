"""Snapshots that leave something out open, and are not called safe where that matters."""

import json
from pathlib import Path

import pytest
import yaml

from plugins.module_utils._k8s.kinds import PRIORITY_CLASS_LABEL
from tests.unit.plugin_utils._plan.planning import (
    API,
    RECLAIM,
    finding,
    flavor,
    groups,
    job,
    lab,
    owned,
    plan_of,
    queue,
    running,
    said,
    site,
    thing,
    waiting,
)

ROOT = Path(__file__).parents[4]
FAULTS, BUSY = ROOT / "tests/faults", ROOT / "examples/busy"
HELM = FAULTS / "helm-name-blinds-gate"
SERVED = {"ClusterQueue": API}
ACTIVE = {"status": {"conditions": [{"type": "Active", "status": "True"}]}}


def status(plan):
    return plan.data["verdict"]["status"]


def plan_of_fault(folder, **options):
    variables = yaml.safe_load((folder / "vars.yml").read_text())
    given = {"layout": str(folder / variables["kueue_layout"]), "scheduler": variables.get("kueue_scheduler", {})}
    return plan_of([str(folder / name) for name in variables["kueue_snapshot"]], **given | options)


def saved(objects, version=2, **header):
    served = SERVED | ({"Pod": "v1"} if version == 2 else {})
    items = json.loads(json.dumps(objects))
    return {
        "apiVersion": "gpuops.kueue/v1",
        "kind": "Snapshot",
        "format": version,
        "served": served,
        "items": items,
        **header,
    }


def without(objects, *kinds):
    return [obj for obj in objects if obj["kind"] not in kinds]


def raising(snapshot, **options):
    """A harmless change."""
    return plan_of(snapshot, [queue("new", 1)], **{"scheduler": {"preemption_policy": "Classical"}} | options)


def test_the_fault_of_a_snapshot_without_its_namespaces_is_refused():
    plan = plan_of_fault(FAULTS / "partial-snapshot-safe")
    assert (status(plan), said(plan, "risk")) == ("refused", ["incomplete-snapshot:Namespace"])
    assert "speech and vision" in finding(plan, "incomplete-snapshot").message


@pytest.mark.parametrize(
    "kinds",
    [
        ["Namespace"],
        ["ClusterQueue"],
        ["LocalQueue"],
        ["ResourceFlavor"],
        ["ClusterQueue", "LocalQueue", "ResourceFlavor"],
    ],
)
def test_the_busy_example_is_refused_without(kinds):
    items = yaml.safe_load((BUSY / "snapshot.yml").read_text())["items"]
    plan = plan_of(without(items, *kinds), layout=str(BUSY / "layout.yml"))
    assert {f"incomplete-snapshot:{kind}" for kind in kinds} <= set(said(plan, "risk"))
    assert "incomplete-snapshot" not in str(said(plan_of(items, layout=str(BUSY / "layout.yml"))))


def unsuspended(obj):
    return obj | {"spec": obj["spec"] | {"suspend": False}}


def proud_job():
    proud = job("proud", "a", {"cpu": 1})
    proud["metadata"]["labels"][PRIORITY_CLASS_LABEL] = "gold"
    return proud


def with_pod_class():
    proud = job("proud", "a", {"cpu": 1})
    proud["spec"]["template"]["spec"]["priorityClassName"] = "gold"
    return unsuspended(proud)


GOLD = thing("WorkloadPriorityClass", "gold", value=10)
CHECK = thing("AdmissionCheck", "check", spec={"controllerName": "example.com/check"}, **ACTIVE)
CHECKED = queue("a", 2, admissionChecksStrategy={"admissionChecks": [{"name": "check"}]})
POOL = thing("Cohort", "pool", spec={"resourceGroups": groups({"plain": {"cpu": 4}})})
RACKS = thing("Topology", "racks", spec={"levels": [{"nodeLabel": "rack"}]})
ON_RACKS = flavor("racks", topologyName="racks", nodeLabels={"a": "b"})
POD = thing("Pod", "web", "lab", api="v1", spec={"nodeName": "n", "containers": [{"name": "main"}]})
A, WORK = site(queue("a", 2)), running("one", "a")


@pytest.mark.parametrize(
    ("rest", "left_out", "verdict"),
    [
        ([*without(A, "Namespace"), thing("Namespace", "other", api="v1"), WORK], lab(), "refused"),
        ([*site(queue("b", 1)), WORK], queue("a", 2), "refused"),
        (
            [*site(queue("a", quota={"plain": {"cpu": 1}, "fast": {"memory": "1Gi"}}) | ACTIVE), WORK],
            flavor("fast"),
            "refused",
        ),
        ([*site(CHECKED | ACTIVE), WORK], CHECK, "refused"),
        ([*site(CHECKED), WORK], CHECK, "unverified"),
        ([*site(queue("a", 2), queue("b", quota={"racks": {"cpu": 1}}) | ACTIVE), ON_RACKS, WORK], RACKS, "refused"),
        ([*site(queue("a", 0, "pool", preemption=RECLAIM)), WORK], POOL, "unverified"),
        ([*A, running("one", "a", priority_class="gold")], GOLD, "refused"),
        ([*A, unsuspended(proud_job())], GOLD, "refused"),
        ([*A, proud_job()], GOLD, "unverified"),
        ([*A, with_pod_class()], thing("PriorityClass", "gold", api="scheduling.k8s.io/v1", value=1), "refused"),
        ([*without(A, "LocalQueue"), job("early", "a", {"cpu": 1})], A[-1], "unverified"),
        ([*A, POD], thing("Node", "n", api="v1"), "refused"),
    ],
    ids=lambda value: value["kind"] if isinstance(value, dict) else "",
)
def test_what_plain_files_evidently_leave_out(rest, left_out, verdict):
    partial, whole = raising(rest), raising([*rest, left_out])
    assert (status(partial), finding(partial, "incomplete-snapshot").subject) == (verdict, left_out["kind"])
    assert "incomplete-snapshot" not in str(said(whole))


def test_a_queue_that_kueue_reports_as_inactive_explains_what_it_names():
    inactive = {"status": {"conditions": [{"type": "Active", "status": "False"}]}}
    assert said(raising([*site(CHECKED | inactive), WORK])) == ["missing-admission-check:ClusterQueue/a"]


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("kind", ["Namespace", "ClusterQueue", "LocalQueue", "ResourceFlavor"])
def test_a_kind_that_was_cut_out_of_a_saved_snapshot(kind, version):
    counts = {"counts": {obj["kind"]: 1 for obj in A}} if version == 2 else {}
    assert status(raising([saved([*A, WORK], version, **counts)])) == "safe"
    plan = plan_of([saved(without([*A, WORK], kind), version, **counts)], [GOLD])
    assert said(plan, "risk") == [f"incomplete-snapshot:{kind}"]


@pytest.mark.parametrize(("version", "doubts"), [(1, ["the ResourceQuotas could not be seen"]), (2, [])])
def test_work_that_waits_for_a_clusters_first_queue_shows_no_gap(version, doubts):
    plan = plan_of([saved([lab(), waiting("early", "a")], version)], without(A, "Namespace"))
    assert [one.doubt for one in plan.findings if one.doubt] == doubts
    assert status(plan) == ("unverified" if doubts else "safe")


@pytest.mark.parametrize("header", [{"version": 1}, {"unseen": {"Pod": "403", "Job": "503"}}, {"counts": {"Pod": 3}}])
def test_a_change_that_needs_no_pods_is_safe_without_them(header):
    assert status(raising([saved([*owned(*A), WORK], **header)])) == "safe"


def test_a_clusters_job_without_a_workload_is_no_submission():
    objects = [*A, job("passed-over", "a", {"cpu": 2})]

    def used(snapshot):
        return raising(snapshot).data["impact"]["cluster_queues"]["a"]["usage"]

    assert (used(objects), used([saved(objects)])) == ({"plain": {"cpu": "2"}}, {})


def test_the_fault_of_settings_that_were_not_found_is_not_safe():
    plan = plan_of_fault(HELM)
    assert status(plan) == "unverified"
    assert "preemption_policy, frameworks and label_policy" in finding(plan, "not-judged").message


@pytest.mark.parametrize(
    ("scheduler", "verdict"),
    [
        ({"preemption_policy": "FairSharing"}, "unverified"),
        ({"label_policy": "None"}, "unverified"),
        ({"frameworks": ["RayJob"]}, "unverified"),
        ({"namespaces": "all"}, "unverified"),
        ({"label_policy": "QueueName", "version": "0.18"}, "safe"),
    ],
)
def test_each_setting_that_could_be_a_harmful_change(scheduler, verdict):
    assert status(plan_of_fault(HELM, scheduler={"preemption_policy": "Classical"} | scheduler)) == verdict


def test_classical_preemption_is_in_doubt_where_it_would_evict():
    queues = site(queue("a", 1, "pool", preemption=RECLAIM), queue("b", 1, "pool"))
    plan = plan_of(
        [saved([*queues, running("borrower", "b", 2), waiting("owner", "a")])],
        scheduler={"preemption_policy": "Classical"},
    )
    assert "`scheduler` changes its preemption_policy." in finding(plan, "not-judged").message


def test_settings_may_be_stated_where_nothing_runs_or_the_files_are_the_whole_story():
    stated = {"preemption_policy": "FairSharing", "label_policy": "None"}
    assert status(raising([saved(A)], scheduler=stated)) == "safe"
    assert status(raising([*A, WORK], scheduler=stated)) == "safe"
    assert status(raising([saved([*A, POD])], scheduler=stated)) == "unverified"
    assert status(raising([saved(A, version=1)], scheduler=stated)) == "unverified"


@pytest.mark.parametrize(
    ("name", "phase", "risks"),
    [("gpu-1", "Running", ["incomplete-snapshot:Node"]), ("gpu-3", "Running", []), ("gpu-1", "Succeeded", [])],
)
def test_a_node_of_the_input_is_not_new_if_pods_run_on_it(name, phase, risks):
    spec = {"nodeName": "gpu-1", "containers": [{"name": "db"}]}
    pod = thing("Pod", "db", "lab", api="v1", spec=spec, status={"phase": phase})
    tainted = thing("Node", name, api="v1", spec={"taints": [{"key": "a", "effect": "NoExecute"}]})
    assert said(plan_of([thing("Node", "gpu-2", api="v1"), pod], [tainted]), "risk") == risks
