"""Cohort trees and their quota arithmetic."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from .specs import IMPLICIT_COHORT, UNLIMITED, FlavorResource, QuotaSpec

Usage = Mapping[FlavorResource, int]


class ResourceNode:
    """The quota and the usage of one flavor and resource, in one ClusterQueue or cohort."""

    __slots__ = ("height", "key", "local_quota", "max_usage", "parent", "potential_available", "subtree_quota", "usage")

    def __init__(self, key: FlavorResource, parent: ResourceNode | None, height: int) -> None:
        self.key = key
        self.parent = parent
        self.height = height
        self.subtree_quota = 0  # its nominal quota and all that its children lend
        self.local_quota = 0  # the part of that which its lendingLimit holds back
        self.max_usage = UNLIMITED  # the subtree quota and the borrowingLimit
        self.potential_available: int = parent.potential_available if parent else 0  # were the tree idle
        self.usage = 0  # for a cohort: what its children use beyond their local quotas

    def add_usage(self, amount: int) -> None:
        node: ResourceNode | None = self
        while node is not None and amount:
            before = node.usage - node.local_quota
            node.usage += amount
            after = before + amount
            amount = (after if after > 0 else 0) - (before if before > 0 else 0)
            node = node.parent

    def available(self) -> int:
        """What more it could use now; negative after a cut below usage."""
        node, below_limits, held_back = self, UNLIMITED, 0
        while node.parent is not None:
            below_limit = held_back + node.max_usage - node.usage
            if below_limit < below_limits:
                below_limits = below_limit
            if node.local_quota > node.usage:
                held_back += node.local_quota - node.usage
            node = node.parent
        available = held_back + node.subtree_quota - node.usage
        return available if available < below_limits else below_limits

    def lowest_subtree_that_fits(self, amount: int) -> ResourceNode | None:
        """The first node on the way to the root whose subtree quota has room for this much more."""
        node: ResourceNode | None = self
        while node is not None and node.usage + amount > node.subtree_quota:
            if node.local_quota > node.usage:
                amount -= node.local_quota - node.usage
            node = node.parent
        return node


class Node:
    """A ClusterQueue or a cohort."""

    def __init__(self, name: str, spec: QuotaSpec) -> None:
        self.name = name
        self.spec = spec
        self.parent: Node | None = None
        self.children: list[Node] = []
        self.height = 0
        self.resources: dict[FlavorResource, ResourceNode] = {}
        self.listed: list[ResourceNode] = []  # those that it or a descendant has a quota for, if only of zero
        self.lendable: dict[str, int] = {}  # by resource: what its children could use in all

    def resource(self, key: FlavorResource) -> ResourceNode:
        if key not in self.resources:
            above = None
            for node in reversed(self.path()):
                if key not in node.resources:
                    node.resources[key] = ResourceNode(key, above, node.height)
                above = node.resources[key]
        return self.resources[key]

    def add_usage(self, usage: Usage, sign: int = 1) -> None:
        for key, amount in usage.items():
            (self.resources.get(key) or self.resource(key)).add_usage(sign * amount)

    def borrows(self, keys: Iterable[FlavorResource]) -> bool:
        for key in keys:
            node = self.resources.get(key)
            if node is not None and node.usage > node.subtree_quota:
                return True
        return False

    def path(self) -> list[Node]:
        """Itself and its ancestors, upwards."""
        path = [self]
        while path[-1].parent is not None:
            path.append(path[-1].parent)
        return path

    def subtree(self) -> list[Node]:
        """Itself and its descendants, parents before their children."""
        nodes = [self]
        for node in nodes:
            nodes += node.children
        return nodes


def ancestors(cohort: str, cohorts: Mapping[str, QuotaSpec]) -> list[str]:
    """That cohort and those above it, each once even in a cycle."""
    path: dict[str, None] = {}
    while cohort and cohort not in path:
        path[cohort] = None
        cohort = cohorts.get(cohort, IMPLICIT_COHORT).parent
    return list(path)


def cycle_above(cohort: str, cohorts: Mapping[str, QuotaSpec]) -> tuple[str, ...]:
    """The cycle of cohorts that this one is in or below, if any. Nothing keeps one out of a cluster."""
    path = ancestors(cohort, cohorts)
    repeated = path and cohorts.get(path[-1], IMPLICIT_COHORT).parent
    return tuple(path[path.index(repeated) :]) if repeated else ()


def join_cohorts(queues: Iterable[Node], cohorts: Mapping[str, QuotaSpec]) -> list[Node]:
    """Puts queues under their cohorts, and returns the roots. A queue below a cycle stands alone."""
    nodes: list[Node] = []
    by_name: dict[str, Node] = {}

    def attach(node: Node, parent: str) -> None:
        nodes.append(node)
        while parent:
            known = parent in by_name
            if not known:
                by_name[parent] = Node(parent, cohorts.get(parent, IMPLICIT_COHORT))
                nodes.append(by_name[parent])
            cohort = node.parent = by_name[parent]
            cohort.children.append(node)
            node, parent = cohort, "" if known else cohort.spec.parent

    for queue in queues:
        attach(queue, "" if cycle_above(queue.spec.parent, cohorts) else queue.spec.parent)
    # A cohort without queues still adds its quota to its parent's.
    for name, spec in sorted(cohorts.items()):
        if name not in by_name and not cycle_above(name, cohorts):
            by_name[name] = Node(name, spec)
            attach(by_name[name], spec.parent)
    return [node for node in nodes if node.parent is None]


def add_up_quotas(root: Node) -> None:
    """Once for each tree, before any usage is added."""
    nodes = root.subtree()
    for node in reversed(nodes):
        for key, stated in node.spec.quotas.items():
            quota = node.resource(key)
            quota.subtree_quota += stated.nominal
            if stated.lending_limit is not None:
                quota.local_quota = max(0, quota.subtree_quota - stated.lending_limit)
            if stated.borrowing_limit is not None:
                quota.max_usage = quota.subtree_quota + stated.borrowing_limit
        node.listed = list(node.resources.values())
        for quota in node.listed:
            if quota.parent:
                quota.parent.subtree_quota += quota.subtree_quota - quota.local_quota
    for node in nodes:
        for quota in node.listed:
            if quota.parent:
                quota.potential_available = min(quota.max_usage, quota.local_quota + quota.parent.potential_available)
            else:
                quota.potential_available = quota.subtree_quota
        if node.children:
            for key in root.resources:
                node.lendable[key[1]] = node.lendable.get(key[1], 0) + node.resource(key).potential_available
