"""Fair sharing's measure: the largest part of any resource that a queue or cohort borrows, over its weight."""

from __future__ import annotations

import math
from collections.abc import Mapping

from ...module_utils._kueue.quota_tree import Node
from ...module_utils._kueue.releases import Features

LARGEST_SHARE = 2**63 - 1
# Borrowers of weight zero rank above all others, and among themselves by what they borrow.
_WEIGHTLESS = 1e100


def dominant_resource_share(node: Node, features: Features) -> float:
    borrowed: dict[str, int] = {}
    for quota in node.listed:
        if quota.usage > quota.subtree_quota:
            borrowed[quota.key[1]] = borrowed.get(quota.key[1], 0) + quota.usage - quota.subtree_quota
    return share_if_borrowing(node, borrowed, features) if borrowed else 0


def share_if_borrowing(node: Node, borrowed: Mapping[str, int], features: Features) -> float:
    """`borrowed` is by resource."""
    if node.parent is None:
        return 0
    lendable = node.parent.lendable
    if features.exact_shares:
        # Floating point, in Kueue's order of operations, so that ties and rounding come out as there.
        ratios = [float(n) * 1000.0 / float(lendable[name]) for name, n in borrowed.items() if lendable[name] > 0]
        ratio = max(ratios) if ratios else 0.0
        return ratio / node.spec.weight if node.spec.weight else ratio * _WEIGHTLESS
    if not node.spec.weight:
        return LARGEST_SHARE
    thousandths = max([n * 1000 // lendable[name] for name, n in borrowed.items() if lendable[name] > 0], default=-1)
    share = int(thousandths * 1000 / max(1, round(node.spec.weight * 1000)))
    return max(1, share) if features.borrowers_have_a_share else share


def weighted_share(node: Node, features: Features) -> int:
    """As a ClusterQueue's status shows it."""
    return min(LARGEST_SHARE, math.ceil(dominant_resource_share(node, features)))
