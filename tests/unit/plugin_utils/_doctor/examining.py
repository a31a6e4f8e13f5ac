"""Diagnoses made as the action makes them, less Ansible and the cluster."""

from plugins.module_utils._health.symptoms import Component, trim_pending_pod
from plugins.module_utils._k8s.kinds import QUEUE_LABEL
from plugins.module_utils._k8s.snapshot import Snapshot
from plugins.module_utils._kueue.workload_objects import seconds_of
from plugins.module_utils._snapshot.work import WORK_TRIMS
from plugins.plugin_utils._doctor.case import Case
from plugins.plugin_utils._doctor.components import COMPONENT_CODES
from plugins.plugin_utils._doctor.diagnosis import diagnose, installation_of
from tests.unit.plugin_utils._plan.planning import API, thing

LONG_AGO, JUST_NOW, NOW = "2026-01-01T00:00:00Z", "2026-02-01T11:59:00Z", "2026-02-01T12:00:00Z"
SERVED = {"ClusterQueue": API, "Kueue": "kueue.openshift.io/v1"}
SETTINGS = {"preemption_policy": "Classical"}


def case_of(objects=(), jobs=(), pods=(), components=None, unreadable=None, unread=None, served=SERVED, **scheduler):
    """`unreadable` is of the kinds that every plan needs, and `unread` of pods and jobs."""
    trimmed = filter(None, (WORK_TRIMS[job["kind"]](job) for job in jobs))
    snapshot = Snapshot(served=served, unreadable=unreadable or {}, unseen=unread or {})
    snapshot = snapshot.changed([*map(reported, objects), *trimmed])
    installation, findings = installation_of(snapshot, SETTINGS | scheduler)
    assert not findings
    states = dict.fromkeys(COMPONENT_CODES, Component("ready", "", "fine")) | (components or {})
    evidence = {
        "now": seconds_of(NOW),
        "components": {name: state._asdict() for name, state in states.items()},
        "pods": list(filter(None, map(trim_pending_pod, pods))),
        "unreadable": unread or {},
    }
    return Case(snapshot, installation, evidence, 600)


def diagnosis_of(*objects, ignore=(), **more):
    return diagnose(case_of(objects, **more), ignore).data


def reported(obj, reason="Ready"):
    if obj["kind"] not in ("ClusterQueue", "LocalQueue") or "status" in obj:
        return obj
    active = {"type": "Active", "status": str(reason == "Ready"), "reason": reason, "message": "Kueue says so"}
    return obj | {"status": {"conditions": [active]}}


def said(diagnosis, severity="error"):
    return [f"{one['code']}:{one['subject']}" for one in diagnosis["findings"] if one["severity"] == severity]


def statuses(diagnosis):
    return {check["name"]: check["status"] for check in diagnosis["checks"]}


def with_metadata(obj, **fields):
    return obj | {"metadata": obj["metadata"] | fields}


def owner(kind, name):
    return [{"apiVersion": "v1", "kind": kind, "name": name, "uid": name, "controller": True}]


def queued_job(name, to="a", namespace="lab", kind="Job", api="batch/v1", labels=None, pod=None, **fields):
    container = {"name": "main", "image": "x", "command": ["run-secret"], "env": [{"name": "K", "value": "env-secret"}]}
    spec = {"suspend": True, "template": {"spec": {"restartPolicy": "Never", "containers": [container], **(pod or {})}}}
    job = thing(kind, name, namespace, {QUEUE_LABEL: to, **(labels or {})}, api, spec=spec, **fields)
    return with_metadata(job, creationTimestamp=JUST_NOW)


def pending_pod(name, trouble="", since=LONG_AGO, namespace="lab", marked=True):
    """`trouble` is Unschedulable, or why its container waits."""
    scheduled = {"type": "PodScheduled", "status": str(trouble != "Unschedulable"), "lastTransitionTime": since}
    status = {"phase": "Pending", "conditions": [scheduled]}
    if trouble == "Unschedulable":
        scheduled |= {"reason": trouble, "message": "0/1 nodes are available: 1 Insufficient nvidia.com/gpu."}
    else:
        state = {"waiting": {"reason": trouble or "ContainerCreating", "message": "https://cdn.test/?sig=url-secret"}}
        container = {"name": "main", "image": "registry.test/typo", "imageID": "", "ready": False, "restartCount": 0}
        status["containerStatuses"] = [container | {"state": state}]
    labels = {"kueue.x-k8s.io/podset": "main"} if marked else None
    pod = thing("Pod", name, namespace, labels, "v1", spec=queued_job(name)["spec"]["template"]["spec"], status=status)
    return with_metadata(pod, creationTimestamp=since)


def of_job(workload, kind="Job"):
    """The Workload, as that of a job of its name."""
    name = workload["metadata"]["name"]
    return with_metadata(
        workload, name=f"{kind.lower()}-{name}-1a2b3", uid=f"uid-{name}", ownerReferences=owner(kind, name)
    )


def with_conditions(workload, *conditions, at=LONG_AGO):
    """Each is a type, a status, a reason and a message, and takes the place of one of its type."""
    status = workload.get("status", {})
    new = [
        dict(zip(("type", "status", "reason", "message"), one, strict=True), lastTransitionTime=at)
        for one in conditions
    ]
    kept = [one for one in status.get("conditions", ()) if one["type"] not in {each["type"] for each in new}]
    return workload | {"status": status | {"conditions": kept + new}}


def running_pod(name, kind, owned_by, namespace="lab", since=LONG_AGO, labels=None):
    spec = {"nodeName": "node-1", "containers": [{"name": "main", "image": "x"}]}
    pod = thing("Pod", name, namespace, labels, "v1", spec=spec, status={"phase": "Running"})
    return with_metadata(pod, creationTimestamp=since, ownerReferences=owner(kind, owned_by))
