"""One scheduling cycle: nominate every queue's head, then commit them in turn."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from heapq import heappop, heappush
from typing import NamedTuple

from ...module_utils._kueue.quota_tree import Node, Usage
from ...module_utils._kueue.specs import ANY, NEVER, FlavorResource
from .admitting import admission_of
from .cache import ClusterQueue, CohortTree
from .decisions import carry_out, decision_of
from .flavor_assigner import FIT, NO_CANDIDATES, NO_FIT, PREEMPT, Assignment, assign_again, assign_flavors
from .pending_queue import QueuedWorkload
from .resource_shares import dominant_resource_share
from .shortcuts import is_surely_inadmissible
from .state import State
from .topology.rooms import Occupancy

_Head = tuple[ClusterQueue, QueuedWorkload]


class Entry(NamedTuple):
    """Sorts in the classical order of committing."""

    borrowing: int
    head: QueuedWorkload
    queue: ClusterQueue
    assignment: Assignment


class Cycle(NamedTuple):
    progress: bool  # something was admitted, marked for eviction or found inadmissible
    only_proved: list[ClusterQueue]  # the queues whose heads were sure to be inadmissible, if that was all the progress


def nominate(state: State, queues: Iterable[ClusterQueue]) -> tuple[list[Entry], list[_Head]]:
    """The heads with their flavor assignments, and apart from them those that are sure to be inadmissible."""
    entries, inadmissible = [], []
    for queue in queues:
        head = queue.pending.head()
        if head and queue.pending.outdated:
            queue.pending.forget_outdated_searches(head)
        if head is None:
            del queue.tree.with_heads[queue.name]
        elif not queue.spec.strict_fifo and is_surely_inadmissible(queue, head.scheduling_hash, state.pod_sets_by_id):
            inadmissible.append((queue, head))
        else:
            next_flavors = queue.pending.next_flavors.get(head.key, ())
            assignment = assign_flavors(queue, head, state.pod_sets_by_id[head.scheduling_hash[1]], next_flavors)
            entries.append(Entry(assignment.borrowing, head, queue, assignment))
    return entries, inadmissible


def run_cycle(state: State, queues: Iterable[ClusterQueue]) -> Cycle:
    entries, inadmissible = nominate(state, queues)
    proved = [queue for queue, _head in inadmissible]
    accepted, features = {}, state.features
    if entries:
        commitment = Commitment(entries, _race_for_room(entries) and not state.goes_usual_way())
        accepted, entries = commitment.accepted, [commitment.revised.get(one.head.key, one) for one in entries]
    for _borrowing, head, queue, assignment in entries:
        failed = assignment.mode < PREEMPT
        if assignment.next_flavors and head.key not in accepted and (failed or features.flavor_search_resumes):
            queue.pending.next_flavors.pop(head.key, None)  # the latest search goes last
            queue.pending.next_flavors[head.key] = assignment.next_flavors
        elif failed and not queue.spec.strict_fifo and not _wakes_itself(state, queue, head):
            inadmissible.append((queue, head))
        else:
            queue.pending.next_flavors.pop(head.key, None)
    for queue, head in inadmissible:
        queue.pending.mark_inadmissible(head, features.equals_are_inadmissible_together)
    progress = len(inadmissible) > len(proved)
    state.clock += any(entry.assignment.mode == FIT for entry in accepted.values()) if accepted else 0
    for _borrowing, head, queue, assignment in accepted.values():
        if assignment.mode != FIT and features.preemptor_stays_head:
            queue.pending.preemptor = None if queue.spec.strict_fifo else head
        if state.waits_for_pods:
            state.held += (decision_of(state, queue, head, assignment),)
        elif assignment.mode == FIT:
            queue.add_usage(assignment.usage)
            admission = admission_of(queue, state.workloads[head.key], assignment, state.clock)
            state.admit(queue, head, admission, assignment.usage)
            progress = True
        else:
            for target, reason in assignment.targets:
                if target.not_evicted:
                    state.evict(target.key, head.key, reason)
                    progress = True
    if state.held:
        progress = carry_out(state) or progress
    return Cycle(progress or bool(proved), [] if progress else proved)


def _race_for_room(entries: list[Entry]) -> bool:
    """Under fair sharing, Kueue takes the trees in no fixed order."""
    if len(entries) == 1 or not entries[0].queue.tree.fair_sharing:
        return False
    return len({entry.queue.tree for entry in entries if entry.assignment.occupancies}) > 1


def _wakes_itself(state: State, queue: ClusterQueue, head: QueuedWorkload) -> bool:
    """An older Kueue takes a new status of an adjusted workload for an edit. Each step of a search writes one."""
    if state.features.adjusted_workloads_stay_parked or head.key not in queue.pending.next_flavors:
        return False
    return any(one.is_adjusted for one in state.workloads[head.key].pod_sets) and state.goes_usual_way()


class Commitment:
    """The heads that may be admitted or evict their targets. It leaves the trees as they were."""

    def __init__(self, entries: list[Entry], preemptors_last: bool = False) -> None:
        self.accepted: dict[str, Entry] = {}  # by key
        self.revised: dict[str, Entry] = {}  # those that were assigned again
        self._preempted: set[str] = set()
        self._vacated: dict[ClusterQueue, dict[FlavorResource, int]] = {}  # what the preempted workloads use
        self._promised: list[tuple[ClusterQueue, Usage, Sequence[Occupancy]]] = []
        self._noted = 0  # how many of those the trees' indexes know of
        for entry in _in_turn(entries, preemptors_last):
            self._commit(entry)
        for queue, usage, occupancies in self._promised:
            _use(queue, usage, occupancies, -1)
        for queue, _usage, _occupancies in self._promised if self.revised else ():
            queue.tree.note_change(queue)
        for entry in self.revised.values():
            entry.queue.tree.note_change(entry.queue)

    def _commit(self, entry: Entry) -> None:
        queue, assignment = entry.queue, entry.assignment
        has_room = self._has_room(queue, assignment)
        if not has_room and queue.tree.features.placement_is_retried and self._has_quota(queue, assignment):
            entry = self._revise(entry)
            assignment, has_room = entry.assignment, self._has_room(queue, entry.assignment)
        if assignment.mode == NO_FIT or (assignment.mode == NO_CANDIDATES and queue.spec.reclaim_within_cohort == ANY):
            return
        if assignment.mode == NO_CANDIDATES:
            usage = _quota_to_reserve(queue, assignment)
        else:
            targets = [each.workload for each in assignment.targets]
            if self._preempted and not self._preempted.isdisjoint([target.key for target in targets]):
                return
            if not (has_room and self._has_quota(queue, assignment)):
                return
            for target in targets:
                self._preempted.add(target.key)
                total = self._vacated.setdefault(queue.tree.queues[target.queue], {})
                total.update({key: total.get(key, 0) + amount for key, amount in target.usage.items()})
            if not assignment.is_refused(queue.tree.features):
                self.accepted[entry.head.key] = entry
            usage = assignment.usage
        _use(queue, usage, assignment.occupancies)
        self._promised.append((queue, usage, assignment.occupancies))

    def _revise(self, entry: Entry) -> Entry:
        for queue, _usage, _occupancies in self._promised[self._noted :]:
            queue.tree.note_change(queue)
        self._noted = len(self._promised)
        revised = entry._replace(assignment=assign_again(entry.queue, entry.head, entry.assignment))
        self.revised[entry.head.key] = revised
        return revised

    def _has_quota(self, queue: ClusterQueue, assignment: Assignment) -> bool:
        own = (each.workload for each in assignment.targets if each.workload.key not in self._preempted)
        gone = [*self._vacated.items(), *[(queue.tree.queues[target.queue], target.usage) for target in own]]
        return _still_fits(queue, assignment.usage, gone)

    def _has_room(self, queue: ClusterQueue, assignment: Assignment) -> bool:
        if not assignment.occupancies:
            return True
        topologies, gone = (
            queue.tree.topologies,
            {*self._preempted, *(each.workload.key for each in assignment.targets)},
        )
        for key in gone:
            topologies.simulate(key, -1)
        has_room = topologies.now.hold(assignment.occupancies)
        for key in gone:
            topologies.simulate(key, 1)
        return has_room


def _use(queue: ClusterQueue, usage: Usage, occupancies: Sequence[Occupancy], sign: int = 1) -> None:
    queue.add_usage(usage, sign)
    if occupancies:
        queue.tree.topologies.now.take(occupancies, sign, in_cycle=True)


def _in_turn(entries: list[Entry], preemptors_last: bool) -> Iterator[Entry]:
    if len(entries) == 1 or not entries[0].queue.tree.fair_sharing:
        yield from sorted(entries)
        return
    by_tree: dict[CohortTree, list[Entry]] = {}
    for entry in sorted(entries):
        by_tree.setdefault(entry.queue.tree, []).append(entry)
    trees = list(by_tree)
    if preemptors_last:
        trees.reverse()
        trees.sort(key=lambda tree: any(_may_preempt(entry.queue) for entry in by_tree[tree]))
    for tree in trees:
        yield from _by_share(tree, by_tree[tree]) if len(by_tree[tree]) > 1 else by_tree[tree]


def _may_preempt(queue: ClusterQueue) -> bool:
    return queue.spec.within_cluster_queue != NEVER or queue.spec.reclaim_within_cohort != NEVER


def _quota_to_reserve(queue: ClusterQueue, assignment: Assignment) -> Usage:
    """What a waiting head keeps from those after it, since its queue could not be sure to take it back."""
    reserved = {}
    for key, amount in assignment.usage.items():
        quota = queue.resources[key]
        limit = quota.max_usage if assignment.borrowing else quota.subtree_quota
        reserved[key] = max(0, min(amount, limit - quota.usage))
    return reserved


def _still_fits(queue: ClusterQueue, usage: Usage, gone: list[tuple[ClusterQueue, Usage]]) -> bool:
    exact = queue.tree.features.victims_credit_their_own_queue
    for owner, freed in gone:
        (owner if exact else queue).add_usage(freed, -1)
    fits = True
    for key, amount in usage.items():
        fits = fits and (not amount or amount <= queue.resources[key].available())
    for owner, freed in gone:
        (owner if exact else queue).add_usage(freed)
    return fits


def _by_share(tree: CohortTree, entries: list[Entry]) -> Iterator[Entry]:
    """At each cohort the branch with the lowest share goes next, counting its next head as admitted.

    Lazy, because each commit changes the shares of the cohorts above it.
    """
    features = tree.features
    waiting: dict[Node, Entry] = {entry.queue: entry for entry in entries}
    heaps: dict[Node, list[tuple[bool, float, QueuedWorkload, Entry]]] = {}  # by cohort: each branch's next head

    def advance(branch: Node) -> None:
        """Puts the branch's next head before its parent."""
        heap = heaps.get(branch)
        entry = heappop(heap)[-1] if heap else waiting.pop(branch, None)
        if entry is not None and branch.parent is not None:
            usage = entry.assignment.usage
            entry.queue.add_usage(usage)
            borrows = features.nominal_goes_first and branch.borrows(key for key in usage if usage[key])
            share = dominant_resource_share(branch, features)
            entry.queue.add_usage(usage, -1)
            heappush(heaps.setdefault(branch.parent, []), (borrows, share, entry.head, entry))

    for branch in sorted({node for queue in waiting for node in queue.path()[:-1]}, key=lambda node: node.height):
        advance(branch)
    while heaps[tree.root]:
        entry = heappop(heaps[tree.root])[-1]
        yield entry
        for branch in entry.queue.path()[:-1]:
            advance(branch)
