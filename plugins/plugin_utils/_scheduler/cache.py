"""ClusterQueues with their workloads, joined into cohort trees."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any

from ...module_utils._kueue.installation import PREEMPTION_STRATEGIES, Installation
from ...module_utils._kueue.quota_tree import Node, add_up_quotas
from ...module_utils._kueue.specs import NEVER, ClusterQueueSpec
from .configuration import ClusterConfiguration, Inactivity
from .pending_queue import PendingQueue
from .reservations import Reservations, ReservingWorkload
from .topology.rooms import Topologies


class ClusterQueue(Node):
    spec: ClusterQueueSpec
    tree: CohortTree

    def __init__(self, name: str, spec: ClusterQueueSpec, workloads: Reservations, pending: PendingQueue) -> None:
        super().__init__(name, spec)
        self.workloads = workloads
        self.pending = pending
        self.inactive: Inactivity | None = None  # then it still lends and uses quota, but nothing in it is preempted
        self.below_cohort_object = False
        self.has_topology = False  # in any of its flavors
        self.topology_only = False  # then Kueue also places the pods that do not ask for it
        self.usage_behind: Callable[[str], float] | None = None  # of a workload's LocalQueue, where that orders victims
        self.requests_by_flavor: dict[int, Any] = {}  # see shortcuts
        self.requests: dict[Any, Any] = {}  # see requests.requests_of

    def prefers_preemption(self) -> bool:
        as_meant = self.tree.features.preference_is_not_reversed
        return self.spec.preference == ("PreemptionOverBorrowing" if as_meant else "BorrowingOverPreemption")

    def can_preempt_while_borrowing(self) -> bool:
        return self.spec.borrow_within_cohort or (self.tree.fair_sharing and self.spec.reclaim_within_cohort != NEVER)


class CohortTree:
    """A root cohort and all below it, or a ClusterQueue that has no cohort."""

    def __init__(
        self, root: Node, installation: Installation, configuration: ClusterConfiguration, topologies: Topologies
    ) -> None:
        self.root = root
        self.topologies = topologies  # of the whole cluster
        self.features = topologies.features
        self.fair_sharing = installation.fair_sharing
        self.preemption_strategies = installation.preemption_strategies or PREEMPTION_STRATEGIES
        self.configuration = configuration
        self.nodes = root.subtree()
        self.queues = {node.name: node for node in self.nodes if isinstance(node, ClusterQueue)}
        for queue in self.queues.values():
            queue.tree = self
            queue.inactive = configuration.inactivity_of(queue.spec, self.features)
            queue.below_cohort_object = any(node.name in configuration.cohorts for node in queue.path()[1:])
            if aware := [name in topologies.flavors for name in (queue.spec.flavors if topologies else ())]:
                queue.has_topology, queue.topology_only = any(aware), all(aware)
        self.has_topology = any(queue.has_topology for queue in self.queues.values())
        self.orders_victims_by_usage = False  # in any of its queues
        self.active = [queue for queue in self.queues.values() if queue.inactive is None]
        self.with_heads = {queue.name: queue for queue in self.active if queue.pending.active}
        self.memo: dict[Any, Any] = {}  # results that hold until a workload gains or loses quota here
        self.search_steps = 0  # a measure of the work spent on finding targets
        self.indexes: dict[Any, Any] = {}  # see preemption.borrowers
        self._unseen: dict[Any, set[ClusterQueue]] = {}
        for node in reversed(self.nodes):
            heights = (each.height for each in node.children if not (isinstance(each, ClusterQueue) and each.inactive))
            node.height = max(heights, default=-1) + 1
        add_up_quotas(root)
        for queue in self.queues.values():
            queue.add_usage(queue.workloads.usage())

    def add_workload(self, workload: ReservingWorkload, sign: int = 1) -> None:
        """Only its usage. With a sign of -1 this simulates its preemption."""
        self.queues[workload.queue].add_usage(workload.usage, sign)
        if self.has_topology:
            self.topologies.simulate(workload.key, sign)

    def note_change(self, queue: ClusterQueue) -> None:
        """Called whenever a queue's reserving workloads have changed."""
        self.memo.clear()
        for unseen in self._unseen.values():
            unseen.add(queue)

    def changed_since(self, asker: object) -> Collection[ClusterQueue]:
        """The queues that have changed since this asker last asked; at first, all of them."""
        unseen = self._unseen.get(asker)
        if unseen is None or unseen:
            self._unseen[asker] = set()
        return self.queues.values() if unseen is None else unseen
