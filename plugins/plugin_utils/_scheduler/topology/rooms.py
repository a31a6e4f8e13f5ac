"""The room in all topology-aware flavors of a cluster: as it is, without Kueue's work, and at its best."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from ....module_utils._k8s.capacity import is_accelerator
from ....module_utils._kueue.releases import Features
from ....module_utils._kueue.topology import Placement
from ....module_utils._kueue.workload import Workload
from ..configuration import ClusterConfiguration
from .demands import Demand, TopologyFlavor, held_by
from .domains import Amounts
from .groups import place_group
from .nodes import Nodes, OtherPod, Pods, belongs
from .placement import Shares, place
from .room import Room, fitting


class Occupancy(NamedTuple):
    """The room that one pod set takes."""

    pod_set: int
    flavor: str
    placement: Placement
    requests: Amounts  # of one pod


class Found(NamedTuple):
    occupancies: tuple[Occupancy, ...] = ()
    unmet: Demand | None = None  # the first; then the occupancies are of those before it


class Rooms(dict[str, Room]):
    """By flavor."""

    def __init__(self, rooms: Mapping[str, Room], features: Features) -> None:
        super().__init__(rooms)
        self.features = features
        self._alike: dict[str, list[Room]] = {}

    def find(self, demands: Sequence[Demand]) -> Found:
        found: list[Occupancy] = []
        taken, unmet = 0, None
        for demand in demands:
            self.take(found[taken:])
            taken = len(found)
            if (placed := place_in(self[demand.flavor], demand, self.features)) is None:
                unmet = demand
                break
            found += placed
        self.take(found[:taken], -1)
        return Found(tuple(found), unmet)

    def take(self, occupancies: Iterable[Occupancy], sign: int = 1, in_cycle: bool = False) -> None:
        """Until a cycle is over, Kueue does not see what another flavor has taken of the same nodes."""
        for _pod_set, flavor, placement, requests in occupancies:
            for room in [self[flavor]] if in_cycle else self.sharing_nodes_with(flavor):
                for name, pods in placement:
                    if (leaf := room.tree.leaf_named.get(name)) is not None:
                        room.take(leaf, requests, sign * pods)

    def take_for_others(self, pods: Iterable[OtherPod], sign: int = 1) -> None:
        for pod in pods:
            for room in self.values():
                if (leaf := room.tree.leaf_of_node.get(pod.node)) is not None:
                    room.take(leaf, pod.requests, sign)

    def hold(self, occupancies: Iterable[Occupancy]) -> bool:
        """Whether each, taken alone, still has room just where it is."""
        return all(
            fitting(requests, self[flavor].free[self[flavor].tree.leaf_named[name]]) >= pods
            for _pod_set, flavor, placement, requests in occupancies
            for name, pods in placement
        )

    def sharing_nodes_with(self, flavor: str) -> list[Room]:
        """Its own room is among them."""
        if flavor not in self._alike:
            own = self[flavor]
            hosts = (
                own.tree.leaf_named.keys() if own.tree.has_hosts and self.features.flavors_share_nodes else set[str]()
            )
            others = (room for room in self.values() if room is not own and room.tree.has_hosts)
            self._alike[flavor] = [own, *(room for room in others if not hosts.isdisjoint(room.tree.leaf_named))]
        return self._alike[flavor]


def place_in(room: Room, demand: Demand, features: Features) -> list[Occupancy] | None:
    def occupancy(pod_set: int, shares: Shares, requests: Amounts) -> Occupancy:
        placement = tuple(sorted([(room.tree.name(leaf), pods) for leaf, pods in shares.items()]))
        return Occupancy(pod_set, demand.flavor, placement, requests)

    if demand.search is None:
        return None
    kind, counts = demand.kind, room.counts(demand.kind)
    if demand.leader is None:
        shares = place(counts, demand.search)
        return None if shares is None else [occupancy(demand.pod_set, shares, kind.requests)]
    group = place_group(counts, demand.search, features)
    return group and [
        occupancy(demand.pod_set, group.workers, kind.requests),
        occupancy(demand.leader, group.leader, kind.leader),
    ]


class Topologies:
    """False if no flavor has one. The rooms are worked out when they are first asked for."""

    def __init__(
        self,
        configuration: ClusterConfiguration,
        features: Features,
        cluster: tuple[Nodes, Pods],
        workloads: Mapping[str, Workload],
        stopped: Collection[str],
    ) -> None:
        """The pods of the `stopped` workloads are gone. This follows that and `workloads` as they change."""
        self.features = features
        self.nodes, self.pods = cluster
        self.flavors = {
            name: TopologyFlavor(name, topology.levels, spec.tolerations)
            for name, spec in sorted(configuration.flavors.items())
            if features.topologies and (topology := configuration.topologies.get(spec.topology)) and topology.levels
        }
        self.labels = {name: configuration.flavors[name].labels for name in self.flavors}
        self.version = 0  # rises whenever room is taken or freed for good
        self._workloads, self._stopped = workloads, stopped

    def __bool__(self) -> bool:
        return bool(self.flavors)

    @cached_property
    def held(self) -> dict[str, tuple[Occupancy, ...]]:
        """By the key of the workload."""
        return {key: held for key, one in self._workloads.items() if one.admission and (held := self._held_by(one))}

    @cached_property
    def idle(self) -> Rooms:
        """With only the pods that Kueue did not place."""
        rooms = self._empty(in_service=True)
        rooms.take_for_others(pod for key, pods in self.pods.others.items() if key not in self._stopped for pod in pods)
        return rooms

    @cached_property
    def now(self) -> Rooms:
        rooms = Rooms({name: Room(room.tree, room.free) for name, room in self.idle.items()}, self.features)
        for occupancies in self.held.values():
            rooms.take(occupancies)
        return rooms

    @cached_property
    def at_best(self) -> Rooms:
        """With every node in service, and no pods but those that each node runs."""
        rooms = self._empty(in_service=False)
        rooms.take_for_others(pod for pod in self.pods.others.get(None, ()) if pod.lasting)
        return rooms

    @cached_property
    def is_blind(self) -> bool:
        """Whether it is unknown what is free. Then a workload is taken to have room if an idle cluster would."""
        return not self.nodes.are_known or any(map(self._is_astray, self._workloads.values()))

    @property
    def is_estimate(self) -> bool:
        return self.is_blind or not self.pods.are_known or self._has_displaced_pods

    @cached_property
    def _has_displaced_pods(self) -> bool:
        """Whether pods outside Kueue need other GPUs, which they get wherever kube-scheduler puts them."""
        lost = {
            node.name
            for node in self.nodes.lost
            if any(belongs(node, self.labels[name], flavor.levels) for name, flavor in self.flavors.items())
        }
        return any(
            pod.is_replaced and pod.node in lost and any(is_accelerator(name) for name, _amount in pod.requests)
            for pod in (self.pods.others.get(None, ()) if lost else ())
        )

    def find(self, demands: Sequence[Demand]) -> Found:
        return Found(unmet=self.find_idle(demands).unmet) if self.is_blind else self.now.find(demands)

    def find_idle(self, demands: Sequence[Demand]) -> Found:
        return self.idle.find(demands) if self.nodes.are_known else Found()

    def simulate(self, key: str, sign: int) -> None:
        """With a sign of -1, its preemption."""
        if held := self.held.get(key):
            self.now.take(held, sign, in_cycle=True)

    def occupy(self, workload: Workload) -> None:
        """To be called before its admission is in `workloads`, as `vacate` is before that is taken out."""
        if held := self._held_by(workload):
            self.now.take(held)
            self.held[workload.key] = held
            self.version += 1

    def vacate(self, key: str) -> None:
        if key in self.held:
            self.now.take(self.held[key], -1)
            del self.held[key]
            self.version += 1

    def stop_pods(self, key: str) -> bool:
        """To be called before it is among the `stopped`. Whether that frees room which Kueue had not given out."""
        pods = [] if key in self._stopped else self.pods.others.get(key, [])
        for rooms in (self.now, self.idle) if pods else ():
            rooms.take_for_others(pods, -1)
            self.version += 1
        return any(pod.node in room.tree.leaf_of_node for pod in pods for room in self.idle.values())

    def lost_hosts(self, key: str) -> list[str]:
        """Those of its placement that are not ready, or are not there."""
        return [
            name
            for held in (self.held.get(key, ()) if self.nodes.are_known else ())
            if self.at_best[held.flavor].tree.has_hosts
            for name, _pods in held.placement
            if not any(node.ready for node in self.nodes.by_host.get(name, ()))
        ]

    def unlabelled(self, flavor: str) -> int:
        """How many of its nodes lack the label of a level, and so are left out."""
        selected = sum(belongs(node, self.labels[flavor], ()) for node in self.nodes.by_name.values())
        return selected - len(self.at_best[flavor].tree.leaf_of_node)

    def flavor_of(self, flavors: Iterable[str]) -> str | None:
        return next((name for name in flavors if name in self.flavors), None)

    def _empty(self, in_service: bool) -> Rooms:
        trees = {
            name: self.nodes.tree_of(self.labels[name], one.levels, in_service) for name, one in self.flavors.items()
        }
        return Rooms({name: Room(tree, tree.allocatable) for name, tree in trees.items()}, self.features)

    def _held_by(self, workload: Workload) -> tuple[Occupancy, ...]:
        given = {one.name: one for one in workload.admission.pod_sets} if workload.admission and workload.active else {}
        return tuple(
            Occupancy(index, flavor, one.placement, held_by(pod_set, self.features))
            for index, pod_set in enumerate(workload.pod_sets)
            if (one := given.get(pod_set.name)) and one.placement and (flavor := self.flavor_of(one.flavors.values()))
        )

    def _is_astray(self, workload: Workload) -> bool:
        """Whether it runs on such a flavor, and neither its admission nor its pods say where."""
        unplaced = any(
            one.placement is None and one.count and not one.placed_later and self.flavor_of(one.flavors.values())
            for one in (workload.admission.pod_sets if workload.admission else ())
        )
        if not unplaced or any(pod_set.topology for pod_set in workload.pod_sets):
            return unplaced
        return workload.key not in self.pods.others or workload.key in self._stopped
