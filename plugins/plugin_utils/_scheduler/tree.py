"""Cohort trees and their quota arithmetic."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from ...module_utils._kueue.specs import IMPLICIT_COHORT, QueueSpec, Quota, Slot
from .configuration import Configuration, Fault
from .line import Line
from .rules import Rules

UNLIMITED = 1 << 256

Usage = Mapping[Slot, int]


class Holder(NamedTuple):
    """A workload that holds quota. Sorts in the order in which victims are taken."""

    staying: bool  # false once it is marked for eviction
    priority: int
    seniority: int  # the time of its reservation, negated
    uid: str
    key: str
    queue: str
    queued_at: int
    usage: Usage


class Cell:
    """One flavor and resource of one queue or cohort."""

    __slots__ = ("ceiling", "height", "kept", "parent", "quota", "reach", "slot", "usage")

    def __init__(self, slot: Slot, parent: Cell | None, height: int) -> None:
        self.slot = slot
        self.parent = parent
        self.height = height
        self.quota = 0  # its nominal quota and all that its children lend
        self.kept = 0  # the part of the quota that it does not lend
        self.ceiling = UNLIMITED  # the quota and the borrowing limit
        self.reach: int = parent.reach if parent else 0  # the most it could use, were the tree idle
        self.usage = 0  # for a cohort: what its children use beyond what they keep

    def add(self, amount: int) -> None:
        cell: Cell | None = self
        while cell is not None and amount:
            before = cell.usage - cell.kept
            cell.usage += amount
            after = before + amount
            amount = (after if after > 0 else 0) - (before if before > 0 else 0)
            cell = cell.parent

    def free(self) -> int:
        """What more it could use now; negative after a cut below usage."""
        if self.parent is None:
            return self.quota - self.usage
        free = self.parent.free()
        if self.kept > self.usage:
            free += self.kept - self.usage
        room = self.ceiling - self.usage
        return free if free < room else room

    def lender(self, amount: int) -> Cell | None:
        """The lowest cell on the way to the root whose quota has room for this much more."""
        cell: Cell | None = self
        while cell is not None and cell.usage + amount > cell.quota:
            if cell.kept > cell.usage:
                amount -= cell.kept - cell.usage
            cell = cell.parent
        return cell


class Node:
    """A cohort, or what a queue has in common with one."""

    def __init__(self, name: str, quotas: Mapping[Slot, Quota], weight: float) -> None:
        self.name = name
        self.quotas = quotas
        self.weight = weight
        self.parent: Node | None = None
        self.children: list[Node] = []
        self.height = 0
        self.cells: dict[Slot, Cell] = {}
        self.listed: list[Cell] = []  # those that it or a descendant has a quota for, if only of zero
        self.lendable: dict[str, int] = {}  # by resource: what its children could use in all

    def cell(self, slot: Slot) -> Cell:
        cell = self.cells.get(slot)
        if cell is None:
            cell = self.cells[slot] = Cell(slot, self.parent.cell(slot) if self.parent else None, self.height)
        return cell

    def add(self, usage: Usage, sign: int = 1) -> None:
        for slot, amount in usage.items():
            (self.cells.get(slot) or self.cell(slot)).add(sign * amount)

    def borrows(self, slots: Iterable[Slot]) -> bool:
        for slot in slots:
            cell = self.cells.get(slot)
            if cell is not None and cell.usage > cell.quota:
                return True
        return False

    def path(self) -> list[Node]:
        """Itself and its ancestors, upwards."""
        path = [self]
        while path[-1].parent is not None:
            path.append(path[-1].parent)
        return path


class Queue(Node):
    tree: Tree

    def __init__(self, name: str, spec: QueueSpec, fault: Fault | None, holders: list[Holder], line: Line) -> None:
        super().__init__(name, spec.quotas, spec.weight)
        self.spec = spec
        self.fault = fault  # an inactive queue still lends and uses quota, but nothing in it is preempted
        self.holders = holders  # sorted
        self.line = line
        self.watched = False  # whether a Cohort object is above it
        self.memo: dict[Any, Any] = {}  # results that hold until one of its workloads gains or loses quota
        self.demands: dict[Any, Any] = {}  # see demand.demand_of


class Tree:
    """A root cohort and all below it, or a queue that has no cohort."""

    def __init__(self, root: Node, rules: Rules, configuration: Configuration) -> None:
        self.root = root
        self.rules = rules
        self.configuration = configuration
        self.nodes = [root]  # parents before their children
        for node in self.nodes:
            self.nodes += node.children
        self.queues = {node.name: node for node in self.nodes if isinstance(node, Queue)}
        self.active = [queue for queue in self.queues.values() if queue.fault is None]
        self.busy = {queue.name: queue for queue in self.active if queue.line.ready}
        self.memo: dict[Any, Any] = {}  # results that hold until a workload gains or loses quota here
        self.search_steps = 0  # a measure of the work spent on finding victims
        self.indexes: dict[Any, Any] = {}  # see borrowers
        self._unseen: dict[Any, set[Queue]] = {}
        self._add_up_quotas()
        for queue in self.queues.values():
            queue.tree = self
            queue.watched = any(node.name in configuration.cohorts for node in queue.path()[1:])
            queue.add(total_usage(queue.holders))

    def note_change(self, queue: Queue) -> None:
        """Called whenever a queue's holders have changed."""
        self.memo.clear()
        queue.memo.clear()
        for unseen in self._unseen.values():
            unseen.add(queue)

    def changed_since(self, asker: object) -> Collection[Queue]:
        """The queues that have changed since this asker last asked; at first, all of them."""
        unseen = self._unseen.get(asker)
        if unseen is None or unseen:
            self._unseen[asker] = set()
        return self.queues.values() if unseen is None else unseen

    def _add_up_quotas(self) -> None:
        for node in reversed(self.nodes):
            heights = (child.height for child in node.children if not isinstance(child, Queue) or not child.fault)
            node.height = max(heights, default=-1) + 1
        for node in reversed(self.nodes):
            for slot, quota in node.quotas.items():
                cell = node.cell(slot)
                cell.quota += quota.nominal
                if quota.lending_limit is not None:
                    cell.kept = max(0, cell.quota - quota.lending_limit)
                if quota.borrowing_limit is not None:
                    cell.ceiling = cell.quota + quota.borrowing_limit
            node.listed = list(node.cells.values())
            for cell in node.listed:
                if cell.parent:
                    cell.parent.quota += cell.quota - cell.kept
        for node in self.nodes:
            for cell in node.listed:
                cell.reach = min(cell.ceiling, cell.kept + cell.parent.reach) if cell.parent else cell.quota
            if node.children:
                for slot in self.root.cells:
                    node.lendable[slot[1]] = node.lendable.get(slot[1], 0) + node.cell(slot).reach


def total_usage(holders: Iterable[Holder]) -> dict[Slot, int]:
    total: dict[Slot, int] = {}
    for holder in holders:
        for slot, amount in holder.usage.items():
            total[slot] = total.get(slot, 0) + amount
    return total


def plant(queues: Iterable[Queue], rules: Rules, configuration: Configuration) -> list[Tree]:
    """Join queues under their cohorts. One below a cycle of cohorts stands alone."""
    nodes: list[Node] = []
    cohorts: dict[str, Node] = {}

    def attach(node: Node, parent: str) -> None:
        nodes.append(node)
        while parent:
            known = parent in cohorts
            spec = configuration.cohorts.get(parent, IMPLICIT_COHORT)
            if not known:
                cohorts[parent] = Node(parent, spec.quotas, spec.weight)
                nodes.append(cohorts[parent])
            node.parent = cohorts[parent]
            node.parent.children.append(node)
            node, parent = node.parent, "" if known else spec.parent

    for queue in queues:
        attach(queue, "" if configuration.cycle_above(queue.spec.cohort) else queue.spec.cohort)
    # A cohort without queues still adds its quota to its parent's.
    for name, spec in sorted(configuration.cohorts.items()):
        if name not in cohorts and not configuration.cycle_above(name):
            cohorts[name] = Node(name, spec.quotas, spec.weight)
            attach(cohorts[name], spec.parent)
    return [Tree(node, rules, configuration) for node in nodes if node.parent is None]
