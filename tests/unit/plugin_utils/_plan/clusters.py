"""Snapshots as a cluster gives them, with its settings, jobs and pods."""

import copy
from datetime import datetime, timedelta, timezone

from plugins.module_utils._k8s.kinds import KNOWN_KINDS, PRIORITY_CLASS_LABEL, QUEUE_LABEL, WORK_GROUPS
from tests.unit.plugin_utils._plan.planning import API, job, owned, thing

FRAMEWORKS = ["BatchJob", "Pod", "Deployment"]
GATED = "kueue.x-k8s.io/managed"


def cluster(*objects, frameworks=FRAMEWORKS, old=False, unseen=(), installed=True, **config):
    """`old` gives format 1. `config` is that of the Kueue resource."""
    kinds = {*KNOWN_KINDS, *(() if old else WORK_GROUPS)}
    served = {kind: API for kind in kinds if installed or kind in ("Namespace", "Pod", "Job", "Deployment")}
    config["integrations"] = {"frameworks": frameworks}
    kueue = [
        thing("Kueue", "cluster", api="kueue.openshift.io/v1", spec={"config": config}),
        thing("Deployment", "kueue-controller-manager", "kueue-system", api="apps/v1", spec={}),
    ]
    header = {"apiVersion": "gpuops.kueue/v1", "kind": "Snapshot", "format": 1 if old else 2, "served": served}
    return [header | {"unseen": dict.fromkeys(unseen, "Forbidden."), "items": [*owned(*objects), *kueue * installed]}]


def changed(obj, labels=None, namespace=None, **spec):
    obj = copy.deepcopy(obj)
    merged = obj["metadata"].get("labels", {}) | (labels or {})
    obj["metadata"]["labels"] = {key: value for key, value in merged.items() if value}
    obj["metadata"]["namespace"] = namespace or obj["metadata"]["namespace"]
    obj["spec"] |= spec
    return obj


def batch_job(name, to=None, cpu=1, priority_class=None, **spec):
    """It runs, unless it is given `suspend`."""
    labels = {QUEUE_LABEL: to, PRIORITY_CLASS_LABEL: priority_class}
    return changed(job(name, to, {"cpu": cpu}), labels, **{"suspend": False} | spec)


def deployment(name, to=None, cpu=1, replicas=1):
    spec = {"replicas": replicas, "template": batch_job(name, cpu=cpu)["spec"]["template"]}
    return thing("Deployment", name, "lab", {QUEUE_LABEL: to} if to else None, "apps/v1", spec=spec)


def of(kind, name, obj):
    """The Workload, pod or job, as one that this job has made."""
    owner = {"apiVersion": "v1", "kind": kind, "name": name, "controller": True}
    return obj | {"metadata": obj["metadata"] | {"ownerReferences": [owner]}}


def pod(name, cpu=1, labels=None, phase="Running", **spec):
    spec |= batch_job(name, cpu=cpu)["spec"]["template"]["spec"]
    return thing("Pod", name, "lab", labels, "v1", spec=spec, status={"phase": phase})


def replica(of_deployment, index=0, labels=None, **more):
    one = pod(f"{of_deployment}-abc-{index}", labels={"pod-template-hash": "abc"} | (labels or {}), **more)
    return of("ReplicaSet", f"{of_deployment}-abc", one)


def admitted_ago(seconds, workload, **conditions):
    since = (datetime.now(timezone.utc) - timedelta(seconds=seconds)).strftime("%Y-%m-%dT%H:%M:%SZ")
    states = {"QuotaReserved": "True", "Admitted": "True"} | conditions
    workload["status"]["conditions"] = [
        {"type": name, "status": status, "reason": name, "lastTransitionTime": since} for name, status in states.items()
    ]
    return workload


def risks(plan):
    """Their victims, by code."""
    found = {}
    for one in plan.findings:
        if one.severity == "risk":
            found.setdefault(one.code, []).extend(one.workloads)
    return found


def verdict(plan):
    return plan.data["verdict"]["status"]
