"""The GPUs that the nodes have, and those of them that Kueue's work cannot get."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable

from ...module_utils._k8s.capacity import is_accelerator
from ...module_utils._k8s.kinds import Obj, Ref, dig
from ...module_utils._k8s.node import Node
from ...module_utils._k8s.quantity import amount_of
from .._plan.capacity import capacity_of
from .._plan.world import World

NODE_FIGURES = ("on_nodes", "usable", "outside_kueue", "dead", "cordoned", "slices")


class Inventory:
    """on_nodes = usable + outside_kueue + dead + cordoned"""

    def __init__(self, world: World) -> None:
        self._world, self._hardware = world, world.hardware

    def of_flavor(self, flavor: str | None, resource: str) -> Obj:
        hardware = self._hardware
        # A node that has lost all its GPUs offers none.
        emptied = [node for node in hardware.of_flavor.get(flavor or "", ()) if not node.allocatable.get(resource)]
        figures = self._figures([*hardware.reached(flavor or "", resource), *emptied], resource)
        return figures if flavor else dict.fromkeys(NODE_FIGURES)

    def of_cluster(self, resource: str) -> Obj:
        """Each node counts once, whether it is in several flavors or in none."""
        return self._figures(self._hardware.nodes.values(), resource)

    def holder_rows(self, resources: Collection[str]) -> list[Obj]:
        rows = [
            {"job": job, "resource": resource, "gpus": gpus}
            for resource in resources
            for job, gpus in self._held(self._hardware.nodes.values(), resource).items()
        ]
        return sorted(rows, key=lambda row: (-row["gpus"], row["job"], row["resource"]))

    def node_rows(self, resources: Collection[str]) -> list[Obj]:
        rows = [
            {"node": node.name, "state": state, "resource": resource, "gpus": gpus}
            for node in self._hardware.nodes.values()
            for resource in resources
            for state, gpus in self._unavailable(node, resource).items()
            if gpus
        ]
        return sorted(rows, key=lambda row: (row["state"] == "cordoned", -row["gpus"]))

    def _figures(self, nodes: Collection[Node], resource: str) -> Obj:
        """Null where the nodes say nothing: they were not read, or the resource is a device of DRA or a charge."""
        installed = {node: self._installed(node, resource) for node in nodes}
        is_derived = resource in self._world.installation.derived_resources and not any(installed.values())
        if not self._hardware or is_derived:
            return dict.fromkeys(NODE_FIGURES)
        lost: Counter[str] = Counter()
        for node in nodes:
            lost.update(self._unavailable(node, resource))
        held = sum(self._held(nodes, resource).values())
        return {
            "on_nodes": sum(installed.values()),
            "usable": sum(installed.values()) - lost.total() - held,
            "outside_kueue": held if self._world.snapshot.lists_pods and is_accelerator(resource) else None,
            "dead": lost.total() - lost["cordoned"],
            "cordoned": lost["cordoned"],
            "slices": sum(count for node, count in installed.items() if _is_sliced(node, resource)),
        }

    def _held(self, nodes: Iterable[Node], resource: str) -> dict[str, int]:
        return capacity_of(self._world, (node for node in nodes if node.allocatable.get(resource)), resource).held

    def _installed(self, node: Node, resource: str) -> int:
        capacity = dig(self._world.snapshot.get(Ref("Node", "", node.name)), "status", "capacity", resource)
        return max(amount_of(resource, capacity or 0), node.allocatable.get(resource, 0))

    def _unavailable(self, node: Node, resource: str) -> dict[str, int]:
        """By state. A device plugin takes an unhealthy GPU out of `allocatable`, and leaves it in `capacity`."""
        installed, offered = self._installed(node, resource), node.allocatable.get(resource, 0)
        if not node.ready:
            return {"not_ready": installed}
        return {"unhealthy": installed - offered, "cordoned": 0 if node.is_schedulable else offered}


def _is_sliced(node: Node, resource: str) -> bool:
    """By time, or by MIG with its strategy `single`, which offers slices under the name of whole GPUs."""
    replicas = node.labels.get("nvidia.com/gpu.replicas", "")
    is_shared = replicas.isdecimal() and int(replicas) > 1
    is_mig = "-MIG-" in node.labels.get("nvidia.com/gpu.product", "")
    return resource.startswith("nvidia.com/gpu") and (is_shared or is_mig)
