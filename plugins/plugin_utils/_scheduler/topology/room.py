"""What is free in each domain of a flavor, and how many pods of one kind that holds.

The counts follow each change of one leaf up the tree, so that placing a workload takes no pass over the nodes.
"""

from __future__ import annotations

from bisect import bisect_left, insort
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from .domains import Amounts, DomainTree, NodeFilter

Rank = tuple[int, int, int]  # a domain's slices, its pods, and its number

_MOST_COUNTED = 1_000_000  # domains, over all kinds of pod; it bounds the memory
_CHANGES_PER_DOMAIN = 50  # after so many, counting anew is cheaper than keeping them


class PodKind(NamedTuple):
    """All that decides how many pods a domain holds."""

    requests: Amounts
    node_filter: NodeFilter
    slice_sizes: tuple[int, ...]  # by depth: a domain there takes its pods in multiples of this
    slice_depth: int  # where the outermost slices must be whole; the lowest depth if there are none
    leader: Amounts = ()  # the requests of one more pod that goes with them


class Room:
    def __init__(self, tree: DomainTree, free: Mapping[int, Mapping[str, int]]) -> None:
        self.tree = tree
        self.free = dict(free)  # by leaf; each is replaced and never altered, so that rooms can share them
        self._changed: list[int] = []
        self._counts: dict[PodKind, Counts] = {}

    def take(self, leaf: int, requests: Amounts, pods: int) -> None:
        """A negative number of pods gives room back."""
        free = self.free[leaf] = dict(self.free[leaf])
        for resource, amount in requests:
            free[resource] = free.get(resource, 0) - amount * pods
        if self._counts:
            self._changed.append(leaf)
            if len(self._changed) > _CHANGES_PER_DOMAIN * len(self.tree.paths):
                self._changed, self._counts = [], {}

    def counts(self, kind: PodKind) -> Counts:
        counts = self._counts.get(kind)
        if counts is None:
            if len(self._counts) * len(self.tree.paths) > _MOST_COUNTED:
                del self._counts[next(iter(self._counts))]
            counts = self._counts[kind] = Counts(self.tree, kind)
            counts.update(self.free, self.free)
        elif counts.seen < len(self._changed):
            counts.update(set(self._changed[counts.seen :]), self.free)
        counts.seen = len(self._changed)
        return counts

    def part(self, domains: Iterable[int]) -> Room:
        """A copy that has only these domains."""
        whole = self.tree
        tree = DomainTree(
            whole.levels, [node for one in domains for leaf in whole.leaves(one) for node in whole.nodes[leaf]]
        )
        return Room(tree, {leaf: self.free[whole.leaf_named[name]] for name, leaf in tree.leaf_named.items()})


class Counts:
    def __init__(self, tree: DomainTree, kind: PodKind) -> None:
        self.tree, self.kind = tree, kind
        self.pods = [0] * len(tree.paths)
        self.slices = [0] * len(tree.paths)
        self.displaced: dict[int, int] = {}  # where the leader fits: the fewest other pods that it takes the place of
        self.seen = 0
        self._admitted = tree.admitted_by(kind.node_filter)
        self._of_depth: dict[int, list[Rank]] = {}
        self._of_children: dict[int, list[Rank]] = {}

    def at_depth(self, depth: int) -> list[Rank]:
        """Sorted, as the next is too. Not to be altered."""
        if depth not in self._of_depth:
            self._of_depth[depth] = self.ranked(self.tree.at_depth[depth])
        return self._of_depth[depth]

    def below(self, domains: Collection[int]) -> list[Rank]:
        for domain in domains:
            if domain not in self._of_children:
                self._of_children[domain] = self.ranked(self.tree.children[domain])
        lists = [self._of_children[domain] for domain in domains]
        return lists[0] if len(lists) == 1 else sorted([rank for ranks in lists for rank in ranks])

    def ranked(self, domains: Iterable[int]) -> list[Rank]:
        return sorted([(self.slices[domain], self.pods[domain], domain) for domain in domains])

    def update(self, leaves: Iterable[int], free: Mapping[int, Mapping[str, int]]) -> None:
        requests, leaves = self.kind.requests, self._admitted.intersection(leaves)
        for leaf in leaves:
            pods = fitting(requests, free[leaf])
            if pods != self.pods[leaf]:
                self._recount(leaf, pods)
        if self.kind.leader:
            self._seat_leader(leaves, free)

    def _recount(self, domain: int, pods: int) -> None:
        sizes, slice_depth, parents = self.kind.slice_sizes, self.kind.slice_depth, self.tree.parent
        more_slices = 0
        for depth in range(len(sizes) - 1, -1, -1):
            old, parent = (self.slices[domain], self.pods[domain], domain), parents[domain]
            slices = pods // sizes[depth] if depth >= slice_depth else old[0] + more_slices
            self.slices[domain], self.pods[domain] = slices, pods
            for ranks in (self._of_depth.get(depth), self._of_children.get(parent)) if depth else ():
                if ranks is not None:
                    del ranks[bisect_left(ranks, old)]
                    insort(ranks, (slices, pods, domain))
            more_slices = slices - old[0]
            # What does not make up an inner slice is of no use to the domain above.
            domain, pods = (
                parent,
                self.pods[parent] + (more_slices * sizes[depth] if depth > slice_depth else pods - old[1]),
            )

    def _seat_leader(self, leaves: Iterable[int], free: Mapping[int, Mapping[str, int]]) -> None:
        tree, leader, displaced, changed = self.tree, self.kind.leader, self.displaced, set[int]()
        for leaf in leaves:
            was = displaced.pop(leaf, None)
            if fitting(leader, free[leaf]):
                rest = {**free[leaf], **{resource: free[leaf][resource] - amount for resource, amount in leader}}
                displaced[leaf] = self.pods[leaf] - fitting(self.kind.requests, rest)
            if displaced.get(leaf) != was:
                changed.add(leaf)
        for _depth in tree.levels[1:]:
            changed = {tree.parent[domain] for domain in changed}
            for domain in changed:
                displaced.pop(domain, None)
                if below := [displaced[child] for child in tree.children[domain] if child in displaced]:
                    displaced[domain] = min(below)


def fitting(requests: Amounts, free: Mapping[str, int]) -> int:
    return max(0, min([free.get(resource, 0) // amount for resource, amount in requests]))
