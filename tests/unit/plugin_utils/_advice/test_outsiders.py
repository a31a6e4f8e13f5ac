"""Advice on a cluster that has quota outside the layout."""

import pytest

from plugins.module_utils._k8s.kinds import Ref
from tests.unit.plugin_utils._advice.asking import admit, advice_for, guarantee
from tests.unit.plugin_utils._inputs.loading import desired, only
from tests.unit.plugin_utils._plan.teams import Cluster, layout, team

TWO = layout(team("a", 8), team("b", 8))
ALL = layout(*TWO["teams"], team("busy", 4), team("fraud", 12, cohort=None))
FRAUD = desired(ALL).objects[Ref("ClusterQueue", "", "fraud-cq")]
PLACES = [([FRAUD], "in the manifests"), (None, "on the cluster but not in the input")]


def cluster():
    """b-1 waits for 4 GPUs, which only fraud has to spare."""
    made = Cluster(ALL)
    for name, gpus in (("a", 8), ("b", 8), ("busy", 4), ("fraud", 8), ("b", 4)):
        made.submit(name, gpus)
    return made


def test_queues_outside_the_layout_are_named_by_place_and_unused_quota_first():
    advice = advice_for(cluster(), TWO, admit("b-1"), manifests=[FRAUD]).data
    of_manifests, of_cluster = advice["notes"]
    assert "in the manifests: ClusterQueue/fraud-cq (does not use 4 of its 12). Write" in of_manifests
    assert "not in the input: ClusterQueue/busy-cq (uses all of its 4). If" in of_cluster
    assert "The unused quota of ClusterQueue/fraud-cq was not considered" in advice["verdict"]["summary"]
    assert "of its 12) and ClusterQueue/busy-cq" in only(advice_for(cluster(), TWO, admit("b-1")).data["notes"])


def test_the_remedy_gives_a_move_that_evicts_nothing():
    advice = advice_for(cluster(), ALL, admit("b-1")).data
    assert (advice["notes"], advice["options"][0]["harm"]["evictions"]) == ([], [])
    assert "from fraud to b" in advice["verdict"]["summary"]


def test_a_guarantee_that_the_layout_cannot_meet_names_them_too():
    advice = advice_for(cluster(), TWO, guarantee("b", 20)).data
    assert advice["verdict"]["status"] == "impossible"
    assert all("ClusterQueue/fraud-cq" in text for text in (advice["verdict"]["summary"], only(advice["notes"])))


@pytest.mark.parametrize(("manifests", "place"), PLACES)
def test_a_goal_for_such_a_queue_says_why_and_what_to_do(manifests, place):
    error = only(advice_for(cluster(), TWO, guarantee("fraud", 16), manifests=manifests).errors)
    assert f"no team fraud. ClusterQueue/fraud-cq is {place}" in error.message
    assert "`cluster_queue: fraud-cq`" in error.remedy
    waiting = cluster()
    waiting.submit("fraud", 8)
    obstacle = only(advice_for(waiting, TWO, admit("fraud-1"), manifests=manifests).data["obstacles"])
    assert (place in obstacle["message"], "`cluster_queue: fraud-cq`" in obstacle["remedy"]) == (True, True)


def test_such_a_queue_needs_no_protection():
    assert "never cut" in only(advice_for(cluster(), TWO, admit("b-1"), protect=["busy"]).errors).remedy


def test_a_teams_cluster_queue_is_traced_to_its_team():
    assert "ClusterQueue of its team a." in only(advice_for(cluster(), TWO, guarantee("a-cq", 9)).errors).message


def test_goals_that_are_met_already_need_no_quota_from_outside():
    advice = advice_for(cluster(), TWO, guarantee("b", 8)).data
    assert (advice["options"][0]["moves"], advice["notes"]) == ([], [])
