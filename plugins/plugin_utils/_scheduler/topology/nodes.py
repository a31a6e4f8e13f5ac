"""A cluster's Nodes and the pods on them. Nothing is parsed until a flavor has a topology."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from ....module_utils._k8s.capacity import HOSTNAME_LABEL, is_accelerator
from ....module_utils._k8s.kinds import (
    Obj,
    Ref,
    annotations_of,
    controlling_owner,
    dig,
    is_terminating,
    owners_of,
    ref_of,
)
from ....module_utils._k8s.node import Node
from ....module_utils._kueue.pod_sets import pod_set_of
from ....module_utils._kueue.workload_objects import TOPOLOGY_ANNOTATIONS
from .domains import Amounts, DomainTree, with_a_pod

# Kueue gives every pod that it places one of these.
_MARKS = {key for name, key in TOPOLOGY_ANNOTATIONS.items() if name not in ("podSetSliceSize", "podSetGroupName")}


class OtherPod(NamedTuple):
    """One that Kueue did not place."""

    node: str
    requests: Amounts
    lasting: bool
    is_replaced: bool  # on another node, if its own is lost


def _of_no_workload(_pod: Obj) -> str | None:
    return None


@dataclass(frozen=True)
class Pods:
    objects: Mapping[Ref, Obj] = field(default_factory=dict)
    are_known: bool = True
    workload_of: Callable[[Obj], str | None] = _of_no_workload

    def changed(self, put: list[Obj], removed: list[Ref]) -> Pods:
        return replace(self, objects=_changed(self.objects, put, removed)) if put or removed else self

    @cached_property
    def _bound(self) -> list[tuple[Obj, str | None]]:
        return [(pod, self.workload_of(pod)) for pod in self.objects.values() if dig(pod, "spec", "nodeName")]

    @cached_property
    def others(self) -> dict[str | None, list[OtherPod]]:
        """By the key of the Workload that each is charged to."""
        found: dict[str | None, list[OtherPod]] = {}
        read: dict[str, Amounts] = {}
        for pod, key in self._bound:
            if _MARKS.isdisjoint(annotations_of(pod)):
                spec = pod["spec"]
                same = repr([spec.get(part) for part in ("containers", "initContainers", "resources", "overhead")])
                if same not in read:
                    read[same] = with_a_pod(pod_set_of("", 1, spec).requests)
                lasting = is_lasting(pod)
                is_replaced = not lasting and controlling_owner(pod) is not None
                found.setdefault(key, []).append(OtherPod(spec["nodeName"], read[same], lasting, is_replaced))
        return found

    @cached_property
    def running(self) -> set[tuple[str | None, str]]:
        """Each Workload, with each node on which it has a pod."""
        return {(key, pod["spec"]["nodeName"]) for pod, key in self._bound if not is_terminating(pod)}


@dataclass(frozen=True)
class Nodes:
    objects: Mapping[Ref, Obj] = field(default_factory=dict)
    are_known: bool = False  # files without a Node do not describe an empty cluster
    lost: tuple[Node, ...] = ()  # those that were ready, and that a what-if has deleted or made unready
    _parsed: dict[int, tuple[Obj, Node]] = field(default_factory=dict)  # by identity, and shared with what is changed

    def changed(self, put: list[Obj], removed: list[Ref]) -> Nodes:
        if not (put or removed):
            return self
        down = [*removed, *(ref_of(obj) for obj in put if not Node.of(obj).ready)]
        lost = (self.by_name[ref.name] for ref in down if ref in self.objects)
        return replace(
            self,
            objects=_changed(self.objects, put, removed),
            are_known=self.are_known or bool(put),
            lost=(*self.lost, *(node for node in lost if node.ready)),
        )

    def changed_since(self, old: Nodes) -> list[str]:
        """The names of those that were added, altered or deleted."""
        was, now = old.objects, self.objects
        return [ref.name for ref in was.keys() | now.keys() if was.get(ref) != now.get(ref)] if was is not now else []

    @cached_property
    def by_name(self) -> dict[str, Node]:
        for obj in self.objects.values():
            if id(obj) not in self._parsed:
                self._parsed[id(obj)] = obj, Node.of(obj)
        return {ref.name: self._parsed[id(obj)][1] for ref, obj in self.objects.items()}

    @cached_property
    def by_host(self) -> dict[str | None, list[Node]]:
        found: dict[str | None, list[Node]] = {}
        for node in self.by_name.values():
            found.setdefault(node.labels.get(HOSTNAME_LABEL), []).append(node)
        return found

    @cached_property
    def _trees(self) -> dict[object, DomainTree]:
        return {}

    def tree_of(self, labels: Mapping[str, str], levels: tuple[str, ...], in_service: bool = True) -> DomainTree:
        """Of the nodes that a flavor selects. Unless `in_service`, as if none were cordoned or unready."""
        key = (tuple(labels.items()), levels, in_service)
        if key not in self._trees:
            nodes = [node for node in self.by_name.values() if belongs(node, labels, levels)]
            usable = [node for node in nodes if node.is_usable] if in_service else _recovered(nodes)
            self._trees[key] = DomainTree(levels, usable)
        return self._trees[key]


def is_lasting(pod: Obj) -> bool:
    """Whether it is there for as long as its node is."""
    return any(owner.get("kind") in ("DaemonSet", "Node") for owner in owners_of(pod))


def belongs(node: Node, labels: Mapping[str, str], levels: Iterable[str]) -> bool:
    own = node.labels
    return all(own.get(key, "") == value for key, value in labels.items()) and all(level in own for level in levels)


def _recovered(nodes: list[Node]) -> list[Node]:
    """One that is not ready may report no GPUs. It is taken to get as many as the largest of the others has."""
    most: dict[str, int] = {}
    for node in nodes if not all(node.ready for node in nodes) else ():
        most |= {name: n for name, n in node.allocatable.items() if is_accelerator(name) and n > most.get(name, 0)}

    def recovered(node: Node) -> Node:
        lacks_gpus = not node.ready and not any(node.allocatable.get(name) for name in most)
        return replace(node, passing_taints=(), allocatable={**node.allocatable, **(most if lacks_gpus else {})})

    return [recovered(node) if node.passing_taints or not node.ready else node for node in nodes]


def _changed(objects: Mapping[Ref, Obj], put: list[Obj], removed: list[Ref]) -> dict[Ref, Obj]:
    changed = {**objects, **{ref_of(obj): obj for obj in put}}
    for ref in removed:
        changed.pop(ref, None)
    return changed
