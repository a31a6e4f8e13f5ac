"""What a pod set asks of a topology, and where Kueue has placed it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .._k8s.capacity import HOSTNAME_LABEL
from .._k8s.kinds import Obj

REQUIRED, PREFERRED, UNCONSTRAINED, ONLY_SLICES = "required", "preferred", "unconstrained", "slices"

# The pods in each domain of the lowest level, sorted. See `domain_name`.
Placement = tuple[tuple[str, int], ...]


class Slice(NamedTuple):
    """Every so many pods must share a domain of this level."""

    level: str
    size: int


class TopologyRequest(NamedTuple):
    mode: str
    level: str = ""  # of a required or preferred one; empty if Kueue can make nothing of the request
    slices: tuple[Slice, ...] = ()  # the outermost first

    @classmethod
    def of(cls, request: Obj) -> TopologyRequest | None:
        """From a pod set's topologyRequest. None if that only says how its pods are numbered or grouped."""
        layers = request.get("podsetSliceRequiredTopologyConstraints") or ()
        slices = tuple(Slice(layer["topology"], layer["size"]) for layer in layers)
        level, size = request.get("podSetSliceRequiredTopology"), request.get("podSetSliceSize")
        if level and not slices:
            slices = (Slice(level, 1 if size is None else size),)  # snapshots of format 1 lack the size
        if any(each.size < 1 for each in slices):
            return cls(REQUIRED)
        for mode in (REQUIRED, PREFERRED):
            if request.get(mode) is not None:
                return cls(mode, request[mode], slices)
        if request.get(UNCONSTRAINED) or slices:
            return cls(UNCONSTRAINED if request.get(UNCONSTRAINED) else ONLY_SLICES, "", slices)
        return None if request.get(UNCONSTRAINED) is None and size is None else cls(REQUIRED)

    @property
    def levels(self) -> list[str]:
        """Those that a topology must have."""
        return [*([self.level] if self.mode in (REQUIRED, PREFERRED) else []), *(each.level for each in self.slices)]


def level_word(level: str) -> str:
    """What people call a domain of that level: example.com/rack gives rack."""
    return "node" if level == HOSTNAME_LABEL else level.rpartition("/")[2]


def domain_name(levels: Sequence[str], values: Sequence[str]) -> str:
    """A host goes by its own name, and any other domain by the values of all levels down to it."""
    return values[-1] if levels[len(values) - 1] == HOSTNAME_LABEL else "/".join(values)


def placement_of(assignment: Obj) -> Placement:
    """From a topologyAssignment, as v1beta1 lists it or as v1beta2 packs it."""
    pods: Counter[str] = Counter()
    for values, count in domains_in(assignment):
        pods[domain_name(assignment["levels"], values)] += count
    return tuple(sorted(pods.items()))


def domains_in(assignment: Obj) -> Iterator[tuple[Sequence[str], int]]:
    for domain in assignment.get("domains") or ():
        yield domain["values"], domain["count"]
    for packed in assignment.get("slices") or ():
        size, counts = packed["domainCount"], packed["podCounts"]
        values = zip(*(_unpacked(level, size) for level in packed["valuesPerLevel"]), strict=True)
        yield from zip(values, counts.get("individual") or [counts["universal"]] * size, strict=True)


def _unpacked(level: Obj, size: int) -> list[str]:
    if not (each := level.get("individual")):
        return [level["universal"]] * size
    return [f"{each.get('prefix') or ''}{root}{each.get('suffix') or ''}" for root in each["roots"]]
