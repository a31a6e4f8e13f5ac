"""The domains of one flavor's topology: its blocks, racks and hosts, as a tree."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ....module_utils._k8s.capacity import HOSTNAME_LABEL
from ....module_utils._k8s.node import Node
from ....module_utils._k8s.selectors import Requirement, Toleration, untolerated
from ....module_utils._kueue.topology import domain_name

Amounts = tuple[tuple[str, int], ...]  # by resource, without zeros
ROOT = 0
_USUAL_POD_LIMIT = 110  # for a Node that was written by hand


class NodeFilter(NamedTuple):
    """Which nodes a pod may use. The fields are those of a PodSet."""

    tolerations: tuple[Toleration, ...]
    node_selector: tuple[tuple[str, str], ...]
    affinity: tuple[tuple[Requirement, ...], ...]
    node_fields: tuple[tuple[Requirement, ...], ...]

    def admits(self, node: Node) -> bool:
        labels, fields = node.labels, {"metadata.name": node.name}
        if untolerated(node.all_taints, self.tolerations) or any(labels.get(k) != v for k, v in self.node_selector):
            return False
        terms = zip(self.affinity, self.node_fields or [()] * len(self.affinity), strict=True)
        return not self.affinity or any(
            (on_labels or on_fields)
            and all(each.matches(labels) for each in on_labels)
            and all(each.matches(fields) for each in on_fields)
            for on_labels, on_fields in terms
        )


class DomainTree:
    """Never altered. The root has depth 0, and each depth is numbered in order of label values, as ties are broken."""

    def __init__(self, levels: tuple[str, ...], nodes: Iterable[Node]) -> None:
        self.levels = levels
        self.has_hosts = levels[-1] == HOSTNAME_LABEL
        by_path: dict[tuple[str, ...], list[Node]] = {}
        for node in nodes:
            by_path.setdefault(tuple([node.labels[level] for level in levels]), []).append(node)
        self.paths: list[tuple[str, ...]] = [()]
        self.at_depth = [range(1)]
        for depth in range(1, len(levels) + 1):
            self.paths += sorted({path[:depth] for path in by_path})
            self.at_depth.append(range(self.at_depth[-1].stop, len(self.paths)))
        number = {path: domain for domain, path in enumerate(self.paths)}
        self.parent = [number[path[:-1]] for path in self.paths]
        self.children: list[list[int]] = [[] for _path in self.paths]
        for domain in range(1, len(self.paths)):
            self.children[self.parent[domain]].append(domain)
        self.nodes = {leaf: by_path[self.paths[leaf]] for leaf in self.at_depth[-1]}
        self.allocatable = {leaf: _allocatable(of_leaf) for leaf, of_leaf in self.nodes.items()}
        self.leaf_named = {self.name(leaf): leaf for leaf in self.nodes}
        self.leaf_of_node = {node.name: leaf for leaf, of_leaf in self.nodes.items() for node in of_leaf}
        self._admitted: dict[NodeFilter, frozenset[int]] = {}

    def name(self, domain: int) -> str:
        return domain_name(self.levels, self.paths[domain]) if domain != ROOT else ""

    def depth_of(self, level: str) -> int:
        return self.levels.index(level) + 1

    def ancestor(self, domain: int, depth: int) -> int:
        while len(self.paths[domain]) > depth:
            domain = self.parent[domain]
        return domain

    def leaves(self, domain: int) -> Iterator[int]:
        if domain in self.nodes:
            yield domain
        for child in self.children[domain]:
            yield from self.leaves(child)

    def admitted_by(self, node_filter: NodeFilter) -> frozenset[int]:
        """Kueue looks at a node's taints and labels only if hosts are the lowest level."""
        if node_filter not in self._admitted:
            leaves = (leaf for leaf, nodes in self.nodes.items() if not self.has_hosts or node_filter.admits(nodes[0]))
            self._admitted[node_filter] = frozenset(leaves)
        return self._admitted[node_filter]


def with_a_pod(requests: Iterable[tuple[str, int]]) -> Amounts:
    """A pod also takes one of its node's `pods`."""
    return (*[each for each in requests if each[1] and each[0] != "pods"], ("pods", 1))


def _allocatable(nodes: list[Node]) -> dict[str, int]:
    total: Counter[str] = Counter()
    for node in nodes:
        total.update({"pods": _USUAL_POD_LIMIT, **node.allocatable})
    return dict(total)
