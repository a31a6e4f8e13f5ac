"""The pure diagnosis: what is an error, what only waits, and what is never called healthy."""

import json

import pytest

from plugins.module_utils._health.symptoms import Component
from plugins.module_utils._jobs.kinds import JOB_KINDS
from plugins.module_utils._k8s.kinds import MANAGED_LABEL, PRIORITY_CLASS_LABEL
from plugins.module_utils._kueue.workload_objects import seconds_of
from plugins.plugin_utils._action.size import diagnosis_cuts, fitted
from plugins.plugin_utils._doctor.components import COMPONENT_CODES
from plugins.plugin_utils._doctor.diagnosis import diagnose
from plugins.plugin_utils._plan.codes import CODES
from plugins.plugin_utils._report.diagnosis import render_diagnosis
from tests.unit.plugin_utils._doctor.examining import (
    JUST_NOW,
    LONG_AGO,
    case_of,
    diagnosis_of,
    owner,
    pending_pod,
    queued_job,
    reported,
    said,
    statuses,
    with_metadata,
)
from tests.unit.plugin_utils._plan.planning import (
    API,
    flavor,
    lab,
    local_queue,
    many,
    queue,
    running,
    site,
    thing,
    waiting,
)

SITE = site(queue("a", 2))
ABSENT = dict.fromkeys(COMPONENT_CODES, Component("absent", "", "not there"))


def namespace(name, managed=True):
    return thing("Namespace", name, labels={MANAGED_LABEL: "true"} if managed else None, api="v1")


def reasons(diagnosis):
    return {key: row["reason"] for row in diagnosis["waiting"] for key in row["workloads"]}


def test_work_that_waits_its_turn_is_explained_and_is_no_fault():
    diagnosis = diagnosis_of(*SITE, running("first", "a", 2), *many(waiting, "next", "a", 3))
    assert (diagnosis["verdict"]["status"], diagnosis["findings"]) == ("healthy", [])
    (row,) = diagnosis["waiting"]
    assert (row["count"], row["queue"], row["permanent"]) == (3, "ClusterQueue/a", False)
    assert row["blockers"] == ["Workload/lab/first"]


def test_a_held_queue_and_a_deactivated_workload_are_no_fault():
    held = [reported(queue("a", 2, stopPolicy="Hold"), "Stopped"), reported(local_queue("a"), "ClusterQueueIsInactive")]
    off = waiting("off", "a")
    off["spec"]["active"] = False
    diagnosis = diagnosis_of(lab(), flavor(), *held, waiting("w", "a"), off)
    assert diagnosis["findings"] == []
    assert reasons(diagnosis) == {"Workload/lab/w": "ClusterQueueStopped", "Workload/lab/off": "Deactivated"}


def test_an_inactive_queue_is_reported_once_with_kueues_reason():
    typo = reported(queue("a", quota={"plian": {"cpu": 1}}), "FlavorNotFound")
    checked = reported(queue("b", 1), "AdmissionCheckInactive")
    diagnosis = diagnosis_of(lab(), flavor(), typo, checked, reported(local_queue("a"), "ClusterQueueIsInactive"))
    assert said(diagnosis) == ["missing-flavor:ClusterQueue/a", "queue-inactive:ClusterQueue/b"]
    assert "FlavorNotFound" in diagnosis["findings"][0]["message"]
    assert "AdmissionCheckInactive" in diagnosis["findings"][1]["message"]


@pytest.mark.parametrize(
    ("checks", "code"),
    [
        (["silent"], "queue-inactive"),
        (["broken"], "unusable-admission-check"),
        (["silent", "broken"], "unusable-admission-check"),
    ],
)
def test_a_queue_whose_checks_have_never_reported_keeps_the_code_that_users_ignore(checks, code):
    head = {"apiVersion": API, "kind": "AdmissionCheck", "spec": {"controllerName": "example.com/nobody"}}
    silent = {**head, "metadata": {"name": "silent", "uid": "1"}}
    inactive = {"conditions": [{"type": "Active", "status": "False"}]}
    broken = {**head, "metadata": {"name": "broken", "uid": "2"}, "status": inactive}
    strategy = {"admissionChecks": [{"name": name} for name in checks]}
    checked = reported(queue("a", 1, admissionChecksStrategy=strategy), "AdmissionCheckInactive")
    local = reported(local_queue("a"), "ClusterQueueIsInactive")
    assert said(diagnosis_of(lab(), flavor(), silent, broken, checked, local)) == [f"{code}:ClusterQueue/a"]


@pytest.mark.parametrize(
    ("since", "work", "severity"),
    [(LONG_AGO, [], "error"), (JUST_NOW, [], "warning"), (LONG_AGO, [running("w", "a")], "warning")],
)
def test_a_terminating_queue_is_broken_only_if_nothing_explains_its_stay(since, work, severity):
    going = with_metadata(queue("a", 2), deletionTimestamp=since, finalizers=["kueue.x-k8s.io/resource-in-use"])
    assert "queue-terminating:ClusterQueue/a" in said(diagnosis_of(*site(going), *work), severity)


def test_work_that_can_never_start_is_an_error_unless_that_is_an_estimate():
    huge = waiting("huge", "a", 3)
    assert said(diagnosis_of(*SITE, huge)) == ["never-admitted:ClusterQueue/a"]
    huge["spec"]["podSets"][0]["template"]["spec"]["resourceClaims"] = [{"name": "gpu"}]
    estimate = diagnosis_of(*SITE, huge)
    assert (said(estimate), said(estimate, "warning")) == ([], ["never-admitted:ClusterQueue/a"])


def test_an_admission_is_overdue_only_in_a_still_cohort_and_at_both_looks():
    case = case_of([*SITE, waiting("old", "a")])
    first = diagnose(case)
    assert said(first.data) == ["admission-overdue:ClusterQueue/a"]
    assert diagnose(case, (), first.overdue).errors == first.errors
    assert diagnose(case, (), {"Workload/lab/another"}).errors == []

    new = diagnosis_of(*SITE, with_metadata(waiting("new", "a"), creationTimestamp=JUST_NOW))
    assert (new["findings"], reasons(new)) == ([], {"Workload/lab/new": "Admissible"})
    fresh = running("fresh", "a")
    fresh["status"]["conditions"][0]["lastTransitionTime"] = JUST_NOW
    assert said(diagnosis_of(*SITE, fresh, waiting("old", "a")), "warning") == ["admission-overdue:ClusterQueue/a"]


def test_namespaces_need_a_queue_only_where_they_opt_in():
    unused = thing("LocalQueue", "openshift-ai-unused", "bare", spec={"clusterQueue": "a"})
    objects = [*SITE, namespace("bare"), unused, namespace("other", managed=False)]
    assert said(diagnosis_of(*objects)) == ["namespace-without-queue:Namespace/bare"]
    plain = diagnosis_of(*objects, served={"ClusterQueue": API})
    assert (said(plain), statuses(plain)["namespaces"]) == ([], "none")


@pytest.mark.parametrize("kind", JOB_KINDS)
def test_every_kind_of_job_is_checked_for_its_queue_priority_class_and_namespace(kind):
    of_kind = {"kind": kind, "api": JOB_KINDS[kind].api_version}
    jobs = [
        queued_job("fine", **of_kind),
        queued_job("lost", "typo", **of_kind),
        queued_job("proud", labels={PRIORITY_CLASS_LABEL: "gold"}, **of_kind),
        queued_job("outside", namespace="other", **of_kind),
    ]
    diagnosis = diagnosis_of(*SITE, namespace("other", managed=False), jobs=jobs)
    found = {f"{one['code']}:{one['subject']}": one["workloads"] for one in diagnosis["findings"]}
    assert found["job-not-managed:Namespace/other"] == [f"{kind}/other/outside"]
    assert found["missing-local-queue:LocalQueue/lab/typo"] == [f"{kind}/lab/lost"]
    assert found["missing-priority-class:WorkloadPriorityClass/gold"] == [f"{kind}/lab/proud"]
    assert f"{kind}/lab/fine" not in json.dumps(diagnosis)


def test_jobs_that_have_ended_run_already_or_are_part_of_another_are_left_alone():
    done = queued_job("done", "typo", status={"conditions": [{"type": "Complete", "status": "True"}]})
    admitted = with_metadata(running("job-on-1", "a"), ownerReferences=owner("Job", "on"))
    parent = queued_job("set", "typo", kind="JobSet", api="jobset.x-k8s.io/v1alpha2")
    child = with_metadata(queued_job("child", "typo"), ownerReferences=owner("JobSet", "set"))
    jobs = [done, queued_job("on", labels={PRIORITY_CLASS_LABEL: "deleted"}), parent, child]
    assert [one["workloads"] for one in diagnosis_of(*SITE, admitted, jobs=jobs)["findings"]] == [["JobSet/lab/set"]]


def test_a_pods_priority_class_a_framework_that_is_off_and_a_job_that_kueue_overlooks():
    jobs = [
        queued_job("proud", pod={"priorityClassName": "gold"}),
        queued_job("ray", kind="RayJob", api="ray.io/v1"),
        with_metadata(queued_job("overlooked"), creationTimestamp=LONG_AGO),
    ]
    diagnosis = diagnosis_of(*SITE, jobs=jobs, frameworks=["BatchJob"])
    assert said(diagnosis) == ["job-not-managed:Framework/RayJob", "missing-priority-class:PriorityClass/gold"]
    assert said(diagnosis, "warning") == ["job-without-workload:Namespace/lab"]


@pytest.mark.parametrize(
    ("pod", "expected"),
    [
        (pending_pod("p", "ImagePullBackOff"), [("image-pull-failing", "error")]),
        (pending_pod("p", "Unschedulable"), [("pod-unschedulable", "error")]),
        (pending_pod("p", "Unschedulable", JUST_NOW), [("pod-unschedulable", "warning")]),
        (pending_pod("p"), [("pod-slow-to-start", "warning")]),
        (pending_pod("p", since=JUST_NOW), []),
        (pending_pod("p", "Unschedulable") | {"spec": {"schedulingGates": [{"name": "kueue.x-k8s.io/admission"}]}}, []),
        (pending_pod("not-kueues", "ImagePullBackOff", marked=False), []),
    ],
)
def test_only_an_admitted_pod_that_has_been_stuck_for_long_is_an_error(pod, expected):
    case = case_of(SITE, pods=[pod], jobs=[queued_job("j")])
    findings = diagnose(case).data["findings"]
    assert [(one["code"], one["severity"]) for one in findings] == expected
    assert {code for code, _ in expected} <= CODES.keys()
    assert "secret" not in json.dumps(case.evidence)


def test_a_pod_is_as_old_as_its_admission_unless_it_keeps_being_requeued():
    workload = with_metadata(running("job-j-1", "a"), ownerReferences=owner("Job", "j"))
    pods = [with_metadata(pending_pod("p", "ErrImagePull", marked=False), ownerReferences=owner("Job", "j"))]
    assert diagnosis_of(*SITE, workload, pods=pods)["findings"][0]["workloads"] == ["Job/lab/j"]
    workload["status"]["conditions"][1]["lastTransitionTime"] = JUST_NOW
    assert said(diagnosis_of(*SITE, workload, pods=pods)) == []
    workload["status"]["requeueState"] = {"count": 2}
    assert said(diagnosis_of(*SITE, workload, pods=pods)) == ["image-pull-failing:Namespace/lab"]


@pytest.mark.parametrize(("name", "code"), COMPONENT_CODES.items())
def test_a_component_that_is_not_ready_gets_the_grace_period(name, code):
    def diagnosis(since):
        return diagnosis_of(*SITE, components={name: Component("unready", "It", "down", "Mend.", seconds_of(since))})

    assert code in CODES
    assert said(diagnosis(LONG_AGO)) == said(diagnosis(JUST_NOW), "warning") == [f"{code}:It"]


def test_none_not_installed_and_unreadable_stay_apart():
    bare = diagnosis_of(served={}, components=ABSENT)
    assert said(bare) == ["kueue-not-installed:Kueue/cluster"]
    assert set(statuses(bare).values()) == {"not_installed", "broken"}
    assert statuses(diagnosis_of())["queues"] == "none"

    no_pods = diagnosis_of(*SITE, unread={"Pod": "Forbidden."})
    assert (no_pods["verdict"]["status"], statuses(no_pods)["pods"]) == ("incomplete", "unreadable")
    no_settings = statuses(diagnosis_of(*SITE, unreadable={"ConfigMap": "Forbidden."}))
    assert (no_settings["namespaces"], no_settings["jobs"]) == ("unreadable", "unreadable")
    blind = diagnosis_of(lab(), flavor(), queue("a", 2), waiting("w", "a"), unreadable={"LocalQueue": "Forbidden."})
    assert (said(blind), blind["waiting"]) == (["not-checked:queues", "not-checked:workloads"], [])
    assert {statuses(blind)[name] for name in ("queues", "namespaces", "jobs", "workloads")} == {"unreadable"}


@pytest.mark.parametrize(
    ("stop", "teams", "bypasses"), [("None", SITE, True), ("Hold", SITE, False), ("None", [], False)]
)
def test_the_default_queue_is_a_fault_while_it_is_open_beside_the_teams(stop, teams, bypasses):
    selector = {"matchLabels": {MANAGED_LABEL: "true"}}
    whole = queue("default", quota={"default-flavor": {"cpu": 64}}, namespaceSelector=selector, stopPolicy=stop)
    ai = thing("DataScienceCluster", "dsc", api="datasciencecluster.opendatahub.io/v2")
    diagnosis = diagnosis_of(*teams, lab(), ai, flavor("default-flavor"), whole, local_queue("default"))
    assert said(diagnosis) == ["default-queue-bypasses-quota:ClusterQueue/default"] * bypasses


def test_ignore_takes_a_code_or_one_subject_and_makes_nothing_healthy():
    objects = [*SITE, namespace("x"), namespace("y")]
    one = diagnosis_of(*objects, ignore=["namespace-without-queue:Namespace/x", "namespace-without-queu"])
    assert said(one) == ["namespace-without-queue:Namespace/y"]
    assert one["findings"][1]["remedy"] == "Did you mean namespace-without-queue?"
    every = diagnosis_of(*objects, ignore=["namespace-without-queue"])
    assert (said(every), len(every["ignored"]), statuses(every)["namespaces"]) == ([], 2, "ignored")


def test_a_large_diagnosis_is_cut_to_size_and_prints_short():
    spaces = [namespace(f"bare-{index}") for index in range(1500)]
    diagnosis = diagnosis_of(*SITE, *spaces, running("first", "a", 2), *many(waiting, "w", "a", 1000))
    small = fitted(diagnosis, diagnosis_cuts, 200_000)
    assert len(json.dumps(small)) <= 200_000 < len(json.dumps(diagnosis))
    assert len(small["findings"]) + small["truncated"]["findings"] == 1500
    assert small["waiting"][0]["count"] == 1000
    assert len(render_diagnosis(diagnosis, lambda text, role: text).splitlines()) < 120
