"""A ClusterQueue's figures: those of its status, and what it can count on."""

from __future__ import annotations

from dataclasses import dataclass

from ...module_utils._kueue.quota_tree import ResourceNode, Usage
from ...module_utils._kueue.specs import ANY, NEVER, FlavorResource
from .cache import ClusterQueue, CohortTree
from .resource_shares import weighted_share


@dataclass(frozen=True, slots=True)
class QueueStatus:
    """Each mapping has every flavor and resource that the queue lists, zeros included."""

    active: bool
    reason: str
    terminating: bool
    weighted_share: int | None  # only under fair sharing
    nominal: Usage
    usage: Usage
    borrowed: Usage
    potential_available: Usage  # the most it could get, were the tree idle
    guaranteed: Usage  # what it can get whatever other queues do
    excess: Usage  # usage above its quota that its cohorts cannot cover
    contested: Usage  # what its tree's borrowers would lose if every queue that may took its quota back


def status_of(queue: ClusterQueue) -> QueueStatus:
    rules, quotas = queue.tree.rules, queue.listed
    return QueueStatus(
        active=queue.inactive is None,
        reason=queue.inactive.reason if queue.inactive else "Ready",
        terminating=queue.spec.terminating,
        weighted_share=weighted_share(queue, rules.features) if rules.fair_sharing else None,
        nominal={quota.key: quota.subtree_quota for quota in quotas},
        usage={quota.key: quota.usage for quota in quotas},
        borrowed={quota.key: max(0, quota.usage - quota.subtree_quota) if queue.parent else 0 for quota in quotas},
        potential_available={quota.key: quota.potential_available for quota in quotas},
        guaranteed={quota.key: _guaranteed(queue, quota) for quota in quotas},
        excess={quota.key: max(0, min(quota.usage - quota.subtree_quota, -quota.available())) for quota in quotas},
        contested={quota.key: _contested(queue.tree, quota.key) for quota in quotas},
    )


def _guaranteed(queue: ClusterQueue, quota: ResourceNode) -> int:
    """What it does not lend, what the others' limits leave it, or all that it can take back."""
    if queue.spec.reclaim_within_cohort == ANY:
        return quota.subtree_quota
    others = _most_borrowed(queue.tree, quota.key) - (quota.potential_available - quota.subtree_quota)
    return max(quota.local_quota, quota.subtree_quota - others)


def _most_borrowed(tree: CohortTree, key: FlavorResource) -> int:
    """The most that the tree's queues could borrow, added up."""
    if ("most_borrowed", key) not in tree.memo:
        quotas = [queue.resources[key] for queue in tree.queues.values() if key in queue.spec.quotas]
        tree.memo["most_borrowed", key] = sum(quota.potential_available - quota.subtree_quota for quota in quotas)
    most_borrowed: int = tree.memo["most_borrowed", key]
    return most_borrowed


def _contested(tree: CohortTree, key: FlavorResource) -> int:
    if ("contested", key) not in tree.memo:
        quotas = [
            queue.resources[key]
            for queue in tree.active
            if key in queue.spec.quotas and queue.spec.reclaim_within_cohort != NEVER
        ]
        lent = sum(max(0, quota.subtree_quota - max(quota.usage, quota.local_quota)) for quota in quotas)
        tree.memo["contested", key] = max(0, lent - tree.root.resource(key).available())
    contested: int = tree.memo["contested", key]
    return contested
