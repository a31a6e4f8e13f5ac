"""Pods and jobs in a snapshot, through a real API server."""

import json
from math import inf

from plugins.module_utils._k8s.kinds import WORK_GROUPS, Ref
from plugins.module_utils._snapshot.reading import read_snapshot
from plugins.plugin_utils._inputs.files.locating import Files
from plugins.plugin_utils._inputs.snapshots import load_snapshot, parse_snapshot
from tests.conformance.test_pod_sets import RECORDINGS
from tests.integration.planned_writes import client_for, flavor, local_queue, queue, workload
from tests.sandbox.aap import RBAC
from tests.sandbox.fault_proxy import FaultProxy, answer
from tests.sandbox.objects import deployment, manifest, namespace

PRIVATE = "nobody-may-see-this"
PLACEMENT = {
    "nodeSelector": {"pool": "a"},
    "tolerations": [{"key": "gpu", "operator": "Exists"}],
    "priorityClassName": "system-node-critical",
}
POD = {"restartPolicy": "Never", "containers": [{"name": "main", "resources": {"requests": {"cpu": "1"}}}]}
WITH_CRDS = ("RayCluster", "RayJob", "RayService", "PyTorchJob", "MPIJob", "JobSet", "LeaderWorkerSet", "AppWrapper")


def with_secrets(value):
    """Wherever there is a pod or a template of one."""
    if isinstance(value, list):
        return list(map(with_secrets, value))
    if not isinstance(value, dict):
        return value
    value = {key: with_secrets(part) for key, part in value.items()}
    if "containers" in value:
        env = [
            {"name": "A", "value": PRIVATE},
            {"name": "B", "valueFrom": {"secretKeyRef": {"name": PRIVATE, "key": "k"}}},
        ]
        private = {"image": PRIVATE, "command": [PRIVATE], "args": [PRIVATE], "env": env, "workingDir": PRIVATE}
        value["containers"] = [container | private for container in value["containers"]]
        value["initContainers"] = [{"name": "first", **private}]
        value["volumes"] = [{"name": "keys", "secret": {"secretName": PRIVATE}}]
        value["imagePullSecrets"] = [{"name": PRIVATE}]
    if "metadata" in value or "containers" in (value.get("spec") or ()):
        metadata = value.get("metadata") or {}
        notes = {"example.com/token": PRIVATE, "kueue.x-k8s.io/note": PRIVATE}
        value["metadata"] = metadata | {key: metadata.get(key, {}) | notes for key in ("labels", "annotations")}
    return value


def pod(name, phase="Running", **spec):
    return with_secrets(manifest("Pod", name, "a", spec=POD | spec, status={"phase": phase, "message": PRIVATE}))


def job(name, **fields):
    return with_secrets(manifest("Job", name, "a", apiVersion="batch/v1", spec={"template": {"spec": POD}}, **fields))


def owned_by(cluster, obj, kind, name, uid=None):
    found = cluster.api.get(kind, name, "a")
    owner = {"apiVersion": found["apiVersion"], "kind": kind, "name": name, "uid": uid or found["metadata"]["uid"]}
    return obj | {"metadata": obj["metadata"] | {"ownerReferences": [owner | {"controller": True}]}}


def test_no_environment_command_argument_or_secret_of_any_kind_gets_in(new_cluster, tmp_path):
    cluster = new_cluster(crds=["kueue-0.18", "ray", "kubeflow", "jobset", "lws", "appwrapper"])
    recorded = {each["job"]["kind"]: each["job"] for each in reversed(RECORDINGS) if isinstance(each["job"], dict)}
    jobs = [recorded[kind] | {"metadata": {"name": "one", "namespace": "a"}} for kind in WITH_CRDS]
    served = deployment("one", "a")
    hourly = {"schedule": "@hourly", "jobTemplate": {"spec": {"template": {"spec": POD}}}}
    trainer = {"image": PRIVATE, "command": [PRIVATE], "args": [PRIVATE], "env": [{"name": "A", "value": PRIVATE}]}
    jobs += [
        served,
        served | {"kind": "StatefulSet"},
        manifest("CronJob", "one", "a", spec=hourly),
        manifest("TrainJob", "one", "a", spec={"runtimeRef": {"name": "torch"}, "trainer": trainer}),
    ]
    secret = manifest("Secret", "keys", "a", stringData={"password": PRIVATE})
    cluster.api.apply(
        namespace("a"), *map(with_secrets, jobs), job("one"), pod("one", nodeName="n", **PLACEMENT), secret
    )
    kinds = [*(each["kind"] for each in jobs), "Job", "Pod"]
    assert [kind for kind in kinds if PRIVATE not in json.dumps(cluster.api.get(kind, "one", "a")["spec"])] == []

    text = read_snapshot(client_for(cluster)).text

    assert PRIVATE not in text
    snapshot = parse_snapshot(text)
    assert [kind for kind in kinds if not snapshot.get(Ref(kind, "a", "one"))] == []
    kept = snapshot.get(Ref("Pod", "a", "one"))
    assert kept["status"] == {"phase": "Running"}
    assert (kept["spec"]["nodeName"], kept["spec"]["nodeSelector"]) == ("n", PLACEMENT["nodeSelector"])
    assert kept["spec"]["tolerations"] == cluster.api.get("Pod", "one", "a")["spec"]["tolerations"]
    (tmp_path / "saved.json").write_text(text)
    opened, findings = load_snapshot([str(tmp_path / "saved.json")], Files())
    assert findings == []
    assert opened.get(Ref("Pod", "a", "one")) == kept
    for ref in (Ref(kind, "a", "one") for kind in kinds if kind != "Deployment"):
        assert opened.get(ref)["spec"] == snapshot.get(ref)["spec"]


def test_unfinished_work_is_kept_unless_a_workload_stands_for_it(new_cluster):
    cluster = new_cluster(crds=["kueue-0.18"])
    cluster.stand_in.pause()
    names = ("queued", "outside", "just-ended", "name-used-again")
    failed = {"type": "Failed", "status": "True", "reason": "BackoffLimitExceeded"}
    ended = {"startTime": "2026-01-01T00:00:00Z", "conditions": [failed | {"type": "FailureTarget"}, failed]}
    annotated = job("annotated")
    annotated["metadata"]["annotations"]["kueue.x-k8s.io/queue-name"] = "a"
    cluster.api.apply(namespace("a"), *map(job, names), job("failed", status=ended), annotated)
    cluster.api.apply(
        owned_by(cluster, workload("fourth", "a", "a"), "Job", "annotated"),
        owned_by(cluster, workload("first", "a", "a"), "Job", "queued"),
        owned_by(cluster, workload("second", "a", finished=True), "Job", "just-ended"),
        owned_by(cluster, workload("third", "a", finished=True), "Job", "name-used-again", uid="of-an-earlier-job"),
        owned_by(cluster, pod("queued-0"), "Job", "queued"),
        pod("gated", "Pending", schedulingGates=[{"name": "kueue.x-k8s.io/admission"}]),
        pod("done", "Succeeded"),
    )

    snapshot = parse_snapshot(read_snapshot(client_for(cluster)).text)

    assert [ref.name for ref in snapshot.of("Job")] == ["annotated", "name-used-again", "outside"]
    gated, running = snapshot.of("Pod").values()
    assert gated["spec"]["schedulingGates"] == [{"name": "kueue.x-k8s.io/admission"}]
    assert [owner["name"] for owner in running["metadata"]["ownerReferences"]] == ["queued"]
    assert not any(map(snapshot.lacks, WORK_GROUPS))

    audit = cluster.audit()
    assert parse_snapshot(read_snapshot(client_for(cluster), work=False).text).lacks("Pod")
    assert {"workloads", "pods", "jobs"} & {request.resource for request in audit.requests} == {"workloads"}


def test_a_change_of_quota_is_safe_without_the_right_to_pods_or_with_a_broken_api_of_jobs(new_cluster, ansible):
    cluster = new_cluster(rhbok="1.4", crds=["ray/RayCluster"])
    cluster.api.apply(namespace("a", managed=True), flavor(), queue("a"), local_queue("a"))
    cluster.api.apply(workload("train", "a", "a"), job("outside"), pod("web"))
    cluster.stand_in.settle()
    (rules,) = [
        each["rules"] for each in RBAC if (each["kind"], each["metadata"]["name"]) == ("ClusterRole", "gpu-queues-plan")
    ]
    since = ("resourcequotas", "persistentvolumes")
    released = [rule | {"resources": [one for one in rule["resources"] if one not in since]} for rule in rules]
    token = cluster.account("released", released)
    plan = {"manifests": [queue("a", 9)]}

    with FaultProxy(cluster) as proxy:
        proxy.inject(answer(404, "the conversion service is gone"), path="/rayclusters", times=inf)
        broken = cluster.kubeconfig_for("proxy", server=proxy.url)
        tasks = [{"kubeconfig": cluster.kubeconfig_for("released", token)}, {"kubeconfig": broken}]
        run = ansible.tasks([{"gpuops.kueue.quota_plan": plan | connection} for connection in tasks])
        proxy.heal()
        proxy.inject(answer(503, "the conversion webhook is down"), path="/rayclusters", times=inf)
        outage = parse_snapshot(read_snapshot(client_for(cluster, host=proxy.url)).text)

    assert [result["plan"]["verdict"]["status"] for result in run.results("quota_plan")] == ["safe", "safe"]
    assert [kind for kind in WORK_GROUPS if outage.lacks(kind)] == ["RayCluster"]
    summary = read_snapshot(client_for(cluster, api_key=token)).summary
    assert summary["unreadable"] == {}
    assert summary["unseen"].keys() == {
        "Pod",
        "Job",
        "CronJob",
        "StatefulSet",
        "RayCluster",
        "ResourceQuota",
        "PersistentVolume",
    }


def test_an_account_that_may_list_only_the_controller_still_finds_it(new_cluster):
    cluster = new_cluster(rhbok="1.4")
    by_name = {"resources": ["deployments"], "resourceNames": ["kueue-controller-manager"]}
    token = cluster.account("narrow", [{"apiGroups": ["apps"], "verbs": ["list"], **by_name}])

    snapshot = parse_snapshot(read_snapshot(client_for(cluster, api_key=token)).text)

    assert [ref.name for ref in snapshot.of("Deployment")] == ["kueue-controller-manager"]
    assert snapshot.lacks("Deployment")
    assert "Deployment" not in snapshot.unreadable
