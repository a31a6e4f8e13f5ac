"""A Node, as far as it decides where pods go."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from .capacity import PASSING_TAINTS
from .kinds import Obj, condition_of, dig, is_true, labels_of
from .quantity import amount_of
from .selectors import Taint

CORDON = Taint("node.kubernetes.io/unschedulable", "", "NoSchedule")


@dataclass(frozen=True, eq=False)
class Node:
    name: str
    labels: Mapping[str, str]
    taints: tuple[Taint, ...]
    allocatable: Mapping[str, int]
    passing_taints: tuple[Taint, ...] = ()  # a cordon is one; none of them is among `taints`
    ready: bool = True
    cordoned: bool = False

    @classmethod
    def of(cls, node: Obj) -> Node:
        """One that was written by hand, with no condition Ready, counts as ready."""
        taints, cordoned = list(map(Taint.of, dig(node, "spec", "taints") or ())), dig(node, "spec", "unschedulable")
        if cordoned and CORDON not in taints:
            taints.append(CORDON)
        allocatable, ready = dig(node, "status", "allocatable") or {}, condition_of(node, "Ready")
        return cls(
            node["metadata"]["name"],
            labels_of(node),
            tuple(taint for taint in taints if not taint.key.startswith(PASSING_TAINTS)),
            {resource: amount_of(resource, quantity) for resource, quantity in allocatable.items()},
            tuple(taint for taint in taints if taint.key.startswith(PASSING_TAINTS)),
            not ready or is_true(ready),
            bool(cordoned),
        )

    @property
    def all_taints(self) -> tuple[Taint, ...]:
        return self.taints + self.passing_taints

    @property
    def is_usable(self) -> bool:
        return self.ready and not self.cordoned
