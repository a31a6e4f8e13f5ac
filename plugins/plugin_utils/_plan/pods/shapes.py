"""Pods and pod sets into shapes, with what Kueue and the API server add to them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from ....module_utils._k8s.kinds import Obj, Ref, dig
from ....module_utils._k8s.selectors import Taint, Toleration
from ....module_utils._kueue.pod_sets import pod_set_of
from ....module_utils._kueue.workload import PodSet, Workload
from ..hardware import Hardware
from ..world import World, flavor_tolerations
from .node_pools import Shape


class Patience(NamedTuple):
    """A pod's tolerations in their order, each with its tolerationSeconds."""

    tolerations: tuple[tuple[Toleration, int | None], ...]

    @classmethod
    def of(cls, *specs: Obj | None) -> Patience:
        stated = (one for spec in specs for one in dig(spec, "tolerations") or ())
        return cls(tuple((Toleration.of(one), one.get("tolerationSeconds")) for one in stated))

    def seconds_under(self, taints: Iterable[Taint]) -> int | None:
        """How long the pod outlives these NoExecute taints; None for ever. The first toleration that matches counts."""
        each = (next((seconds for one, seconds in self.tolerations if one.tolerates(taint)), 0) for taint in taints)
        return min((max(seconds, 0) for seconds in each if seconds is not None), default=None)


@dataclass(frozen=True, slots=True)
class Assigned:
    pod_set: PodSet
    count: int
    flavors: tuple[str, ...]


class PodReader:
    """Most pods of a cluster are alike, so equal specs are read once."""

    def __init__(self, hardware: Hardware) -> None:
        self._hardware = hardware
        self._read: dict[str, tuple[Shape, Patience]] = {}

    def read(self, spec: Obj) -> tuple[Shape, Patience]:
        same = repr({**spec, "nodeName": None, "volumes": None})
        if same not in self._read:
            self._read[same] = Shape.of(pod_set_of("", 1, spec), self._hardware), Patience.of(spec)
        return self._read[same]


def assigned(workload: Workload) -> list[Assigned]:
    """The pod sets that were admitted with any pods."""
    pod_sets = {pod_set.name: pod_set for pod_set in workload.pod_sets}
    return [
        Assigned(pod_sets[given.name], given.count, tuple(sorted(set(given.flavors.values()))))
        for given in (workload.admission.pod_sets if workload.admission else ())
        if given.count and given.name in pod_sets
    ]


def on_flavors(each: Assigned, world: World, hardware: Hardware) -> Shape:
    """With what the flavors of that world give it."""
    shape = Shape.of(each.pod_set, hardware)
    return shape.given(flavor_labels(world, each.flavors), flavor_tolerations(world, each.flavors))


def flavor_labels(world: World, names: Iterable[str]) -> list[tuple[str, str]]:
    return [label for name in names if name in world.flavors for label in world.flavors[name].labels.items()]


def flavor_objects(world: World, names: Iterable[str]) -> list[Obj]:
    return [obj for name in names if (obj := world.snapshot.get(Ref("ResourceFlavor", "", name)))]
