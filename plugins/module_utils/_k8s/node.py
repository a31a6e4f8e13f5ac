"""A Node, as far as it decides where pods go."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from .capacity import PASSING_TAINTS, is_accelerator
from .kinds import Obj, condition_of, dig, is_true, labels_of
from .quantity import amount_of
from .selectors import BLOCKING_EFFECTS, Taint, Toleration, untolerated

CORDON = Taint("node.kubernetes.io/unschedulable", "", "NoSchedule")
NOT_READY = Taint("node.kubernetes.io/not-ready", "", "NoSchedule")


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

    @property
    def is_schedulable(self) -> bool:
        """Usable, and neither ailing nor being removed. The taint of unreadiness only lags behind the condition."""
        barring = (one for one in self.passing_taints if one.effect in BLOCKING_EFFECTS and one.key != NOT_READY.key)
        return self.is_usable and not (self.passing_taints and any(barring))


def barring_taints(flavor: Obj, nodes: Sequence[Node], beside: Iterable[Obj] = ()) -> dict[str, list[Taint]]:
    """By node, those that keep a ResourceFlavor's pods off. Only pods that tolerate its nodeTaints get the flavor.

    A pod has one flavor of each resource group, so it may have the tolerations of those `beside` it too.
    """
    specs = [one.get("spec") or {} for one in (flavor, *beside)]
    tolerations = [Toleration.of(one) for spec in specs for one in spec.get("tolerations") or ()]
    declared = {(taint["key"], taint["effect"]) for spec in specs for taint in spec.get("nodeTaints") or ()}
    barring = {
        taints: [one for one in untolerated(taints, tolerations) if (one.key, one.effect) not in declared]
        for taints in {node.taints for node in nodes}
    }
    return {node.name: barring[node.taints] for node in nodes if barring[node.taints]}


def within_reach(flavor: Obj, nodes: Sequence[Node], beside: Iterable[Obj]) -> list[Node]:
    """Those that its pods can use. A flavor that reaches none must be relying on the pods' own tolerations."""
    barred = barring_taints(flavor, nodes, beside)
    reached = [node for node in nodes if node.name not in barred]
    if reached and not any(node.is_schedulable for node in reached):  # pods often tolerate the taint of their GPUs
        return [node for node in nodes if all(is_accelerator(taint.key) for taint in barred.get(node.name, ()))]
    return reached or list(nodes)
