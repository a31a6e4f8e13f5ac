"""The nodes of a cluster, as flavors and pods see them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from itertools import permutations
from typing import NamedTuple

from ...module_utils._k8s.capacity import is_accelerator
from ...module_utils._k8s.kinds import GATED_BY_KUEUE, KUEUE_GROUP, POD_SET_LABEL, Obj, annotations_of, dig, labels_of
from ...module_utils._k8s.node import Node, within_reach
from ...module_utils._k8s.snapshot import Snapshot
from .work import Work, has_gpus, requests_of

_WORKLOAD_MARK = f"{KUEUE_GROUP}/workload"


class Holder(NamedTuple):
    """A pod with GPUs and no Workload."""

    job: str
    requests: dict[str, int]


class Hardware:
    """False where the snapshot has no Nodes, and so says nothing about capacity."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._flavors = snapshot, snapshot.named("ResourceFlavor")
        self.nodes = {ref.name: Node.of(node) for ref, node in sorted(snapshot.of("Node").items())}
        self.offered = {resource for node in self.nodes.values() for resource, n in node.allocatable.items() if n}
        self.runtimes = {name: obj.get("scheduling") or {} for name, obj in snapshot.named("RuntimeClass").items()}
        self.of_flavor = {name: self._labelled(flavor) for name, flavor in sorted(self._flavors.items())}
        self._reached: dict[tuple[str, str], list[Node]] = {}

    def __bool__(self) -> bool:
        return bool(self.nodes)

    def offering(self, flavor: str, resource: str) -> list[Node]:
        return [node for node in self.of_flavor.get(flavor, ()) if node.allocatable.get(resource)]

    def reached(self, flavor: str, resource: str) -> list[Node]:
        """Those of `offering` whose taints the flavor's pods tolerate."""
        if (flavor, resource) not in self._reached:
            nodes = self.offering(flavor, resource)
            if any(node.taints for node in nodes):
                beside = (self._flavors[name] for name in self._beside.get(flavor, ()) if name in self._flavors)
                nodes = within_reach(self._flavors[flavor], nodes, beside)
            self._reached[flavor, resource] = nodes
        return self._reached[flavor, resource]

    def allocatable(self, flavor: str, resource: str) -> int:
        return sum(node.allocatable[resource] for node in self.offering(flavor, resource))

    def is_counter(self, resource: str) -> bool:
        """Sites put quota on things that no node offers, such as licences. A GPU that none offers is a fault."""
        return resource not in self.offered and not is_accelerator(resource)

    @cached_property
    def holders(self) -> dict[str, list[Holder]]:
        """By node."""
        work, holders = Work(self._snapshot), dict[str, list[Holder]]()
        for node, pod in self._bound_pods():
            if has_gpus(pod) and not _was_admitted(pod) and not work.workload_of(pod):
                holders.setdefault(node, []).append(Holder(str(work.owners(pod)[-1]), requests_of(pod)))
        return holders

    @cached_property
    def kept_running(self) -> dict[str, Counter[str]]:
        """By node, what Kueue's pods hold on those that are ready and take no more."""
        closed = {name for name, node in self.nodes.items() if node.ready and not node.is_schedulable}
        work, held = Work(self._snapshot), dict[str, Counter[str]]()
        for node, pod in self._bound_pods() if closed else ():
            if node in closed and (_was_admitted(pod) or work.workload_of(pod)):
                held.setdefault(node, Counter()).update(requests_of(pod))
        return held

    @cached_property
    def _beside(self) -> dict[str, set[str]]:
        """For each flavor, those in the other resource groups of its queues."""
        queues = (dig(queue, "spec", "resourceGroups") or () for queue in self._snapshot.of("ClusterQueue").values())
        beside: dict[str, set[str]] = {}
        for groups in {tuple(tuple(one["name"] for one in group["flavors"]) for group in queue) for queue in queues}:
            for own, other in permutations(groups, 2):
                for name in own:
                    beside.setdefault(name, set()).update(other)
        return beside

    def _bound_pods(self) -> Iterable[tuple[str, Obj]]:
        pods = self._snapshot.of("Pod").values()
        return ((node, pod) for pod in pods if (node := (pod.get("spec") or {}).get("nodeName")))

    def _labelled(self, flavor: Obj) -> list[Node]:
        wanted = ((flavor.get("spec") or {}).get("nodeLabels") or {}).items()
        return [node for node in self.nodes.values() if wanted <= node.labels.items()]


def _was_admitted(pod: Obj) -> bool:
    """Most of Kueue's pods say so, which spares the search for their Workloads."""
    labels = labels_of(pod)
    return POD_SET_LABEL in labels or GATED_BY_KUEUE in labels or _WORKLOAD_MARK in annotations_of(pod)
