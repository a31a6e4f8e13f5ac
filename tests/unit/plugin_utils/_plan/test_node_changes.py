"""Changes of nodes and flavors against pods, their replacements, and the pods that are still to come."""

import copy
import gc
import time
from pathlib import Path

import pytest
import yaml

from tests.sandbox.objects import node
from tests.unit.plugin_utils._plan.clusters import changed, cluster
from tests.unit.plugin_utils._plan.planning import (
    finding,
    flavor,
    lab,
    local_queue,
    owned,
    plan_of,
    queue,
    running,
    said,
    thing,
    waiting,
)

FAULTS = Path(__file__).parents[3] / "faults"
GPU = "nvidia.com/gpu"
ON_GPU_NODES = {"nvidia.com/gpu.present": "true"}
TOLERATION = {"key": GPU, "operator": "Exists", "effect": "NoSchedule"}
ALWAYS = {"key": GPU, "operator": "Exists"}
NODES = [node("cpu-1"), node("gpu-1", gpus=4), node("gpu-2", gpus=4)]
POLICY = thing("ClusterPolicy", "gpu", api="nvidia.com/v1", spec={"daemonsets": {"tolerations": [ALWAYS]}})
WITHOUT_PODS = {"served": {"Workload": "kueue.x-k8s.io/v1beta2"}}
WITH_PODS = {"served": {"Workload": "kueue.x-k8s.io/v1beta2", "Pod": "v1"}}
STRANDED = ["strands-running-work:Namespace/lab"]
EVICTED = ["evicts-running-work:Node/gpu-1"]


def patch(*names, **fields):
    return {"kind": "Node", "names": list(names or ("gpu-1", "gpu-2")), **fields}


def taint(*names, effect="NoSchedule", key=GPU):
    return patch(*names, spec={"taints": [{"key": key, "effect": effect}]})


def layout(gpus=8, **spec):
    quota = {"gpu": {GPU: gpus}}
    return [lab(), flavor("gpu", **{"nodeLabels": ON_GPU_NODES} | spec), queue("a", quota=quota), local_queue("a")]


def pod_spec(gpus=0, cpu=0, **spec):
    requests = {name: str(amount) for name, amount in {GPU: gpus, "cpu": cpu}.items() if amount}
    return {"containers": [{"name": "main", "resources": {"requests": requests}}], **spec}


def owned_by(obj, owner):
    kind, name = owner.split("/")
    obj["metadata"]["ownerReferences"] = [{"apiVersion": "v1", "kind": kind, "name": name, "controller": True}]
    return obj


def pod(name, on=None, owner=None, labels=None, **spec):
    spec = pod_spec(**spec) | ({"nodeName": on} if on else {})
    made = thing("Pod", name, "lab", labels, "v1", spec=spec, status={"phase": "Running" if on else "Pending"})
    return owned_by(made, owner) if owner else made


def admitted(owner, gpus=2):
    return owned_by(running(owner.replace("/", "-").lower(), "a", on="gpu", requests={GPU: gpus}), owner)


def queued_job(name="train", on="gpu-1", gpus=2, **spec):
    spec = {"nodeSelector": ON_GPU_NODES, **spec}
    return [admitted(f"Job/{name}", gpus), pod(f"{name}-0", on, f"Job/{name}", gpus=gpus, **spec)]


def plan(work, *upcoming, before=None, after=None, nodes=NODES, policy=POLICY, seen=WITH_PODS, **options):
    before = before or layout()
    snapshot = [*owned(*before), *nodes, policy, *work]
    options.setdefault("scheduler", {"preemption_policy": "Classical"})
    return plan_of(snapshot, after or before, seen, upcoming=list(upcoming), **options)


def risks(*arguments, **options):
    made = plan(*arguments, **options)
    assert said(made, "error") == []
    return said(made, "risk")


def edited(objects):
    """As if the flavor had been changed since it was made."""
    objects = copy.deepcopy(objects)
    objects[1]["metadata"]["generation"] = 2
    return objects


@pytest.mark.parametrize(
    ("fault", "code", "victim"),
    [
        ("default-taint-strands-running/vars.yml", "strands-running-work", "Job/a/epochs"),
        ("noexecute-safe/vars1.yml", "evicts-running-work", "Job/a/train"),
        ("noexecute-safe/vars2.yml", "evicts-running-work", "Job/a/train"),
    ],
)
def test_the_faults_of_snapshots_without_pods(fault, code, victim):
    path = FAULTS / fault
    given = yaml.safe_load(path.read_text())
    snapshot = [str(path.parent / name) for name in given["kueue_snapshot"]]
    made = plan_of(snapshot, layout=str(path.parent / given["kueue_layout"]), upcoming=given["kueue_upcoming"])
    assert made.data["verdict"]["status"] == "refused"
    assert {(one.code, one.workloads) for one in made.findings if one.severity == "risk"} == {(code, (victim,))}


def test_a_running_job_keeps_the_tolerations_of_its_admission():
    tolerant = layout(tolerations=[TOLERATION])
    for before in (layout(), tolerant):
        found = finding(plan(queued_job(), taint(), before=before, after=tolerant), "strands-running-work")
        assert found.workloads == ("Job/lab/train",)
        assert f"do not tolerate {GPU}:NoSchedule" in found.message
        assert "kueue_gpu_nodes_enabled=false" in found.remedy
    made = plan(queued_job(tolerations=[TOLERATION]), taint(), before=edited(tolerant), after=layout())
    assert made.data["verdict"]["status"] == "safe"


@pytest.mark.parametrize(
    ("owner", "labels", "victim"),
    [
        ("Job/x", None, "Job/lab/x"),
        ("StatefulSet/x", None, "StatefulSet/lab/x"),
        ("ReplicaSet/x-5d", {"pod-template-hash": "5d"}, "Deployment/lab/x"),
        ("Workflow/x", None, "Workflow/lab/x"),
    ],
)
def test_work_outside_kueue_is_stranded_too(owner, labels, victim):
    found = finding(plan([pod("x-0", "gpu-1", owner, labels, gpus=1)], taint()), "strands-running-work")
    assert (found.workloads, "pod template" in found.remedy) == ((victim,), True)


@pytest.mark.parametrize(
    ("work", "change"),
    [
        ([pod("bare", "gpu-1", gpus=1)], taint()),
        ([pod("static", "gpu-1", "Node/gpu-1", nodeSelector=ON_GPU_NODES)], taint(effect="NoExecute")),
        ([pod("router", "gpu-1", "ReplicaSet/router", cpu=1)], taint()),
        (queued_job(), taint("gpu-1")),
        (queued_job(), taint(effect="PreferNoSchedule")),
        (queued_job(on="gpu-2"), taint("gpu-1", effect="NoExecute")),
        (queued_job(tolerations=[ALWAYS]), taint(effect="NoExecute")),
        ([pod("x", "gpu-1", "Job/x", gpus=1) | {"status": {"phase": "Succeeded"}}], taint(effect="NoExecute")),
        ([pod("stuck", None, "Job/stuck", gpus=64)], taint()),
        (queued_job(), patch(metadata={"labels": {"rack": "1"}})),
    ],
)
def test_a_harmless_change_is_safe(work, change):
    assert plan(work, change).data["verdict"]["status"] == "safe"


def test_replacements_need_room_and_not_only_a_node():
    stays = queued_job("stays", "gpu-2", 3)
    assert risks([*queued_job(gpus=1), *stays], taint("gpu-1")) == []
    found = finding(plan([*queued_job(gpus=2), *stays], taint("gpu-1")), "strands-running-work")
    assert (found.workloads, "no room" in found.message) == (("Job/lab/train",), True)


def test_all_that_compete_for_the_last_room_are_named():
    work = [
        *queued_job("one"),
        *queued_job("two"),
        *queued_job("stays", "gpu-2"),
        pod("web", "gpu-1", "Job/web", cpu=1),
    ]
    assert finding(plan(work, taint("gpu-1")), "strands-running-work").workloads == ("Job/lab/one", "Job/lab/two")


def test_a_node_that_is_down_is_no_refuge_and_hides_no_harm():
    down = node("gpu-2", gpus=4)
    down["spec"]["unschedulable"] = True
    assert risks(queued_job(), taint("gpu-1"), nodes=[NODES[1], down]) == STRANDED
    assert risks(queued_job(on="gpu-2"), taint("gpu-2"), nodes=[NODES[0], down]) == STRANDED


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (patch(spec={"unschedulable": True}), "cordoned"),
        (taint(key="node.kubernetes.io/out-of-service"), "do not tolerate"),
        (patch(metadata={"labels": {"nvidia.com/gpu.present": "false"}}), "selector no longer matches"),
        (patch(status={"allocatable": {GPU: "1"}}), f"offer less {GPU}"),
    ],
)
def test_other_changes_of_nodes(change, cause):
    assert cause in finding(plan(queued_job(), change), "strands-running-work").message
    work = [*queued_job("full", gpus=8, tolerations=[{"operator": "Exists"}]), waiting("next", "a", requests={GPU: 2})]
    assert finding(plan(work, change), "strands-pending-work").workloads == ("Workload/lab/next",)


def test_fewer_slices_than_the_running_pods_use():
    work = [pod(f"x-{at}", "gpu-1", f"Job/x-{at}", gpus=1) for at in range(3)]
    slices = [patch(status={"allocatable": {GPU: str(number)}}) for number in (3, 2, 1)]
    assert [risks(work, each) for each in slices] == [[], [], STRANDED]
    assert len(finding(plan(work, slices[-1]), "strands-running-work").workloads) == 3


@pytest.mark.parametrize(
    ("tolerations", "words"),
    [
        ([], "Job/lab/train from gpu-1"),
        ([TOLERATION], "Job/lab/train from gpu-1"),
        ([ALWAYS | {"effect": "NoExecute", "tolerationSeconds": 60}, ALWAYS], "(after 60 seconds)"),
    ],
)
def test_no_execute_goes_by_the_real_pod(tolerations, words):
    made = plan(queued_job(tolerations=tolerations), taint(effect="NoExecute"), before=layout(tolerations=[ALWAYS]))
    assert said(made, "risk") == EVICTED
    assert words in finding(made, "evicts-running-work").message


def test_an_eviction_says_whether_the_work_can_start_again():
    def message(*names):
        return finding(plan(queued_job(), taint(*names, effect="NoExecute")), "evicts-running-work").message

    assert "next pods of Job/lab/train would then find no node" in message()
    assert "no node" not in message("gpu-1")


def test_no_execute_evicts_what_has_other_nodes_or_no_owner():
    work = [pod("bare", "gpu-1"), pod("web-0", "gpu-1", "StatefulSet/web"), pod("dns", "gpu-1", "DaemonSet/dns")]
    found = finding(plan(work, taint(effect="NoExecute")), "evicts-running-work")
    assert found.workloads == ("DaemonSet/lab/dns", "Pod/lab/bare", "StatefulSet/lab/web")


def test_a_pod_that_waits_for_a_node():
    assert risks([pod("bare", gpus=1)], taint()) == ["strands-pending-work:Namespace/lab"]
    assert risks([pod("bare", gpus=1)], taint("gpu-1")) == []
    by_name = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["gpu-1"]}]}
    affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [by_name]}}}
    assert risks([pod("bare", affinity=affinity)], taint("gpu-1")) == ["strands-pending-work:Namespace/lab"]


def test_pods_that_kueue_takes_one_by_one_get_the_flavor_of_their_day():
    def serving(**spec):
        labels = {"kueue.x-k8s.io/managed": "true", "pod-template-hash": "5d"}
        its_pod = pod("web-5d-x", "gpu-1", "ReplicaSet/web-5d", labels, gpus=2, nodeSelector=ON_GPU_NODES, **spec)
        return [admitted("Pod/web-5d-x"), its_pod]

    tolerant, tainted = layout(tolerations=[TOLERATION]), [node("gpu-1", gpus=4, taints=taint()["spec"]["taints"])]
    assert risks(serving(), taint()) == STRANDED
    assert risks(serving(), taint(), after=tolerant) == []
    assert risks(serving(tolerations=[TOLERATION]), before=tolerant, after=layout(), nodes=tainted) == STRANDED


def test_a_pod_finds_the_workload_of_its_group():
    labels = {"kueue.x-k8s.io/managed": "true", "kueue.x-k8s.io/pod-group-name": "leaderworkerset-llm"}
    workload = admitted("LeaderWorkerSet/llm")
    workload["metadata"]["annotations"] = {"kueue.x-k8s.io/component-workload-index": "0"}
    work = [workload, pod("llm-0", "gpu-1", "StatefulSet/llm", labels, gpus=2, nodeSelector=ON_GPU_NODES)]
    assert finding(plan(work, taint()), "strands-running-work").workloads == ("LeaderWorkerSet/lab/llm/0",)
    assert risks(work, taint(), after=layout(tolerations=[TOLERATION])) == []


def test_a_rollout_that_adds_the_toleration_need_not_have_ended():
    old = pod("web-0", "gpu-1", "StatefulSet/web", gpus=1)
    old["metadata"]["deletionTimestamp"] = "2026-01-01T00:00:00Z"
    assert risks([old], taint()) == STRANDED
    assert risks([old, pod("web-1", "gpu-1", "StatefulSet/web", gpus=1, tolerations=[TOLERATION])], taint()) == []


def test_a_pod_set_that_has_no_pods_yet():
    workload = admitted("JobSet/train")
    workload["spec"]["podSets"].append({"name": "first", "count": 1, "template": {"spec": pod_spec(cpu=1)}})
    workload["status"]["admission"]["podSetAssignments"].append({"name": "first", "count": 1})
    work, tolerant = [workload, pod("first", "cpu-1", "JobSet/train", cpu=1)], layout(tolerations=[TOLERATION])
    assert risks(work, taint(), after=tolerant) == STRANDED
    assert risks(work, taint(), before=tolerant) == []


@pytest.mark.parametrize(
    ("labels", "spec", "expected"),
    [
        ({}, {}, ["strands-pending-work:Namespace/lab"]),
        ({}, {"suspend": True}, []),
        ({"kueue.x-k8s.io/queue-name": "a"}, {}, []),
    ],
)
def test_a_cron_job_between_its_runs(labels, spec, expected):
    template = {"metadata": {"labels": labels}, "spec": {"template": {"spec": pod_spec(gpus=1)}}}
    nightly = thing("CronJob", "nightly", "lab", api="batch/v1", spec={"jobTemplate": template, **spec})
    saved = {"apiVersion": "gpuops.kueue/v1", "kind": "Snapshot", "format": 2, "items": [nightly]}
    assert risks([saved], taint(), after=layout(tolerations=[TOLERATION])) == expected


def test_a_job_that_waits_to_try_again():
    def retrying(**spec):
        return [thing("Job", "retry", "lab", api="batch/v1", spec={"template": {"spec": pod_spec(gpus=1)}, **spec})]

    assert risks(retrying(), taint()) == ["strands-pending-work:Namespace/lab"]
    assert risks(retrying(suspend=True), taint()) == []


def test_a_daemon_set_that_is_kept_off_is_a_warning_unless_it_uses_gpus():
    made = plan([pod(f"dns-{name}", name, "DaemonSet/dns") for name in ("cpu-1", "gpu-1")], taint())
    assert made.data["verdict"]["status"] == "safe"
    assert "stay on gpu-1, but" in finding(made, "taint-keeps-daemons-off").message
    assert risks([pod("x", "gpu-1", "DaemonSet/x", gpus=1)], taint()) == ["strands-running-work:DaemonSet/lab/x"]


def test_a_daemon_set_deletes_its_pod_from_a_node_that_it_no_longer_selects():
    work = [pod("agent", "gpu-1", "DaemonSet/agent", nodeSelector={"kubernetes.io/os": "linux"})]
    assert risks(work, patch(metadata={"labels": {"kubernetes.io/os": None}})) == EVICTED


@pytest.mark.parametrize("effect", ["NoSchedule", "NoExecute"])
def test_the_gpu_operator_gives_its_pods_the_tolerations_of_its_policy(effect):
    driver = owned_by(thing("DaemonSet", "plugin", "lab", api="apps/v1"), "ClusterPolicy/gpu")
    work, tenant = [driver, pod("plugin-x", "gpu-1", "DaemonSet/plugin")], taint(effect=effect, key="tenant")
    tolerating = copy.deepcopy(POLICY)
    tolerating["spec"]["daemonsets"]["tolerations"].append({"key": "tenant", "operator": "Exists"})
    assert said(plan(work, tenant, tolerating)) == ["flavor-missing-toleration:ResourceFlavor/gpu"]
    assert (EVICTED[0] in risks(work, tenant)) == (effect == "NoExecute")


@pytest.mark.parametrize(
    ("driver", "status"),
    [
        ({"upgradePolicy": {"autoUpgrade": True}}, "refused"),
        ({"upgradePolicy": {"autoUpgrade": True}, "enabled": False}, "safe"),
        ({"upgradePolicy": {"autoUpgrade": True}, "useNvidiaDriverCRD": True}, "safe"),
        ({"upgradePolicy": {"autoUpgrade": False}}, "safe"),
        (None, "unverified"),
    ],
)
def test_new_tolerations_for_a_driver_that_upgrades_by_itself(driver, status):
    policy = POLICY | {"spec": POLICY["spec"] | ({"driver": driver} if driver else {})}
    tolerating = POLICY | {"spec": {"daemonsets": {"tolerations": [ALWAYS, {"key": "tenant", "operator": "Exists"}]}}}
    assert plan(queued_job(), tolerating, policy=policy).data["verdict"]["status"] == status
    assert plan([pod("web", "gpu-1", cpu=1)], tolerating, policy=policy).data["verdict"]["status"] == "safe"


def test_real_pods_show_that_the_api_server_adds_the_toleration():
    work = [*queued_job(gpus=4, tolerations=[TOLERATION]), waiting("next", "a", requests={GPU: 2})]
    assert risks(work, taint(), before=layout(4)) == []
    for doubtful in ({"before": edited(layout(4))}, {"before": layout(4, tolerations=[TOLERATION])}):
        assert risks(work, taint(), after=layout(4), **doubtful) == ["strands-pending-work:ResourceFlavor/gpu"]


def test_work_that_the_run_admits_can_be_evicted_by_its_taint():
    work = [waiting("next", "a", requests={GPU: 2})]
    assert risks(work, taint("gpu-1", effect="NoExecute"), before=layout(0), after=layout()) == EVICTED
    assert risks(work, taint(effect="NoExecute"), before=layout(0), after=layout(tolerations=[ALWAYS])) == []


def test_work_that_is_admitted_before_the_flavor_is_written():
    def selecting(label, **spec):
        objects = layout(**spec)
        objects[0]["metadata"]["labels"] |= label
        objects[2]["spec"]["namespaceSelector"] = {"matchLabels": {"team": "a"}}
        return objects

    work, tolerant = [waiting("next", "a", requests={GPU: 2})], selecting({"team": "a"}, tolerations=[TOLERATION])
    assert risks(work, taint(), before=selecting({}), after=tolerant) == ["strands-running-work:ResourceFlavor/gpu"]
    assert risks(work, taint(), before=layout(0), after=layout(tolerations=[TOLERATION])) == []
    # Kueue is about to admit this one, with or without the change.
    assert risks(work, taint(), after=layout(tolerations=[TOLERATION])) == STRANDED


def test_waiting_work_that_gets_a_new_flavor():
    def moved(**spec):
        return [lab(), flavor("new", **spec), queue("a", quota={"new": {GPU: 8}}), local_queue("a")]

    work, tainted = [waiting("next", "a", requests={GPU: 2})], [node("gpu-1", gpus=4, taints=taint()["spec"]["taints"])]
    cluster = {"before": layout(0, tolerations=[TOLERATION]), "nodes": tainted}
    assert risks(work, after=moved(), **cluster) == ["strands-pending-work:ResourceFlavor/new"]
    assert risks(work, after=moved(tolerations=[TOLERATION]), **cluster) == []
    assert risks(work, after=moved(nodeLabels={"pool": "on-demand"}), **cluster) == []


def test_without_pods_only_a_flavor_that_was_never_edited_shows_their_tolerations():
    def verdict(before, *upcoming):
        return plan([admitted("Job/train")], *upcoming, before=before, seen=WITHOUT_PODS).data["verdict"]["status"]

    tolerant = layout(tolerations=[ALWAYS])
    for effect in ("NoSchedule", "NoExecute"):
        assert verdict(tolerant, taint(effect=effect)) == "unverified"
        assert verdict(edited(tolerant), taint(effect=effect)) == "refused"
    assert verdict(edited(tolerant)) == verdict(edited(tolerant), taint(effect="PreferNoSchedule")) == "safe"


def test_without_pods_a_toleration_that_runs_out_is_still_seen():
    brief = layout(tolerations=[ALWAYS | {"effect": "NoExecute", "tolerationSeconds": 60}])
    assert (
        risks([admitted("Job/train")], taint("gpu-1", effect="NoExecute"), before=brief, seen=WITHOUT_PODS) == EVICTED
    )


def crowd(size, with_pods):
    """Eight jobs to a node. No two ask for the same CPU, and each node has a pod that names it."""
    names = [f"gpu-{at}" for at in range(size // 8)]
    work = []
    for at in range(size):
        workload, its_pod = queued_job(f"job-{at}", names[at // 8], 1, cpu=f"{100 + at}m" if at < 3000 else "1")
        workload["spec"]["podSets"][0]["template"]["spec"] = its_pod["spec"] | {"nodeName": ""}
        work += [workload, its_pod] if with_pods else [workload]
    pinned = [pod(name, name, f"Job/{name}", nodeSelector={"kubernetes.io/hostname": name}) for name in names]
    return [*work, *(pinned if with_pods else ())], names


@pytest.mark.parametrize(("effect", "with_pods"), [("NoExecute", True), ("NoExecute", False), ("NoSchedule", True)])
def test_ten_times_the_work_costs_about_ten_times_the_cpu(effect, with_pods):
    def cost(size):
        work, names = crowd(size, with_pods)
        options = {"before": layout(size), "nodes": [node(name, gpus=8) for name in names]}
        change, seen = taint(*names[::2], effect=effect), WITH_PODS if with_pods else WITHOUT_PODS
        gc.disable()  # as in an action
        try:
            start = time.process_time()
            made = plan(work, change, seen=seen, **options)
            spent = time.process_time() - start
        finally:
            gc.enable()
        assert len({key for one in made.findings if one.severity == "risk" for key in one.workloads}) >= size // 2
        return spent

    small, large = min(cost(400) for _ in range(3)), cost(4000)
    assert large < 20 * small, "A busy machine needs the margin. Pods times nodes costs over 50 times as much."


def cron_job(labels=None, **spec):
    template = {"metadata": {"labels": labels or {}}, "spec": {"template": {"spec": pod_spec(gpus=1) | spec}}}
    return thing("CronJob", "nightly", "lab", api="batch/v1", spec={"jobTemplate": template})


def test_a_cron_job_in_plain_files_is_judged_if_it_is_sound():
    assert risks([cron_job()], taint()) == ["strands-pending-work:Namespace/lab"]
    assert risks([cron_job(tolerations=[TOLERATION])], taint()) == []
    assert risks([cron_job(containers="none")], taint()) == []


def test_a_queued_cron_job_needs_a_flavor_that_suits_the_nodes():
    nightly = cron_job({"kueue.x-k8s.io/queue-name": "a"})
    for made in (plan([nightly], taint()), plan([nightly], after=layout(nodeLabels={"pool": "none"}))):
        assert said(made, "risk") == ["strands-pending-work:ResourceFlavor/gpu"]
        assert finding(made, "strands-pending-work").workloads == ("CronJob/lab/nightly",)
    assert risks([nightly], taint("gpu-1")) == []
    assert risks([changed(nightly, suspend=True)], taint()) == []


def test_a_queue_label_does_not_help_a_cron_job_whose_framework_is_off():
    objects = *layout(), *NODES, POLICY, cron_job({"kueue.x-k8s.io/queue-name": "a"})
    made = plan_of(cluster(*objects, frameworks=["JobSet"]), layout(tolerations=[TOLERATION]), upcoming=[taint()])
    assert said(made, "risk") == ["strands-pending-work:Namespace/lab"]


@pytest.mark.parametrize(("kind", "status"), [("CronJob", "unverified"), ("Job", "unverified"), ("RayJob", "safe")])
def test_a_taint_needs_sight_of_the_jobs_that_may_be_between_two_pods(kind, status):
    assert plan([], taint(), seen=WITH_PODS | {"unseen": {kind: "403"}}).data["verdict"]["status"] == status


@pytest.mark.parametrize("spec", [{"tolerations": "all"}, {"containers": ["main"]}, {"nodeSelector": ["gpu"]}])
def test_a_malformed_pod_or_job_in_plain_files_is_an_error_with_its_place(spec):
    retrying = thing("Job", "retry", "lab", api="batch/v1", spec={"template": {"spec": pod_spec() | spec}})
    for work in (pod("x-0", "gpu-1", "Job/x", **spec), retrying):
        (error,) = [one for one in plan([work], taint()).findings if one.severity == "error"]
        assert next(iter(spec)) in error.message
        assert error.place.startswith("snapshot[")


def next_up(**spec):
    workload = waiting("next", "a", requests={GPU: 2})
    workload["spec"]["podSets"][0]["template"]["spec"] |= spec
    return workload


def test_pods_that_are_yet_to_be_made_get_what_their_runtime_class_adds():
    def runtime(**scheduling):
        return thing("RuntimeClass", "gpu", api="node.k8s.io/v1", handler="nvidia", scheduling=scheduling)

    of_class, tolerant = {"runtimeClassName": "gpu"}, runtime(tolerations=[TOLERATION])
    assert risks([tolerant, cron_job(**of_class), next_up(**of_class)], taint(), before=layout(0), after=layout()) == []
    without_gpus = cron_job(containers=[{"name": "main"}], **of_class)
    assert risks([tolerant, without_gpus], taint()) == []
    assert risks([runtime(nodeSelector=ON_GPU_NODES), without_gpus], taint()) == ["strands-pending-work:Namespace/lab"]


def test_only_the_workload_without_the_runtime_class_fits_no_node():
    runtime = thing("RuntimeClass", "gpu", api="node.k8s.io/v1", scheduling={"tolerations": [TOLERATION]})
    work = [runtime, next_up(runtimeClassName="gpu"), waiting("plain", "a", requests={GPU: 2})]
    made = plan(work, taint(), before=layout(0), after=layout())
    assert finding(made, "pod-fits-no-node").workloads == ("Workload/lab/plain",)


def test_a_waiting_workload_that_names_its_node():
    by_name = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["gpu-1"]}]}
    affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [by_name]}}}
    work, raised = [next_up(affinity=affinity)], {"before": layout(0), "after": layout()}
    assert risks(work, taint("gpu-1"), **raised) == ["strands-pending-work:ResourceFlavor/gpu"]
    assert risks(work, taint("gpu-2"), **raised) == []
