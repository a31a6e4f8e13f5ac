"""A cluster as the scheduler holds it, and every way in which a workload or the configuration changes it."""

from __future__ import annotations

import copy
from bisect import bisect_left, insort
from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from operator import attrgetter
from typing import NamedTuple

from ...module_utils._kueue.specs import DRAIN, Slot
from ...module_utils._kueue.workload import Admission, PodSet, PodSetAssignment, Workload
from .configuration import Address, Configuration
from .line import Line, Ticket
from .nomination import Nomination
from .rules import Rules
from .shortcuts import is_stuck
from .tree import Holder, Queue, Tree, plant

_FIELDS = [field.name for field in fields(Workload)]
_ADMISSION, _QUEUED_AT, _EVICTED = map(_FIELDS.index, ("admission", "queued_at", "evicted"))
_values_of = attrgetter(*_FIELDS)


class Eviction(NamedTuple):
    victim: str
    preemptor: str | None
    reason: str


class State:
    def __init__(self, rules: Rules, configuration: Configuration, workloads: Iterable[Workload]) -> None:
        self.rules = rules
        self.configuration = configuration  # replaced, never altered
        self.workloads = {workload.key: workload for workload in workloads}
        self.shapes: list[tuple[PodSet, ...]] = []  # only grows, so forks share it and its index
        self._shape_numbers: dict[tuple[PodSet, ...], int] = {}
        self.holders: dict[str, Holder] = {}
        self.tickets: dict[str, tuple[str, Ticket]] = {}  # with the name of the queue
        self.clock = 0
        self.leaving: set[str] = set()  # marked for eviction, and still holding quota
        self.stirred: set[str] = set()  # queues in whose tree a cycle may decide something new
        self.due_now: set[str] = set()  # queues in whose tree parked workloads return before the next cycle
        self.due: set[str] = set()  # and those where they return once the cycles have come to rest
        self.touched: set[str] = set()
        self.evictions: list[Eviction] = []
        self.stops_changed = True
        self._held: dict[str, list[Holder]] = {}  # by queue, whether or not it exists
        self._lines: dict[str, Line] = {}

        for workload in self.workloads.values():
            self.clock = max(
                self.clock, workload.queued_at, workload.admission.reserved_at if workload.admission else 0
            )
            if workload.admission:
                holder = self.holders[workload.key] = _holder_of(workload, workload.admission)
                self._held.setdefault(holder.queue, []).append(holder)
                if not holder.staying:
                    self.leaving.add(workload.key)
        for holders in self._held.values():
            holders.sort()
        self.routes = configuration.routes()
        self._plant()
        for workload in self.workloads.values():
            if not workload.admission:
                self._line_up(workload)

    def fork(self) -> State:
        twin = copy.copy(self)
        for name in ("workloads", "holders", "tickets", "leaving", "stirred", "due_now", "due", "touched", "evictions"):
            setattr(twin, name, getattr(self, name).copy())
        twin._held = {name: holders[:] for name, holders in self._held.items()}
        twin._lines = {name: line.copy() for name, line in self._lines.items()}
        twin._plant()
        return twin

    def _plant(self) -> None:
        self.queues = {
            name: Queue(
                name,
                spec,
                self.configuration.fault_of(spec, self.rules.features),
                self._held.setdefault(name, []),
                self._lines.get(name) or self._lines.setdefault(name, Line()),
            )
            for name, spec in sorted(self.configuration.queues.items())
        }
        plant(self.queues.values(), self.rules, self.configuration)

    def trees_of(self, names: Iterable[str]) -> list[Tree]:
        return list(dict.fromkeys([self.queues[name].tree for name in sorted(names) if name in self.queues]))

    def shape_of(self, workload: Workload) -> int:
        number = self._shape_numbers.setdefault(workload.pod_sets, len(self.shapes))
        if number == len(self.shapes):
            self.shapes.append(workload.pod_sets)
        return number

    def configure(self, configuration: Configuration) -> None:
        """Take over a changed copy of the configuration."""
        configuration.finalize({name for name, holders in self._held.items() if holders})
        before, old_routes, old_queues = self.configuration, self.routes, self.queues
        self.configuration, self.routes = configuration, configuration.routes()
        # The old trees are cycles, which are not collected during a task, and their caches are most of their size.
        for queue in old_queues.values():
            queue.demands.clear()
            queue.memo.clear()
        self._plant()
        woken = {name for name, queue in self.queues.items() if _has_news(queue, old_queues.get(name), before)}
        for tree in self.trees_of(self.queues):
            cohorts = (node.name for node in tree.nodes if not isinstance(node, Queue))
            if any(configuration.cohorts.get(name) not in (None, before.cohorts.get(name)) for name in cohorts):
                woken.update(tree.queues)
        moved = {address for address, _name in old_routes.items() ^ self.routes.items()}
        woken.update(self._reroute(moved, before))
        for name in woken:
            self._changed(self.queues[name])
        self._notify(woken)
        self.stirred.update(self.queues)
        self.stops_changed = True

    def _reroute(self, moved: set[Address], before: Configuration) -> set[str]:
        """Returns the queues that now take a namespace whose workloads they had set aside."""
        welcomed = {address for address in moved if address in self.routes and before.served_by(address)}
        for workload in self.workloads.values() if moved else ():
            address = (workload.namespace, workload.local_queue)
            if address in moved and not workload.admission:
                self._leave_line(workload.key)
                self._line_up(workload, parked=address in welcomed)
                self.touched.add(workload.key)
        return {self.routes[address] for address in welcomed}

    def reprioritise(self, values: Mapping[str, int]) -> None:
        """Give the workloads of these WorkloadPriorityClasses their new values."""
        for key, workload in self.workloads.items():
            priority = values.get(workload.priority_class, workload.priority)
            if priority == workload.priority:
                continue
            updated = self.workloads[key] = replace(workload, priority=priority)
            if key in self.holders:
                self._replace_holder(self.holders[key]._replace(priority=priority))
                self._notify_for(updated)
            else:
                self._leave_line(key)
                self._line_up(updated)

    def restart(self, rules: Rules) -> None:
        self.rules = rules
        for line in self._lines.values():
            line.wake()
            line.resumes.clear()
            line.preemptor = None
        self._plant()
        self.stirred.update(self.queues)

    def submit(self, workload: Workload) -> None:
        self.clock += 1
        workload = self.workloads[workload.key] = _with(workload, None, self.clock)
        self.touched.add(workload.key)
        self._line_up(workload)

    def drop(self, key: str) -> None:
        workload = self.workloads.pop(key)
        self.touched.add(key)
        self._leave_line(key)
        self._let_go(workload)

    def admit(self, queue: Queue, ticket: Ticket, nomination: Nomination) -> None:
        """Its usage is in the tree already."""
        workload = self.workloads[ticket.key]
        assignments = _assignments(workload.pod_sets, nomination)
        checked = any(
            not flavors or flavor in flavors
            for flavors in queue.spec.checks.values()
            for flavor, _resource in nomination.usage
        )
        admission = Admission(queue.name, assignments, self.clock, checks_passed=not checked)
        self.workloads[ticket.key] = _with(workload, admission, workload.queued_at)
        self._leave_line(ticket.key)
        holder = self.holders[ticket.key] = Holder(
            True, workload.priority, -self.clock, ticket.uid, ticket.key, queue.name, ticket.queued_at, nomination.usage
        )
        insort(queue.holders, holder)
        self.touched.add(ticket.key)
        self._changed(queue)

    def evict(self, key: str, preemptor: str | None, reason: str) -> None:
        self.evictions.append(Eviction(key, preemptor, reason))
        self._mark(key)

    def _mark(self, key: str) -> None:
        self._replace_holder(self.holders[key]._replace(staying=False))
        self.leaving.add(key)
        self.touched.add(key)

    def _replace_holder(self, holder: Holder) -> None:
        holders = self._held[holder.queue]
        del holders[bisect_left(holders, self.holders[holder.key])]
        insort(holders, holder)
        self.holders[holder.key] = holder
        if holder.queue in self.queues:
            self._changed(self.queues[holder.queue])
            self.stirred.add(holder.queue)

    def release(self, key: str) -> None:
        """A victim's job has stopped: it gives up its quota and waits again, as old as it was."""
        workload = self.workloads[key] = _with(self.workloads[key], None, self.workloads[key].queued_at)
        self.touched.add(key)
        self._line_up(workload)
        self._let_go(workload)

    def enforce_stops(self) -> None:
        """Draining evicts what was admitted. A reservation that awaits its checks is lost to any stop or deletion."""
        self.stops_changed = False
        configuration = self.configuration
        for key in sorted(self.holders):
            workload = self.workloads[key]
            address = (workload.namespace, workload.local_queue)
            local = configuration.local_queues.get(address)
            spec = configuration.queues.get(configuration.served_by(address) or "")
            if key in self.leaving or workload.admission is None:
                continue
            if not workload.admission.checks_passed:
                if spec is None or spec.stop_policy or spec.terminating:
                    self._mark(key)
            elif local and local.stop_policy == DRAIN:
                self.evict(key, None, "LocalQueueStopped")
            elif spec and spec.stop_policy == DRAIN:
                self.evict(key, None, "ClusterQueueStopped")

    def wake(self, names: set[str]) -> None:
        """Empties the set. Where all that is parked in a queue would only be parked again, it is left there."""
        for tree in self.trees_of(names):
            for queue in tree.queues.values():
                line = queue.line
                if not line.parked:
                    line.hopeless.clear()
                elif line.ready or queue.fault or queue.spec.strict or not self._all_stuck(queue):
                    line.wake()
                    self._stir(queue)
                elif self.rules.features.equals_are_inadmissible_together:
                    line.hopeless = set(line.parked)
        names.clear()

    def _all_stuck(self, queue: Queue) -> bool:
        return all(is_stuck(queue, kind, self.shapes) for kind in queue.line.parked)

    def _notify(self, names: Iterable[str]) -> None:
        (self.due if self.rules.features.inadmissible_requeue_late else self.due_now).update(names)

    def _notify_for(self, workload: Workload) -> None:
        """Kueue finds the tree to wake through the LocalQueue, so a stopped or missing one wakes nobody."""
        if served_by := self.configuration.served_by((workload.namespace, workload.local_queue)):
            self._notify([served_by])

    def _stir(self, queue: Queue) -> None:
        if queue.fault is None and queue.line.ready:
            queue.tree.busy[queue.name] = queue
            self.stirred.add(queue.name)

    def _changed(self, queue: Queue) -> None:
        queue.tree.note_change(queue)
        if not self.rules.features.flavor_search_resumes:
            queue.line.resumes.clear()

    def _line_up(self, workload: Workload, parked: bool | None = None) -> None:
        """Unless told otherwise, it is parked untried if its equals have just been."""
        name = self.routes.get((workload.namespace, workload.local_queue))
        if name is not None and workload.active and not workload.backing_off:
            kind = (workload.priority, self.shape_of(workload))
            ticket = Ticket(-workload.priority, workload.queued_at, workload.uid, workload.key, kind)
            self.tickets[workload.key] = (name, ticket)
            queue = self.queues[name]
            queue.line.add(ticket, kind in queue.line.hopeless if parked is None else parked)
            self._stir(queue)
            self._report(queue)

    def _report(self, queue: Queue) -> None:
        """A queue's new status makes Kueue look at the Cohort objects above it, which wakes their whole tree."""
        if queue.watched:
            self.due.add(queue.name)

    def _leave_line(self, key: str) -> None:
        if key in self.tickets:
            name, ticket = self.tickets.pop(key)
            self._lines[name].remove(ticket)
            self.stirred.add(name)
            if name in self.queues:
                self._report(self.queues[name])

    def _let_go(self, workload: Workload) -> None:
        self._notify_for(workload)
        holder = self.holders.pop(workload.key, None)
        if holder is None:
            return
        self.leaving.discard(holder.key)
        holders = self._held[holder.queue]
        del holders[bisect_left(holders, holder)]
        queue = self.queues.get(holder.queue)
        if queue is not None:
            queue.add(holder.usage, -1)
            self._changed(queue)
            self._report(queue)
            self.stirred.add(queue.name)
            if queue.spec.terminating and not holders:
                self.configure(self.configuration.copy())


def _has_news(queue: Queue, old: Queue | None, before: Configuration) -> bool:
    """Whether Kueue retries the parked workloads of this queue's tree. A deletion is no such news."""
    if queue.spec.terminating:
        return False
    if old is None or old.spec != queue.spec or (old.fault and not queue.fault):
        return True
    flavors = queue.tree.configuration.flavors
    return any(flavors.get(name) != before.flavors.get(name) for name in queue.spec.flavors)


def _with(workload: Workload, admission: Admission | None, queued_at: int) -> Workload:
    """Faster than dataclasses.replace, and called for every submission and admission."""
    values = list(_values_of(workload))
    values[_ADMISSION], values[_QUEUED_AT], values[_EVICTED] = admission, queued_at, False
    return Workload(*values)


def _holder_of(workload: Workload, admission: Admission) -> Holder:
    usage: dict[Slot, int] = {}
    # Kueue stops counting a deactivated workload at once, before its job has stopped.
    for pod_set in admission.pod_sets if workload.active else ():
        for resource, flavor in pod_set.flavors.items():
            usage[flavor, resource] = usage.get((flavor, resource), 0) + pod_set.usage.get(resource, 0)
    staying = workload.active and not workload.evicted
    return Holder(
        staying,
        workload.priority,
        -admission.reserved_at,
        workload.uid,
        workload.key,
        admission.cluster_queue,
        workload.queued_at,
        usage,
    )


def _assignments(pod_sets: tuple[PodSet, ...], nomination: Nomination) -> tuple[PodSetAssignment, ...]:
    demand, assignments = nomination.demand, {}
    for part, options in zip(demand.parts, nomination.chosen, strict=True):
        flavors = {cell.slot[1]: option.flavor for option in options for cell, _amount in option.amounts}
        for index in part.members:
            requests = demand.requests[index]
            own = {resource: flavors[resource] for resource in requests}
            assignments[index] = PodSetAssignment(pod_sets[index].name, demand.counts[index], own, requests)
    return tuple([assignments[index] for index in range(len(pod_sets))])
