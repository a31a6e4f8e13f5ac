"""The pods for which the scheduler of Kubernetes has a node without a change, and none with it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import cache, partial
from itertools import takewhile

from ....module_utils._k8s.capacity import HOSTNAME_LABEL
from ....module_utils._k8s.node import Node
from .census import Maker, Place, Pods
from .node_change import NodeChange
from .node_pools import NodePools, Pool, Requests, Room, Shape
from .ties import Tie

_Used = Mapping[str, Mapping[str, int]]  # by node and resource


def without_a_node(change: NodeChange, census: list[Pods]) -> list[Pods]:
    """Even on empty nodes."""
    counts: Counter[tuple[str, Shape, Shape]] = Counter()
    for pods in census:
        counts[pods.key, pods.was, pods.will] += pods.count
    stuck = {entry for entry, count in counts.items() if loses_its_nodes(change, entry[1], entry[2], count)}
    return [pods for pods in census if (pods.key, pods.was, pods.will) in stuck]


def loses_its_nodes(change: NodeChange, was: Shape | None, will: Shape, count: int) -> bool:
    """Pods that never had room all at once lose only with the last node. So do those whose nodes came on demand."""
    before, after = change.lasting
    left = after.holds(will, count)
    if was is None:
        return left < min(count, 1)
    return left < count and (had := before.holds(was, count)) > 0 and (had == count or not left)


def without_room(change: NodeChange, census: list[Pods], used: _Used) -> list[Pods]:
    """Those that must move to other nodes, which what runs there leaves too full for them all."""
    before, after = change.present
    losing = [
        pods
        for pods in census
        if pods.place is not Place.NOWHERE and change.lost(before.pool(pods.was.demand), after.pool(pods.will.demand))
    ]
    moved_anyway = [pods for pods in losing if pods.node not in before.pool(pods.was.demand).names]
    hopeless = set(_unplaced(before, used, [(pods, pods.was) for pods in moved_anyway], rivals=False))
    overfull = {
        node: {name for name in names if used.get(node, {}).get(name, 0) > after.nodes[node].allocatable.get(name, 0)}
        for node, names in change.shrunk.items()
    }
    moving, left = [], {node: dict(amounts) for node, amounts in used.items()}
    for pods in (pods for pods in losing if pods not in hopeless):
        if pods.node not in after.pool(pods.will.demand).names:
            moving.append((pods, pods.will))
        elif not overfull.get(pods.node, set()).isdisjoint(pods.will.demand.resources):
            moving.append((pods, pods.will))
            for resource, amount in pods.will.requests:
                left[pods.node][resource] = left[pods.node].get(resource, 0) - amount
    return list(_unplaced(after, left, moving, rivals=True))


def outraced(change: NodeChange, census: list[Pods], used: _Used) -> Iterator[Pods]:
    """Those that Kueue moves to a node which may first be taken by pods that it does not place."""
    after, lost = change.present[1], [pods for pods in census if pods.node in change.failed]
    moved = [pods for pods in lost if pods.maker is Maker.ADMISSION and pods.will != pods.was]
    rivals = [pods for pods in lost if HOSTNAME_LABEL not in dict(pods.will.demand.node_selector)]
    for pool, arriving in _by_pool(after, moved).items() if rivals else ():
        room = Room(pool.nodes, used)
        for rival in rivals:
            if pool.names <= after.pool(rival.will.demand).names:
                room.take(pool, rival.will.requests)
        if not all(room.take(pool, pods.will.requests) for pods in arriving):
            yield from arriving


def _by_pool(pools: NodePools, census: list[Pods]) -> dict[Pool, list[Pods]]:
    by_pool = defaultdict(list)
    for pods in census:
        by_pool[pools.pool(pods.will.demand)].append(pods)
    return by_pool


def held_back(change: NodeChange, census: list[Pods], used: _Used) -> list[tuple[Pods, Tie]]:
    """Those that must move to other nodes, each with the tie that holds on none of them, or may not."""
    before, after = change.present
    tied = [pods for pods in census if pods.ties and pods.place in (Place.BOUND, Place.WAITING)]
    stuck = dict(_untied(after, used, [(pods, pods.will) for pods in tied]))
    hopeless = dict(_untied(before, used, [(pods, pods.was) for pods in tied])) if stuck else {}
    return [(pods, tie) for pods, tie in stuck.items() if pods not in hopeless]


def _untied(pools: NodePools, used: _Used, tied: list[tuple[Pods, Shape]]) -> Iterator[tuple[Pods, Tie]]:
    room = Room(pools.nodes.values(), used)
    taken: dict[Hashable, set[str | None]] = defaultdict(set)  # the values of the label, by rivals

    def value(tie: Tie, node: str) -> str | None:
        return pools.nodes[node].labels.get(tie.label) if node in pools.nodes else None

    def hold(ties: Iterable[Tie], home: str, node: Node) -> bool:
        return all(
            tie.is_strict
            if (there := node.labels.get(tie.label)) is None
            else there == value(tie, home) or (tie.rivals is not None and there not in taken[tie.rivals])
            for tie in ties
        )

    def settle(pods: Pods, node: str) -> None:
        for tie in pods.ties:
            taken[tie.rivals].add(value(tie, node))

    values = cache(lambda pool, label: {node.labels.get(label) for node in pool.nodes})
    for pods, _shape in tied:
        settle(pods, pods.node)
    for pods, shape in tied:
        pool = pools.pool(shape.demand)
        if pods.node in pool.names:
            continue
        # Many pods may share such a tie, so they must not each look at every node.
        is_lost = any(tie.rivals is None and value(tie, pods.node) not in values(pool, tie.label) for tie in pods.ties)
        if not is_lost and (node := room.take(pool, shape.requests, partial(hold, pods.ties, pods.node))):
            settle(pods, node)
            continue
        strict = [tie for tie in pods.ties if tie.is_strict]
        is_certain = strict and not room.find(pool, shape.requests, partial(hold, strict, pods.node))
        yield pods, next((tie for tie in pods.ties if tie.is_strict == bool(is_certain)), pods.ties[0])


def _unplaced(pools: NodePools, used: _Used, moving: Iterable[tuple[Pods, Shape]], rivals: bool) -> Iterator[Pods]:
    """With `rivals`, also those that got the last room only because they came first."""
    room, untouched = Room(pools.nodes.values(), used), Room(pools.nodes.values(), used)
    wanted = [(pods, pools.pool(shape.demand), shape.requests) for pods, shape in moving]
    placed: list[tuple[Pods, Pool, Requests, list[str | None]]] = []
    contested: set[Pool] = set()
    # Those with the least choice go first, and the largest of them.
    for pods, pool, requests in sorted(wanted, key=lambda one: (len(one[1].nodes), [-n for _name, n in one[2][::-1]])):
        count = pods.count if requests else 1  # pods that ask for nothing all fit where one does
        nodes = list(takewhile(bool, (room.take(pool, requests) for _pod in range(count))))
        if len(nodes) == count:
            placed.append((pods, pool, requests, nodes))
            continue
        yield pods
        if rivals and untouched.find(pool, requests):
            contested.add(pool)
    scarce = {name for pool in contested for name in pool.names}
    for pods, pool, requests, nodes in placed:
        if not scarce.isdisjoint(nodes) and not room.find(pool, requests):
            yield pods
