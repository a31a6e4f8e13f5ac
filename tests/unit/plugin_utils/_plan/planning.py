"""Plans made as the action makes them, less Ansible, and the objects to make them from."""

import itertools
from dataclasses import replace
from datetime import datetime, timedelta, timezone

from plugins.module_utils._k8s.kinds import MANAGED_LABEL, OWNER_LABEL, QUEUE_LABEL
from plugins.plugin_utils._action.planning import PLAN_SPEC, request_of
from plugins.plugin_utils._inputs.files.locating import Files
from plugins.plugin_utils._inputs.snapshots import load_snapshot
from plugins.plugin_utils._plan.plan import make_plan

API = "kueue.x-k8s.io/v1beta2"
RECLAIM = {"reclaimWithinCohort": "Any"}

_seconds = itertools.count()


def plan_of(*given, **options):
    return make_plan(request_for(*given, **options))


def request_for(snapshot=(), manifests=(), seen=None, settled_on=False, **options):
    """`seen` sets fields of the Snapshot that only a cluster gives. With `settled_on`, `scheduler` is no change."""
    defaults = {name: spec.get("default") for name, spec in PLAN_SPEC.items()}
    read, findings = load_snapshot(list(snapshot), Files())
    given = defaults | {"manifests": list(manifests), "snapshot": None} | options
    request = request_of(given, replace(read, **(seen or {})), findings, Files())
    return replace(request, installation=request.intended) if settled_on else request


def said(plan, severity=None):
    """The findings as code:subject."""
    return [f"{one.code}:{one.subject}" for one in findings_of(plan) if severity in (None, one.severity)]


def findings_of(plan):
    """The queues of some tests cover only GPUs, to stay short. The warning of that is left out where it is true."""
    rows = (row for row in plan.data["quota"] if row["resource"] in ("cpu", "memory") and row["after"])
    sound = {f"ClusterQueue/{row['cluster_queue']}" for row in rows}
    return [one for one in plan.findings if one.code != "covers-only-gpus" or one.subject in sound]


def finding(plan, code):
    (found,) = [one for one in plan.findings if one.code == code]
    return found


def thing(kind, name, namespace=None, labels=None, api=API, **fields):
    metadata = {"name": name, "namespace": namespace, "labels": labels}
    return {"apiVersion": api, "kind": kind, "metadata": {key: one for key, one in metadata.items() if one}, **fields}


def owned(*objects, owner="default"):
    return [
        {**obj, "metadata": {**obj["metadata"], "labels": {**obj["metadata"].get("labels", {}), OWNER_LABEL: owner}}}
        for obj in objects
    ]


def flavor(name="plain", **spec):
    return thing("ResourceFlavor", name, spec=spec)


def groups(quota):
    """From {flavor: {resource: nominal quota, or a whole entry}}."""
    return [
        {
            "coveredResources": list(resources),
            "flavors": [
                {
                    "name": name,
                    "resources": [
                        {"name": resource, **(amount if isinstance(amount, dict) else {"nominalQuota": str(amount)})}
                        for resource, amount in resources.items()
                    ],
                }
            ],
        }
        for name, resources in quota.items()
    ]


def queue(name, cpu=0, cohort=None, quota=None, **spec):
    spec = {"namespaceSelector": {}, "resourceGroups": groups(quota or {"plain": {"cpu": cpu}}), **spec}
    return thing("ClusterQueue", name, spec=spec | ({"cohortName": cohort} if cohort else {}))


def local_queue(name, cluster_queue=None):
    return thing("LocalQueue", name, "lab", spec={"clusterQueue": cluster_queue or name})


def lab():
    return thing("Namespace", "lab", labels={MANAGED_LABEL: "true"}, api="v1")


def site(*queues):
    """The queues, each with a LocalQueue of its name, and all else that they need."""
    return [lab(), flavor(), *queues, *(local_queue(one["metadata"]["name"]) for one in queues)]


def _pod(requests):
    resources = {"requests": {resource: str(amount) for resource, amount in requests.items()}}
    return {"spec": {"restartPolicy": "Never", "containers": [{"name": "main", "image": "x", "resources": resources}]}}


def waiting(name, to, cpu=1, priority=0, requests=None, count=1, priority_class=None):
    """Younger than every workload that was made before it."""
    pod_sets = [{"name": "main", "count": count, "template": _pod(requests or {"cpu": cpu})}]
    workload = thing("Workload", name, "lab", spec={"queueName": to, "priority": priority, "podSets": pod_sets})
    if priority_class:
        reference = {"group": "kueue.x-k8s.io", "kind": "WorkloadPriorityClass", "name": priority_class}
        workload["spec"]["priorityClassRef"] = reference
    created = datetime(2026, 1, 1, tzinfo=timezone.utc) + timedelta(seconds=next(_seconds))
    workload["metadata"]["creationTimestamp"] = f"{created:%Y-%m-%dT%H:%M:%SZ}"
    return workload


def running(name, to, cpu=1, on="plain", requests=None, **more):
    workload = waiting(name, to, cpu, requests=requests, **more)
    usage = {resource: str(amount) for resource, amount in (requests or {"cpu": cpu}).items()}
    assignment = {"name": "main", "count": 1, "flavors": dict.fromkeys(usage, on), "resourceUsage": usage}
    since = {"status": "True", "message": "", "lastTransitionTime": workload["metadata"]["creationTimestamp"]}
    workload["status"] = {
        "admission": {"clusterQueue": to, "podSetAssignments": [assignment]},
        "conditions": [{"type": state, "reason": state, **since} for state in ("QuotaReserved", "Admitted")],
    }
    return workload


def many(make, prefix, to, number, **fields):
    return [make(f"{prefix}{index}", to, **fields) for index in range(number)]


def job(name, to, requests, parallelism=1):
    spec = {"suspend": True, "parallelism": parallelism, "template": _pod(requests)}
    return thing("Job", name, "lab", {QUEUE_LABEL: to}, "batch/v1", spec=spec)
