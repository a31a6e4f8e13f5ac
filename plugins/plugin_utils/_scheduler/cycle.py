"""One scheduling cycle in one tree: nominate every queue's head, then commit them in turn."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from heapq import heappop, heappush
from typing import Any, NamedTuple

from .line import Ticket
from .nomination import FIT, NO_FIT, NO_VICTIMS, PREEMPT, Nomination, nominate
from .shares import share_of
from .specs import ANY
from .state import State
from .tree import Holder, Node, Queue, Tree, Usage


class Head(NamedTuple):
    """Sorts in the classical order of committing."""

    borrowing: int
    ticket: Ticket
    queue: Queue
    nomination: Nomination


def heads_of(state: State, tree: Tree) -> list[Head]:
    heads = []
    for queue in list(tree.busy.values()):
        ticket = queue.line.head()
        if ticket is None:
            del tree.busy[queue.name]
        else:
            resume = queue.line.resumes.get(ticket.key, ())
            nomination = nominate(queue, ticket, state.workloads[ticket.key].pod_sets, resume)
            heads.append(Head(nomination.borrowing, ticket, queue, nomination))
    return heads


def run_cycle(state: State, tree: Tree, heads: list[Head]) -> bool:
    """Returns whether anything was admitted, marked for eviction or parked."""
    accepted = commit(tree, heads) if any(head.nomination.mode >= PREEMPT for head in heads) else {}
    behaviours, progress = tree.rules.behaviours, False
    for _borrowing, ticket, queue, nomination in heads:
        line = queue.line
        if ticket.key in accepted:
            line.resumes.pop(ticket.key, None)
        elif nomination.resume and (nomination.mode < PREEMPT or behaviours.flavor_search_resumes):
            line.resumes[ticket.key] = nomination.resume
        else:
            line.resumes.pop(ticket.key, None)
            if nomination.mode < PREEMPT and not queue.spec.strict:
                line.park(ticket, behaviours.equals_park_together)
                progress = True
    state.clock += bool(accepted)
    for _borrowing, ticket, queue, nomination in accepted.values():
        if nomination.mode == FIT:
            queue.add(nomination.usage)
            state.admit(queue, ticket, nomination)
            progress = True
            continue
        if behaviours.preemptor_stays_head:
            queue.line.preemptor = None if queue.spec.strict else ticket
        for holder, reason in nomination.victims:
            if holder.staying:
                state.evict(holder.key, ticket.key, reason)
                progress = True
    return progress


def commit(tree: Tree, heads: list[Head]) -> dict[str, Head]:
    """The heads that may be admitted or evict their victims, by key. Leaves the tree as it was."""
    accepted: dict[str, Head] = {}
    claimed: dict[str, Holder] = {}
    promised: list[tuple[Queue, Usage]] = []
    in_turn = _by_share(tree, heads) if tree.rules.fair_sharing and len(heads) > 1 else sorted(heads)
    for head in in_turn:
        queue, nomination = head.queue, head.nomination
        if nomination.mode == NO_FIT or (nomination.mode == NO_VICTIMS and queue.spec.reclaim == ANY):
            continue
        if nomination.mode == NO_VICTIMS:
            usage = _held_back(queue, nomination)
        else:
            victims = {victim.holder.key: victim.holder for victim in nomination.victims}
            if victims and not claimed.keys().isdisjoint(victims):
                continue
            if not _still_fits(queue, nomination.usage, [*claimed.values(), *victims.values()]):
                continue
            claimed.update(victims)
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


def _still_fits(queue: Queue, usage: Usage, gone: list[Holder]) -> bool:
    tree = queue.tree
    exact = tree.rules.behaviours.victims_credit_their_own_queue
    for holder in gone:
        (tree.queues[holder.queue] if exact else queue).add(holder.usage, -1)
    fits = True
    for slot, amount in usage.items():
        fits = fits and (not amount or amount <= queue.cells[slot].free())
    for holder in gone:
        (tree.queues[holder.queue] if exact else queue).add(holder.usage)
    return fits


def _by_share(tree: Tree, heads: list[Head]) -> Iterable[Head]:
    """At each cohort the branch with the lowest share goes next, counting its next head as admitted.

    Lazy, because each commit changes the shares of the cohorts above it.
    """
    behaviours = tree.rules.behaviours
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
            borrows = behaviours.nominal_before_share and branch.borrows(slot for slot in usage if usage[slot])
            heappush(heap, (borrows, share_of(branch, behaviours), head.ticket, head, branch, rest))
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
