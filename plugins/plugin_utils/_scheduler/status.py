"""A ClusterQueue's figures: those of its status, and what it can count on."""

from __future__ import annotations

from dataclasses import dataclass

from ...module_utils._kueue.specs import ANY, NEVER, Slot
from .shares import weighted_share
from .tree import Cell, Queue, Tree


@dataclass(frozen=True, slots=True)
class QueueStatus:
    """Each mapping has every flavor and resource that the queue lists, zeros included."""

    active: bool
    reason: str
    terminating: bool
    weighted_share: int | None  # only under fair sharing
    nominal: dict[Slot, int]
    usage: dict[Slot, int]
    borrowed: dict[Slot, int]
    reach: dict[Slot, int]  # the most it could get, were the tree idle
    guaranteed: dict[Slot, int]  # what it can get whatever other queues do
    excess: dict[Slot, int]  # usage above its quota that its cohorts cannot cover
    contested: dict[Slot, int]  # what its tree's borrowers would lose if every queue that may took its quota back


def status_of(queue: Queue) -> QueueStatus:
    rules, cells = queue.tree.rules, queue.listed
    return QueueStatus(
        active=queue.fault is None,
        reason=queue.fault.reason if queue.fault else "Ready",
        terminating=queue.spec.terminating,
        weighted_share=weighted_share(queue, rules.features) if rules.fair_sharing else None,
        nominal={cell.slot: cell.quota for cell in cells},
        usage={cell.slot: cell.usage for cell in cells},
        borrowed={cell.slot: max(0, cell.usage - cell.quota) if queue.parent else 0 for cell in cells},
        reach={cell.slot: cell.reach for cell in cells},
        guaranteed={cell.slot: _guaranteed(queue, cell) for cell in cells},
        excess={cell.slot: max(0, min(cell.usage - cell.quota, -cell.free())) for cell in cells},
        contested={cell.slot: _contested(queue.tree, cell.slot) for cell in cells},
    )


def _guaranteed(queue: Queue, cell: Cell) -> int:
    """What it does not lend, what the others' limits leave it, or all that it can take back."""
    if queue.spec.reclaim == ANY:
        return cell.quota
    others = _appetite(queue.tree, cell.slot) - (cell.reach - cell.quota)
    return max(cell.kept, cell.quota - others)


def _appetite(tree: Tree, slot: Slot) -> int:
    """The most that the tree's queues could borrow, added up."""
    if ("appetite", slot) not in tree.memo:
        cells = [queue.cells[slot] for queue in tree.queues.values() if slot in queue.quotas]
        tree.memo["appetite", slot] = sum(cell.reach - cell.quota for cell in cells)
    appetite: int = tree.memo["appetite", slot]
    return appetite


def _contested(tree: Tree, slot: Slot) -> int:
    if ("contested", slot) not in tree.memo:
        cells = [queue.cells[slot] for queue in tree.active if slot in queue.quotas and queue.spec.reclaim != NEVER]
        lent = sum(max(0, cell.quota - max(cell.usage, cell.kept)) for cell in cells)
        tree.memo["contested", slot] = max(0, lent - tree.root.cell(slot).free())
    contested: int = tree.memo["contested", slot]
    return contested
