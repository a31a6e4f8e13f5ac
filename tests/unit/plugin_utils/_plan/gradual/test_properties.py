"""Seeded moves on a cluster that lives. Kueue is the model here; tests/live has the real one."""

from functools import partial
from random import Random

import pytest

from tests.unit.plugin_utils._plan.planning import said
from tests.unit.plugin_utils._plan.teams import Cluster, gpus_of, layout, random_cluster, team, with_gpus


def drawn_move(seed, is_split=False):
    cluster, first, draw = random_cluster(seed, is_split=is_split)
    amounts = gpus_of(first)
    for _move in range(draw.randint(1, 2)):
        giver, receiver = draw.sample(range(len(amounts)), 2)
        gpus = draw.randint(min(1, amounts[giver]), amounts[giver])
        amounts[giver], amounts[receiver] = amounts[giver] - gpus, amounts[receiver] + gpus
    return cluster, first, with_gpus(first, amounts), draw


def allowing(cluster, *codes):
    cluster.plan = partial(cluster.plan, allow=list(codes))


def move(cluster, wanted, draw, most_rounds=200):
    """While it waits, jobs end and as many come. A run may be killed after any write. Returns the last plan."""
    for _round in range(most_rounds):
        plan = cluster.plan(wanted, pace="gradual")
        if plan.obstacles(applying=True) or not plan.changes:
            break
        cluster.write(plan.writes[: draw.randint(1, 6)])
        if not plan.writes:
            ended = draw.choice(cluster.running())
            gpus = cluster.work[ended]["requests"]["nvidia.com/gpu"]
            cluster.finish(ended)
            cluster.submit(ended.partition("-")[0], min(gpus, 2))
    return plan


@pytest.mark.parametrize("seed", range(60))
def test_a_move_ends_at_the_layout_with_no_eviction_and_no_more_quota(seed):
    cluster, _first, wanted, draw = drawn_move(seed)
    total, at_once, first = cluster.quota(), cluster.plan(wanted), cluster.plan(wanted, pace="gradual")
    if any("pace: gradual" in finding.remedy for finding in at_once.findings):
        assert not {"evicts-running-work", "exposes-running-work", "over-quota"} & {
            finding.code for finding in first.obstacles(applying=True)
        }
    # Waiting does not help work that the new quota leaves with no chance.
    allowing(cluster, "strands-pending-work")
    last = move(cluster, wanted, draw)
    assert (cluster.evicted, cluster.most_quota) == ([], total)
    assert (last.changes, said(last, "risk")) == ([], [])


@pytest.mark.parametrize("seed", range(40))
def test_a_move_between_cohort_trees_evicts_in_neither_and_uses_no_gpu_twice(seed):
    cluster, first, wanted, draw = drawn_move(seed, is_split=True)
    total = cluster.quota()
    # A receiver's backlog may borrow the new quota, which puts that queue's older work at risk for good.
    allowing(cluster, "strands-pending-work", "exposes-running-work")
    last = move(cluster, wanted, draw)
    cohorts = {one["cohort"] for one, was in zip(wanted["teams"], first["teams"], strict=True) if one != was}
    concerned = {one["name"] for one in first["teams"] if one["cohort"] in cohorts}
    assert [victim for victim in cluster.evicted if victim.split("/")[1] in concerned] == []
    assert (last.changes, cluster.most_quota, cluster.most_used <= total) == ([], total, True)


@pytest.mark.parametrize("seed", range(30))
def test_among_urgent_jobs_a_move_ends_and_never_writes_in_circles(seed):
    draw, sizes = Random(seed), (1, 2, 2)
    preemption = {"reclaim_within_cohort": "Any", "within_cluster_queue": "LowerPriority"}
    old, new = (
        layout(*(team(name, gpus, preemption=preemption) for name, gpus in zip("abcd", amounts, strict=True)))
        for amounts in ((6, 4, 4, 4), (2, 8, 4, 4))
    )
    cluster = Cluster(old, preemption_policy=draw.choice(["Classical", "FairSharing"]))
    for name in "abcd" * 4:
        cluster.submit(name, draw.choice(sizes))
    cluster.evicted.clear()
    steps = waits = 0
    while (plan := cluster.plan(new, pace="gradual")).changes:
        cluster.write(plan.writes)
        steps, waits = (steps + 1, waits) if plan.writes else (0, waits + 1)
        assert (plan.obstacles(applying=True), cluster.evicted, steps <= 6) == ([], [], True)
        if not plan.writes:
            for name in "abcd" * (waits <= 3):
                cluster.submit(name, draw.choice(sizes), priority=draw.choice([0, 5, 10]))
            cluster.finish(draw.choice(cluster.running()))
