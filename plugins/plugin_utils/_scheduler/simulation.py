"""A model of Kueue's quota scheduler: give it a cluster, change it, and let it settle."""

from __future__ import annotations

import copy
from collections.abc import Iterable, KeysView
from typing import TypeVar

from ...module_utils._k8s.kinds import Obj, Ref
from ...module_utils._kueue.installation import Installation
from ...module_utils._kueue.workload import Workload
from .admission_checks import unmodelled_checks
from .configuration import ClusterConfiguration
from .preemption.exposure import Exposure, exposures
from .reasons.finder import ReasonFinder
from .reasons.values import Reason
from .settling import Settled, Settling
from .state import Eviction, State
from .status import QueueStatus, statuses_of
from .topology.nodes import Nodes, Pods
from .topology.rooms import Topologies
from .usage_ledger import ADMISSION_FAIR_SHARING

__all__ = ["CUT_SHORT", "TOPOLOGY", "Eviction", "Exposure", "Nodes", "Pods", "QueueStatus", "Settled", "Simulation"]

_Self = TypeVar("_Self", bound="Simulation")

CUT_SHORT = "SettlingCutShort"
TOPOLOGY = "TopologyAwareScheduling"


class Simulation:
    """Objects are in their v1beta2 form, and are never altered. Only `settle` schedules."""

    def __init__(
        self,
        installation: Installation,
        objects: Iterable[Obj],
        workloads: Iterable[Workload],
        nodes: Nodes | None = None,
        pods: Pods | None = None,
    ) -> None:
        configuration = ClusterConfiguration()
        for obj in objects:
            configuration.put(obj)
        self._state = State(installation, configuration, workloads, nodes or Nodes(), pods or Pods())
        self._finder: ReasonFinder | None = None
        self._gave_up = False

    def fork(self: _Self) -> _Self:
        twin = copy.copy(self)
        twin._state, twin._finder = self._state.fork(), None
        return twin

    def apply(self, objects: Iterable[Obj]) -> None:
        """Create each object, or replace it whole. In newer releases a priority class takes its workloads along."""
        state, objects = self._changing(), list(objects)
        configuration, priorities = state.configuration.copy(), {}
        for obj in objects:
            configuration.put(obj)
            if obj.get("kind") == "WorkloadPriorityClass":
                priorities[obj["metadata"]["name"]] = obj["value"]
        state.configure(configuration, self._cluster(objects, []))
        if priorities and state.features.priorities_follow_their_class:
            state.reprioritise(priorities)

    def delete(self, refs: Iterable[Ref]) -> None:
        """A queue terminates until its last workload has left, and a flavor while a queue lists it."""
        configuration, refs = self._state.configuration.copy(), list(refs)
        for ref in refs:
            configuration.delete(ref)
        self._changing().configure(configuration, self._cluster([], refs))

    def reconfigure(self, installation: Installation) -> None:
        """Restart Kueue with other settings."""
        self._changing().restart(installation)

    def submit(self, workload: Workload) -> None:
        """Queue a workload, younger than all before. It takes the place of one with the same key."""
        if workload.key in self._state.workloads:
            self.remove(workload.key)
        self._changing().submit(workload)

    def update(self, workload: Workload) -> None:
        """Its spec is edited. It keeps its age, and any quota."""
        self._changing().update(workload)

    def park(self, queues: Iterable[str]) -> None:
        """Take what waits in the trees of these queues to be inadmissible, until something wakes it."""
        self._changing().park(queues)

    def wake(self, queues: Iterable[str]) -> None:
        """Have the inadmissible workloads in the trees of these queues tried again."""
        self._changing().requeue_later.update(queues)

    def remove(self, key: str) -> None:
        """The workload finishes or is deleted, which is the same to the scheduler."""
        self._changing().drop(key)

    def take_other_way(self) -> None:
        """From now on, wherever Kueue's timing decides."""
        self._changing().takes_other_way = True

    @property
    def met_a_race(self) -> bool:
        return self._state.met_a_race

    def settle(self) -> Settled:
        settled = Settling(self._changing()).run()
        self._gave_up |= settled.gave_up
        return settled

    @property
    def configuration(self) -> ClusterConfiguration:
        """The parsed specs. Not to be altered."""
        return self._state.configuration

    @property
    def topologies(self) -> Topologies:
        """Not to be altered."""
        return self._state.topologies

    def keys(self) -> KeysView[str]:
        return self._state.workloads.keys()

    def workload(self, key: str) -> Workload:
        return self._state.workloads[key]

    def has_left_its_pods(self, key: str) -> bool:
        """Whether it has ended, been evicted or been moved since the snapshot, which shows its pods as they were."""
        return key in self._state.stopped or key in self._state.relocated

    def queue_of(self, key: str) -> str | None:
        """Where it holds quota, or else the ClusterQueue that its LocalQueue names, if that exists."""
        workload = self._state.workloads[key]
        if workload.admission:
            return workload.admission.cluster_queue
        local = self._state.configuration.local_queues.get((workload.namespace, workload.local_queue))
        return local.cluster_queue if local and local.cluster_queue in self._state.queues else None

    def reason_of(self, key: str) -> Reason:
        """Why a workload is not admitted."""
        return self._finding().reason_of(self._state.workloads[key])

    def never_admissible(self, key: str) -> bool:
        """Whether it waits, and would still do so were all running work to end."""
        return self._finding().is_permanent(self._state.workloads[key])

    def is_unfit(self, key: str) -> bool:
        """Whether its queue is active and would not admit it even with nothing else in the cluster."""
        return self._finding().is_unfit(self._state.workloads[key])

    def queue_statuses(self) -> dict[str, QueueStatus]:
        """By ClusterQueue, in order of name."""
        trees = self._state.trees_of(self._state.queues)
        return dict(sorted(named for tree in trees for named in statuses_of(tree)))

    def exposures(self) -> dict[str, Exposure]:
        """The workloads with quota that a new submission could evict, by key."""
        return exposures(self._state.trees_of(self._state.queues))

    def unmodelled(self, keys: Iterable[str] | None = None) -> list[str]:
        """Features that the model lacks and that bear on these workloads, or on anything."""
        state = self._state
        gates = {name for name in state.installation.unmodelled if is_about_topology(name)}
        features = {*state.installation.unmodelled, *([CUT_SHORT] if self._gave_up else [])} - gates
        asked = set(state.workloads if keys is None else keys) & state.workloads.keys()
        names = state.queues if keys is None else {self.queue_of(key) or "" for key in asked}
        queues = {name: queue for tree in state.trees_of(names) for name, queue in tree.queues.items()}
        for queue in queues.values():
            features.update(self.unmodelled_in(queue.name))
            if state.configuration.has_topology(queue.spec):
                features |= gates
                features.update([TOPOLOGY] if not state.features.topologies or state.topologies.is_estimate else [])
        features.update(unmodelled_checks(queues.values(), state.workloads))
        for key, workload in state.workloads.items():
            if workload.unmodelled and (key in asked or self.queue_of(key) in queues):
                features.update(workload.unmodelled)
        return sorted(features)

    def unmodelled_in(self, name: str) -> tuple[str, ...]:
        """Those that bear on what this ClusterQueue admits and preempts."""
        state, queue = self._state, self._state.queues[name]
        is_assumed = queue.spec.usage_based and state.installation.may_order_by_usage
        is_in_doubt = state.ledger.is_estimate(queue) if state.ledger else is_assumed
        return queue.spec.unmodelled + (ADMISSION_FAIR_SHARING,) * is_in_doubt

    def _cluster(self, put: list[Obj], removed: list[Ref]) -> tuple[Nodes, Pods]:
        def of(kind: str) -> tuple[list[Obj], list[Ref]]:
            return [obj for obj in put if obj.get("kind") == kind], [ref for ref in removed if ref.kind == kind]

        return self._state.nodes.changed(*of("Node")), self._state.pods.changed(*of("Pod"))

    def _changing(self) -> State:
        self._finder = None
        return self._state

    def _finding(self) -> ReasonFinder:
        if self._finder is None:
            self._finder = ReasonFinder(self._state)
        return self._finder


def is_about_topology(feature: str) -> bool:
    """Of the names in `unmodelled`."""
    return feature.startswith((TOPOLOGY, "TAS"))
