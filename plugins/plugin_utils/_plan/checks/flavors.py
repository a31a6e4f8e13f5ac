"""Flavors against the nodes. A snapshot without Nodes gives none of these findings."""

from __future__ import annotations

from collections.abc import Iterator
from difflib import get_close_matches

from ....module_utils._k8s.capacity import is_accelerator
from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.kinds import Ref, dig
from ....module_utils._k8s.node import barring_taints
from ....module_utils._k8s.wording import listing, nearest
from ..capacity import nominal_totals, on_demand
from ..hardware import Hardware
from ..maintenance import under_maintenance
from ..world import World

IF_AUTOSCALED = "If an autoscaler adds such nodes on demand, give the flavor `autoscaled: true`."


def flavors_without_nodes(world: World) -> Iterator[Finding]:
    elastic = on_demand(world).flavors
    for name in _flavors_in_use(world):
        if not world.hardware.of_flavor[name] and name not in elastic:
            yield Finding(
                "flavor-matches-no-node",
                "warning",
                f"ResourceFlavor/{name}",
                f"No node matches flavor {name}: {label_mismatch(world, name)}. "
                "Kueue still admits work on it, whose pods then cannot be scheduled.",
                f"Correct the flavor's nodeLabels. {IF_AUTOSCALED}",
            )


def missing_tolerations(world: World) -> Iterator[Finding]:
    hardware, objects = world.hardware, world.snapshot.named("ResourceFlavor")
    keys = nominal_totals(world, "ClusterQueue", "Cohort").keys() if hardware else ()
    resting = {*under_maintenance(world), *on_demand(world).remote}
    for name in (name for name in _flavors_in_use(world) if name not in resting):
        devices = [resource for of, resource in keys if of == name and is_accelerator(resource)]
        nodes = [
            node
            for node in hardware.of_flavor[name]
            if not devices or any(node.allocatable.get(device) for device in devices)
        ]
        blocked = barring_taints(objects[name], nodes)
        if devices and 0 < len(blocked) < len(nodes):
            # Where taints tell pools apart, the nodes that another flavor tolerates are that flavor's.
            for other in {of for of, resource in keys if resource in devices and of in objects and of != name}:
                theirs = [node for node in hardware.of_flavor[other] if node.name in blocked]
                for taken in {node.name for node in theirs} - barring_taints(objects[other], theirs).keys():
                    del blocked[taken]
        # A flavor for any node at all is not meant for the tainted ones.
        if blocked and (len(blocked) == len(nodes) or devices):
            names = sorted({str(taint) for taints in blocked.values() for taint in taints})
            yield Finding(
                "flavor-missing-toleration",
                "warning",
                f"ResourceFlavor/{name}",
                f"Flavor {name} does not tolerate the taint {listing(names)} on {listing(blocked)} "
                f"({len(blocked)} of its {len(nodes)} nodes). Admitted work holds quota but cannot be scheduled there.",
                "Add that toleration to the flavor, so that Kueue gives it to the pods that it admits.",
                extent=dict.fromkeys(blocked, 1),
            )


def resources_not_offered(world: World) -> Iterator[Finding]:
    hardware = world.hardware
    totals, elastic = nominal_totals(world, "ClusterQueue", "Cohort"), on_demand(world).flavors
    for name in _flavors_in_use(world):
        absent = [
            resource
            for (of, resource), nominal in totals.items()
            if of == name
            and nominal
            and resource not in world.installation.derived_resources
            and _is_meant_for_nodes(resource, hardware)
            and not hardware.offering(name, resource)
        ]
        nodes = hardware.of_flavor[name]
        offered = {one for node in nodes for one, n in node.allocatable.items() if absent and n and is_accelerator(one)}
        # A flavor with few labels selects other nodes while its own pool is at zero.
        if absent and nodes and (offered or name not in elastic):
            yield Finding(
                "resource-not-offered",
                "warning",
                f"ResourceFlavor/{name}",
                f"Flavor {name} has quota for {listing(absent)}, but its nodes offer "
                f"{listing(sorted(offered)) or 'no GPUs'}.",
                "Use the name that the nodes offer: time-slicing and MIG can change it. "
                "If they offer none, check the GPU operator.",
                extent=dict.fromkeys(absent, 1),
            )


def missing_topology_levels(world: World) -> Iterator[Finding]:
    for name in _flavors_in_use(world):
        topology = world.snapshot.get(Ref("Topology", "", world.flavors[name].topology))
        levels = [level["nodeLabel"] for level in dig(topology, "spec", "levels") or ()]
        nodes = world.hardware.of_flavor[name]
        lacking = {node.name: lacks for node in nodes if (lacks := [one for one in levels if one not in node.labels])}
        if lacking:
            labels = sorted({label for lacks in lacking.values() for label in lacks})
            yield Finding(
                "topology-level-missing",
                "warning",
                f"ResourceFlavor/{name}",
                f"The topology of flavor {name} needs the label {listing(labels)}, which is missing on "
                f"{listing(lacking)} ({len(lacking)} of its {len(nodes)} nodes). Kueue places nothing on such a node.",
                "Label the nodes, or take that level out of the Topology.",
                extent=dict.fromkeys(lacking, 1),
            )


def label_mismatch(world: World, flavor: str) -> str:
    """Why a flavor selects no node, with the nearest thing that the nodes do have."""
    nodes = world.hardware.nodes.values()
    for key, value in world.flavors[flavor].labels.items():
        node_by_value = {node.labels[key]: node.name for node in reversed(nodes) if key in node.labels}
        if not node_by_value:
            close = nearest(key, {label for node in nodes for label in node.labels})
            return f"none has the label {key}" + (f" (the closest is {close})" if close else "")
        if value not in node_by_value:
            close = nearest(value, node_by_value) or min(node_by_value)
            return f"it wants {key}={value}, and {node_by_value[close]} has the same key with the value {close}"
    return "none has all of its nodeLabels at once"


def _is_meant_for_nodes(resource: str, hardware: Hardware) -> bool:
    """A GPU, or a slip of the finger from something that the nodes offer."""
    slip = resource not in hardware.offered and bool(get_close_matches(resource, hardware.offered, cutoff=0.9))
    return is_accelerator(resource) or slip


def _flavors_in_use(world: World) -> list[str]:
    return [name for name in world.flavors if world.hardware and Ref("ResourceFlavor", "", name) in world.named_by]
