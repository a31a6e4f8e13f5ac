"""One scheduling cycle in one tree: nominate every queue's head, then commit them in turn."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from heapq import heappop, heappush
from typing import Any, NamedTuple

from ...module_utils._kueue.specs import ANY, Slot
from .line import Ticket
from .nomination import FIT, NO_FIT, NO_VICTIMS, PREEMPT, Nomination, nominate
from .shares import share_of
from .shortcuts import is_stuck
from .state import State
from .tree import Node, Queue, Tree, Usage


class Head(NamedTuple):
    """Sorts in the classical order of committing."""

    borrowing: int
    ticket: Ticket
    queue: Queue
    nomination: Nomination


def heads_of(state: State, queues: Iterable[Queue]) -> tuple[list[Head], list[tuple[Queue, Ticket]]]:
    """The heads with their nominations, and apart from them those that are sure to be parked."""
    heads, stuck = [], []
    for queue in queues:
        ticket = queue.line.head()
        if ticket is None:
            del queue.tree.busy[queue.name]
        elif not queue.spec.strict and is_stuck(queue, ticket.kind, state.shapes):
            stuck.append((queue, ticket))
        else:
            resume = queue.line.resumes.get(ticket.key, ())
            nomination = nominate(queue, ticket, state.shapes[ticket.kind[1]], resume)
            heads.append(Head(nomination.borrowing, ticket, queue, nomination))
    return heads, stuck


def run_cycle(state: State, tree: Tree, queues: Iterable[Queue]) -> bool:
    """Returns whether anything was admitted, marked for eviction or parked."""
    heads, stuck = heads_of(state, queues)
    accepted = commit(tree, heads) if heads else {}
    features = tree.rules.features
    for _borrowing, ticket, queue, nomination in heads:
        failed = nomination.mode < PREEMPT
        if nomination.resume and ticket.key not in accepted and (failed or features.flavor_search_resumes):
            queue.line.resumes[ticket.key] = nomination.resume
        elif failed and not queue.spec.strict:
            stuck.append((queue, ticket))
        else:
            queue.line.resumes.pop(ticket.key, None)
    for queue, ticket in stuck:
        queue.line.park(ticket, features.equals_are_inadmissible_together)
    progress = bool(stuck)
    state.clock += any(head.nomination.mode == FIT for head in accepted.values()) if accepted else 0
    for _borrowing, ticket, queue, nomination in accepted.values():
        if nomination.mode == FIT:
            queue.add(nomination.usage)
            state.admit(queue, ticket, nomination)
            progress = True
            continue
        if features.preemptor_stays_head:
            queue.line.preemptor = None if queue.spec.strict else ticket
        for holder, reason in nomination.victims:
            if holder.staying:
                state.evict(holder.key, ticket.key, reason)
                progress = True
    return progress


def commit(tree: Tree, heads: list[Head]) -> dict[str, Head]:
    """The heads that may be admitted or evict their victims, by key. Leaves the tree as it was."""
    accepted: dict[str, Head] = {}
    claimed: set[str] = set()
    vacated: dict[Queue, dict[Slot, int]] = {}  # what the claimed victims use
    promised: list[tuple[Queue, Usage]] = []
    in_turn = _by_share(tree, heads) if tree.rules.fair_sharing and len(heads) > 1 else sorted(heads)
    for head in in_turn:
        queue, nomination = head.queue, head.nomination
        if nomination.mode == NO_FIT or (nomination.mode == NO_VICTIMS and queue.spec.reclaim == ANY):
            continue
        if nomination.mode == NO_VICTIMS:
            usage = _held_back(queue, nomination)
        else:
            victims = [victim.holder for victim in nomination.victims]
            if claimed and not claimed.isdisjoint([holder.key for holder in victims]):
                continue
            gone = [*vacated.items(), *[(tree.queues[holder.queue], holder.usage) for holder in victims]]
            if not _still_fits(queue, nomination.usage, gone):
                continue
            for holder in victims:
                claimed.add(holder.key)
                total = vacated.setdefault(tree.queues[holder.queue], {})
                total.update({slot: total.get(slot, 0) + amount for slot, amount in holder.usage.items()})
            accepted[head.ticket.key] = head
            usage = nomination.usage
        queue.add(usage)
        promised.append((queue, usage))
    for queue, usage in promised:
        queue.add(usage, -1)
    return accepted


def _held_back(queue: Queue, nomination: Nomination) -> Usage:
    """What a waiting head keeps from those after it, since its queue could not be sure to take it back."""
    held = {}
    for slot, amount in nomination.usage.items():
        cell = queue.cells[slot]
        held[slot] = max(0, min(amount, (cell.ceiling if nomination.borrowing else cell.quota) - cell.usage))
    return held


def _still_fits(queue: Queue, usage: Usage, gone: list[tuple[Queue, Usage]]) -> bool:
    exact = queue.tree.rules.features.victims_credit_their_own_queue
    for owner, freed in gone:
        (owner if exact else queue).add(freed, -1)
    fits = True
    for slot, amount in usage.items():
        fits = fits and (not amount or amount <= queue.cells[slot].free())
    for owner, freed in gone:
        (owner if exact else queue).add(freed)
    return fits


def _by_share(tree: Tree, heads: list[Head]) -> Iterable[Head]:
    """At each cohort the branch with the lowest share goes next, counting its next head as admitted.

    Lazy, because each commit changes the shares of the cohorts above it.
    """
    features = tree.rules.features
    by_queue: dict[Node, Head] = {head.queue: head for head in heads}
    contenders: dict[Node, dict[Node, None]] = {}
    for node in by_queue:
        while node.parent is not None:
            contenders.setdefault(node.parent, {})[node] = None
            node = node.parent

    def enter(heap: list[Any], branch: Node, rest: Iterator[Head]) -> None:
        head = next(rest, None)
        if head is not None:
            usage = head.nomination.usage
            head.queue.add(usage)
            borrows = features.nominal_before_share and branch.borrows(slot for slot in usage if usage[slot])
            heappush(heap, (borrows, share_of(branch, features), head.ticket, head, branch, rest))
            head.queue.add(usage, -1)

    def in_turn(cohort: Node) -> Iterator[Head]:
        heap: list[Any] = []
        for branch in contenders[cohort]:
            enter(heap, branch, iter([by_queue[branch]]) if branch in by_queue else in_turn(branch))
        while heap:
            head, branch, rest = heappop(heap)[-3:]
            yield head
            enter(heap, branch, rest)

    return in_turn(tree.root)
