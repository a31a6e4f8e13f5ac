"""The two kinds of priority class."""

from __future__ import annotations

from typing import NamedTuple

from .._k8s.kinds import Obj, Ref
from .._k8s.snapshot import Snapshot

WORKLOAD_PRIORITY_CLASS = "WorkloadPriorityClass"
POD_PRIORITY_CLASS = "PriorityClass"

_BUILT_IN = {"system-cluster-critical": 2_000_000_000, "system-node-critical": 2_000_001_000}


class PriorityClassRef(NamedTuple):
    kind: str
    name: str  # empty where none is named


def priority_class_of(workload_spec: Obj) -> PriorityClassRef:
    if reference := workload_spec.get("priorityClassRef"):
        return PriorityClassRef(reference.get("kind") or WORKLOAD_PRIORITY_CLASS, reference.get("name") or "")
    for_pods = workload_spec.get("priorityClassSource") == "scheduling.k8s.io/priorityclass"
    kind = POD_PRIORITY_CLASS if for_pods else WORKLOAD_PRIORITY_CLASS
    return PriorityClassRef(kind, workload_spec.get("priorityClassName") or "")


def value_of_class(named: PriorityClassRef, snapshot: Snapshot) -> int | None:
    """None if there is no such class."""
    found = snapshot.get(Ref(named.kind, "", named.name))
    if found is not None:
        return int(found.get("value") or 0)
    return _BUILT_IN.get(named.name) if named.kind == POD_PRIORITY_CLASS else None


def default_priority_class(snapshot: Snapshot) -> str:
    """That of a pod that names none. Of several global defaults, the lowest counts."""
    classes = snapshot.named(POD_PRIORITY_CLASS)
    defaults = [name for name, found in classes.items() if found.get("globalDefault")]
    return min(defaults, key=lambda name: int(classes[name].get("value") or 0), default="")


def default_priority(snapshot: Snapshot) -> int:
    return value_of_class(PriorityClassRef(POD_PRIORITY_CLASS, default_priority_class(snapshot)), snapshot) or 0
