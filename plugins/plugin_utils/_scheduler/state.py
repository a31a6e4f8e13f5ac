"""A cluster as the scheduler holds it, and every way in which a workload or the configuration changes it."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from ...module_utils._kueue.installation import Installation
from ...module_utils._kueue.quota_tree import Usage, join_cohorts
from ...module_utils._kueue.specs import FlavorResource
from ...module_utils._kueue.workload import Admission, PodSet, Workload
from .cache import ClusterQueue, CohortTree
from .configuration import ClusterConfiguration, LocalQueueKey
from .pending_queue import PendingQueue, QueuedWorkload
from .reservations import Reservations, ReservingWorkload
from .shortcuts import are_surely_inadmissible
from .topology.nodes import Nodes, Pods, belongs
from .topology.rooms import Topologies
from .usage_ledger import UsageLedger

_FIELDS = [field.name for field in fields(Workload)]
_ADMISSION, _QUEUED_AT, _EVICTED = map(_FIELDS.index, ("admission", "queued_at", "evicted"))
_values_of = attrgetter(*_FIELDS)
_queue_of = attrgetter("queue")


class Eviction(NamedTuple):
    victim: str
    preemptor: str | None
    reason: str


class Decision(NamedTuple):
    """Of a cycle in which the scheduler has stopped to wait for pods. Without an admission, it preempts."""

    head: QueuedWorkload
    admission: Admission | None
    usage: Usage
    targets: tuple[tuple[str, str], ...] = ()  # each with the reason


class State:
    def __init__(
        self,
        installation: Installation,
        configuration: ClusterConfiguration,
        workloads: Iterable[Workload],
        nodes: Nodes,
        pods: Pods,
    ) -> None:
        self.installation = installation
        self.configuration = configuration  # replaced, never altered
        self.workloads = {workload.key: workload for workload in workloads}
        self.pod_sets_by_id: list[tuple[PodSet, ...]] = []  # only grows, so forks share it and its index
        self._pod_sets_ids: dict[tuple[PodSet, ...], int] = {}
        self.reserving: dict[str, ReservingWorkload] = {}
        self.queued: dict[str, tuple[str, QueuedWorkload]] = {}  # with the name of the queue
        self.clock = 0
        self.evicting: set[str] = set()  # marked for eviction, and still holding quota
        self.to_schedule: set[str] = set()  # queues in whose tree a cycle may decide something new
        self.requeue_now: set[str] = set()  # queues in whose tree inadmissible workloads return before the next cycle
        self.requeue_later: set[str] = set()  # and those where they return once the cycles have come to rest
        self.touched: set[str] = set()
        self.evictions: list[Eviction] = []
        self.needs_reconciling = True
        self.nodes, self.pods = nodes, pods  # replaced, never altered
        self.nodes_checked = nodes  # as they were when running work was last held against them
        self.has_restarted = False  # since then
        self.may_have_unhealthy = True  # workloads that wait for the replacement of a node
        self.stopped: set[str] = set()  # workloads whose pods have left the nodes
        self.relocated: frozenset[str] = frozenset()  # those whose lost node has been replaced
        self.waits_for_pods = False  # before each admission; if not, pods are taken to be ready at once
        self.held: tuple[Decision, ...] = ()
        self.has_emptied_queue = False  # one that is terminating, and goes once the cycles have come to rest
        self.met_a_race = False  # a point at which Kueue's timing decides
        self.takes_other_way = False  # at such points, instead of the one that Kueue takes most often
        self.ledger = UsageLedger.at_start(installation, configuration, self.workloads)
        self._by_queue: dict[str, Reservations] = {}  # whether or not the queue exists
        self._pending: dict[str, PendingQueue] = {}

        for workload in self.workloads.values():
            self.clock = max(self.clock, workload.queued_at)
            if workload.admission:
                self.clock = max(self.clock, workload.admission.reserved_at)
                reserving = self.reserving[workload.key] = _reserving_of(workload, workload.admission)
                if not reserving.not_evicted:
                    self.evicting.add(workload.key)
        for name, of_queue in groupby(sorted(self.reserving.values(), key=_queue_of), _queue_of):
            self._by_queue[name] = Reservations(sorted(of_queue))
        self.started_at = self.clock
        self.routes = configuration.routes()
        self._build_trees()
        for workload in self.workloads.values():
            if not workload.admission:
                self._enqueue(workload)

    def fork(self) -> State:
        twin = copy.copy(self)
        twin.workloads, twin.reserving, twin.queued = dict(self.workloads), dict(self.reserving), dict(self.queued)
        for name in ("evicting", "to_schedule", "requeue_now", "requeue_later", "touched", "evictions", "stopped"):
            setattr(twin, name, getattr(self, name).copy())
        twin._by_queue = {name: Reservations(workloads) for name, workloads in self._by_queue.items()}
        twin._pending = {name: pending.copy() for name, pending in self._pending.items()}
        twin.ledger = self.ledger and self.ledger.copy()
        twin._build_trees()
        return twin

    def _build_trees(self) -> None:
        self.features = self.installation.features
        self.topologies = Topologies(
            self.configuration, self.features, (self.nodes, self.pods), self.workloads, self.stopped
        )
        self.queues: dict[str, ClusterQueue] = {}
        for name, spec in sorted(self.configuration.queues.items()):
            pending = self._pending.get(name) or self._pending.setdefault(name, PendingQueue())
            self.queues[name] = ClusterQueue(name, spec, self._by_queue.setdefault(name, Reservations()), pending)
        roots = join_cohorts(self.queues.values(), self.configuration.cohorts)
        # Each queue now knows its tree.
        trees = [CohortTree(root, self.installation, self.configuration, self.topologies) for root in roots]
        self.topology_trees = [tree for tree in trees if tree.has_topology]
        if self.ledger:
            self.ledger.attach(self.queues, self.configuration, self.workloads)

    def trees_of(self, names: Iterable[str]) -> list[CohortTree]:
        return list(dict.fromkeys([self.queues[name].tree for name in sorted(names) if name in self.queues]))

    def pod_sets_id_of(self, workload: Workload) -> int:
        number = self._pod_sets_ids.setdefault(workload.pod_sets, len(self.pod_sets_by_id))
        if number == len(self.pod_sets_by_id):
            self.pod_sets_by_id.append(workload.pod_sets)
        return number

    def configure(self, configuration: ClusterConfiguration, cluster: tuple[Nodes, Pods] | None = None) -> None:
        """Take over a changed copy of the configuration, and perhaps of the nodes and pods."""
        old_topologies = self.topologies
        self.nodes, self.pods = cluster or (self.nodes, self.pods)
        configuration.follow_provisioning_configs(self.configuration)
        self.has_emptied_queue = False
        configuration.finalize({name for name, workloads in self._by_queue.items() if workloads})
        before, old_routes, old_queues = self.configuration, self.routes, self.queues
        self.configuration, self.routes = configuration, configuration.routes()
        # The old trees are cycles, which are not collected during a task, and their caches are most of their size.
        for queue in old_queues.values():
            queue.requests.clear()
            queue.requests_by_flavor.clear()
        self._build_trees()
        to_requeue = {name for name, queue in self.queues.items() if _is_retried(queue, old_queues.get(name), before)}
        for tree in self.trees_of(self.queues):
            cohorts = (node.name for node in tree.nodes if not isinstance(node, ClusterQueue))
            if any(configuration.cohorts.get(name) not in (None, before.cohorts.get(name)) for name in cohorts):
                to_requeue.update(tree.queues)
        if self.topologies and self._wakes_all(old_topologies):
            to_requeue.update(name for name, queue in self.queues.items() if not queue.inactive)
        moved = {local_key for local_key, _name in old_routes.items() ^ self.routes.items()}
        to_requeue.update(self._reroute(moved, before))
        for name in to_requeue:
            self._changed(self.queues[name])
        self._request_requeue(to_requeue)
        if any(map(_has_head_start, self.trees_of(to_requeue - self.requeue_now))) and not self.goes_usual_way():
            self.requeue_now.update(to_requeue)
        self.to_schedule.update(self.queues)
        self.needs_reconciling = True

    def _wakes_all(self, old: Topologies) -> bool:
        """A new topology-aware flavor, or any change to a node of one, has Kueue try all that waits in the cluster."""
        new = self.topologies
        if new.flavors.keys() - old.flavors.keys():
            return True
        if (
            self.features.freed_nodes_requeue
            and old.pods is not new.pods
            and old.pods.objects.keys() - new.pods.objects.keys()
        ):
            return True
        changed = new.nodes.changed_since(old.nodes)
        nodes = (node for name in changed for each in (old, new) if (node := each.nodes.by_name.get(name)))
        return any(belongs(node, new.labels[name], one.levels) for node in nodes for name, one in new.flavors.items())

    def _reroute(self, moved: set[LocalQueueKey], before: ClusterConfiguration) -> set[str]:
        """Returns the queues that now take a namespace whose workloads they had set aside."""
        welcomed = {local_key for local_key in moved if local_key in self.routes and before.served_by(local_key)}
        for workload in self.workloads.values() if moved else ():
            local_key = (workload.namespace, workload.local_queue)
            if local_key in moved and not workload.admission:
                self._dequeue(workload.key)
                self._enqueue(workload, inadmissible=local_key in welcomed)
                self.touched.add(workload.key)
        return {self.routes[local_key] for local_key in welcomed}

    def reprioritise(self, values: Mapping[str, int]) -> None:
        """Give the workloads of these WorkloadPriorityClasses their new values."""
        for workload in self.workloads.values():
            priority = values.get(workload.priority_class, workload.priority)
            if priority != workload.priority:
                self.update(replace(workload, priority=priority))

    def update(self, workload: Workload) -> None:
        key = workload.key
        self._set(workload)
        if key in self.reserving:
            self._replace_reserving(self.reserving[key]._replace(priority=workload.priority))
            self._requeue_after(workload)
        else:
            self._dequeue(key)
            self._enqueue(workload)

    def move(self, key: str, admission: Admission) -> None:
        """It keeps its quota, and gets another placement or passes its checks."""
        self._set(replace(self.workloads[key], admission=admission))
        self.touched.add(key)
        self.to_schedule.add(admission.cluster_queue)

    def _set(self, workload: Workload) -> None:
        if self.topologies:
            self.topologies.vacate(workload.key)
            self.topologies.occupy(workload)
        self.workloads[workload.key] = workload

    def park(self, names: Iterable[str]) -> None:
        """The head of a StrictFIFO queue is never set aside."""
        queues = {name: queue for tree in self.trees_of(names) for name, queue in tree.queues.items()}
        for key, (name, _queued) in list(self.queued.items()):
            if name in queues and not queues[name].spec.strict_fifo:
                self._dequeue(key)
                self._enqueue(self.workloads[key], inadmissible=True)
        self.requeue_now.difference_update(queues)
        self.requeue_later.difference_update(queues)

    def restart(self, installation: Installation) -> None:
        self.installation, self.held = installation, ()
        self.ledger = UsageLedger.at_restart(self.ledger, installation, self.workloads)
        for pending in self._pending.values():
            pending.order = None
            pending.requeue_inadmissible()
            pending.next_flavors.clear()
            pending.preemptor = None
        self._build_trees()
        self.to_schedule.update(self.queues)
        self.has_restarted = True

    def submit(self, workload: Workload) -> None:
        self.clock += 1
        workload = self.workloads[workload.key] = _with(workload, None, self.clock)
        self.touched.add(workload.key)
        self._enqueue(workload)

    def drop(self, key: str) -> None:
        self._leave_nodes(key)
        workload = self.workloads.pop(key)
        if self.ledger:
            self.ledger.forget(workload)
        self.touched.add(key)
        self._dequeue(key)
        self._free_quota(workload)

    def admit(self, queue: ClusterQueue, queued: QueuedWorkload, admission: Admission, usage: Usage) -> None:
        """Its usage is in the tree already."""
        workload = self.workloads[queued.key]
        self._set(_with(workload, admission, workload.queued_at))
        self._dequeue(queued.key)
        if self.ledger:
            self.ledger.charge(queue, self.workloads[queued.key])
        reserving = self.reserving[queued.key] = ReservingWorkload(
            True, workload.priority, -self.clock, queued.uid, queued.key, queue.name, queued.queued_at, usage
        )
        queue.workloads.reserve(reserving)
        self.touched.add(queued.key)
        self._changed(queue)

    def evict(self, key: str, preemptor: str | None, reason: str) -> None:
        self.evictions.append(Eviction(key, preemptor, reason))
        if self.ledger and preemptor:
            self.ledger.note_preemption(self.workloads[key], self.workloads[preemptor])
        self.mark_for_eviction(key)

    def mark_for_eviction(self, key: str) -> None:
        self._replace_reserving(self.reserving[key]._replace(not_evicted=False))
        self.evicting.add(key)
        self.touched.add(key)

    def _replace_reserving(self, reserving: ReservingWorkload) -> None:
        workloads = self._by_queue[reserving.queue]
        workloads.release(self.reserving[reserving.key])
        workloads.reserve(reserving)
        self.reserving[reserving.key] = reserving
        if reserving.queue in self.queues:
            self._changed(self.queues[reserving.queue])
            self.to_schedule.add(reserving.queue)

    def release(self, key: str) -> None:
        """An evicted workload's job has stopped: it gives up its quota and waits again, as old as it was."""
        self._leave_nodes(key)
        workload = self.workloads[key] = _with(self.workloads[key], None, self.workloads[key].queued_at)
        self.touched.add(key)
        self._enqueue(workload)
        self._free_quota(workload)

    def _leave_nodes(self, key: str) -> None:
        if self.topologies:
            self.topologies.vacate(key)
            if self.topologies.stop_pods(key) and self.features.freed_nodes_requeue:
                self.requeue_later.update(name for tree in self.topology_trees for name in tree.queues)
            if self.topology_trees:  # heads that are never set aside may have room now
                self.to_schedule.add(next(iter(self.topology_trees[0].queues)))
        if key in self.reserving and self.pods.objects:
            self.stopped.add(key)

    def requeue_inadmissible(self, names: set[str]) -> None:
        """Empties the set. A queue whose inadmissible workloads would all fail again is left as it is."""
        for tree in self.trees_of(names):
            for queue in tree.queues.values():
                pending = queue.pending
                if not pending.inadmissible:
                    pending.no_fit_hashes = set()
                elif pending.active or queue.inactive or queue.spec.strict_fifo or self._is_worth_retrying(queue):
                    pending.requeue_inadmissible()
                    self._schedule(queue)
                elif self.features.equals_are_inadmissible_together:
                    pending.no_fit_hashes = pending.inadmissible.hashes()
        names.clear()

    def _is_worth_retrying(self, queue: ClusterQueue) -> bool:
        return not are_surely_inadmissible(
            queue, queue.pending.inadmissible.hashes(), self.pod_sets_by_id, lasting=True
        )

    def _request_requeue(self, names: Iterable[str]) -> None:
        (self.requeue_later if self.features.inadmissible_requeue_late else self.requeue_now).update(names)

    def _requeue_after(self, workload: Workload) -> None:
        """Kueue finds the tree to requeue through the LocalQueue, so a stopped or missing one requeues nothing."""
        if served_by := self.configuration.served_by((workload.namespace, workload.local_queue)):
            self._request_requeue([served_by])

    def _schedule(self, queue: ClusterQueue) -> None:
        if queue.inactive is None and queue.pending.active:
            queue.tree.with_heads[queue.name] = queue
            self.to_schedule.add(queue.name)

    def goes_usual_way(self) -> bool:
        """To be asked at a point where Kueue's timing decides."""
        self.met_a_race = True
        return not self.takes_other_way

    def _changed(self, queue: ClusterQueue) -> None:
        queue.tree.note_change(queue)
        if not self.features.flavor_search_resumes:
            queue.pending.next_flavors.clear()
        elif queue.pending.next_flavors:
            queue.pending.outdated = frozenset(queue.pending.next_flavors)

    def _enqueue(self, workload: Workload, inadmissible: bool | None = None) -> None:
        """Unless told otherwise, it is inadmissible without a try if its equals have just failed."""
        name = self.routes.get((workload.namespace, workload.local_queue))
        if name is not None and workload.active and not workload.backing_off and not workload.claim_fault:
            scheduling_hash = (workload.priority, self.pod_sets_id_of(workload))
            queued = QueuedWorkload(-workload.priority, workload.queued_at, workload.uid, workload.key, scheduling_hash)
            self.queued[workload.key] = (name, queued)
            queue = self.queues[name]
            queue.pending.add(
                queued, scheduling_hash in queue.pending.no_fit_hashes if inadmissible is None else inadmissible
            )
            self._schedule(queue)
            self._status_changed(queue)

    def _status_changed(self, queue: ClusterQueue) -> None:
        """A queue's new status makes Kueue look at the Cohort objects above it, which requeues their whole tree."""
        if queue.below_cohort_object:
            self.requeue_later.add(queue.name)

    def _dequeue(self, key: str) -> None:
        if key in self.queued:
            name, queued = self.queued.pop(key)
            self._pending[name].remove(queued)
            self.to_schedule.add(name)
            if name in self.queues:
                self._status_changed(self.queues[name])

    def _free_quota(self, workload: Workload) -> None:
        self._requeue_after(workload)
        reserving = self.reserving.pop(workload.key, None)
        if reserving is None:
            return
        self.evicting.discard(reserving.key)
        workloads = self._by_queue[reserving.queue]
        workloads.release(reserving)
        queue = self.queues.get(reserving.queue)
        if queue is not None:
            queue.add_usage(reserving.usage, -1)
            self._changed(queue)
            self._status_changed(queue)
            self.to_schedule.add(queue.name)
            if queue.spec.terminating and not workloads:
                self.has_emptied_queue = True


def _has_head_start(tree: CohortTree) -> bool:
    """Whether some work is tried before the inadmissible returns. The delay of an earlier event may end sooner."""
    waiting = [queue.pending for queue in tree.queues.values() if not queue.inactive]
    return any(one.active for one in waiting) and any(one.inadmissible for one in waiting)


def _is_retried(queue: ClusterQueue, old: ClusterQueue | None, before: ClusterConfiguration) -> bool:
    """Whether Kueue retries the inadmissible workloads of this queue's tree. For a deletion it does not."""
    if queue.spec.terminating:
        return False
    if old is None or old.spec != queue.spec or (old.inactive and not queue.inactive):
        return True
    flavors = queue.tree.configuration.flavors
    return any(flavors.get(name) != before.flavors.get(name) for name in queue.spec.flavors)


def _with(workload: Workload, admission: Admission | None, queued_at: int) -> Workload:
    """Faster than dataclasses.replace, and called for every submission and admission."""
    values = list(_values_of(workload))
    values[_ADMISSION], values[_QUEUED_AT], values[_EVICTED] = admission, queued_at, False
    return Workload(*values)


def _reserving_of(workload: Workload, admission: Admission) -> ReservingWorkload:
    usage: dict[FlavorResource, int] = {}
    # Kueue stops counting a deactivated workload at once, before its job has stopped.
    for pod_set in admission.pod_sets if workload.active else ():
        for resource, flavor in pod_set.flavors.items():
            usage[flavor, resource] = usage.get((flavor, resource), 0) + pod_set.usage.get(resource, 0)
    not_evicted = workload.active and not workload.evicted
    return ReservingWorkload(
        not_evicted,
        workload.priority,
        -admission.reserved_at,
        workload.uid,
        workload.key,
        admission.cluster_queue,
        workload.queued_at,
        usage,
    )
