"""What a change does to the nodes, and to the flavors that send pods to them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property

from ....module_utils._k8s.node import CORDON, NOT_READY, Node
from ....module_utils._k8s.selectors import BLOCKING_EFFECTS, Taint, untolerated
from ....module_utils._k8s.wording import listing
from ....module_utils._kueue.workload import Workload, job_of_key
from ..world import World
from .node_pools import Demand, NodePools, Pool, Shape, selects


class NodeChange:
    def __init__(self, before: World, after: World) -> None:
        self.before, self.after = before, after
        self._losses: dict[tuple[Pool, Pool], list[str]] = {}
        self._causes: dict[tuple[Demand, Demand], str] = {}

    def __bool__(self) -> bool:
        """Whether any pod could have fewer nodes, or other ones."""
        return bool(self.flavors or self.narrows) and bool(self.before.hardware)

    @cached_property
    def flavors(self) -> set[str]:
        """Those that give pods other node labels or tolerations, or are gone."""
        old, new = (
            {name: (flavor.labels, flavor.tolerations) for name, flavor in world.flavors.items()}
            for world in (self.before, self.after)
        )
        return {name for name in old if old[name] != new.get(name)}

    @cached_property
    def narrows(self) -> bool:
        if not self._pairs:
            return self._touches_nodes and bool(self.before.hardware)
        relabelled = any(old.labels != new.labels for old, new in self._pairs)
        return bool(self.gained or self.shrunk or relabelled or len(self._pairs) < len(self.before.hardware.nodes))

    @cached_property
    def gained(self) -> dict[str, list[Taint]]:
        """The new taints that keep pods off, by node."""
        gains = (
            (new.name, [one for one in _taints(new) if one.effect in BLOCKING_EFFECTS and one not in _taints(old)])
            for old, new in self._pairs
        )
        return {name: taints for name, taints in gains if taints}

    @cached_property
    def failed(self) -> set[str]:
        """The nodes that go, or stop being ready. Their pods end."""
        if not self._touches_nodes:
            return set()
        gone = self.before.hardware.nodes.keys() - self.after.hardware.nodes.keys()
        return gone | {new.name for old, new in self._pairs if old.ready and not new.ready}

    @cached_property
    def shrunk(self) -> dict[str, list[str]]:
        """The resources of which a node offers less."""
        losses = (
            (new.name, [name for name, amount in old.allocatable.items() if new.allocatable.get(name, 0) < amount])
            for old, new in self._pairs
        )
        return {name: resources for name, resources in losses if resources}

    @cached_property
    def newcomers(self) -> list[Workload]:
        """The cluster's work that only the change gets admitted. The jobs of the input are not written."""
        earlier, snapshot = self.before.workloads, self.before.snapshot
        return [
            one
            for one in self.after.reserving
            if (not earlier[one.key].admission if one.key in earlier else snapshot.get(job_of_key(one.key)))
        ]

    @cached_property
    def lasting(self) -> tuple[NodePools, NodePools]:
        """Before and after, once the nodes that now start, ail or drain are back. The change's own cordons stay."""
        return self._pools(lambda node: node.taints, lambda node: (*node.taints, *self.gained.get(node.name, ())))

    @cached_property
    def present(self) -> tuple[NodePools, NodePools]:
        """Before and after, with those nodes as they are."""
        return self._pools(_taints, _taints)

    def lost(self, was: Pool, will: Pool) -> list[str]:
        """The nodes of a pool that are not in the later one, or offer less."""
        if (was, will) not in self._losses:
            names = (node.name for node in was.nodes)
            self._losses[was, will] = [name for name in names if name not in will.names or name in self.shrunk]
        return self._losses[was, will]

    def cause(self, was: Shape, will: Shape) -> str:
        """Why such pods lose nodes, as a clause."""
        demands = was.demand, will.demand
        if demands not in self._causes:
            before, after = self.lasting
            lost = self.lost(before.pool(was.demand), after.pool(will.demand))
            self._causes[demands] = self._cause(
                will.demand, [after.nodes[name] for name in lost if name in after.nodes]
            )
        return self._causes[demands]

    def _cause(self, demand: Demand, nodes: list[Node]) -> str:
        taints = {taint for node in nodes for taint in untolerated(node.taints, demand.tolerations)}
        less = {name for node in nodes for name in self.shrunk.get(node.name, ()) if name in demand.resources}
        own = taints - {CORDON, NOT_READY}
        causes = {
            f"they do not tolerate {listing(sorted(map(str, own)))}": own,
            "their nodes are cordoned": CORDON in taints,
            "their nodes are not ready": NOT_READY in taints,
            "their node selector no longer matches the nodes": not all(selects(demand, node) for node in nodes),
            f"their nodes offer less {listing(sorted(less))}": less,
        }
        return ", and ".join(cause for cause, holds in causes.items() if holds) or "their nodes are gone"

    @cached_property
    def _touches_nodes(self) -> bool:
        return self.before.snapshot.of("Node") is not self.after.snapshot.of("Node")

    @cached_property
    def _pairs(self) -> list[tuple[Node, Node]]:
        if not self._touches_nodes:
            return []
        old = self.before.hardware.nodes
        return [(old[name], node) for name, node in self.after.hardware.nodes.items() if name in old]

    def _pools(self, *taints_of: Callable[[Node], Iterable[Taint]]) -> tuple[NodePools, NodePools]:
        before, after = (
            NodePools(replace(node, taints=tuple(taints(node))) for node in world.hardware.nodes.values())
            for world, taints in zip((self.before, self.after), taints_of, strict=True)
        )
        return before, after


def _taints(node: Node) -> tuple[Taint, ...]:
    """Kubernetes taints a node that is not ready, which one that was written by hand may not show."""
    return node.all_taints if node.ready or NOT_READY in node.all_taints else (*node.all_taints, NOT_READY)
