"""Placing a pod set group: one leader, which goes first, and its workers."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from ....module_utils._kueue.releases import Features
from .placement import Search, Shares, spread
from .room import Counts


class GroupShares(NamedTuple):
    workers: Shares
    leader: Shares


def place_group(counts: Counts, search: Search, features: Features) -> GroupShares | None:
    """Empty where an older Kueue counts on room that is not there, and ends up with no placement."""
    group, tree, depth = _Group(counts, search, features), counts.tree, search.depth
    while (whole := group.tightest(tree.at_depth[depth])) is None and search.may_rise and depth > 1:
        depth -= 1
    if whole is not None:
        shares: GroupShares | None = GroupShares({whole: search.pods}, {whole: 1})
    elif not search.may_spread or (shares := group.share_out(group.leader_first(tree.at_depth[depth]))) is None:
        return None
    for _lower in range(depth, len(tree.levels)):
        if shares is not None:
            shares = group.share_out(group.by_room(child for one in shares.workers for child in tree.children[one]))
    if shares is None:
        return GroupShares({}, {})
    return GroupShares({leaf: pods for leaf, pods in shares.workers.items() if pods}, shares.leader)


class _Group:
    def __init__(self, counts: Counts, search: Search, features: Features) -> None:
        self.counts, self.search, self.features = counts, search, features
        self.sign = 1 if search.fills_gaps else -1

    def beside_leader(self, domain: int) -> int:
        """How many workers Kueue takes it to hold, were the leader there too."""
        return self.counts.pods[domain] - self._displaced(domain)

    def _displaced(self, domain: int) -> int:
        children = () if self.features.leader_takes_room else self.counts.tree.children[domain]
        # One node without room for the leader used to make it look free of charge.
        return min(map(self._displaced, children)) if children else self.counts.displaced.get(domain, 0)

    def tightest(self, domains: Iterable[int]) -> int | None:
        needed, pods, hosts = self.search.pods, self.counts.pods, self.counts.displaced
        exact = self.features.leader_goes_where_it_fits
        large = [one for one in domains if pods[one] >= needed and (one in hosts or not exact)]
        ranks = [(self.beside_leader(one), one not in hosts, one) for one in large]
        best = min((rank for rank in ranks if rank[0] >= needed), default=None)
        return best[2] if best and best[2] in hosts else None

    def leader_first(self, domains: Iterable[int]) -> list[int]:
        hosts = self.counts.displaced
        return sorted(domains, key=lambda one: (one not in hosts, self.sign * self.beside_leader(one), one))

    def by_room(self, domains: Iterable[int]) -> list[int]:
        return sorted(domains, key=lambda one: (self.sign * self.counts.pods[one], one))

    def share_out(self, in_turn: list[int]) -> GroupShares | None:
        """Workers fill the domains in turn until one of them takes the leader. The rest are spread as usual."""
        needed, hosts, exact = self.search.pods, self.counts.displaced, self.features.leader_goes_where_it_fits
        if exact:
            spare = sum(self.counts.pods[one] for one in in_turn) - needed
            first = next((one for one in in_turn if one in hosts and hosts[one] <= spare), None)
            in_turn = sorted(in_turn, key=lambda one: one != first)
        workers: Shares = {}
        for position, turn in enumerate(in_turn):
            domain = turn
            if turn in hosts and self.beside_leader(turn) >= needed and not self.search.fills_gaps:
                others = (one for one in in_turn[position:] if one in hosts or not exact)
                domain = min((one for one in others if self.beside_leader(one) >= needed), key=self.beside_leader)
            workers[domain] = min(needed, self.beside_leader(domain))
            needed -= workers[domain]
            if domain in hosts:
                rest = spread(self.counts.ranked(in_turn[position + 1 :]), needed, self.search.fills_gaps)
                return GroupShares(workers | rest, {domain: 1}) if sum(rest.values()) == needed else None
        return None
