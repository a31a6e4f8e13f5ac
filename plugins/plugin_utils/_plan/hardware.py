"""The nodes of a cluster, as flavors and pods see them."""

from __future__ import annotations

from ...module_utils._k8s.capacity import is_accelerator, nodes_of
from ...module_utils._k8s.node import Node
from ...module_utils._k8s.snapshot import Snapshot


class Hardware:
    """False where the snapshot has no Nodes, and so says nothing about capacity."""

    def __init__(self, snapshot: Snapshot) -> None:
        objects = [node for _ref, node in sorted(snapshot.of("Node").items())]
        self.nodes = {node.name: node for node in map(Node.of, objects)}
        self.offered = {resource for node in self.nodes.values() for resource, n in node.allocatable.items() if n}
        self.runtimes = {name: obj.get("scheduling") or {} for name, obj in snapshot.named("RuntimeClass").items()}
        self.of_flavor = {
            name: [self.nodes[node["metadata"]["name"]] for node in nodes_of(flavor, objects)]
            for name, flavor in sorted(snapshot.named("ResourceFlavor").items())
        }

    def __bool__(self) -> bool:
        return bool(self.nodes)

    def offering(self, flavor: str, resource: str) -> list[Node]:
        return [node for node in self.of_flavor.get(flavor, ()) if node.allocatable.get(resource)]

    def allocatable(self, flavor: str, resource: str) -> int:
        return sum(node.allocatable[resource] for node in self.offering(flavor, resource))

    def is_counter(self, resource: str) -> bool:
        """Sites put quota on things that no node offers, such as licences. A GPU that none offers is a fault."""
        return resource not in self.offered and not is_accelerator(resource)
