"""Explains a wait for quota: what is short, who holds it, and why they are not preempted."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ...module_utils._k8s.quantity import format_amount
from ...module_utils._kueue.specs import NEVER, Slot
from .demand import Demand
from .search import Claimant
from .tree import Cell, Holder, Queue, Tree
from .wording import MOST_BLOCKERS, MOST_NAMED, Wait, amount_in, some_of

_MOST_QUEUES = 5


class Safety(NamedTuple):
    cause: str
    remedy: str = ""


def explain_shortage(claimant: Claimant, demand: Demand) -> Wait | None:
    """None if there is enough."""
    queue = claimant.queue
    lacks = _lacks(demand)
    if not lacks:
        return None
    amounts = [
        f"{amount_in(cell.slot, amount - max(0, cell.free()))} short in flavor {cell.slot[0]} "
        f"(it needs {format_amount(cell.slot[1], amount)}; {_standing(cell)})"
        for cell, amount in lacks[:MOST_NAMED]
    ]
    sentences = [f"Waits for now: ClusterQueue {queue.name} is {some_of(amounts, len(lacks), '; ')}."]

    safe: dict[Safety, dict[str, None]] = {}
    for cell, amount in lacks[:MOST_NAMED]:
        for holder in _in_the_way(queue, cell, amount):
            safe.setdefault(_safety(claimant, cell, amount, holder), {})[holder.key] = None
    shown = list(safe.items())[: MOST_NAMED + 1]
    for safety, keys in shown:
        more = " and others" if len(keys) > MOST_NAMED else ""
        sentences.append(f"In the way: {', '.join(islice(keys, MOST_NAMED))}{more}; {safety.cause}.")
    remedies = dict.fromkeys(safety.remedy for safety, _keys in shown if safety.remedy)
    remedy = " ".join(["Wait for running work to end, or raise the quota.", *remedies])
    blockers = tuple(islice(dict.fromkeys(key for keys in safe.values() for key in keys), MOST_BLOCKERS))
    return Wait("InsufficientQuota", " ".join(sentences), remedy, False, blockers)


def _lacks(demand: Demand) -> list[tuple[Cell, int]]:
    """What is short in each flavor of the resource groups where no flavor has room."""
    used: dict[Cell, int] = {}
    for part in demand.parts:
        lacks: list[tuple[Cell, int]] = []
        for choice in part.choices:
            options = [{cell: used.get(cell, 0) + amount for cell, amount in each.amounts} for each in choice.options]
            short = [[pair for pair in each.items() if pair[1] > max(0, pair[0].free())] for each in options]
            if all(short):
                lacks += [pair for pairs in short for pair in pairs]
            else:
                used.update(options[short.index([])])
        if lacks:
            return sorted(lacks, key=lambda pair: pair[1] > pair[0].reach)
    return []


def _standing(cell: Cell) -> str:
    resource = cell.slot[1]
    text = f"the queue uses {format_amount(resource, cell.usage)} of a nominal {format_amount(resource, cell.quota)}"
    if cell.usage > cell.reach:
        return f"{text}, {format_amount(resource, cell.usage - cell.quota)} over its quota"
    if cell.parent is not None and cell.free() == cell.ceiling - cell.usage:
        return f"{text}, with a borrowingLimit of {format_amount(resource, cell.ceiling - cell.quota)}"
    return text


def _in_the_way(queue: Queue, cell: Cell, amount: int) -> Iterator[Holder]:
    """A sample of the holders whose end would help: the queue's own, then borrowers', then other neighbours'."""
    if amount > cell.reach:
        return
    queues = [queue]
    if cell.parent is not None and cell.parent.free() + max(0, cell.kept - cell.usage) < amount:
        queues += [other for other in _users(queue.tree, cell.slot)[:_MOST_QUEUES] if other is not queue]
    for each in queues:
        yield from islice((holder for holder in each.holders if holder.usage.get(cell.slot)), MOST_NAMED + 1)


def _users(tree: Tree, slot: Slot) -> list[Queue]:
    """The queues that draw on the shared quota, the largest borrower first."""
    users: list[Queue] | None = tree.memo.get(("users", slot))
    if users is None:
        users = [each for each in tree.queues.values() if slot in each.cells]
        users = [each for each in users if each.cells[slot].usage > each.cells[slot].kept]
        users.sort(key=lambda each: (each.cells[slot].quota - each.cells[slot].usage, each.name))
        tree.memo["users", slot] = users
    return users


def _safety(claimant: Claimant, cell: Cell, amount: int, holder: Holder) -> Safety:
    queue, spec = claimant.queue, claimant.queue.spec
    if holder.queue != queue.name:
        return _safety_of_neighbour(claimant, cell, amount, holder)
    if spec.within_queue == NEVER:
        return Safety(
            "priority only orders waiting work here, because preemption.withinClusterQueue is Never (the default)",
            "With withinClusterQueue: LowerPriority it could evict the queue's work of lower priority."
            if holder.priority < claimant.priority
            else "",
        )
    if not claimant.outranks(holder, spec.within_queue):
        return _outranked(claimant, "withinClusterQueue", spec.within_queue)
    if amount > cell.quota and not spec.preempts_to_borrow and not queue.tree.rules.fair_sharing:
        return Safety(
            "a request above the queue's nominal quota preempts nothing while preemption.borrowWithinCohort is Never",
            "With borrowWithinCohort.policy: LowerPriority it could preempt while it borrows.",
        )
    return _NOT_ENOUGH


def _safety_of_neighbour(claimant: Claimant, cell: Cell, amount: int, holder: Holder) -> Safety:
    queue, spec, rules = claimant.queue, claimant.queue.spec, claimant.queue.tree.rules
    other = queue.tree.queues[holder.queue]
    theirs = other.cells[cell.slot]
    if theirs.usage <= theirs.quota:
        return Safety(
            f"ClusterQueue {other.name} uses {format_amount(cell.slot[1], theirs.usage)} of its nominal "
            f"{amount_in(cell.slot, theirs.quota)}, and only a queue that is borrowing can lose work to another, "
            "whatever the priorities"
        )
    if other.fault:
        return Safety(f"ClusterQueue {other.name} is inactive ({other.fault.reason}), and nothing in it is preempted")
    if spec.reclaim == NEVER:
        return Safety(
            "that quota is borrowed, but preemption.reclaimWithinCohort is Never (the default)",
            "With reclaimWithinCohort: Any the queue could take back the quota that it lends.",
        )
    if not claimant.outranks(holder, spec.reclaim):
        return _outranked(claimant, "reclaimWithinCohort", spec.reclaim)
    ours = queue.path()
    for cohort in other.path()[1:] if rules.features.hierarchical_reclaim else ():
        if cohort not in ours and not cohort.borrows([cell.slot]):
            return Safety(
                f"ClusterQueue {other.name} borrows only inside Cohort {cohort.name}, which is within its quota"
            )
    if cell.usage + amount <= cell.quota:
        return _NOT_ENOUGH
    if rules.fair_sharing:
        return Safety(
            "it would borrow too, and fair sharing takes only from a higher share than its queue's would then be",
            "A higher fairSharing.weight gives the queue more of what is shared.",
        )
    if not spec.preempts_to_borrow:
        return Safety(
            "it would have to borrow too, and preemption.borrowWithinCohort is Never (the default)",
            "With borrowWithinCohort.policy: LowerPriority it could evict borrowers of lower priority.",
        )
    if holder.priority >= claimant.priority:
        return _outranked(claimant, "borrowWithinCohort", "LowerPriority")
    if spec.borrow_threshold is not None and holder.priority > spec.borrow_threshold:
        return Safety(
            f"it would have to borrow too, and borrowWithinCohort.maxPriorityThreshold ({spec.borrow_threshold}) "
            "protects work of higher priority",
            "Raise maxPriorityThreshold.",
        )
    return _NOT_ENOUGH


def _outranked(claimant: Claimant, field: str, policy: str) -> Safety:
    return Safety(
        f"preemption.{field} is {policy}, and its priority of {claimant.priority} is not higher",
        "Give it a higher priority.",
    )


_NOT_ENOUGH = Safety("evicting all that it may preempt would not make enough room")
