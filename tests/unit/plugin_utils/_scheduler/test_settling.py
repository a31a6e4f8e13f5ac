"""What a round of preemption costs, in calls of functions."""

import cProfile

import pytest

from tests.unit.plugin_utils._scheduler.builders import RECLAIM_ANY, job, running, simulate, team


def calls_of_a_round(rounds, preemption, queue):
    objects = [*team("lender", rounds, preemption=preemption), *team("borrower", 0)]
    victims = [running(f"low{n}", queue, 1, reserved_at=n) for n in range(rounds)]
    simulation = simulate(objects, victims + [job(f"high{n}", "lender", 1, gpu=1, queued_at=n) for n in range(rounds)])
    profile = cProfile.Profile()
    assert len(profile.runcall(simulation.settle).evictions) == rounds
    return sum(entry.callcount for entry in profile.getstats()) / rounds


@pytest.mark.parametrize(
    ("preemption", "queue"),
    [
        (RECLAIM_ANY, "borrower"),
        ({"withinClusterQueue": "LowerPriority"}, "lender"),
        ({"withinClusterQueue": "LowerOrNewerEqualPriority"}, "lender"),
    ],
)
def test_a_round_costs_the_same_however_many_there_are(preemption, queue):
    assert calls_of_a_round(300, preemption, queue) <= 1.1 * calls_of_a_round(30, preemption, queue)
