"""Jobs, their Workloads and pods, of about the size that a real cluster has them."""

from __future__ import annotations

import uuid
from collections.abc import Iterator
from datetime import datetime, timedelta

from plugins.module_utils._k8s.kinds import KUEUE_GROUP, QUEUE_LABEL, Obj

GPU = "nvidia.com/gpu"
FLAVOR = "gpu"
_START = datetime(2026, 1, 1)
_GIVEN_TO_EVERY_POD = [
    {"key": f"node.kubernetes.io/{state}", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}
    for state in ("not-ready", "unreachable")
]


def queued_job(team: int, number: int, requests: dict[str, str], priority: int, node: str = "") -> Iterator[Obj]:
    """A Job and its Workload. With a node it is admitted, and has its pod there."""
    name, namespace, created = f"train-{number}", team_name(team), moment(number * 60 + team % 60)
    job = _object("batch/v1", "Job", name, namespace, created, {QUEUE_LABEL: "local-queue"})
    uid = job["metadata"]["uid"]
    template = {"spec": {"restartPolicy": "Never", "containers": [_container(namespace, uid, requests)]}}
    yield job | {"spec": {"suspend": not node, "manualSelector": False, "template": template}}

    assignment = {"name": "main", "count": 1, "flavors": dict.fromkeys(requests, FLAVOR), "resourceUsage": requests}
    admitted = {
        "admission": {"clusterQueue": f"{namespace}-cq", "podSetAssignments": [assignment]},
        "conditions": [condition(state, "True", state, state, created) for state in ("QuotaReserved", "Admitted")],
    }
    why = f"couldn't assign flavors to pod set main: insufficient unused quota for {GPU} in flavor {FLAVOR}"
    labels, pod_sets = {f"{KUEUE_GROUP}/job-uid": uid}, [{"name": "main", "count": 1, "template": template}]
    yield _object(f"{KUEUE_GROUP}/v1beta2", "Workload", f"job-{name}-{uid[:5]}", namespace, created, labels, job) | {
        "spec": {"queueName": "local-queue", "priority": priority, "podSets": pod_sets},
        "status": admitted if node else {"conditions": [condition("QuotaReserved", "False", "Pending", why, created)]},
    }
    if node:
        labels = {"batch.kubernetes.io/job-name": name, "batch.kubernetes.io/controller-uid": uid}
        yield _pod(f"{name}-{uid[-5:]}", job, labels, template, node)


def service(team: int, nodes: list[str]) -> Iterator[Obj]:
    """A Deployment that names no queue, with a pod on each of these nodes."""
    namespace, labels = team_name(team), {"app": "web"}
    container = _container(namespace, "web", {"cpu": "100m", "memory": "128Mi"})
    template = {"metadata": {"labels": labels}, "spec": {"containers": [container]}}
    spec = {"replicas": len(nodes), "selector": {"matchLabels": labels}, "template": template}
    yield _object("apps/v1", "Deployment", "web", namespace, moment(0), labels) | {"spec": spec}
    replicas = _object("apps/v1", "ReplicaSet", "web-5d8f7c9b64", namespace, moment(0), labels)
    for number, node in enumerate(nodes):
        yield _pod(
            f"web-5d8f7c9b64-{number:05}", replicas, labels | {"pod-template-hash": "5d8f7c9b64"}, template, node
        )


def condition(kind: str, status: str, reason: str, message: str, since: str) -> Obj:
    said = {"type": kind, "status": status, "reason": reason, "message": message}
    return {**said, "lastTransitionTime": since, "observedGeneration": 1}


def team_name(number: int) -> str:
    return f"team-{number:04}"


def moment(seconds: int) -> str:
    return f"{(_START + timedelta(seconds=seconds)).isoformat()}Z"


def _object(api: str, kind: str, name: str, namespace: str, created: str, labels: Obj, owner: Obj | None = None) -> Obj:
    uid = str(uuid.uuid5(uuid.NAMESPACE_URL, f"{kind}/{namespace}/{name}"))
    metadata: Obj = {"name": name, "namespace": namespace, "uid": uid, "creationTimestamp": created, "labels": labels}
    if owner:
        named = {"name": owner["metadata"]["name"], "uid": owner["metadata"]["uid"], "controller": True}
        metadata["ownerReferences"] = [{"apiVersion": owner["apiVersion"], "kind": owner["kind"], **named}]
    return {"apiVersion": api, "kind": kind, "metadata": metadata}


def _container(namespace: str, run: str, requests: dict[str, str]) -> Obj:
    return {
        "name": "main",
        "image": f"example.com/{namespace}/main:1.0",
        "command": ["python", "main.py", f"--run={run}"],
        "env": [{"name": "OUTPUT", "value": f"/data/{run}"}],
        "resources": {"requests": requests, "limits": {GPU: requests[GPU]} if GPU in requests else {}},
    }


def _pod(name: str, owner: Obj, labels: Obj, template: Obj, node: str) -> Obj:
    namespace, since = owner["metadata"]["namespace"], owner["metadata"]["creationTimestamp"]
    (container,) = template["spec"]["containers"]
    mount = {"name": "kube-api-access", "mountPath": "/var/run/secrets/kubernetes.io/serviceaccount", "readOnly": True}
    volume = {"name": "kube-api-access", "projected": {"sources": [{"configMap": {"name": "kube-root-ca.crt"}}]}}
    states = ("PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled")
    running = {"name": "main", "image": container["image"], "ready": True, "state": {"running": {"startedAt": since}}}
    return _object("v1", "Pod", name, namespace, since, labels, owner) | {
        "spec": {
            **template["spec"],
            "containers": [container | {"volumeMounts": [mount]}],
            "volumes": [volume],
            "nodeName": node,
            "tolerations": _GIVEN_TO_EVERY_POD,
        },
        "status": {
            "phase": "Running",
            "conditions": [{"type": state, "status": "True", "lastTransitionTime": since} for state in states],
            "containerStatuses": [running],
        },
    }
