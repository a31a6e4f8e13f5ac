"""The benchmark's plans at small sizes, measured in calls of functions, which no other process can disturb."""

import cProfile

import pytest

from benchmarks.scaling import SHAPES, require_whole


def calls(shape, workloads):
    planning, profile = shape.planning(workloads), cProfile.Profile()
    require_whole(profile.runcall(planning), shape, workloads)
    return sum(entry.callcount for entry in profile.getstats())


@pytest.mark.parametrize("name", SHAPES)
def test_a_further_workload_costs_no_more_in_a_larger_cluster(name):
    """Differences leave out what any plan costs, which at these sizes would hide a square."""
    shape = SHAPES[name]
    calls(shape, 200)  # fills the caches
    small, medium, large = (calls(shape, workloads) for workloads in (200, 400, 1600))
    assert (large - medium) / 1200 <= 1.15 * (medium - small) / 200
