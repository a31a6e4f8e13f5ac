"""Changes in what Kueue takes on, lets go or tries again."""

import json
from pathlib import Path

import pytest
import yaml

from plugins.module_utils._k8s.kinds import MANAGED_LABEL, QUEUE_LABEL
from tests.sandbox.objects import node
from tests.unit.plugin_utils._plan.clusters import (
    FRAMEWORKS,
    GATED,
    admitted_ago,
    batch_job,
    changed,
    cluster,
    deployment,
    of,
    pod,
    replica,
    risks,
    verdict,
)
from tests.unit.plugin_utils._plan.planning import (
    RECLAIM,
    finding,
    flavor,
    lab,
    local_queue,
    plan_of,
    queue,
    running,
    said,
    site,
    thing,
    waiting,
)

FAULTS = Path(__file__).parents[3] / "faults"
SUSPENDS, STRANDS = "suspends-unmanaged-jobs", "strands-pending-work"
EVICTS, ABANDONS = "evicts-running-work", "abandons-running-work"
PREEMPTS = {"withinClusterQueue": "LowerPriority"}
SITE = site(queue("a", 4, preemption=PREEMPTS))
OUTSIDE = [thing("Namespace", "lab", api="v1"), *SITE[1:]]
URGENT = thing("WorkloadPriorityClass", "urgent", value=1000)
TRAIN = of("Job", "train", running("job-train", "a", 4))
NO_POLICY = {"workloadManagement": {"labelPolicy": "None"}}
GANGS = {"gang_scheduling": "Parallel"}


def fault(name, *work):
    """With `work`, the snapshot is what format 2 would have held."""
    options = yaml.safe_load((FAULTS / name / "vars.yml").read_text())
    snapshot = json.loads((FAULTS / name / "snapshot.json").read_text())
    if work:
        snapshot |= {"format": 2, "served": snapshot["served"] | {"Pod": "v1", "Job": "batch/v1"}}
        snapshot["items"] += work
    return plan_of([snapshot], layout=str(FAULTS / name / "layout.yml"), scheduler=options.get("kueue_scheduler", {}))


def gpu_job(name, namespace, **more):
    one = changed(batch_job(name, "local-queue", **more), namespace=namespace)
    gpus = {"nvidia.com/gpu": "4"}
    one["spec"]["template"]["spec"]["containers"][0]["resources"] = {"requests": gpus, "limits": gpus}
    return one


def restart(snapshot):
    """By a setting that changes no decision."""
    (kueue,) = [obj for obj in snapshot[0]["items"] if obj["kind"] == "Kueue"]
    return plan_of(snapshot, [kueue | {"spec": kueue["spec"] | {"logLevel": "Debug"}}])


@pytest.mark.parametrize(
    ("name", "status", "code"),
    [
        ("framework-off-strands", "refused", STRANDS),
        ("framework-on-suspends", "unverified", SUSPENDS),
        ("opt-in-suspends", "unverified", SUSPENDS),
        ("new-priority-class-evicts", "unverified", "not-judged"),
        ("write-wakes-parked", "refused", EVICTS),
    ],
)
def test_a_fault_on_its_format_1_snapshot(name, status, code):
    plan = fault(name)
    assert verdict(plan) == status
    assert code in [one.code for one in plan.findings if one.doubt or one.severity == "risk"]


@pytest.mark.parametrize(
    ("name", "work", "victims"),
    [
        (
            "framework-off-strands",
            changed(pod("x"), namespace="a"),
            {STRANDS: ["Job/a/next"], ABANDONS: ["Job/a/train"]},
        ),
        ("framework-on-suspends", gpu_job("train", "a"), {SUSPENDS: ["Job/a/train"]}),
        ("opt-in-suspends", gpu_job("train", "old3625"), {SUSPENDS: ["Job/old3625/train"]}),
        (
            "new-priority-class-evicts",
            gpu_job("late", "a", priority_class="urgent", suspend=True),
            {EVICTS: ["Job/a/train"]},
        ),
        ("write-wakes-parked", changed(pod("x"), namespace="a"), {EVICTS: ["Job/b/b1"]}),
    ],
)
def test_a_fault_with_its_jobs_names_the_victim(name, work, victims):
    assert risks(fault(name, work)) == victims


@pytest.mark.parametrize(
    ("objects", "manifests", "scheduler"),
    [
        (
            [*OUTSIDE, batch_job("free"), deployment("web"), replica("web"), pod("lone", labels={QUEUE_LABEL: "a"})],
            SITE,
            {},
        ),
        ([*SITE, TRAIN, batch_job("free")], [*SITE, queue("new", 1), thing("Namespace", "new", api="v1")], {}),
        ([*SITE, TRAIN, batch_job("free")], [], {"frameworks": [*FRAMEWORKS, "RayJob"]}),
        ([*SITE, TRAIN, batch_job("free")], [], {"frameworks": ["BatchJob"]}),
        ([*SITE, TRAIN, of("Job", "train", pod("train-0")), pod("lone")], [], {"label_policy": "None"}),
        ([*SITE, TRAIN, batch_job("free")], [URGENT], {}),
        ([*SITE, batch_job("free")], [local_queue("default", "a")], {}),
        ([*SITE, deployment("web"), replica("web")], [local_queue("default", "a")], {}),
        ([*OUTSIDE, batch_job("paused", "a", suspend=True)], SITE, {}),
    ],
    ids=[
        "opting in work that names no queue, or is never made again",
        "a new team",
        "a framework that no job uses",
        "frameworks off that no job uses",
        "the label policy None with nothing outside",
        "a class that no job names",
        "a default queue beside a Job that exists",
        "a default queue with room for the next pods",
        "opting in a job that does not run",
    ],
)
def test_a_harmless_change_is_safe(objects, manifests, scheduler):
    plan = plan_of(cluster(*objects), manifests, scheduler=scheduler)
    assert (verdict(plan), said(plan, "risk")) == ("safe", [])


@pytest.mark.parametrize("blind", [{"old": True}, {"unseen": ["Job"]}])
def test_only_a_change_that_needs_the_jobs_misses_them(blind):
    snapshot = cluster(*OUTSIDE, **blind)
    assert verdict(plan_of(snapshot, SITE)) == "unverified"
    assert (
        verdict(
            plan_of(
                snapshot, [URGENT, queue("a", 8), thing("Namespace", "new", labels={MANAGED_LABEL: "true"}, api="v1")]
            )
        )
        == "safe"
    )
    assert said(plan_of(cluster(*SITE, **blind), scheduler={"label_policy": "None"})) == [f"{SUSPENDS}:Namespace/lab"]


def test_a_job_that_is_taken_on_goes_through_the_model():
    work = [URGENT, TRAIN, batch_job("big", "a", 4, "urgent"), batch_job("lost", "nowhere")]
    plan = plan_of(cluster(*OUTSIDE, *work), SITE)
    assert risks(plan) == {EVICTS: ["Job/lab/train"], SUSPENDS: ["Job/lab/big", "Job/lab/lost"]}
    assert "No queue ever admits Job/lab/lost" in finding(plan, SUSPENDS).message
    assert "gives Job/lab/big a Workload" in finding(plan, EVICTS).remedy
    assert plan.data["impact"]["workloads"]["Job/lab/big"]["state"] == "admitted"


def test_a_wider_selector_opts_namespaces_in():
    plan = plan_of(cluster(*OUTSIDE, batch_job("train", "a")), scheduler={"namespaces": "all"})
    assert risks(plan) == {SUSPENDS: ["Job/lab/train"]}


def test_a_first_installation_suspends_the_jobs_that_name_a_queue():
    work = [batch_job("train", "a"), batch_job("free"), deployment("web", "a"), replica("web")]
    plan = plan_of(cluster(lab(), *work, installed=False), SITE)
    assert risks(plan) == {SUSPENDS: ["Job/lab/train", "Deployment/lab/web"]}


def test_the_label_policy_none_holds_what_names_no_queue_for_ever():
    agent = of("DaemonSet", "agent", pod("agent-0"))
    work = [batch_job("free"), of("Job", "free", pod("free-0")), deployment("web"), replica("web"), agent]
    plan = plan_of(cluster(*SITE, *work), scheduler={"label_policy": "None"})
    assert risks(plan) == {SUSPENDS: ["Job/lab/free", "Deployment/lab/web", "DaemonSet/lab/agent"]}


def test_a_default_queue_does_not_save_a_job_that_exists():
    plan = plan_of(cluster(*SITE, local_queue("default", "a"), batch_job("free")), scheduler={"label_policy": "None"})
    assert "No queue ever admits Job/lab/free" in finding(plan, SUSPENDS).message


def test_the_label_policy_queue_name_releases_nothing():
    held = of("Job", "held", waiting("job-held", ""))
    plan = plan_of(cluster(*SITE, held, TRAIN, **NO_POLICY), scheduler={"label_policy": "QueueName"})
    assert (verdict(plan), finding(plan, "job-not-managed").workloads) == ("safe", ("Job/lab/held",))


def test_the_children_of_a_job_are_taken_on_only_once_it_is_let_go():
    work = [of("JobSet", "set", running("jobset-set", "a")), of("JobSet", "set", batch_job("set-0"))]
    snapshot = cluster(*SITE, *work, frameworks=["JobSet"], **NO_POLICY)
    assert risks(plan_of(snapshot, scheduler={"frameworks": ["JobSet", "BatchJob"]})) == {}
    plan = plan_of(snapshot, scheduler={"frameworks": ["BatchJob"]})
    assert risks(plan) == {SUSPENDS: ["Job/lab/set-0"], ABANDONS: ["JobSet/lab/set"]}


@pytest.mark.parametrize(
    ("frameworks", "version", "stranded"),
    [
        (["BatchJob"], "0.18", True),
        (["Pod"], "0.18", False),
        (["Deployment"], "0.18", False),
        (["Deployment"], "0.14", True),
    ],
)
def test_gated_pods_need_the_pod_framework_or_one_that_implies_it(frameworks, version, stranded):
    work = [running("other", "a", 4), of("Pod", "web-0", waiting("pod-web", "a"))]
    plan = plan_of(cluster(*SITE, *work), scheduler={"frameworks": frameworks, "version": version})
    assert risks(plan) == ({STRANDS: ["Pod/lab/web-0"]} if stranded else {})


@pytest.mark.parametrize(("version", "let_go"), [("0.18", True), ("0.15", True), ("0.14", False)])
def test_a_namespace_that_opts_out_keeps_its_quota(version, let_go):
    out = thing("Namespace", "lab", labels={MANAGED_LABEL: "false"}, api="v1")
    plan = plan_of(cluster(*SITE, TRAIN), [out], scheduler={"version": version})
    assert risks(plan).get(ABANDONS) == (["Job/lab/train"] if let_go else None)


def test_a_default_queue_holds_the_next_pods_where_it_has_no_room():
    plan = plan_of(cluster(*SITE, TRAIN, deployment("web"), replica("web")), [local_queue("default", "a")])
    assert risks(plan) == {SUSPENDS: ["Deployment/lab/web"]}
    assert verdict(plan_of(cluster(*SITE, old=True), [local_queue("default", "a")])) == "unverified"


def test_a_default_queue_blocks_the_updates_of_a_deployment_that_names_none():
    work = [deployment("web"), replica("web"), deployment("idle", replicas=0)]
    plan = plan_of(cluster(*SITE, *work), [local_queue("default", "a")])
    assert finding(plan, "job-refused").workloads == ("Deployment/lab/web",)


def test_a_stateful_set_is_charged_anywhere_but_stopped_only_where_its_namespace_opts_in():
    work = [deployment("db", "a") | {"kind": "StatefulSet"}, of("StatefulSet", "db", pod("db-0"))]
    plan = plan_of(cluster(*OUTSIDE, *work), scheduler={"frameworks": ["Pod", "StatefulSet"]})
    assert (risks(plan), list(plan.data["impact"]["workloads"])) == ({}, ["StatefulSet/lab/db"])
    charged = of("StatefulSet", "db", running("statefulset-db", "a"))
    plan = plan_of(cluster(*OUTSIDE, *work, charged, frameworks=["Pod", "StatefulSet"]), SITE)
    assert risks(plan) == {SUSPENDS: ["StatefulSet/lab/db"]}


def test_the_next_pods_may_evict():
    labels = {"kueue.x-k8s.io/priority-class": "urgent"}
    work = [URGENT, TRAIN, of("DaemonSet", "agent", pod("agent-0", labels=labels))]
    plan = plan_of(cluster(*SITE, *work), [local_queue("default", "a")])
    assert risks(plan) == {"exposes-running-work": ["Job/lab/train"]}


@pytest.mark.parametrize(("cpu", "stranded"), [(4, False), (5, True)])
def test_a_default_queue_takes_the_runs_of_a_cron_job(cpu, stranded):
    spec = {"schedule": "0 * * * *", "jobTemplate": {"spec": batch_job("x", cpu=cpu)["spec"]}}
    cron_job = thing("CronJob", "cleanup", "lab", api="batch/v1", spec=spec)
    plan = plan_of(cluster(*SITE, TRAIN, cron_job), [local_queue("default", "a")])
    assert risks(plan) == ({STRANDS: ["CronJob/lab/cleanup"]} if stranded else {})


@pytest.mark.parametrize(
    ("suspend", "options", "stranded"),
    [
        (True, {"scheduler": {"frameworks": ["Pod"]}}, True),
        (False, {"scheduler": {"frameworks": ["Pod"]}}, False),
        (False, {"manifests": [queue("a", 1)]}, True),
        (False, {"manifests": [queue("a", 2)]}, False),
    ],
)
def test_the_runs_of_a_cron_job_that_names_a_queue(suspend, options, stranded):
    run = batch_job("x", "a", 2, suspend=suspend)
    template = {"metadata": {"labels": run["metadata"]["labels"]}, "spec": run["spec"]}
    cron_job = thing("CronJob", "nightly", "lab", api="batch/v1", spec={"jobTemplate": template})
    assert risks(plan_of(cluster(*SITE, cron_job), **options)) == (
        {STRANDS: ["CronJob/lab/nightly"]} if stranded else {}
    )


def test_a_new_class_gives_a_gated_pod_its_workload():
    labels = {GATED: "true", QUEUE_LABEL: "a", "kueue.x-k8s.io/priority-class": "urgent"}
    gated = replica("web", labels=labels, phase="Pending", schedulingGates=[{"name": "kueue.x-k8s.io/admission"}])
    plan = plan_of(cluster(*SITE, TRAIN, deployment("web", "a"), gated), [URGENT])
    assert risks(plan) == {EVICTS: ["Job/lab/train"]}
    assert [one["preemptor"] for one in plan.data["impact"]["evictions"]] == ["Pod/lab/web-abc-0"]


def made_by(parent, one):
    return one | {"metadata": one["metadata"] | {"annotations": {"kueue.x-k8s.io/pod-suspending-parent": parent}}}


def queued(one):
    """The pod, as Kueue's, and its admitted Workload."""
    name = one["metadata"]["name"]
    return [changed(one, {GATED: "true", QUEUE_LABEL: "a"}), of("Pod", name, running(f"pod-{name}", "a"))]


@pytest.mark.parametrize(
    "change", [{"manifests": [local_queue("default", "a")]}, {"scheduler": {"label_policy": "None"}}]
)
def test_an_implied_pod_framework_gates_other_pods_for_ever(change):
    plan = plan_of(cluster(*SITE, of("DaemonSet", "agent", pod("agent-0")), frameworks=["Deployment"]), **change)
    assert risks(plan) == {SUSPENDS: ["DaemonSet/lab/agent"]}
    assert "gates Pod agent-0 for ever" in finding(plan, SUSPENDS).message


def test_an_implied_pod_framework_gates_a_cron_jobs_pods_for_ever():
    template = {"spec": {"template": batch_job("run")["spec"]["template"]}}
    nightly = thing("CronJob", "nightly", "lab", api="batch/v1", spec={"jobTemplate": template})
    for frameworks, expected in ((["Deployment"], {STRANDS: ["CronJob/lab/nightly"]}), (["Deployment", "Pod"], {})):
        assert risks(plan_of(cluster(*SITE, nightly, frameworks=frameworks), [local_queue("default", "a")])) == expected


@pytest.mark.parametrize(("version", "state"), [("0.18", "pending"), ("0.14", "ignored")])
def test_a_new_pod_does_not_run_under_an_implied_pod_framework(version, state):
    snapshot, lone = cluster(*SITE, frameworks=["Deployment"]), pod("lone", labels={QUEUE_LABEL: "a"})
    outcome = plan_of(snapshot, [lone], scheduler={"version": version}).data["impact"]["workloads"]["Pod/lab/lone"]
    assert (outcome["state"], outcome["reason"]) == (state, "FrameworkDisabled")


def upgraded(version, *work, **seen):
    csv = thing("ClusterServiceVersion", "kueue-operator.v1.2.0", "kueue", api="operators.coreos.com/v1alpha1")
    return plan_of(cluster(*SITE, csv, *work, **seen), scheduler={"version": version})


def test_an_upgrade_lets_go_of_jobs_that_name_their_queue_by_annotation():
    def annotated(one):
        return one | {"metadata": one["metadata"] | {"annotations": {QUEUE_LABEL: "a"}}}

    workloads = TRAIN, of("Job", "next", waiting("job-next", "a"))
    jobs = annotated(batch_job("train", cpu=4)), annotated(batch_job("next", suspend=True))
    plan = upgraded("0.15", *workloads, *jobs)
    assert risks(plan) == {ABANDONS: ["Job/lab/train"], STRANDS: ["Job/lab/next"]}
    assert "as an annotation" in finding(plan, ABANDONS).message
    assert verdict(upgraded("0.15", *workloads, *(changed(one, {QUEUE_LABEL: "a"}) for one in jobs))) == "safe"
    assert verdict(upgraded("0.14", *workloads, *jobs)) == "safe"


def test_an_upgrade_that_cannot_see_how_jobs_name_their_queue():
    assert verdict(upgraded("0.16", TRAIN, unseen=["Job"])) == "unverified"
    assert verdict(upgraded("0.16", TRAIN, unseen=["RayJob"])) == verdict(upgraded("0.16", TRAIN)) == "safe"


def test_an_implied_pod_framework_keeps_only_the_pods_of_its_parents():
    work = [deployment("web", "a"), *queued(made_by("deployment", replica("web"))), *queued(pod("lone"))]
    plan = plan_of(cluster(*SITE, *work), scheduler={"frameworks": ["Deployment"]})
    assert risks(plan) == {ABANDONS: ["Pod/lab/lone"]}


def test_a_running_pod_with_kueues_label_is_deleted_when_kueue_takes_it_on():
    marked = replica("web", labels={GATED: "true", QUEUE_LABEL: "a"})
    snapshot = cluster(*SITE, deployment("web", "a"), marked, frameworks=["BatchJob"])
    plan = plan_of(snapshot, scheduler={"frameworks": ["BatchJob", "Pod"]})
    assert risks(plan) == {SUSPENDS: ["Pod/lab/web-abc-0"]}


def test_a_framework_that_comes_back_rolls_nothing_out():
    work = [deployment("web", "a"), *queued(made_by("deployment", replica("web")))]
    assert verdict(plan_of(cluster(*SITE, *work, frameworks=["Pod"]), scheduler={"frameworks": FRAMEWORKS})) == "safe"


def test_the_pods_of_another_projects_job_are_queued_one_by_one():
    worker = of("Job", "volcano", pod("volcano-0"))
    worker["metadata"]["ownerReferences"][0]["apiVersion"] = "batch.volcano.sh/v1alpha1"
    assert risks(plan_of(cluster(*SITE, worker), scheduler={"label_policy": "None"})) == {SUSPENDS: ["Job/lab/volcano"]}


def test_a_bare_pod_may_replace_pods_of_its_own():
    work = [pod("driver"), of("Pod", "driver", pod("executor"))]
    assert risks(plan_of(cluster(*SITE, *work), scheduler={"label_policy": "None"})) == {SUSPENDS: ["Pod/lab/driver"]}


def test_new_settings_suspend_a_job_before_its_namespace_opts_out():
    out = thing("Namespace", "lab", labels={MANAGED_LABEL: "false"}, api="v1")
    plan = plan_of(cluster(*SITE, batch_job("free")), [out], scheduler={"label_policy": "None"})
    assert risks(plan)[SUSPENDS] == ["Job/lab/free"]
    assert "Opt it out in an earlier run" in finding(plan, SUSPENDS).message


@pytest.mark.parametrize(("priority_class", "victims"), [("urgent", ["Job/lab/train"]), (None, None)])
def test_the_runs_of_a_cron_job_may_evict_once_they_get_a_workload(priority_class, victims):
    run = batch_job("x", "a", 4, priority_class)
    template = {"metadata": {"labels": run["metadata"]["labels"]}, "spec": run["spec"]}
    cron_job = thing("CronJob", "nightly", "lab", api="batch/v1", spec={"jobTemplate": template})
    assert risks(plan_of(cluster(*SITE, TRAIN, cron_job), [URGENT])).get("exposes-running-work") == victims


@pytest.mark.parametrize(("cpu", "stranded"), [(2, []), (1, ["Job/lab/old", "Deployment/lab/web"])])
def test_a_quota_cut_strands_work_that_is_older_than_the_rules(cpu, stranded):
    work = [batch_job("old", "a", 2), deployment("web", cpu=2), replica("web", cpu=2), batch_job("free", cpu=2)]
    plan = plan_of(cluster(*SITE, local_queue("default", "a"), *work), [queue("a", cpu, preemption=PREEMPTS)])
    assert risks(plan) == ({"strands-running-work": stranded} if stranded else {})


@pytest.mark.parametrize(
    ("to", "state", "status"),
    [
        ("a", {"phase": "Pending"}, "safe"),
        ("a", {"phase": "Pending", "nodeName": "one"}, "refused"),
        ("nowhere", {"phase": "Pending"}, "refused"),
    ],
)
def test_work_whose_pods_wait_for_nodes_loses_nothing_by_queueing(to, state, status):
    work = [deployment("web", to), replica("web", **state), batch_job("new", to), of("Job", "new", pod("n", **state))]
    plan = plan_of(cluster(*OUTSIDE, *work), SITE)
    assert verdict(plan) == status
    assert set(finding(plan, SUSPENDS).workloads) == {"Deployment/lab/web", "Job/lab/new"}


def test_the_pods_of_a_cron_job_are_held_where_kueue_passes_its_jobs_over():
    cron_job = thing("CronJob", "x", "lab", api="batch/v1", spec={"jobTemplate": {"spec": batch_job("x")["spec"]}})
    snapshot = cluster(*SITE, cron_job, frameworks=["Pod"])
    assert risks(plan_of(snapshot, scheduler={"label_policy": "None"})) == {STRANDS: ["CronJob/lab/x"]}
    assert verdict(plan_of(snapshot, [local_queue("default", "a")])) == "safe"


def test_a_manifest_that_gives_running_work_a_queue_stops_it():
    work = [batch_job("free"), deployment("web"), replica("web")]
    plan = plan_of(cluster(*SITE, *work), [batch_job("free", "a", suspend=True), deployment("web", "a")])
    assert risks(plan) == {SUSPENDS: ["Job/lab/free", "Deployment/lab/web"]}
    assert verdict(plan_of(cluster(*SITE, *work), work[:2])) == "safe"


def test_a_what_if_that_opts_in_suspends_a_job_that_an_earlier_step_started():
    steps = [{"submit": [batch_job("train", "a")]}, {"apply": [lab()]}]
    started, opted_in = plan_of(OUTSIDE, what_if=[{"name": "x", "steps": steps}]).data["what_if"][0]["steps"]
    assert [step["workloads"]["Job/lab/train"]["state"] for step in (started, opted_in)] == ["ignored", "admitted"]
    assert [one["workloads"] for one in opted_in["findings"] if one["code"] == SUSPENDS] == [["Job/lab/train"]]


def test_a_restart_finds_a_job_that_kueue_had_overlooked():
    snapshot = cluster(*SITE, batch_job("train", "a"), batch_job("free"))
    assert risks(plan_of(snapshot, [queue("a", 8)])) == {}
    assert risks(restart(snapshot)) == {SUSPENDS: ["Job/lab/train"]}


def parked(strategy="BestEffortFIFO"):
    """The owner could reclaim, and has not been tried since it can."""
    queues = site(
        queue("a", 0, "all"), queue("b", 4, "all", preemption=RECLAIM, queueingStrategy=strategy), queue("c", 1)
    )
    return [*queues, running("borrower", "a", 4), waiting("owner", "b", 4)]


@pytest.mark.parametrize(
    ("objects", "manifests", "wakes"),
    [
        (parked(), [], False),
        (parked(), [queue("c", 2), flavor("other"), URGENT, local_queue("more", "a")], False),
        (parked(), [queue("new", 0, "all")], True),
        (parked(), [flavor(nodeLabels={"zone": "1"})], True),
        (parked("StrictFIFO"), [queue("new", 0, "all")], False),
        (parked(), [queue("a", 0, "all") | {"metadata": {"name": "a", "labels": {"x": "y"}}}], False),
        (
            [*parked(), thing("Cohort", "all", spec={})],
            [queue("a", 0, "all") | {"metadata": {"name": "a", "labels": {"x": "y"}}}],
            True,
        ),
    ],
)
def test_a_write_that_wakes_inadmissible_work_owns_its_evictions(objects, manifests, wakes):
    plan = plan_of(cluster(*objects), manifests)
    assert risks(plan).get(EVICTS) == (["Workload/lab/borrower"] if wakes else None)
    assert ("eviction-under-way:ClusterQueue/a" in said(plan)) != wakes
    assert len(plan.data["impact"]["evictions"]) == wakes
    if wakes:
        assert "Workload/lab/owner again" in finding(plan, EVICTS).remedy


def test_a_restart_tries_all_inadmissible_work():
    assert risks(restart(cluster(*parked()))) == {EVICTS: ["Workload/lab/borrower"]}
    assert verdict(restart(cluster(*SITE, TRAIN, waiting("next", "a"), batch_job("free")))) == "safe"


def test_gang_scheduling_evicts_jobs_that_have_run_for_longer_than_its_timeout():
    snapshot = json.loads((FAULTS / "opt-in-suspends" / "snapshot.json").read_text())
    for obj in snapshot["items"]:
        if obj["kind"] == "Workload":
            admitted_ago(360, obj)
    plan = plan_of([snapshot], scheduler=GANGS)
    assert risks(plan) == {EVICTS: ["Job/gang/not-ready", *(f"Job/gang/train-{index}" for index in range(8))]}
    assert {one["reason"] for one in plan.data["impact"]["evictions"]} == {"PodsReadyTimeout"}
    assert finding(plan, "evicts-running-work").message.startswith("Kueue may evict ")


@pytest.mark.parametrize(
    ("age", "conditions", "phase", "evicted"),
    [
        (10, {}, "Running", False),
        (10, {}, "Pending", True),
        (290, {}, "Running", True),
        (900, {"PodsReady": "True"}, "Running", False),
        (900, {"PodsReady": "False"}, "Running", True),
    ],
)
def test_gang_scheduling_spares_young_work_whose_pods_are_ready(age, conditions, phase, evicted):
    workload = admitted_ago(age, of("Job", "train", running("job-train", "a")), **conditions)
    plan = plan_of(cluster(*SITE, workload, of("Job", "train", pod("train-0", phase=phase))), scheduler=GANGS)
    assert (verdict(plan), risks(plan)) == (("refused", {EVICTS: ["Job/lab/train"]}) if evicted else ("safe", {}))


def test_gang_scheduling_evicts_a_pod_that_runs_and_is_not_ready():
    workload = admitted_ago(10, of("Job", "train", running("job-train", "a")))
    status = {"phase": "Running", "conditions": [{"type": "Ready", "status": "False"}]}
    unready = of("Job", "train", pod("train-0")) | {"status": status}
    assert risks(plan_of(cluster(*SITE, workload, unready), scheduler=GANGS)) == {EVICTS: ["Job/lab/train"]}


def test_gang_scheduling_is_not_safe_where_the_settings_were_not_found():
    (snapshot,) = cluster(*SITE, TRAIN)
    snapshot["items"] = [obj for obj in snapshot["items"] if obj["kind"] != "Kueue"]
    assert verdict(plan_of([snapshot], scheduler=GANGS | {"preemption_policy": "Classical"})) != "safe"


def test_gang_scheduling_needs_the_pods_of_young_work():
    workload = admitted_ago(10, of("Job", "train", running("job-train", "a")))
    assert verdict(plan_of(cluster(*SITE, workload, old=True), scheduler=GANGS)) == "unverified"


def test_gang_scheduling_that_is_on_or_goes_off_evicts_nothing():
    snapshot = cluster(*SITE, TRAIN, gangScheduling={"policy": "ByWorkload", "byWorkload": {"admission": "Parallel"}})
    for scheduler in ({"frameworks": ["BatchJob"]}, {"gang_scheduling": "None"}):
        assert verdict(plan_of(snapshot, scheduler=scheduler)) == "safe"


@pytest.mark.parametrize(("timeout", "evicted"), [("1h30m", False), ("1.5h", False), ("45m", True)])
def test_a_long_timeout_spares_old_work(timeout, evicted):
    configuration = {
        "apiVersion": "config.kueue.x-k8s.io/v1beta2",
        "kind": "Configuration",
        "managedJobsNamespaceSelector": {"matchLabels": {MANAGED_LABEL: "true"}},
        "waitForPodsReady": {"timeout": timeout},
    }
    work = [admitted_ago(3600, of("Job", "train", running("job-train", "a"))), of("Job", "train", pod("train-0"))]
    assert risks(plan_of(cluster(*SITE, *work), [configuration])) == ({EVICTS: ["Job/lab/train"]} if evicted else {})


@pytest.mark.parametrize(("pool", "stranded"), [("none", ["Job/lab/old", "Deployment/lab/web"]), ("spare", [])])
def test_a_flavor_without_nodes_strands_work_that_is_older_than_the_rules(pool, stranded):
    nodes = [node(name, labels={"pool": name}) for name in ("main", "spare")]
    work = [batch_job("old", "a", 2), deployment("web", cpu=2), replica("web", cpu=2)]
    plan = plan_of(cluster(*SITE, *nodes, local_queue("default", "a"), *work), [flavor(nodeLabels={"pool": pool})])
    assert risks(plan) == ({"strands-pending-work": stranded} if stranded else {})


@pytest.mark.parametrize(("phase", "stranded"), [("Running", ["Workflow/lab/flow"]), ("Succeeded", [])])
def test_a_pod_that_has_ended_has_no_successor_to_strand(phase, stranded):
    work = [node("main", labels={"pool": "main"}), of("Workflow", "flow", pod("step", phase=phase))]
    plan = plan_of(cluster(*SITE, local_queue("default", "a"), *work), [flavor(nodeLabels={"pool": "none"})])
    assert risks(plan) == ({"strands-pending-work": stranded} if stranded else {})


@pytest.mark.parametrize(("pool", "stranded"), [("none", ["Workflow/lab/flow"]), ("spare", [])])
def test_one_change_brings_the_default_queue_and_takes_the_nodes_of_its_flavor(pool, stranded):
    nodes = [node(name, labels={"pool": name}) for name in ("main", "spare")]
    change = [flavor(nodeLabels={"pool": pool}), local_queue("default", "a")]
    plan = plan_of(cluster(*SITE, *nodes, of("Workflow", "flow", pod("step"))), change)
    assert risks(plan) == ({"strands-pending-work": stranded} if stranded else {})


@pytest.mark.parametrize(("pods", "expected"), [([], {SUSPENDS: []}), ([pod("done", phase="Succeeded")], {})])
def test_plain_files_whose_pods_have_all_ended_show_that_none_runs(pods, expected):
    assert risks(plan_of([*OUTSIDE, *pods], [lab()], scheduler={"label_policy": "None"})) == expected


@pytest.mark.parametrize(
    ("borrowed", "waits", "named"),
    [
        pytest.param(2, waiting("w", "a", 4), ("Workload/lab/w",), id="a lender's work"),
        pytest.param(2, waiting("w", "b", 4), None, id="the only borrower's own"),
        pytest.param(2, waiting("w", "a", 9), None, id="above all quota"),
        pytest.param(0, waiting("w", "a", 6), None, id="nothing is borrowed"),
    ],
)
def test_a_restart_may_admit_work_on_quota_that_is_lent_out(borrowed, waits, named):
    queues = site(queue("a", 4, "all"), queue("b", 4, "all"))
    snapshot = cluster(*queues, running("loan", "b", 4 + borrowed), waits)
    warned = {one.code: one.workloads for one in restart(snapshot).findings if one.severity == "warning"}
    assert warned.get("admitted-at-restart") == named
    assert "admitted-at-restart" not in [one.code for one in plan_of(snapshot, [URGENT]).findings]
