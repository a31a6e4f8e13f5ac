"""A site with two racks of two nodes, each with four GPUs."""

from plugins.module_utils._k8s.capacity import HOSTNAME_LABEL
from plugins.module_utils._kueue.workload_objects import TOPOLOGY_ANNOTATIONS
from tests.sandbox.objects import node
from tests.unit.plugin_utils._plan.planning import flavor, running, site, thing, waiting
from tests.unit.plugin_utils._plan.planning import queue as plain_queue

GPU, RACK = "nvidia.com/gpu", "example.com/rack"
TOPOLOGY = thing("Topology", "racks", spec={"levels": [{"nodeLabel": RACK}, {"nodeLabel": HOSTNAME_LABEL}]})
RACKED = flavor("gpu", nodeLabels={"nvidia.com/gpu.present": "true"}, topologyName="racks")


def host(name, **more):
    """Its rack is the first letter of its name."""
    return node(name, gpus=4, labels={RACK: name[0]}, **more)


NODES = [host(name) for name in ("a1", "a2", "b1", "b2")]


def queue(name, gpus=16, **spec):
    return plain_queue(name, quota={"gpu": {GPU: gpus}}, **spec)


def racks(*queues):
    return [TOPOLOGY, RACKED, *site(*queues)]


def gang(name, to, pods, gpus=4, mode="required", **more):
    workload = waiting(name, to, requests={GPU: gpus}, count=pods, **more)
    workload["spec"]["podSets"][0]["topologyRequest"] = {mode: RACK}
    return workload


def placed(name, to, hosts, gpus=4, mode="required", **more):
    """A running Job with a pod on each of the hosts, and those pods."""
    workload = running(name, to, on="gpu", requests={GPU: gpus}, count=len(hosts), **more)
    owner = {"apiVersion": "batch/v1", "kind": "Job", "name": name, "controller": True}
    workload["metadata"]["ownerReferences"] = [owner]
    workload["spec"]["podSets"][0]["topologyRequest"] = {mode: RACK}
    workload["status"]["admission"]["podSetAssignments"][0] |= {
        "count": len(hosts),
        "resourceUsage": {GPU: str(gpus * len(hosts))},
        "topologyAssignment": {"levels": [HOSTNAME_LABEL], "domains": [{"values": [one], "count": 1} for one in hosts]},
    }
    marks = {"ownerReferences": [owner], "annotations": {TOPOLOGY_ANNOTATIONS[mode]: RACK}}
    pods = [pod(f"{name}-{one}", one, gpus, **marks) for one in hosts]
    for each in pods:
        each["spec"]["nodeSelector"] = {HOSTNAME_LABEL: each["spec"]["nodeName"]}
    return [workload, *pods]


def pod(name, on, gpus, **metadata):
    spec = {"nodeName": on, "containers": [{"name": "main", "resources": {"requests": {GPU: str(gpus)}}}]}
    made = thing("Pod", name, "lab", api="v1", spec=spec, status={"phase": "Running"})
    return made | {"metadata": made["metadata"] | metadata}
