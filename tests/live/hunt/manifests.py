"""A scenario's objects. Its first layout is written directly, as a run of site.yml would have left it."""

from __future__ import annotations

from collections.abc import Collection

from tests.live.hunt.mirror import Obj
from tests.live.hunt.scenario import EVERYTHING, GPU, GPUS_IN_RACKS, OPTED_IN, POOL, POOLS, QUEUE, RACK, RACKS, Work
from tests.sandbox.objects import manifest, node

NEVER_READY = "example.com/never-ready"
OWNED = {"gpuops.kueue/owner": "default"}
RUSH = "rush"
ABOVE_ALL = 1_000_000


def gpu_nodes(in_racks: bool) -> list[Obj]:
    """Roomy unless they are in racks, so that only quota, labels and taints keep a pod waiting."""
    if in_racks:
        labels = {name: {POOL: POOLS.get(name, "big"), RACK: rack} for name, rack in RACKS.items()}
        return [node(name, cpu=256, gpus=GPUS_IN_RACKS, labels=own) for name, own in labels.items()]
    return [node(name, cpu=256, gpus=64, labels={POOL: pool}) for name, pool in POOLS.items()]


def gpu_driver() -> Obj:
    """It tolerates every taint, as the nodes would offer their GPUs even without it."""
    labels = {"app": "nvidia-driver"}
    pod = _pod_spec("driver", 0) | {"nodeSelector": {f"{GPU}.present": "true"}, "tolerations": [EVERYTHING]}
    spec = {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}}
    return manifest("DaemonSet", "nvidia-driver", "kube-system", spec=spec)


def layout_objects(layout: Obj, without: Collection[str] = ()) -> list[Obj]:
    """`without` are those of a scenario's late events that have not come yet."""
    objects = [
        manifest("WorkloadPriorityClass", each["name"], labels=OWNED, value=each["value"])
        for each in layout["priority_classes"]
    ]
    for topology in layout.get("topologies", ()):
        spec = {"levels": [{"nodeLabel": level} for level in topology["levels"]]}
        objects.append(manifest("Topology", topology["name"], labels=OWNED, spec=spec))
    for flavor in layout["flavors"]:
        tolerations = None if "toleration" in without else flavor["tolerations"] or None
        spec = {
            "nodeLabels": flavor["node_labels"],
            "tolerations": tolerations,
            "topologyName": flavor.get("topology_name"),
        }
        objects.append(manifest("ResourceFlavor", flavor["name"], labels=OWNED, spec=spec))
    for team in layout["teams"]:
        name, is_outside = team["name"], "opt-in" in without and team is layout["teams"][0]
        objects += [
            manifest("Namespace", name, labels=None if is_outside else OWNED | OPTED_IN),
            manifest("ClusterQueue", f"{name}-cq", labels=OWNED, spec=_queue_spec(team)),
            manifest("LocalQueue", QUEUE, name, labels=OWNED, spec={"clusterQueue": f"{name}-cq"}),
        ]
    return objects


def work_object(work: Work) -> Obj:
    asked = {"kueue.x-k8s.io/queue-name": work.queue, "kueue.x-k8s.io/priority-class": work.priority_class}
    labels = {key: value for key, value in asked.items() if value}
    own = {"app": work.name} | ({NEVER_READY: "true"} if work.never_ready else {})
    pod = _pod_spec(work.name, work.gpus) | {"tolerations": work.tolerations}
    template = {"metadata": {"labels": own}, "spec": pod}
    if work.topology:
        mode, level = work.topology
        template["metadata"]["annotations"] = {f"kueue.x-k8s.io/podset-{mode}-topology": level}
    if work.kind in ("Job", "Pod"):
        pod["restartPolicy"] = "Never"
    if work.kind == "Pod":
        labels, spec = labels | own, pod
    elif work.kind == "Job":
        spec = {"parallelism": work.pods, "completions": work.pods, "template": template}
        spec |= {"backoffLimit": 1000, "podReplacementPolicy": "Failed"}
    else:
        spec = {"replicas": work.pods, "selector": {"matchLabels": own}, "template": template}
        spec |= {"podManagementPolicy": "Parallel"} if work.kind == "StatefulSet" else {}
    return manifest(work.kind, work.name, work.namespace, labels=labels, spec=spec)


def rush_workload(local_queue: Obj, number: int, priority: int, node_labels: Obj) -> Obj:
    """A bare Workload of one GPU, which needs no framework."""
    pod_set = {"name": "main", "count": 1, "template": {"spec": _pod_spec(RUSH, 1) | {"nodeSelector": node_labels}}}
    queue = local_queue["metadata"]
    spec = {"queueName": queue["name"], "priority": priority, "podSets": [pod_set]}
    return manifest("Workload", f"{RUSH}-{number}", queue["namespace"], spec=spec)


def _pod_spec(name: str, gpus: int) -> Obj:
    amounts = {"cpu": "1"} | ({GPU: str(gpus)} if gpus else {})
    resources = {"requests": amounts, "limits": amounts}
    return {"containers": [{"name": name, "image": "example.invalid/work", "resources": resources}]}


def _queue_spec(team: Obj) -> Obj:
    flavors = [
        {
            "name": each["flavor"],
            "resources": [
                {"name": name, "nominalQuota": str(one["nominal"])} for name, one in each["resources"].items()
            ],
        }
        for each in team["quota"]
    ]
    own = {"key": "kubernetes.io/metadata.name", "operator": "In", "values": [team["name"]]}
    return {
        "cohortName": team.get("cohort"),
        "namespaceSelector": {"matchExpressions": [own]},
        "resourceGroups": [{"coveredResources": ["cpu", GPU], "flavors": flavors}],
        "preemption": {
            "reclaimWithinCohort": team["preemption"].get("reclaim_within_cohort"),
            "withinClusterQueue": team["preemption"].get("within_cluster_queue"),
        },
    }
