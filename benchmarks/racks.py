"""A cluster with a topology, in which every queue is held and full of waiting work."""

from __future__ import annotations

from typing import Any

from benchmarks.work import GPU
from plugins.module_utils._k8s.capacity import HOSTNAME_LABEL
from plugins.module_utils._k8s.kinds import OWNER_LABEL, Obj
from tests.live.manifests import kueue_object, pod_set, resource_group, team, workload
from tests.sandbox.objects import node

BLOCK, RACK = "example.com/block", "example.com/rack"
LEVELS = (BLOCK, RACK, HOSTNAME_LABEL)
WORKLOADS_OF_NODE, WORKLOADS_OF_TEAM = 4, 100
_NODES_OF_RACK, _RACKS_OF_BLOCK, _GPUS_OF_NODE, _TEAMS_OF_COHORT = 10, 5, 8, 10


def _pods(count: int, gpus: int, name: str = "main", **request: Any) -> Obj:
    return pod_set({GPU: gpus, "cpu": 2 * gpus}, count, name) | {"topologyRequest": request}


def _mix(levels: tuple[str, ...]) -> list[list[Obj]]:
    """Twenty workloads, which ask for 38 GPUs. Their five nodes have 40."""
    near, wide, group = levels[-2], levels[0], {"required": RACK, "podSetGroupName": "replica"}
    # A group takes a pass over the nodes of its domain, which is only cheap in a rack.
    replica = [_pods(1, 1, "leader", **group), _pods(2, 2, "workers", **group)] if RACK in levels else [_pods(5, 1)]
    return [
        *[[_pods(1, 1)]] * 9,
        *[[_pods(1, 1, unconstrained=True)]] * 4,
        *[[_pods(1, 2, required=HOSTNAME_LABEL)]] * 2,
        *[[_pods(2, 1, preferred=near)]] * 2,
        [_pods(2, 4, required=near)],
        [_pods(4, 1, required=wide, podSetSliceRequiredTopology=HOSTNAME_LABEL, podSetSliceSize=2)],
        replica,
    ]


def configuration(workloads: int, levels: tuple[str, ...], held: bool) -> list[Obj]:
    share = WORKLOADS_OF_TEAM // WORKLOADS_OF_NODE * _GPUS_OF_NODE
    quota = resource_group({"gpu": {GPU: {"nominalQuota": str(share)}, "cpu": {"nominalQuota": str(2 * share)}}})
    preemption = {"reclaimWithinCohort": "Any", "withinClusterQueue": "LowerPriority"}
    objects = [
        kueue_object("Topology", "fabric", levels=[{"nodeLabel": level} for level in levels]),
        kueue_object("ResourceFlavor", "gpu", nodeLabels={"nvidia.com/gpu.present": "true"}, topologyName="fabric"),
    ]
    for number in range(max(1, workloads // WORKLOADS_OF_TEAM)):
        cohort, policy = f"cohort-{number // _TEAMS_OF_COHORT}", "Hold" if held else "None"
        objects += team(
            f"team-{number}", cohortName=cohort, resourceGroups=[quota], preemption=preemption, stopPolicy=policy
        )
    for obj in objects:
        obj["metadata"]["labels"] = obj["metadata"].get("labels", {}) | {OWNER_LABEL: "default"}
    return objects


def nodes(count: int, blocks: int = 0) -> list[Obj]:
    """With so many `blocks`, those grow with the cluster. Otherwise their number does."""
    made = []
    for number in range(count):
        rack = number // _NODES_OF_RACK
        labels = {RACK: f"rack-{rack}", BLOCK: f"block-{rack % blocks if blocks else rack // _RACKS_OF_BLOCK}"}
        made.append(node(f"node-{number}", gpus=_GPUS_OF_NODE, labels=labels))
    return made


def waiting(workloads: int, levels: tuple[str, ...]) -> list[Obj]:
    mix, teams, made = _mix(levels), max(1, workloads // WORKLOADS_OF_TEAM), []
    for number in range(workloads):
        turn, owner = divmod(number, teams)
        obj = workload(f"job-{turn}", f"team-{owner}", mix[(7 * turn + owner) % len(mix)], priority=turn % 3)
        obj["metadata"]["creationTimestamp"] = (
            f"2026-01-01T{number // 3600:02}:{number // 60 % 60:02}:{number % 60:02}Z"
        )
        made.append(obj)
    return made
