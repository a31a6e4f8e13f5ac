"""The nodes that a pod may be scheduled on, and the room on them. Nothing here costs pods times nodes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from ....module_utils._k8s.capacity import HOSTNAME_LABEL
from ....module_utils._k8s.kinds import Obj, dig
from ....module_utils._k8s.node import Node
from ....module_utils._k8s.selectors import Requirement, Toleration, untolerated
from ....module_utils._kueue.workload import PodSet
from ....module_utils._kueue.workload_objects import REQUIRED_AFFINITY
from ..._scheduler.requests import selects_labels
from ..hardware import Hardware

NODE_NAME = "metadata.name"  # the one field that an affinity can match; here it counts as a label
ANY_TAINT = (Toleration("", "Exists", "", ""),)
_SIGNIFICANT_BITS = 4

Requests = tuple[tuple[str, int], ...]
Affinity = tuple[tuple[Requirement, ...], ...]  # one of the terms must hold, if there is any


class Demand(NamedTuple):
    """What a pod needs of a node, whatever the amounts."""

    node_selector: tuple[tuple[str, str], ...]
    affinity: Affinity
    tolerations: tuple[Toleration, ...]
    resources: tuple[str, ...]


class Shape(NamedTuple):
    """A pod, as the scheduler of Kubernetes sees it."""

    demand: Demand
    requests: Requests

    @classmethod
    def of(cls, pod_set: PodSet, hardware: Hardware) -> Shape:
        requests = tuple((name, n) for name, n in pod_set.on_node if n and not hardware.is_counter(name))
        resources = tuple(name for name, _amount in requests)
        # Kueue reads neither an affinity's matchFields nor what a RuntimeClass adds to a pod when it is made.
        affinity = affinity_of(dig(pod_set.pod_spec, *REQUIRED_AFFINITY)) if pod_set.affinity else ()
        shape = cls(Demand(pod_set.node_selector, affinity, pod_set.tolerations, resources), requests)
        if added := hardware.runtimes.get(pod_set.pod_spec.get("runtimeClassName") or ""):
            labels = sorted((added.get("nodeSelector") or {}).items())
            return shape.given(labels, map(Toleration.of, added.get("tolerations") or ()))
        return shape

    def given(self, labels: Iterable[tuple[str, str]] = (), tolerations: Iterable[Toleration] = ()) -> Shape:
        selector, affinity, own, resources = self.demand
        return Shape(Demand((*selector, *labels), affinity, (*own, *tolerations), resources), self.requests)

    def pinned_to(self, host: str) -> Shape:
        selector = tuple((key, host if key == HOSTNAME_LABEL else value) for key, value in self.demand.node_selector)
        return self._replace(demand=self.demand._replace(node_selector=selector))

    def within(self, *affinities: Affinity) -> Shape:
        """Only on the nodes that these allow too."""
        terms = self.demand.affinity
        for affinity in affinities:
            terms = tuple(dict.fromkeys(tuple(dict.fromkeys((*a, *b))) for a in terms or ((),) for b in affinity))
        return self._replace(demand=self.demand._replace(affinity=terms)) if affinities else self


@dataclass(frozen=True, eq=False)
class Pool:
    nodes: tuple[Node, ...]

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(node.name for node in self.nodes)

    @cached_property
    def largest(self) -> dict[str, int]:
        most: dict[str, int] = {}
        for node in self.nodes:
            for resource, amount in node.allocatable.items():
                most[resource] = max(amount, most.get(resource, 0))
        return most

    def holds(self, requests: Requests, count: int) -> int:
        """How many of so many pods its nodes would hold if they were empty."""
        room = 0
        for node in self.nodes if _times(self.largest, requests, 1) else ():
            room += _times(node.allocatable, requests, count)
            if room >= count:
                return count
        return room


class NodePools:
    """Goes by each node's `taints`. Demands that the same nodes meet get the same Pool."""

    def __init__(self, nodes: Iterable[Node]) -> None:
        self.nodes = {node.name: replace(node, labels={**node.labels, NODE_NAME: node.name}) for node in nodes}
        self._by_label: dict[tuple[str, str], list[Node]] = {}
        for node in self.nodes.values():
            for label in node.labels.items():
                self._by_label.setdefault(label, []).append(node)
        self._by_demand: dict[Demand, Pool] = {}
        self._by_nodes: dict[tuple[Node, ...], Pool] = {}

    def pool(self, demand: Demand) -> Pool:
        if demand not in self._by_demand:
            nodes = tuple(
                node
                for node in self._candidates(demand)
                if all(map(node.allocatable.get, demand.resources))
                and selects(demand, node)
                and not untolerated(node.taints, demand.tolerations)
            )
            self._by_demand[demand] = self._by_nodes.setdefault(nodes, Pool(nodes))
        return self._by_demand[demand]

    def holds(self, shape: Shape, count: int = 1) -> int:
        return self.pool(shape.demand).holds(shape.requests, count)

    def _candidates(self, demand: Demand) -> Iterable[Node]:
        """Pods that name their nodes differ as often as there are nodes, so they must not look at them all."""
        choices = [self._by_label.get(label, []) for label in demand.node_selector]
        named = [min(self._named_by(term), key=_size, default=None) for term in demand.affinity]
        if named and None not in named:
            postings = [nodes for of_term in named for nodes in of_term or ()]
            if not choices or _size(postings) < min(map(len, choices)):
                return sorted({node for nodes in postings for node in nodes}, key=lambda node: node.name)
        fewest = min(choices, key=len, default=None)
        return self.nodes.values() if fewest is None else fewest

    def _named_by(self, term: tuple[Requirement, ...]) -> Iterator[list[list[Node]]]:
        for key, operator, values in term:
            if operator == "In":
                yield [self._by_label.get((key, value), []) for value in values]


class Room:
    """What is free on each node, as pods are put on the first that has room for them."""

    def __init__(self, nodes: Iterable[Node], used: Mapping[str, Mapping[str, int]]) -> None:
        self._free = {
            node.name: {name: n - used.get(node.name, {}).get(name, 0) for name, n in node.allocatable.items()}
            for node in nodes
        }
        self._full: dict[tuple[Pool, Requests], int] = {}

    def find(self, pool: Pool, requests: Requests, suits: Callable[[Node], object] = bool) -> str | None:
        # Room only shrinks, so the nodes that were too full for a slightly smaller pod need no second look.
        smaller = tuple((resource, _rounded_down(amount)) for resource, amount in requests)
        nodes, first = pool.nodes, self._full.get((pool, smaller), 0)
        while first < len(nodes) and not _times(self._free[nodes[first].name], smaller, 1):
            first += 1
        self._full[pool, smaller] = first
        others = (nodes[at] for at in range(first, len(nodes)))
        return next((node.name for node in others if _times(self._free[node.name], requests, 1) and suits(node)), None)

    def take(self, pool: Pool, requests: Requests, suits: Callable[[Node], object] = bool) -> str | None:
        if node := self.find(pool, requests, suits):
            for resource, amount in requests:
                self._free[node][resource] -= amount
        return node


def affinity_of(node_selector: Obj | None) -> Affinity:
    return tuple(
        tuple(map(Requirement.of, [*(term.get("matchExpressions") or ()), *(term.get("matchFields") or ())]))
        for term in dig(node_selector, "nodeSelectorTerms") or ()
    )


def selects(demand: Demand, node: Node) -> bool:
    return selects_labels(PodSet("", 1, (), None, demand.node_selector, demand.affinity), node.labels)


def _times(room: Mapping[str, int], requests: Requests, most: int) -> int:
    return max(min((room.get(resource, 0) // amount for resource, amount in requests), default=most), 0)


def _size(postings: list[list[Node]]) -> int:
    return sum(map(len, postings))


def _rounded_down(amount: int) -> int:
    dropped = max(amount.bit_length() - _SIGNIFICANT_BITS, 0)
    return amount >> dropped << dropped
