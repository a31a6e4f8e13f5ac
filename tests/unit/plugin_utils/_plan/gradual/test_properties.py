"""Seeded moves on a cluster that lives. Kueue is the model here; tests/live has the real one."""

import pytest

from tests.unit.plugin_utils._plan.planning import said
from tests.unit.plugin_utils._plan.teams import gpus_of, random_cluster, with_gpus


def drawn_move(seed):
    cluster, first, draw = random_cluster(seed)
    amounts = gpus_of(first)
    for _move in range(draw.randint(1, 2)):
        giver, receiver = draw.sample(range(len(amounts)), 2)
        gpus = draw.randint(min(1, amounts[giver]), amounts[giver])
        amounts[giver], amounts[receiver] = amounts[giver] - gpus, amounts[receiver] + gpus
    return cluster, first, with_gpus(first, amounts), draw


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
    allow = ["strands-pending-work"]
    cluster.plan = lambda *given, plan=cluster.plan, **options: plan(*given, allow=allow, **options)
    last = move(cluster, wanted, draw)
    assert (cluster.evicted, cluster.most_quota) == ([], total)
    assert (last.changes, said(last, "risk")) == ([], [])
