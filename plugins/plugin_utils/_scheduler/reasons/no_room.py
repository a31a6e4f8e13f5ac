"""A workload that has quota, and for which the nodes of a topology have no room: now, or ever."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import chain, islice, product

from ....module_utils._k8s.capacity import is_accelerator
from ....module_utils._kueue.quota_tree import ResourceNode
from ....module_utils._kueue.topology import REQUIRED
from ..cache import ClusterQueue
from ..placing import Chosen, placing_of
from ..preemption.context import Preemptor
from ..requests import Requests
from ..state import State
from ..topology.demands import Demand
from ..topology.domains import ROOT
from ..topology.room import Room, fitting
from ..topology.rooms import Found, Rooms
from .shortage import blockers_among
from .values import Blockers, Misfit, NeverPlaced, NoOneTopology, NoRoom, Obstacles, Scarcity

# Beyond this many combinations of flavors, a workload is taken to fit one of them.
_MOST_COMBINATIONS = 64
_MOST_OCCUPANTS = 20


class RoomFinder:
    """Good for as long as the state does not change."""

    def __init__(self, state: State) -> None:
        self._state, self._topologies = state, state.topologies
        self._scarce: dict[tuple[Demand, ...], tuple[Scarcity, int] | None] = {}

    def why_never(self, queue: ClusterQueue, requests: Requests) -> NeverPlaced | NoOneTopology | None:
        """None if some choice of flavors would have room for it, were every node in service and empty."""
        misfits: dict[Misfit, None] = {}
        undecided = None
        for chosen in _combinations(requests, lambda quota: quota.potential_available):
            if chosen is None:
                return None
            demands, _later, no_one = placing_of(queue, requests, chosen)
            if no_one:
                undecided = NoOneTopology(*no_one)
                continue
            if not (demands and self._topologies.nodes.are_known):
                return None
            found = self._topologies.at_best.find(demands)
            if found.unmet is None or self._topologies.find_idle(demands).unmet is None:
                return None
            misfits[self._misfit(self._topologies.at_best, found, found.unmet, requests)[0]] = None
        return NeverPlaced(tuple(misfits)) if misfits else undecided

    def why_not_now(self, preemptor: Preemptor, requests: Requests) -> NoRoom | None:
        """None if there is room in some flavors that have quota for it, or quota in none."""
        scarcities: dict[Misfit, Scarcity] = {}
        for chosen in _combinations(requests, lambda quota: max(0, quota.available())):
            if chosen is None:
                return None
            demands, _later, undecided = placing_of(preemptor.queue, requests, chosen)
            if undecided:
                continue
            if demands not in self._scarce:
                self._scarce[demands] = self._scarcity(demands, requests)
            if (scarce := self._scarce[demands]) is None:
                return None
            scarcity, domain = scarce
            scarcities[scarcity.misfit] = scarcity._replace(
                blockers=self._blockers(preemptor, scarcity, domain, chosen)
            )
        return NoRoom(preemptor.priority, tuple(scarcities.values())) if scarcities else None

    def _scarcity(self, demands: tuple[Demand, ...], requests: Requests) -> tuple[Scarcity, int] | None:
        topologies = self._topologies
        found = topologies.find(demands)
        if (demand := found.unmet) is None:
            return None
        misfit, domain = self._misfit(
            topologies.idle if topologies.is_blind else topologies.now, found, demand, requests
        )
        idle, whole = topologies.idle[demand.flavor], topologies.at_best[demand.flavor].tree
        leaves = list(idle.tree.leaves(domain))
        outside = sum(
            idle.tree.allocatable[one].get(misfit.resource, 0) - idle.free[one].get(misfit.resource, 0)
            for one in leaves
        )
        path = idle.tree.paths[domain]
        # Where no domain would do even if idle, any node may be the one that is missed.
        anywhere = topologies.find_idle(demands).unmet is not None
        missed = (
            node
            for leaf, nodes in whole.nodes.items()
            if anywhere or whole.paths[leaf][: len(path)] == path
            for node in nodes
        )
        down = sorted(node.name for node in missed if not node.is_usable)
        return Scarcity(misfit, (), outside, tuple(down)), domain

    def _misfit(self, rooms: Rooms, found: Found, demand: Demand, requests: Requests) -> tuple[Misfit, int]:
        """Of the domain that comes closest, with the pod sets before it in their places."""
        flavor, pod_set = self._topologies.flavors[demand.flavor], requests.to_place[demand.pod_set]
        request, room = pod_set.topology, rooms[demand.flavor]
        level = request.level if request and request.mode == REQUIRED and demand.search else ""
        pods = requests.counts[demand.pod_set]
        rooms.take(found.occupancies)
        counts = room.counts(demand.kind)
        domain = self._closest(room, demand, level, pods)
        leaves = room.tree.admitted_by(demand.kind.node_filter).intersection(room.tree.leaves(domain))
        resource = _scarcest(room, leaves, demand)
        each, of_leader = dict(demand.kind.requests)[resource], dict(demand.kind.leader).get(resource, 0)
        misfit = Misfit(
            flavor=demand.flavor,
            topology=self._state.configuration.flavors[demand.flavor].topology,
            pod_set=pod_set.name if len(requests.to_place) > 1 else None,
            level=level,
            slices=request.slices if request else (),
            is_malformed=demand.search is None,
            resource=resource,
            pods=pods,
            per_pod=each,
            has_leader=demand.leader is not None,
            needed=pods * each + of_leader,
            domain=room.tree.name(domain),
            free=sum(max(0, room.free[leaf].get(resource, 0)) for leaf in leaves),
            fitting=counts.slices[domain] * demand.kind.slice_sizes[0],
            obstacles=Obstacles(
                len(room.tree.leaf_of_node),
                len(room.tree.nodes) - len(room.tree.admitted_by(demand.kind.node_filter)),
                self._topologies.unlabelled(flavor.name),
            ),
        )
        rooms.take(found.occupancies, -1)
        return misfit, domain

    def _closest(self, room: Room, demand: Demand, level: str, pods: int) -> int:
        """One that could hold it once Kueue's work there has ended goes before one that never will."""
        if not level or not room.tree.nodes:
            return ROOT
        counts, idle = room.counts(demand.kind), self._topologies.idle[demand.flavor]
        when_idle = idle.counts(demand.kind).slices if idle.tree is room.tree else counts.slices
        needed, resource = pods // demand.kind.slice_sizes[0], _preferred(demand)

        def closeness(domain: int) -> tuple[int, ...]:
            free = sum(room.free[leaf].get(resource, 0) for leaf in room.tree.leaves(domain))
            return when_idle[domain] >= needed, counts.slices[domain], free

        return max(room.tree.at_depth[room.tree.depth_of(level)], key=closeness)

    def _blockers(self, preemptor: Preemptor, scarcity: Scarcity, domain: int, chosen: Chosen) -> tuple[Blockers, ...]:
        misfit, topologies = scarcity.misfit, self._topologies
        tree = topologies.now[misfit.flavor].tree
        there = chain.from_iterable(self._occupants.get(tree.name(leaf), ()) for leaf in tree.leaves(domain))
        sharing = topologies.now.sharing_nodes_with(misfit.flavor)
        keys = (key for key, flavor, uses in there if misfit.resource in uses and topologies.now[flavor] in sharing)
        occupants = sorted(self._state.reserving[key] for key in dict.fromkeys(islice(keys, _MOST_OCCUPANTS)))
        amounts = [
            pair
            for options in chosen
            for option in options
            if option.flavor == misfit.flavor
            for pair in option.amounts
        ]
        quota, amount = next((pair for pair in amounts if pair[0].key[1] == misfit.resource), amounts[0])
        return tuple(blockers_among(preemptor, quota, amount, occupants))

    @cached_property
    def _occupants(self) -> dict[str, list[tuple[str, str, set[str]]]]:
        """By the name of a leaf: each workload there, its flavor, and the resources that it uses."""
        found: dict[str, list[tuple[str, str, set[str]]]] = {}
        for key, occupancies in sorted(self._topologies.held.items()):
            for held in occupancies:
                occupant = (key, held.flavor, {resource for resource, _amount in held.requests})
                for name, _pods in held.placement:
                    found.setdefault(name, []).append(occupant)
        return found


def _combinations(requests: Requests, most: Callable[[ResourceNode], int]) -> Iterator[Chosen | None]:
    """The choices of flavors that are within these limits. Then None, if there may be more."""
    by_group = [product(*[choice.options for choice in group.choices]) for group in requests.pod_set_groups]
    for number, chosen in enumerate(product(*by_group)):
        if number == _MOST_COMBINATIONS:
            yield None
            return
        total: dict[ResourceNode, int] = {}
        for option in chain.from_iterable(chosen):
            total.update(option.on_top_of(total))
        if all(amount <= most(quota) for quota, amount in total.items()):
            yield chosen


def _preferred(demand: Demand) -> str:
    return min((resource for resource, _amount in demand.kind.requests), key=lambda name: not is_accelerator(name))


def _scarcest(room: Room, leaves: frozenset[int], demand: Demand) -> str:
    """The resource that lets the fewest of the pods in. If GPUs alone keep some out, people will ask about those."""
    held = {one[0]: sum(fitting((one,), room.free[leaf]) for leaf in leaves) for one in demand.kind.requests}
    preferred, needed = _preferred(demand), demand.search.pods if demand.search else 1
    scarcest = min(held, key=lambda resource: (held[resource], resource != preferred))
    return preferred if held[preferred] < needed or held[scarcest] > needed else scarcest
