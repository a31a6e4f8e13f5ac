"""A wait is explained by the object that is to blame, where the job's own manifest does not show it."""

import copy

import pytest

from plugins.module_utils._jobs.jobs import submit
from plugins.module_utils._jobs.trimming import trim_job
from plugins.module_utils._k8s.kinds import PRIORITY_CLASS_LABEL, QUEUE_LABEL
from plugins.module_utils._kueue.workload_objects import trim_workload
from tests.sandbox.objects import node
from tests.unit.plugin_utils._doctor import examining
from tests.unit.plugin_utils._plan.clusters import of
from tests.unit.plugin_utils._plan.planning import (
    finding,
    flavor,
    job,
    lab,
    local_queue,
    many,
    plan_of,
    queue,
    request_for,
    running,
    said,
    site,
    thing,
    waiting,
)

CPU = {"cpu": "1"}
URGENT = thing("WorkloadPriorityClass", "urgent", value=1000)
PREEMPTING = {"withinClusterQueue": "LowerPriority"}
FULL = [*site(queue("a", 4, preemption=PREEMPTING)), URGENT, running("sweep", "a", 4)]
WITHOUT_PODS = {"scheduler": {"frameworks": ["BatchJob", "JobSet", "RayCluster"]}, "settled_on": True}


def limit_range(name="caps", of="Container", **item):
    return thing("LimitRange", name, "lab", api="v1", spec={"limits": [{"type": of, **item}]})


def container(requests=None, limits=None, name="main"):
    return {"name": name, "image": "x", "resources": {"requests": requests or {}, "limits": limits or {}}}


def job_with(*containers, **pod):
    made = job("train", "a", {})
    made["spec"]["template"]["spec"] |= {"containers": list(containers), **pod}
    return made


def outcome(snapshot, manifest, **options):
    workloads = plan_of(snapshot, [manifest], **options).data["impact"]["workloads"]
    return next(one for key, one in workloads.items() if key.split("/")[2] == manifest["metadata"]["name"])


def blamed(wait):
    return [(one["reason"], one["subject"]) for one in wait.get("contributors", ())]


CAPS = "LimitRange/lab/caps"
LIMIT, REQUEST, BOUND = "LimitRangeDefaultLimit", "LimitRangeDefaultRequest", "LimitRangeBound"
LIMIT_RANGES = {
    "default limit": ([limit_range(default={"cpu": "500m"})], job_with(container(CPU)), [LIMIT], "limit of 500m"),
    "init container": (
        [limit_range(default=CPU)],
        job_with(container(CPU), initContainers=[container({"cpu": "2"}, name="load")]),
        [LIMIT],
        "an init container requests 2 cpu",
    ),
    "maximum": ([limit_range(max=CPU)], job_with(container({"cpu": "2"})), [BOUND], "above the maximum of 1"),
    "limit above the maximum": ([limit_range(max=CPU)], job_with(container(CPU, {"cpu": "2"})), [BOUND], "for 2 cpu"),
    "minimum": ([limit_range(min={"cpu": "2"})], job_with(container(CPU)), [BOUND], "below the minimum of 2"),
    "default request above a limit": (
        [limit_range(defaultRequest=CPU)],
        job_with(container(limits={"cpu": "100m"})),
        [REQUEST],
        "it is the default of LimitRange caps",
    ),
    "maximum of a pod": (
        [limit_range(of="Pod", max=CPU)],
        job_with(container(CPU), container(CPU, name="log")),
        [BOUND],
        "the pod asks for 2 cpu",
    ),
    "uncovered": (
        [limit_range(defaultRequest={"memory": "1Gi"})],
        job_with(container(CPU)),
        [REQUEST],
        "LimitRange caps gives a request of 1Gi memory",
    ),
    "above the quota": ([limit_range(default={"cpu": "5"})], job_with(container()), [REQUEST], "maximum of 4"),
    "short for now": (
        [limit_range(defaultRequest={"cpu": "3"}), running("sweep", "a", 2)],
        job_with(container()),
        [REQUEST],
        "Waits for now",
    ),
    "the tightest of two": (
        [limit_range("all", max={"cpu": "3"}), limit_range(max=CPU), limit_range("loose", max={"cpu": "2"})],
        job_with(container({"cpu": "2"}, {"cpu": "2"})),
        [BOUND],
        "maximum of 1",
    ),
    "its own limit": ([limit_range(default={"cpu": "3"})], job_with(container({"cpu": "2"}, CPU)), [], "limit of 1"),
    "its own request": ([limit_range(defaultRequest=CPU)], job_with(container({"cpu": "5"})), [], "maximum of 4"),
}


@pytest.mark.parametrize(("objects", "manifest", "reasons", "words"), LIMIT_RANGES.values(), ids=LIMIT_RANGES)
def test_the_limit_range_is_named_just_where_it_is_to_blame(objects, manifest, reasons, words):
    wait = outcome([*site(queue("a", 4)), *objects], manifest)
    assert (wait["state"], blamed(wait)) == ("pending", [(reason, CAPS) for reason in reasons])
    assert words in wait["message"]
    assert ("LimitRange caps" in wait["message"]) == bool(reasons)


def test_a_default_of_one_limit_range_above_the_maximum_of_another_names_both():
    ranges = [limit_range(defaultRequest={"cpu": "3"}), limit_range("tight", max=CPU)]
    wait = outcome([*site(queue("a", 4)), *ranges], job_with(container()))
    assert blamed(wait) == [(BOUND, "LimitRange/lab/tight"), (REQUEST, CAPS)]


def test_a_default_that_makes_a_pod_too_large_for_every_node_is_named():
    plan = plan_of(
        [*site(queue("a", 4)), node("one", cpu="2"), limit_range(default={"cpu": "3"})], [job_with(container())]
    )
    assert "asks for 3 cpu with what LimitRange caps adds" in finding(plan, "pod-fits-no-node").message


def test_the_overhead_of_a_runtime_class_is_named():
    kata = thing("RuntimeClass", "kata", api="node.k8s.io/v1", handler="kata", overhead={"podFixed": {"memory": "1Gi"}})
    wait = outcome([*site(queue("a", 4)), kata], job_with(container(CPU), runtimeClassName="kata"))
    assert "RuntimeClass kata adds 1Gi memory to each pod" in wait["message"]


def test_the_doctor_names_the_limit_range_also_where_the_server_has_written_its_default_into_a_pod():
    pod = of("Pod", "web-0", waiting("web-0", "a", requests={"cpu": 1, "memory": "1Gi"}))
    stated = of("Job", "own", waiting("own", "a", requests={"cpu": 1, "memory": "1Gi"}))
    plain = of("Job", "plain", waiting("plain", "a"))
    diagnosis = examining.diagnosis_of(*site(queue("a", 4)), limit_range(default={"memory": "1Gi"}), pod, stated, plain)
    rows = {tuple(sorted(row["workloads"])): blamed(row) for row in diagnosis["waiting"]}
    assert rows == {("Job/lab/plain", "Pod/lab/web-0"): [(REQUEST, CAPS)], ("Job/lab/own",): []}


def test_the_job_behind_a_strict_head_learns_of_the_heads_limit_range():
    objects = [*site(queue("a", 4, queueingStrategy="StrictFIFO")), limit_range(default=CPU), waiting("big", "a", 2)]
    wait = outcome(objects, job_with(container(CPU)))
    assert (wait["reason"], blamed(wait)) == ("BehindStrictFIFOHead", [(LIMIT, CAPS)])


def test_a_what_if_follows_a_limit_range_that_comes_and_goes():
    cluster = [*site(queue("a", 4)), running("sweep", "a", 4), waiting("next", "a", 2)]
    steps = [
        {"apply": limit_range(default=CPU)},
        {"finish": "lab/sweep", "expect": {"pending": ["lab/next"]}},
        {"delete": [{"kind": "LimitRange", "namespace": "lab", "name": "caps"}], "expect": {"admitted": ["lab/next"]}},
    ]
    plan = plan_of(cluster, what_if=[{"name": "caps", "steps": steps}])
    (stranded,) = plan.data["what_if"][0]["steps"][0]["findings"]
    assert (said(plan), stranded["code"]) == ([], "strands-pending-work")
    assert "LimitRange caps" in stranded["message"]


def test_a_limit_range_among_the_manifests_that_strands_waiting_work_is_a_risk():
    cluster = [*site(queue("a", 4)), limit_range(), running("sweep", "a", 4), waiting("next", "a", 2)]
    plan = plan_of(cluster, [limit_range(default=CPU)])
    assert plan.data["verdict"]["status"] == "refused"
    assert "Workload/lab/next will not start" in finding(plan, "strands-pending-work").message
    assert "LimitRange caps" in finding(plan, "strands-pending-work").message


@pytest.mark.parametrize(
    ("item", "resources", "words"),
    [
        ({"of": "Pod", "max": {"cpu": "3"}}, (CPU, {"cpu": "8"}), "a cpu limit of 8, above the maximum of 3"),
        ({"of": "Pod", "max": {"cpu": "3"}}, (CPU, None), "has no cpu limit"),
        ({"of": "Pod", "min": {"memory": "1Gi"}}, (CPU, None), "requests no memory"),
        ({"maxLimitRequestRatio": {"cpu": "1500m"}}, (CPU, {"cpu": "2"}), "over 1.5 times its request"),
        ({"maxLimitRequestRatio": {"cpu": "2"}}, (CPU, None), "lacks a request or a limit"),
        ({"maxLimitRequestRatio": {"cpu": "2"}}, (CPU, {"cpu": "2"}), None),
        ({"maxLimitRequestRatio": {"cpu": "2"}}, (None, {"cpu": "2"}), None),
        ({"maxLimitRequestRatio": {"cpu": "lots"}}, (CPU, None), None),
        ({"of": "Pod", "max": {"cpu": "3"}}, (CPU, {"cpu": "3"}), None),
    ],
)
def test_pods_that_a_limit_range_refuses_after_kueue_has_admitted_them(item, resources, words):
    plan = plan_of([*site(queue("a", 4)), limit_range(**item)], [job_with(container(*resources))])
    assert plan.data["impact"]["workloads"]["Job/lab/train"]["state"] == "admitted"
    assert [(one.code, one.subject, words in one.message) for one in plan.findings] == (
        [("blocked-by-limit-range", CAPS, True)] if words else []
    )


def test_the_jobs_that_a_limit_range_refuses_for_one_cause_are_told_together():
    jobs = [job(name, "a", CPU) for name in ("one", "two")]
    plan = plan_of([*site(queue("a", 4)), limit_range(of="Pod", max={"cpu": "3"})], jobs)
    assert finding(plan, "blocked-by-limit-range").message.startswith(
        "Job/lab/one and Job/lab/two are admitted and hold quota, but LimitRange caps refuses their pods"
    )


def unlabelled(kind, requests=CPU):
    template = {"metadata": {"labels": {"app": "x"}}, "spec": {"containers": [container(requests)]}}
    api, spec = {
        "Job": ("batch/v1", {"template": template}),
        "CronJob": (
            "batch/v1",
            {"jobTemplate": {"metadata": {"labels": {"app": "x"}}, "spec": {"template": template}}},
        ),
        "Deployment": ("apps/v1", {"template": template}),
        "StatefulSet": ("apps/v1", {"template": template}),
        "JobSet": (
            "jobset.x-k8s.io/v1alpha2",
            {"replicatedJobs": [{"name": "x", "template": {"spec": {"template": template}}}]},
        ),
        "RayCluster": ("ray.io/v1", {"headGroupSpec": {"template": template}}),
    }[kind]
    return thing(kind, "rush", "lab", {"app": "x"}, api, spec=spec), template["metadata"]["labels"]


def own_labels(manifest):
    return manifest["spec"].get("jobTemplate", manifest)["metadata"]["labels"]


KINDS = ["Job", "CronJob", "Deployment", "StatefulSet", "JobSet", "RayCluster"]
WITH_DEFAULT = [lab(), flavor(), queue("a", 4), local_queue("default", "a")]
DEFAULT = [("DefaultLocalQueue", "LocalQueue/lab/default")]


@pytest.mark.parametrize("kind", KINDS)
def test_the_default_queue_is_named_for_a_job_that_names_none(kind):
    manifest, _of_pods = unlabelled(kind, {"memory": "1Gi"})
    wait = outcome(WITH_DEFAULT, manifest)
    assert (blamed(wait), "LocalQueue lab/default took it" in wait["message"]) == (DEFAULT, True)
    own_labels(manifest)[QUEUE_LABEL] = "default"
    assert blamed(outcome(WITH_DEFAULT, manifest)) == []


def test_an_admitted_job_says_that_the_default_queue_took_it_and_is_no_warning():
    manifest, _of_pods = unlabelled("Job")
    admitted = outcome(WITH_DEFAULT, manifest)
    assert (admitted["state"], blamed(admitted), said(plan_of(WITH_DEFAULT, [manifest]))) == ("admitted", DEFAULT, [])


@pytest.mark.parametrize(("version", "expected"), [("0.11", []), ("0.18", DEFAULT)])
def test_a_workload_in_the_default_queue_may_have_been_taken_by_it(version, expected):
    stuck = of("Job", "cleanup", waiting("cleanup", "default", 5))
    plan = plan_of([*WITH_DEFAULT, stuck], scheduler={"version": version}, settled_on=True)
    assert ('named "default" takes every new job' in finding(plan, "never-admitted").message) == bool(expected)


@pytest.mark.parametrize("kind", KINDS)
def test_a_priority_label_on_the_pod_template_counts_only_for_a_deployment(kind):
    manifest, of_pods = unlabelled(kind)
    own_labels(manifest)[QUEUE_LABEL], of_pods[PRIORITY_CLASS_LABEL] = "a", "urgent"
    plan, wait = plan_of(FULL, [manifest]), outcome(FULL, manifest)
    if kind == "Deployment":
        assert (wait["state"], said(plan, "warning")) == ("admitted", [])
        return
    assert blamed(wait) == [("PriorityLabelIgnored", "WorkloadPriorityClass/urgent")]
    assert said(plan) == [f"label-ignored:{kind}/lab/rush"]
    belongs = "spec.jobTemplate.metadata.labels" if kind == "CronJob" else "metadata.labels"
    assert wait["remedy"].startswith(f"Move the label {PRIORITY_CLASS_LABEL} to the job's {belongs}.")
    own_labels(manifest)[PRIORITY_CLASS_LABEL] = "urgent"
    assert (outcome(FULL, manifest)["state"], said(plan_of(FULL, [manifest]), "warning")) == ("admitted", [])


@pytest.mark.parametrize(
    ("kind", "section", "key", "words"),
    [
        ("Job", "annotations", PRIORITY_CLASS_LABEL, "since it must be a label"),
        ("Job", "labels", "kueue.x-k8s.io/workload-priority-class", "the label that it reads is"),
        ("Job", "labels", "kueue.x-k8s.io/priorityClassName", "the label that it reads is"),
        ("CronJob", "labels", PRIORITY_CLASS_LABEL, "=urgent in metadata.labels"),
        ("Job", "annotations", "kueue.x-k8s.io/priority-boost", None),
        ("Job", "labels", "example.com/priority-class", None),
    ],
)
def test_other_wrong_places_for_a_priority_class(kind, section, key, words):
    manifest, _of_pods = unlabelled(kind)
    own_labels(manifest)[QUEUE_LABEL] = "a"
    manifest["metadata"].setdefault(section, {})[key] = "urgent"
    assert [words in one.message for one in plan_of(FULL, [manifest]).findings] == [True] * bool(words)


def test_a_class_of_the_other_kind_is_pointed_out():
    manifest = job_with(container(CPU), priorityClassName="urgent")
    assert "There is a WorkloadPriorityClass of that name" in outcome(FULL, manifest)["message"]


def test_the_doctor_sees_the_label_in_a_workloads_template_and_in_a_stateful_set():
    workload = of("Job", "rush", waiting("rush", "a"))
    workload["spec"]["podSets"][0]["template"]["metadata"] = {"labels": {PRIORITY_CLASS_LABEL: "urgent", "app": "x"}}
    kept = trim_workload(workload)
    assert kept["spec"]["podSets"][0]["template"]["metadata"] == {"labels": {PRIORITY_CLASS_LABEL: "urgent"}}
    stateful_set, of_pods = unlabelled("StatefulSet")
    of_pods[PRIORITY_CLASS_LABEL] = "urgent"
    diagnosis = examining.diagnosis_of(*FULL, kept, of("StatefulSet", "rush", waiting("set", "a")), jobs=[stateful_set])
    assert [row["contributors"][0]["reason"] for row in diagnosis["waiting"]] == ["PriorityLabelIgnored"] * 2
    assert {"label-ignored:Job/lab/rush", "label-ignored:StatefulSet/lab/rush"} <= set(
        examining.said(diagnosis, "warning")
    )


@pytest.mark.parametrize("kind", ["Job", "CronJob", "JobSet", "RayCluster"])
def test_a_queue_label_on_the_pod_template_is_named(kind):
    manifest, of_pods = unlabelled(kind)
    of_pods[QUEUE_LABEL] = "a"
    message = finding(plan_of(site(queue("a", 4)), [manifest], **WITHOUT_PODS), "job-not-managed").message
    assert f"ignores the label {QUEUE_LABEL}=a on the pod template" in message
    assert "is in LocalQueue default" in finding(plan_of(WITH_DEFAULT, [manifest]), "label-ignored").message


@pytest.mark.parametrize("kind", ["Job", "CronJob"])
@pytest.mark.parametrize("left", [{}, {"labels": None}, {"labels": {}}])
def test_a_job_with_no_labels_at_all_gets_those_of_its_pod_template(kind, left):
    manifest, of_pods = unlabelled(kind)
    metadata = manifest["spec"].get("jobTemplate", manifest)["metadata"]
    del metadata["labels"]
    metadata |= left
    of_pods |= {QUEUE_LABEL: "a", PRIORITY_CLASS_LABEL: "urgent"}
    assert said(plan_of(FULL, [manifest], **WITHOUT_PODS)) == ["evicts-running-work:ClusterQueue/a"]


@pytest.mark.parametrize("kind", ["Job", "CronJob"])
def test_a_stored_job_whose_labels_the_snapshot_left_out_gets_none_from_its_pod_template(kind):
    manifest, of_pods = unlabelled(kind)
    manifest["metadata"]["uid"], of_pods[QUEUE_LABEL] = "1234", "a"
    saved = {"apiVersion": "gpuops.kueue/v1", "kind": "Snapshot", "format": 2}
    request = request_for([saved | {"items": [*site(queue("a", 4)), trim_job(manifest)]}], **WITHOUT_PODS)
    (from_file,) = request.snapshot.of(kind).values()
    for stored in (trim_job(manifest), from_file):
        assert submit(stored, request.snapshot, request.intended).ignored[0] == "NoQueueName"


@pytest.mark.parametrize("policy", ["Classical", "FairSharing"])
def test_a_strict_head_that_holds_back_another_queue_is_named_with_its_queue_and_its_need(policy):
    queues = queue("line", 4, "all", queueingStrategy="StrictFIFO"), queue("a", 0, "all")
    cluster = [*site(*queues), running("busy", "line", 2), waiting("head", "line", 3)]
    wait = outcome(cluster, job_with(container(CPU)), scheduler={"preemption_policy": policy}, settled_on=True)
    assert blamed(wait) == [("HeadOfAnotherQueue", "Workload/lab/head")]
    assert "first in ClusterQueue line, which is StrictFIFO" in wait["message"]
    assert "1 cpu short" in wait["message"]
    for remedy in ({"queueingStrategy": "BestEffortFIFO"}, {"preemption": {"reclaimWithinCohort": "Any"}}):
        mended = copy.deepcopy(cluster)
        next(obj for obj in mended if obj == queues[0])["spec"] |= remedy
        assert outcome(mended, job_with(container(CPU)))["state"] == "admitted"


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("namespaces", [[], [thing("Namespace", "lab", api="v1")], [lab()]])
def test_a_helper_in_a_namespace_without_a_queue_is_passed_over_in_silence(kind, namespaces):
    helper, _of_pods = unlabelled(kind)
    plan = plan_of(namespaces, [helper], what_if=[{"name": "sync", "steps": [{"apply": helper}]}])
    (step,) = plan.data["what_if"][0]["steps"]
    assert (plan.findings, plan.data["impact"]["workloads"], step["findings"], step["workloads"]) == ([], {}, [], {})


def test_a_what_if_that_submits_a_helper_gets_its_answer():
    steps = [{"submit": unlabelled("Job")[0]}]
    (step,) = plan_of([lab()], what_if=[{"name": "try", "steps": steps}]).data["what_if"][0]["steps"]
    assert step["workloads"]["Job/lab/rush"]["state"] == "ignored"


@pytest.mark.parametrize("sign", ["label", "suspended", "nvidia.com/gpu", "google.com/tpu", "queue"])
def test_a_job_that_may_have_been_meant_for_kueue_is_still_warned_of(sign):
    manifest, _of_pods = unlabelled("Job", {sign: "1"} if "/" in sign else CPU)
    manifest["metadata"]["labels"] |= {QUEUE_LABEL: "a"} if sign == "label" else {}
    manifest["spec"]["suspend"] = sign == "suspended"
    cluster = site(queue("a", 4)) if sign == "queue" else [thing("Namespace", "lab", api="v1")]
    assert said(plan_of(cluster, [manifest])) == ["job-not-managed:Job/lab/rush"]


@pytest.mark.parametrize(("frameworks", "is_held"), [(["BatchJob", "Pod"], True), (["BatchJob"], False)])
def test_a_helper_whose_pods_kueue_holds_is_not_passed_over(frameworks, is_held):
    settings = {"label_policy": "None", "frameworks": frameworks}
    plan = plan_of([lab()], [unlabelled("Deployment")[0]], scheduler=settings, settled_on=True)
    assert said(plan) == ["job-refused:Deployment/lab/rush"] * is_held
    assert ("so they never start" in str(plan.data)) == is_held
    daemons = unlabelled("Deployment")[0] | {"kind": "DaemonSet"}
    for namespace, is_managed in ((lab(), True), (thing("Namespace", "lab", api="v1"), False)):
        plan = plan_of([namespace], [daemons], scheduler=settings, settled_on=True)
        assert said(plan) == ["job-not-simulated:DaemonSet/lab/rush"] * (is_held and is_managed)


def kueue_with(**config):
    config["integrations"] = {"frameworks": ["BatchJob", "Pod"]}
    return thing("Kueue", "cluster", api="kueue.openshift.io/v1", spec={"managementState": "Managed", "config": config})


@pytest.mark.parametrize(
    ("change", "verdict"),
    [(kueue_with(workloadManagement={"labelPolicy": "None"}), "refused"), (local_queue("default", "a"), "unverified")],
)
def test_a_change_that_brings_the_next_pods_of_a_helper_under_kueue_is_not_safe(change, verdict):
    plan = plan_of([*site(queue("a", 4)), kueue_with(), unlabelled("Deployment")[0]], [change])
    assert (plan.data["verdict"]["status"], said(plan)) == (verdict, ["suspends-unmanaged-jobs:Namespace/lab"])


@pytest.mark.parametrize("kind", ["ClusterQueue", "LocalQueue", "ResourceFlavor"])
def test_an_invalid_object_is_not_called_missing(kind):
    objects = site(queue("a", 4))
    next(obj for obj in objects if obj["kind"] == kind)["spec"]["slip"] = 1
    steps = [{"submit": job("later", "a", CPU)}]
    plan = plan_of([], [*objects, job("now", "a", CPU)], what_if=[{"name": "next", "steps": steps}]).data
    (step,) = plan["what_if"][0]["steps"]
    assert ([one["code"] for one in plan["findings"]], step["findings"]) == (["unknown-field"], [])
    for wait in (plan["impact"]["workloads"]["Job/lab/now"], step["workloads"]["Job/lab/later"]):
        assert f"because of the error in {kind}/" in wait["message"]


def test_a_wait_for_quota_is_told_in_whole_sentences():
    cluster = [*site(queue("a", 2, "all"), queue("b", 2, "all")), running("own", "a", 2), *many(running, "b", "b", 2)]
    assert outcome(cluster, job_with(container(CPU)))["message"] == (
        "Waits for now: ClusterQueue a is 1 cpu short in flavor plain. The job needs 1, and the queue uses 2 of a "
        "nominal 2. The job cannot evict Workload/lab/own: preemption.withinClusterQueue is Never (the default), so "
        "priority only orders waiting work. Nor can it evict Workload/lab/b1 or Workload/lab/b0: ClusterQueue b uses "
        "2 of its nominal 2 cpu. Only a queue that is borrowing can lose work to another, whatever the priorities."
    )


def server(image="one", replicas=1, cpu="1", **strategy):
    made, _of_pods = unlabelled("Deployment", {"cpu": cpu})
    made["metadata"]["labels"][QUEUE_LABEL] = "a"
    made["spec"]["template"]["spec"]["containers"][0]["image"] = image
    made["spec"] |= {"replicas": replicas, "strategy": strategy}
    return made


@pytest.mark.parametrize(
    ("quota", "replicas", "wanted", "is_stuck"),
    [
        (1, 1, server("two"), True),
        (3, 3, server("two", 3), True),
        (4, 4, server("two", 4, rollingUpdate={"maxUnavailable": 0}), True),
        (1, 1, server(cpu="500m"), True),
        (1, 1, server(), False),
        (2, 1, server("two"), False),
        (2, 1, server(cpu="2"), True),
        (4, 4, server("two", 4), False),
        (2, 2, server("two"), False),
        (2, 1, server("two", 2), True),
        (3, 1, server("two", 2), False),
        (2, 1, server(replicas=2), False),
        (1, 1, server("two", type="Recreate"), False),
        (1, 1, server("two", rollingUpdate={"maxSurge": 0, "maxUnavailable": 1}), False),
    ],
)
def test_a_rolling_update_needs_quota_for_one_more_pod(quota, replicas, wanted, is_stuck):
    plan = plan_of([*site(queue("a", quota)), server(replicas=replicas)], [wanted])
    assert ("rollout-stuck:Deployment/lab/rush" in said(plan, "warning")) == is_stuck


def annotated(deployment, annotations):
    deployment["spec"]["template"]["metadata"]["annotations"] = annotations
    return deployment


@pytest.mark.parametrize(("wanted", "is_stuck"), [({"checksum": "new"}, True), ({"checksum": "old"}, False)])
def test_only_the_annotations_that_a_manifest_changes_start_a_rolling_update(wanted, is_stuck):
    present = annotated(server(), {"checksum": "old", "kubectl.kubernetes.io/restartedAt": "2026-01-01T00:00:00Z"})
    plan = plan_of([*site(queue("a", 1)), present], [annotated(server(), wanted)])
    assert said(plan) == ["rollout-stuck:Deployment/lab/rush"] * is_stuck


@pytest.mark.parametrize(("kind", "is_stuck"), [("Deployment", True), ("StatefulSet", True), ("Job", False)])
def test_a_rolling_update_gets_no_quota_from_work_that_never_ends(kind, is_stuck):
    other, _of_pods = unlabelled(kind)
    other["metadata"] |= {"name": "other", "labels": {QUEUE_LABEL: "a"}}
    plan = plan_of([*site(queue("a", 2)), server(), other], [server("two")])
    assert [f"never ends by itself: {kind}/lab/other" in one.message for one in plan.findings] == [True] * is_stuck


@pytest.mark.parametrize(
    ("quota", "shows_image", "wanted", "verdict", "expected"),
    [
        (2, True, server("two"), "refused", ["evicts-running-work:ClusterQueue/a"]),
        (2, False, server("two"), "unverified", ["job-edited:Deployment/lab/rush"]),
        (2, True, server("two", type="Recreate"), "safe", []),
        (2, True, server(), "safe", []),
        (3, True, server("two"), "safe", []),
    ],
)
def test_the_extra_pod_of_a_rolling_update_may_evict(quota, shows_image, wanted, verdict, expected):
    present, line = server(), queue("a", quota, preemption={"withinClusterQueue": "LowerPriority"})
    if not shows_image:
        del present["spec"]["template"]["spec"]["containers"][0]["image"]
    plan = plan_of([*site(line), present, running("low", "a", priority=-1)], [wanted])
    assert (plan.data["verdict"]["status"], said(plan)) == (verdict, expected)
    assert all("evicts Workload/lab/low" in one.message for one in plan.findings)
