"""Why a workload is not admitted, worked out once for all its equals."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property

from ....module_utils._kueue.specs import ANY, LOWER_OR_NEWER
from ....module_utils._kueue.workload import Admission, Workload
from ..admission_checks import awaited_checks
from ..cache import ClusterQueue, CohortTree
from ..configuration import LocalQueueKey
from ..cycle import Commitment, Entry, nominate
from ..decisions import unready
from ..flavor_assigner import NO_CANDIDATES, PREEMPT, assign_flavors
from ..preemption.context import Preemptor
from ..requests import smallest_requests
from ..state import State
from .no_fit import why_no_fit
from .no_room import RoomFinder
from .shortage import insufficient_quota
from .values import (
    AwaitsChecks,
    AwaitsPods,
    BehindHead,
    BlockedHead,
    Impossible,
    InactiveQueue,
    NoRoute,
    QuotaHeldBack,
    Reason,
    WorkloadStatus,
)

_ADMITTED = WorkloadStatus("Admitted")
_DEACTIVATED = WorkloadStatus("Deactivated")


class ReasonFinder:
    """Good for as long as the state does not change. Equal workloads get the very same reason."""

    def __init__(self, state: State) -> None:
        self.state = state
        self._routes: dict[LocalQueueKey, Impossible | None] = {}
        self._no_fit: dict[tuple[str, int], Impossible | None] = {}
        self._reasons: dict[Hashable, Reason] = {}
        self._entries: dict[CohortTree, list[Entry]] = {}
        self._rooms = RoomFinder(state)

    def is_permanent(self, workload: Workload) -> bool:
        if workload.admission:
            return False
        name = self.state.routes.get((workload.namespace, workload.local_queue))
        if name is None or not workload.active or workload.claim_fault or self.state.queues[name].inactive:
            return True
        queue = self.state.queues[name]
        head = self._head_before(queue, workload) if queue.spec.strict_fifo else None
        return bool(self._why_no_fit(queue, workload) or (head and self._why_no_fit(queue, head)))

    def is_unfit(self, workload: Workload) -> bool:
        local_key = (workload.namespace, workload.local_queue)
        if workload.admission:
            return False
        if reason := self._on_route(local_key):
            return reason == NoRoute("NamespaceNotSelected", local_key)
        return bool(workload.claim_fault or self._why_no_fit(self.state.queues[self.state.routes[local_key]], workload))

    def reason_of(self, workload: Workload) -> Reason:
        if workload.admission:
            return _ADMITTED if workload.admission.checks_passed else self._checks(workload, workload.admission)
        if not workload.active:
            return _DEACTIVATED
        local_key = (workload.namespace, workload.local_queue)
        if local_key not in self._routes:
            self._routes[local_key] = self._on_route(local_key)
        if reason := self._routes[local_key] or workload.claim_fault:
            return reason
        queue = self.state.queues[self.state.routes[local_key]]
        head = self._head_before(queue, workload)
        age = workload.queued_at if queue.spec.within_cluster_queue == LOWER_OR_NEWER else 0
        question = (queue, self._pod_sets_id(workload), workload.priority, age, workload.backing_off, head and head.key)
        if question not in self._reasons:
            self._reasons[question] = self._why_no_fit(queue, workload) or self._in_queue(queue, workload, head)
        return self._reasons[question]

    def _checks(self, workload: Workload, admission: Admission) -> Reason:
        configuration = self.state.configuration
        spec = configuration.queues.get(admission.cluster_queue)
        reason = AwaitsChecks(tuple(awaited_checks(configuration, spec, workload, admission.pod_sets) if spec else ()))
        return self._reasons.setdefault(reason, reason)

    @cached_property
    def _pods(self) -> AwaitsPods:
        keys = unready(self.state)
        unstarted = (key for key in keys if (one := self.state.workloads[key].admission) and not one.checks_passed)
        return AwaitsPods(tuple(keys), tuple(unstarted), self.state.installation.pods_ready_timeout)

    def _on_route(self, local_key: LocalQueueKey) -> Impossible | None:
        local = self.state.configuration.local_queues.get(local_key)
        if local is None or local.stop_policy:
            return NoRoute("LocalQueueStopped" if local else "LocalQueueNotFound", local_key)
        queue = self.state.queues.get(local.cluster_queue)
        if queue is None:
            return NoRoute("ClusterQueueNotFound", local_key)
        if queue.inactive:
            return InactiveQueue(queue.inactive, tuple(each.key for each in queue.workloads if queue.spec.terminating))
        return None if local_key in self.state.routes else NoRoute("NamespaceNotSelected", local_key)

    def _pod_sets_id(self, workload: Workload) -> int:
        queued = self.state.queued.get(workload.key)
        return queued[1].scheduling_hash[1] if queued else self.state.pod_sets_id_of(workload)

    def _why_no_fit(self, queue: ClusterQueue, workload: Workload) -> Impossible | None:
        pod_sets_id, pod_sets = self._pod_sets_id(workload), workload.pod_sets
        if (queue.name, pod_sets_id) not in self._no_fit:
            requests = smallest_requests(queue, pod_sets_id, pod_sets)
            reason = why_no_fit(queue, requests, pod_sets)
            if reason is None and requests.to_place:
                reason = self._rooms.why_never(queue, requests)
            self._no_fit[queue.name, pod_sets_id] = reason
        return self._no_fit[queue.name, pod_sets_id]

    def _head_before(self, queue: ClusterQueue, workload: Workload) -> Workload | None:
        """The head that keeps it from being tried at all."""
        queued, head = self.state.queued.get(workload.key), queue.pending.head()
        if queued is None or head is None or head.key == workload.key or not queue.pending.is_active(queued[1]):
            return None
        return self.state.workloads[head.key]

    def _in_queue(self, queue: ClusterQueue, workload: Workload, head: Workload | None) -> Reason:
        if workload.backing_off:
            return WorkloadStatus("BackingOff")
        if self.state.held:
            return self._pods
        if head is not None:
            return BehindHead(head.key, self.reason_of(head))
        queued = self.state.queued[workload.key][1]
        active = queue.pending.is_active(queued)
        requests = smallest_requests(queue, self._pod_sets_id(workload), workload.pod_sets)
        preemptor = Preemptor(queue, workload.priority, workload.queued_at)
        quota = insufficient_quota(preemptor, requests)
        shortage = quota or (self._rooms.why_not_now(preemptor, requests) if requests.to_place else None)
        if shortage and not queue.spec.strict_fifo and not active:
            return shortage
        # What is left is a head, or an inadmissible workload that there is room for.
        assignment = assign_flavors(queue, queued, workload.pod_sets, ())
        if shortage and assignment.mode < PREEMPT:
            return shortage
        if not active:
            return WorkloadStatus("Parked")
        if assignment.is_refused(self.state.features):
            return WorkloadStatus("EmptyPlacement")
        if assignment.mode < PREEMPT and not all(
            one.resumes for each in requests.pod_set_groups for one in each.choices
        ):
            return WorkloadStatus("SearchRestarts")
        if queue.tree not in self._entries:
            rivals = self.state.topology_trees if queue.tree.has_topology else [queue.tree]
            entries = sorted(nominate(self.state, [one for tree in rivals for one in tree.with_heads.values()])[0])
            self._entries.update(dict.fromkeys(rivals, entries))
        if not Commitment([Entry(assignment.borrowing, queued, queue, assignment)]).accepted:
            return BlockedHead(quota)
        reserving = tuple(
            entry.head.key
            for entry in self._entries[queue.tree]
            if entry.queue is not queue
            and entry.assignment.mode == NO_CANDIDATES
            and entry.queue.spec.reclaim_within_cohort != ANY
            and not entry.assignment.usage.keys().isdisjoint(assignment.usage)
        )
        return QuotaHeldBack(reserving) if reserving else WorkloadStatus("NotSettled")
