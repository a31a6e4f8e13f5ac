"""The search against an exhaustive one, which plans every division of the quota as a user could."""

from itertools import product

import pytest

from tests.unit.plugin_utils._advice.asking import admit, advice_for
from tests.unit.plugin_utils._plan.teams import AT, gpus_of, key, random_cluster, with_gpus


def drawn_question(seed, most_teams=3, most_gpus=4):
    """A cluster in which something waits, its layout, one such job, and what is protected."""
    for attempt in range(100):
        cluster, first, draw = random_cluster(f"{seed}/{attempt}", most_teams, most_gpus)
        if cluster.running() and (waiting := sorted(cluster.work.keys() - set(cluster.running()))):
            protect = draw.choice(
                [[], [], [draw.choice(first["teams"])["name"]], [key(draw.choice(cluster.running()))]]
            )
            return cluster, first, draw.choice(waiting), protect
    raise AssertionError(seed)


def harm_of(cluster, layout, goal, protect):
    """None unless it admits the goal and spares what is protected."""
    plan = cluster.plan(layout, at=AT)
    impact = plan.data["impact"]
    named = {one for finding in plan.findings if finding.code == "evicts-running-work" for one in finding.workloads}
    victims = {eviction["victim"]: eviction for eviction in impact["evictions"]}
    is_admitted = impact["workloads"].get(key(goal), {}).get("state") == "admitted"
    if (
        not is_admitted
        or {*named, *victims} & set(protect)
        or any(one.code == "eviction-loop" for one in plan.findings)
    ):
        return None
    return round(sum(one["gpu_hours"] for one in victims.values()), 1), sum(one["gpus"] for one in victims.values())


def least_harm(cluster, first, goal, protect):
    quotas = gpus_of(first)
    least = [gpus * (entry["name"] in protect) for gpus, entry in zip(quotas, first["teams"], strict=True)]
    divisions = (one for one in product(*(range(low, sum(quotas) + 1) for low in least)) if sum(one) == sum(quotas))
    harms = [(harm_of(cluster, with_gpus(first, one), goal, protect), one) for one in divisions]
    moved = (((*harm, sum(max(0, a - b) for a, b in zip(quotas, one, strict=True)))) for harm, one in harms if harm)
    return min(moved, default=None)


@pytest.mark.parametrize("seed", range(40))
def test_the_first_option_has_the_least_harm_and_moves_the_least_quota(seed):
    cluster, first, goal, protect = drawn_question(seed)
    advice = advice_for(cluster, first, admit(goal), protect=protect).data
    found = [
        (
            one["harm"]["gpu_hours"],
            one["harm"]["gpus"],
            sum(max(0, int(row["before"]) - int(row["after"])) for row in one["moves"]),
        )
        for one in advice["options"]
    ]
    assert (next(iter(found), None), advice["complete"]) == (least_harm(cluster, first, goal, protect), True)
    assert bool(advice["obstacles"]) != bool(found)
    for option, harm in zip(advice["options"], found, strict=True):
        assert harm_of(cluster, option["layout"], goal, protect) == harm[:2]
        assert sum(gpus_of(option["layout"])) == sum(gpus_of(first))
