"""Every way to divide some quotas among their holders."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product
from math import comb, gcd, prod

from ...module_utils._k8s.capacity import is_accelerator
from ...module_utils._kueue.specs import FlavorResource
from .proposing import needs_of
from .situation import Demand, Situation, Slot


def contended(situation: Situation, demands: Sequence[Demand]) -> set[FlavorResource]:
    """What the goals ask for, where they or the work before them lack it, or somebody borrows it."""
    keys = set()
    for demand in demands:
        needs = needs_of(situation, demand, len(situation.start.workloads))
        for key in {key for _ref, key in needs}:
            nominal = situation.nominal[key]
            if any(max(needs.get((ref, key), 0), situation.usage(ref, key)) > nominal[ref] for ref in nominal):
                keys.add(key)
    return keys


def count_of(situation: Situation, keys: Sequence[FlavorResource]) -> int:
    spares = ((_spare(situation, key) // _unit(situation, key), len(situation.nominal[key])) for key in keys)
    return prod(comb(units + holders - 1, holders - 1) if units >= 0 else 0 for units, holders in spares)


def divisions(situation: Situation, keys: Sequence[FlavorResource]) -> Iterator[dict[Slot, int]]:
    """What each holder gains."""
    for parts in product(*(_of_one(situation, key) for key in keys)):
        yield {slot: gain for part in parts for slot, gain in part.items()}


def _of_one(situation: Situation, key: FlavorResource) -> Iterator[dict[Slot, int]]:
    lowest = {ref: situation.least(ref, key) - amount for ref, amount in situation.nominal[key].items()}
    unit = _unit(situation, key)
    for shares in _partitions(_spare(situation, key) // unit, len(lowest)):
        yield {(ref, key): lowest[ref] + share * unit for ref, share in zip(lowest, shares, strict=True)}


def _spare(situation: Situation, key: FlavorResource) -> int:
    return sum(amount - situation.least(ref, key) for ref, amount in situation.nominal[key].items())


def _unit(situation: Situation, key: FlavorResource) -> int:
    """Of CPU or memory, the largest amount of which every quota and request is a multiple."""
    if is_accelerator(key[1]):
        return 1
    nominal = situation.nominal[key]
    pod_sets = (pod_set for one in situation.unmoved.workloads.values() for pod_set in one.pod_sets)
    requests = {amount for pod_set in pod_sets for name, amount in pod_set.requests if name == key[1]}
    return (
        gcd(*nominal.values(), *(situation.least(ref, key) for ref in nominal), *requests, int(key[1] == "pods")) or 1
    )


def _partitions(total: int, parts: int) -> Iterator[tuple[int, ...]]:
    if parts == 1 or total <= 0:
        yield from [(total, *[0] * (parts - 1))] * (total >= 0)
        return
    for first in range(total + 1):
        yield from ((first, *rest) for rest in _partitions(total - first, parts - 1))
