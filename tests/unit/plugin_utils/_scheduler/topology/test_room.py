"""The counts that follow each change against those made from nothing, and what any placement must satisfy."""

from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from plugins.module_utils._k8s.capacity import HOSTNAME_LABEL
from plugins.module_utils._k8s.node import Node
from plugins.module_utils._kueue.releases import features_of
from plugins.module_utils._kueue.topology import Slice, TopologyRequest
from plugins.module_utils._kueue.workload import PodSet
from plugins.plugin_utils._scheduler.topology.demands import TopologyFlavor, demand_of
from plugins.plugin_utils._scheduler.topology.domains import DomainTree
from plugins.plugin_utils._scheduler.topology.room import Room
from plugins.plugin_utils._scheduler.topology.rooms import Rooms

LEVELS = ("block", "rack", HOSTNAME_LABEL)
FEATURES = features_of((0, 19))
NODES = st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from("xyz"), st.integers(0, 8)), min_size=1, max_size=12)
SLICES = [(), (), (Slice("rack", 2),), (Slice(HOSTNAME_LABEL, 2),), (Slice("rack", 4), Slice(HOSTNAME_LABEL, 2))]
REQUESTS = st.builds(
    TopologyRequest,
    st.sampled_from(["required", "preferred", "unconstrained"]),
    st.sampled_from(LEVELS[:2]),
    st.sampled_from(SLICES),
)
# A request, its pods in slices, the GPUs of each pod, those of a leader, and whether the oldest placement then ends.
STEPS = st.lists(
    st.tuples(REQUESTS, st.integers(1, 3), st.integers(1, 3), st.integers(0, 2), st.booleans()), max_size=12
)


def tree_of(nodes):
    return DomainTree(
        LEVELS,
        [
            Node(f"n{number}", dict(zip(LEVELS, (block, rack, f"n{number}"), strict=True)), (), {"gpu": gpus})
            for number, (block, rack, gpus) in enumerate(nodes)
        ],
    )


def demand(request, slices, gpus, leader):
    pods = slices * (request.slices[0].size if request.slices else 1)
    pod_set = PodSet("main", pods, (("gpu", gpus),))
    made = demand_of(pod_set, request, pods, TopologyFlavor("f", LEVELS, ()), FEATURES)
    if leader and not request.slices:
        return made._replace(leader=1, kind=made.kind._replace(leader=(("gpu", leader), ("pods", 1))))
    return made


def pods_by_domain(tree, occupancies, level):
    pods = Counter()
    for name, count in (each for held in occupancies for each in held.placement):
        pods[tree.ancestor(tree.leaf_named[name], tree.depth_of(level))] += count
    return pods


@settings(derandomize=True, max_examples=300, deadline=None)
@given(NODES, STEPS)
def test_placements_are_whole_fit_and_do_not_depend_on_what_was_asked_before(nodes, steps):
    tree, held = tree_of(nodes), []
    rooms = Rooms({"f": Room(tree, tree.allocatable)}, FEATURES)
    for request, slices, gpus, leader, ends in steps:
        asked = demand(request, slices, gpus, leader)
        found = rooms.find([asked])
        assert found == Rooms({"f": Room(tree, rooms["f"].free)}, FEATURES).find([asked])
        if not found.unmet:
            rooms.take(found.occupancies)
            held.append(found.occupancies)
            assert all(free["gpu"] >= 0 for free in rooms["f"].free.values())
            pods = [sum(dict(one.placement).values()) for one in found.occupancies]
            assert pods == [asked.search.pods, *[1] * (asked.leader is not None)]
            assert request.mode != "required" or len(pods_by_domain(tree, found.occupancies, request.level)) == 1
            for level, size in request.slices:
                assert not any(pods % size for pods in pods_by_domain(tree, found.occupancies, level).values())
        elif request.mode != "required" and not (request.slices or leader):
            assert sum(free["gpu"] // gpus for free in rooms["f"].free.values()) < slices
        if ends and held:
            rooms.take(held.pop(0), -1)


def test_counts_are_right_after_more_changes_than_are_kept():
    tree = tree_of([("a", "x", 4), ("a", "y", 4)])
    room, kind = Room(tree, tree.allocatable), demand(TopologyRequest("required", "rack"), 1, 1, 0).kind
    first = tree.leaf_named["n0"]
    assert room.counts(kind).pods[first] == 4
    for pods in [1, -1] * 1000 + [3]:
        room.take(first, kind.requests, pods)
    assert room.counts(kind).pods[first] == 1
