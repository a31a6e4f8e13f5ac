"""Whose quota the borrowers use.

Kueue records no lender. Here a borrower draws on the nearest cohort first: on that cohort's own quota, and then on its
other members, in proportion to what each can lend.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from ...module_utils._k8s.kinds import Ref
from ...module_utils._kueue.quota_tree import Node, ResourceNode, Usage, add_up_quotas, join_cohorts
from ...module_utils._kueue.specs import FlavorResource, QuotaSpec
from .._plan.world import cohort_ref, queue_ref
from .shares import apportioned


class Balance(NamedTuple):
    """nominal + borrowed + over_quota = used + lent + idle"""

    nominal: int = 0
    used: int = 0
    borrowed: int = 0
    lent: int = 0
    idle: int = 0
    over_quota: int = 0  # nobody's quota covers it, as after a cut


def balances_of(
    queues: Mapping[str, QuotaSpec],
    cohorts: Mapping[str, QuotaSpec],
    usage: Mapping[str, Usage],
    resources: Collection[str],
) -> Iterator[tuple[Ref, FlavorResource, Balance]]:
    """For every quota that a ClusterQueue or a Cohort lists, and all that a ClusterQueue uses."""
    leaves = {Node(name, spec) for name, spec in queues.items()}
    for root in join_cohorts(sorted(leaves, key=lambda leaf: leaf.name), cohorts):
        add_up_quotas(root)
        nodes = root.subtree()
        for leaf in leaves.intersection(nodes):
            leaf.add_usage(usage.get(leaf.name, {}))
        for key in [key for key in root.resources if key[1] in resources]:
            for node, balance in _of_tree(nodes, key, leaves):
                if key in node.spec.quotas or balance.used:
                    yield (queue_ref if node in leaves else cohort_ref)(node.name), key, balance


def _of_tree(nodes: list[Node], key: FlavorResource, leaves: Collection[Node]) -> Iterator[tuple[Node, Balance]]:
    """From the root down, each cohort hands its members their part of what it lends and of what it lacks."""
    owed = {nodes[0]: (0, _excess(nodes[0].resources[key]))}
    for node in (node for node in nodes if key in node.resources):
        lent, uncovered = owed[node]
        quota, nominal = node.resources[key], node.spec.quotas[key].nominal if key in node.spec.quotas else 0
        if node in leaves:
            idle = max(nominal - quota.usage, 0) - lent
            yield node, Balance(nominal, quota.usage, _excess(quota) - uncovered, lent, idle, uncovered)
            continue
        members = [child for child in node.children if key in child.resources]
        needs, offers = ([measure(one.resources[key]) for one in members] for measure in (_excess, _spare))
        drawn = lent + sum(needs) - _excess(quota)
        own = min(drawn, nominal)
        shares = zip(apportioned(drawn - own, offers), apportioned(uncovered, needs), strict=True)
        owed.update(zip(members, shares, strict=True))
        yield node, Balance(nominal, lent=own, idle=nominal - own)


def _excess(quota: ResourceNode) -> int:
    return max(quota.usage - quota.subtree_quota, 0)


def _spare(quota: ResourceNode) -> int:
    """What it neither uses nor holds back by its lending limit."""
    return max(quota.subtree_quota - max(quota.usage, quota.local_quota), 0)
