"""Cheap proofs that a workload can neither fit nor preempt, so that a busy tree need not judge it again and again.

A proof is used only where the full judgement would also have left every other head's turn as it is.
"""

from __future__ import annotations

from collections.abc import Sequence

from ...module_utils._kueue.specs import ANY, LOWER_OR_NEWER, NEVER
from ...module_utils._kueue.workload import PodSet
from .demand import Option, smallest_demand
from .line import Kind
from .tree import UNLIMITED, Cell, Queue

# For each flavor, what must be free at the least. Good until the queue's own workloads change.
Hurdles = list[list[tuple[Cell, int]]]


def is_stuck(queue: Queue, kind: Kind, shapes: Sequence[Sequence[PodSet]]) -> bool:
    """False where there is no proof."""
    hurdles: Hurdles | None = queue.memo.get(kind)
    if hurdles is None:
        hurdles = queue.memo[kind] = _hurdles(queue, kind, shapes[kind[1]])
    for flavor in hurdles:
        for cell, least in flavor:
            if cell.free() < least:
                break
        else:
            return False
    return True


def _hurdles(queue: Queue, kind: Kind, pod_sets: Sequence[PodSet]) -> Hurdles:
    rules, spec = queue.tree.rules, queue.spec
    priority, shape = kind
    parts = smallest_demand(queue, shape, pod_sets).parts
    if len(parts) != 1 or spec.prefers_preemption or (rules.fair_sharing and queue.tree.root.height > 1):
        return [[]]
    choices = parts[0].choices
    # A search that could stop early and resume takes more cycles than one.
    if all(len(choice.group.flavors) == 1 and choice.options for choice in choices):
        return [[hurdle for choice in choices for hurdle in _of_option(queue, priority, choice.options[0])]]
    if len(choices) == 1 and rules.features.flavors_need_victims:
        return [_of_option(queue, priority, option) for option in choices[0].options]
    return [[]]


def _of_option(queue: Queue, priority: int, option: Option) -> list[tuple[Cell, int]]:
    spec, tree = queue.spec, queue.tree
    only_within_nominal = tree.root.height <= 1 and not (
        spec.preempts_to_borrow or (tree.rules.fair_sharing and spec.reclaim != NEVER)
    )
    # A head that looks for victims in vain holds quota back from the others, unless it could take it back.
    harmless = spec.reclaim == ANY or queue.parent is None
    hurdles = []
    for cell, amount in option.amounts:
        if amount > cell.reach:
            hurdles.append((cell, UNLIMITED))
        elif amount > cell.quota and only_within_nominal:
            hurdles.append((cell, amount))
        elif harmless and amount and cell.slot[1] != "pods":
            beyond_victims = amount - _preemptible(queue, priority, cell)
            if queue.parent is None or (only_within_nominal and cell.usage + beyond_victims > cell.quota):
                hurdles.append((cell, beyond_victims))
    return hurdles


def _preemptible(queue: Queue, priority: int, cell: Cell) -> int:
    """At most this much of the queue's own usage gives way."""
    policy, total = queue.spec.within_queue, 0
    highest = priority - (policy != LOWER_OR_NEWER)
    for holder in queue.holders if policy != NEVER else ():
        if holder.priority > highest and holder.staying:
            break
        total += holder.usage.get(cell.slot, 0)
    return total
