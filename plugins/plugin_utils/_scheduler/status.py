"""A ClusterQueue's figures: those of its status, and what it can count on."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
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


def statuses_of(tree: CohortTree) -> Iterator[tuple[str, QueueStatus]]:
    most_borrowed: Counter[FlavorResource] = Counter()  # the most that each queue could borrow, added up
    reclaimable: Counter[FlavorResource] = Counter()  # what queues lend now and may take back
    for queue in tree.queues.values():
        for quota in queue.listed:
            most_borrowed[quota.key] += quota.potential_available - quota.subtree_quota
            if queue.inactive is None and queue.spec.reclaim_within_cohort != NEVER:
                reclaimable[quota.key] += max(0, quota.subtree_quota - max(quota.usage, quota.local_quota))
    contested = {key: max(0, reclaimable[key] - tree.root.resource(key).available()) for key in most_borrowed}
    return ((name, _status_of(queue, most_borrowed, contested)) for name, queue in tree.queues.items())


def _status_of(queue: ClusterQueue, most_borrowed: Usage, contested: Usage) -> QueueStatus:
    tree, quotas = queue.tree, queue.listed
    return QueueStatus(
        active=queue.inactive is None,
        reason=queue.inactive.reason if queue.inactive else "Ready",
        terminating=queue.spec.terminating,
        weighted_share=weighted_share(queue, tree.features) if tree.fair_sharing else None,
        nominal={quota.key: quota.subtree_quota for quota in quotas},
        usage={quota.key: quota.usage for quota in quotas},
        borrowed={quota.key: max(0, quota.usage - quota.subtree_quota) if queue.parent else 0 for quota in quotas},
        potential_available={quota.key: quota.potential_available for quota in quotas},
        guaranteed={quota.key: _guaranteed(queue, quota, most_borrowed[quota.key]) for quota in quotas},
        excess={quota.key: max(0, min(quota.usage - quota.subtree_quota, -quota.available())) for quota in quotas},
        contested={quota.key: contested[quota.key] for quota in quotas},
    )


def _guaranteed(queue: ClusterQueue, quota: ResourceNode, most_borrowed: int) -> int:
    """What it does not lend, what the others' limits leave it, or all that it can take back."""
    if queue.spec.reclaim_within_cohort == ANY:
        return quota.subtree_quota
    others = most_borrowed - (quota.potential_available - quota.subtree_quota)
    return max(quota.local_quota, quota.subtree_quota - others)
