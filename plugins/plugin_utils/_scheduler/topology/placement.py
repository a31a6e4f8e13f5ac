"""Which domains a pod set gets.

It goes to the fullest domain that holds it whole, as low in the tree as it asks for. From there down, each level
gives it as few domains as it can, or else fills the smallest gaps first.
"""

from __future__ import annotations

from bisect import bisect_left
from typing import NamedTuple

from .domains import ROOT
from .room import Counts, Rank

Shares = dict[int, int]  # by domain


class Search(NamedTuple):
    pods: int
    depth: int  # where it looks first
    may_rise: bool  # to the depths above
    may_spread: bool  # over several domains of the last depth that it tries
    fills_gaps: bool


def place(counts: Counts, search: Search) -> Shares | None:
    """The pods of each leaf."""
    sizes, slice_depth = counts.kind.slice_sizes, counts.kind.slice_depth
    needed, depth = search.pods // sizes[0], search.depth
    if counts.slices[ROOT] < needed or not counts.tree.nodes:
        return None
    while (whole := _tightest(counts.at_depth(depth), needed)) is None and search.may_rise and depth > 1:
        depth -= 1
    if whole is None and not search.may_spread:
        return None
    shares = {whole: needed} if whole is not None else spread(counts.at_depth(depth), needed, search.fills_gaps)
    for lower in range(depth + 1, len(sizes)):
        if lower <= slice_depth:  # the choice is made anew among all their children
            shares = spread(counts.below(shares), needed, search.fills_gaps)
        else:
            parts = sizes[lower - 1] // sizes[lower]
            within = (spread(counts.below([domain]), slices * parts, True) for domain, slices in shares.items())
            shares = {child: slices for each in within for child, slices in each.items()}
    return {leaf: slices * sizes[-1] for leaf, slices in shares.items()}


def spread(ranks: list[Rank], needed: int, fills_gaps: bool) -> Shares:
    """The slices of each domain. They add up to less if there is no room for all."""
    shares: Shares = {}
    first = bisect_left(ranks, (1,))
    if fills_gaps:
        while needed and first < len(ranks):
            slices, _pods, domain = ranks[first]
            shares[domain] = min(slices, needed)
            needed, first = needed - shares[domain], first + 1
        return shares
    end = len(ranks)
    while needed and end > first:
        most = ranks[end - 1][0]
        start = bisect_left(ranks, (most,), first, end)
        for position in range(start, end):
            if most >= needed:  # the rest goes where it leaves least
                tighter = bisect_left(ranks, (needed,), first, start)
                return shares | {ranks[tighter if tighter < start else position][2]: needed}
            shares[ranks[position][2]] = most
            needed -= most
        end = start
    return shares


def _tightest(ranks: list[Rank], needed: int) -> int | None:
    position = bisect_left(ranks, (needed,))
    return ranks[position][2] if position < len(ranks) else None
