"""What another release of Kueue does to the work that it finds."""

from dataclasses import replace

import pytest
import yaml

from plugins.module_utils._k8s.change import Change, of_manifests
from plugins.module_utils._k8s.kinds import QUEUE_LABEL
from plugins.module_utils._snapshot.work import as_owner
from plugins.plugin_utils._action.planning import PLAN_SPEC, request_of
from plugins.plugin_utils._inputs.files.locating import Files
from plugins.plugin_utils._inputs.installation import installations_of
from plugins.plugin_utils._inputs.snapshots import load_snapshot
from plugins.plugin_utils._plan.plan import make_plan
from tests.sandbox.objects import deployment
from tests.unit.plugin_utils._plan.clusters import admitted_ago, cluster, of, pod, risks, verdict
from tests.unit.plugin_utils._plan.planning import (
    RECLAIM,
    finding,
    flavor,
    job,
    plan_of,
    queue,
    running,
    site,
    thing,
    waiting,
)

EVICTS = "evicts-running-work"
SITE = site(queue("a", quota={"plain": {"cpu": 4, "memory": "4Gi"}}))
HOUR, YEAR = 3600, 365 * 24 * 3600
TO_19 = {"version": "0.19"}


def train(age, phase="Running"):
    workload = admitted_ago(age, of("Job", "train", running("job-train", "a")))
    return workload, of("Job", "train", pod("train-0", phase=phase))


def controller(tag):
    return deployment("kueue-controller-manager", "kueue-system", image=f"example.com/kueue:{tag}")


def upstream(*work, tag="v0.18.6", api="v1beta2", old=False, **config):
    (snapshot,) = cluster(*SITE, *work, old=old)
    frameworks = {"frameworks": ["batch/job", "ray.io/rayjob", "ray.io/raycluster"]}
    text = yaml.safe_dump({"apiVersion": f"config.kueue.x-k8s.io/{api}", "integrations": frameworks, **config})
    data = {"controller_manager_config.yaml": text}
    settings = thing("ConfigMap", "kueue-manager-config", "kueue-system", api="v1", data=data)
    return [snapshot | {"items": [*snapshot["items"][:-2], controller(tag), settings]}]


def red_hat(*work, build="1.4.1", **config):
    csv = thing("ClusterServiceVersion", f"kueue-operator.v{build}", "o", api="operators.coreos.com/v1alpha1")
    return cluster(*SITE, *work, csv, **config)


@pytest.mark.parametrize(
    ("job", "config", "asked", "evicted"),
    [
        ([HOUR], {}, {}, True),
        ([1000], {}, {}, True),  # it may pass the timeout while the upgrade is under way
        ([600], {}, {}, False),
        ([600, "Pending"], {}, {}, True),
        ([HOUR], {}, {"gang_scheduling": "None"}, True),
        ([600, "Pending"], {}, {"gang_scheduling": "None"}, False),
        ([HOUR], {"api": "v1beta1"}, {}, False),
        ([HOUR], {"waitForPodsReady": {"timeout": "8760h"}}, {}, False),
        ([HOUR], {"waitForPodsReady": {"timeout": "2h"}}, {}, False),
        ([HOUR], {"tag": "v0.19.0"}, {}, False),
    ],
)
def test_the_upgrade_that_turns_gang_scheduling_on(job, config, asked, evicted):
    plan = plan_of(upstream(*train(*job), **config), scheduler=TO_19 | asked)
    assert (verdict(plan), risks(plan)) == (("refused", {EVICTS: ["Job/lab/train"]}) if evicted else ("safe", {}))
    assert not evicted or "waitForPodsReady.timeout to 8760h" in finding(plan, EVICTS).remedy


@pytest.mark.parametrize(
    ("age", "section", "evicted"),
    [
        (HOUR, {}, True),
        (HOUR, {"policy": "None"}, False),
        (YEAR, {"policy": "None"}, True),
        (HOUR, {"policy": "ByWorkload", "byWorkload": {"admission": "Parallel"}}, False),
    ],
)
def test_the_red_hat_build_that_turns_it_on_is_never_safe_before_its_release(age, section, evicted):
    plan = plan_of(red_hat(*train(age), gangScheduling=section), scheduler=TO_19)
    assert (verdict(plan), risks(plan)) == (("refused", {EVICTS: ["Job/lab/train"]}) if evicted else ("unverified", {}))
    assert "1.5 is modelled as Kueue 0.19" in finding(plan, "not-judged").message
    assert section or "gangScheduling.policy to None" in finding(plan, EVICTS).remedy


@pytest.mark.parametrize(("timeout", "evicted"), [(1800, False), (7200, False), (600, True)])
def test_a_timeout_that_is_cut(timeout, evicted):
    plan = plan_of(red_hat(*train(900), build="1.5.0"), scheduler={"pods_ready_timeout": timeout})
    assert risks(plan) == ({EVICTS: ["Job/lab/train"]} if evicted else {})


@pytest.mark.parametrize(
    ("scheduler", "version"),
    [
        ({"version": "0.18"}, (0, 18, 3)),
        ({"version": "0.18.4"}, (0, 18, 3)),
        ({"version": "0.18.6"}, (0, 18)),
        ({"version": "0.18", "patch": 6}, (0, 18)),
        ({"version": "0.19", "patch": 0}, (0, 19, 0)),
    ],
)
def test_a_version_without_a_patch_keeps_the_clusters(scheduler, version):
    snapshot = load_snapshot(upstream(tag="v0.18.3"), Files())[0]
    assert [one.version for one in installations_of(snapshot, scheduler)[:2]] == [(0, 18, 3), version]


def test_a_version_that_the_cluster_does_not_state_gives_its_defaults_and_is_no_upgrade():
    snapshot = load_snapshot(upstream(tag="latest"), Files())[0]
    now, intended, _findings = installations_of(snapshot, TO_19)
    assert (now, now.gang_scheduling, now.pods_ready_timeout) == (intended, "Parallel", 1800)


@pytest.mark.parametrize(("tag", "status"), [("latest", "unverified"), ("v0.19.1", "safe")])
def test_replacing_a_controller_that_states_no_version(tag, status):
    snapshot = load_snapshot(upstream(*train(HOUR), tag=tag), Files())[0]
    options = {name: spec.get("default") for name, spec in PLAN_SPEC.items()} | {"scheduler": TO_19}
    changes = of_manifests([Change.create(controller("v0.19.2"))], "release")
    request = replace(request_of(options, snapshot, [], Files()), installation_changes=changes)
    assert verdict(make_plan(request)) == status


def lacking_a_pod():
    workload, *pods = train(HOUR)
    conditions = workload["status"]["conditions"]
    conditions.append(conditions[0] | {"type": "PodsReady", "status": "False", "reason": "WaitForRecovery"})
    return workload, *pods


GANGS = {"policy": "ByWorkload", "byWorkload": {"admission": "Parallel"}}


@pytest.mark.parametrize(
    ("build", "gangs", "evicted"), [("1.2.0", GANGS, True), ("1.2.0", {}, False), ("1.3.1", GANGS, False)]
)
def test_the_upgrade_that_limits_how_long_a_job_may_lack_a_pod(build, gangs, evicted):
    plan = plan_of(red_hat(*lacking_a_pod(), build=build, gangScheduling=gangs), scheduler={"version": "0.18"})
    assert risks(plan) == ({EVICTS: ["Job/lab/train"]} if evicted else {})


def exposed_by_patch(old, new, *objects, **config):
    snapshot = upstream(*objects, tag=f"v{old}", **config)
    return list(risks(plan_of(snapshot, scheduler={"version": new})))


@pytest.mark.parametrize(
    ("old", "new", "fair", "exposes"),
    [("0.16.1", "0.16.5", True, True), ("0.16.1", "0.16.5", False, False), ("0.16.3", "0.16.6", True, False)],
)
def test_a_patch_release_that_lets_lenders_reclaim_whatever_the_shares(old, new, fair, exposes):
    objects = *site(queue("b", 1, "c"), queue("lender", 4, "c", preemption=RECLAIM))[2:], running("borrows", "b", 3)
    config = {"fairSharing": {"preemptionStrategies": ["LessThanOrEqualToFinalShare"]}} if fair else {}
    assert exposed_by_patch(old, new, *objects, **config) == ["exposes-running-work"] * exposes


@pytest.mark.parametrize(("old", "new"), [("0.16.1", "0.16.5"), ("0.18.4", "0.18.6")])
@pytest.mark.parametrize("preference", [None, "PreemptionOverBorrowing"])
def test_a_patch_release_that_reads_a_preference_otherwise(old, new, preference):
    fungibility = {"whenCanBorrow": "TryNextFlavor", "whenCanPreempt": "TryNextFlavor", "preference": preference}
    two = queue("b", 1, preemption={"withinClusterQueue": "LowerPriority"}, flavorFungibility=fungibility)
    (flavors,) = (group["flavors"] for group in two["spec"]["resourceGroups"])
    flavors.append(flavors[0] | {"name": "other"})
    objects = *site(two)[2:], flavor("other"), running("low", "b")
    assert exposed_by_patch(old, new, *objects) == ["exposes-running-work"] * bool(preference)


def ray(cpu="100m", memory="128Mi", mode="HTTPMode", elastic=False, **more):
    head = {"headGroupSpec": {"template": job("x", "a", {"cpu": cpu, "memory": memory})["spec"]["template"]}}
    spec = {"submissionMode": mode, "shutdownAfterJobFinishes": True, "rayClusterSpec": head | more}
    made = thing("RayJob", "ray", "lab", {QUEUE_LABEL: "a"}, "ray.io/v1", spec=spec)
    made["metadata"] |= {"uid": "1", "annotations": {"kueue.x-k8s.io/elastic-job": str(elastic).lower()}}
    return made


def workload_of_ray(make=running, cpu="100m"):
    workload = of("RayJob", "ray", make("rayjob-ray", "a", cpu))
    workload["spec"]["podSets"][0]["name"] = "head"
    return workload


@pytest.mark.parametrize(
    ("manifest", "kept", "stopped"),
    [
        (ray(), False, False),
        (ray(mode="SidecarMode"), True, True),
        (ray(gcsFaultToleranceOptions={}), True, True),
        (ray("1", "1Gi", gcsFaultToleranceOptions={}), True, False),
        (ray(mode="SidecarMode", elastic=True), True, False),
    ],
)
def test_a_ray_job_whose_helpers_the_new_kueue_counts_is_stopped(manifest, kept, stopped):
    assert (as_owner(manifest) == ()) == kept
    snapshot = upstream(manifest, workload_of_ray(), tag="v0.18.1")
    plan = plan_of(snapshot, scheduler={"version": "0.18.6"})
    assert risks(plan) == ({EVICTS: ["RayJob/lab/ray"]} if stopped else {})
    assert [one["reason"] for one in plan.data["impact"]["evictions"]] == ["NoMatchingWorkload"] * stopped
    assert risks(plan_of(snapshot, scheduler={"version": "0.18", "frameworks": ["RayJob"]})) == {}


def test_a_waiting_ray_job_is_charged_for_its_helper():
    """It asks for the last 400m, which is too little with the submitter."""
    work = ray("400m", mode="SidecarMode"), workload_of_ray(waiting, "400m"), running("other", "a", "3600m")
    work[1]["spec"]["queueName"] = "later"
    later = thing("LocalQueue", "later", "lab", spec={"clusterQueue": "a"})
    for version, admitted in (("0.18.1", True), ("0.18.6", False)):
        plan = plan_of(upstream(*work, tag="v0.18.1"), [later], scheduler={"version": version})
        assert (plan.data["impact"]["workloads"].get("RayJob/lab/ray", {}).get("state") == "admitted") == admitted


def test_ray_jobs_that_cannot_be_seen_are_named():
    plan = plan_of(upstream(workload_of_ray(), tag="v0.18.1", old=True), scheduler={"version": "0.18.6"})
    assert verdict(plan) == "unverified"
    assert "RayJob/lab/ray" in finding(plan, "not-judged").message
