"""What a plan, the doctor and an explanation say of a gradual move."""

import json

import pytest

from plugins.module_utils._kueue.pauses import Pause, paused, resumed
from plugins.plugin_utils._report.plan.timetable import timetable
from tests.unit.plugin_utils._doctor.examining import diagnosis_of
from tests.unit.plugin_utils._doctor.job.asking import ask_files
from tests.unit.plugin_utils._plan.gradual.test_move import OLD, busy, go_on
from tests.unit.plugin_utils._plan.planning import finding, flavor, queue, running, site, waiting
from tests.unit.plugin_utils._plan.teams import GPU, RECLAIMS, Cluster, key, layout, team

UNDOING = ("WithinCohort", "withinClusterQueue", "stopPolicy", "aise the qu", "borrow more", "Ask your team")


def explained(cluster, name):
    """The cause. The doctor must give the same, and neither may advise to undo a pause."""
    explanation = ask_files(key(name), *cluster.snapshot())
    rows = diagnosis_of(*cluster.snapshot(), namespaces="all")["waiting"]
    (row,) = (one for one in rows if key(name) in one["workloads"])
    assert [word for word in UNDOING if word in json.dumps([explanation, row])] == []
    assert (explanation["verdict"]["status"], row["reason"], row["permanent"]) == ("waiting", "GradualMove", False)
    assert row["message"].lower().endswith(explanation["cause"]["message"].lower())
    return explanation


def test_the_receivers_job_waits_for_the_giver():
    cluster = busy()
    go_on(cluster)
    explanation = explained(cluster, "b-4")
    assert explanation["cause"]["message"].startswith(
        "A gradual move of quota has paused preemption in ClusterQueue b-cq. "
        "This job can start when a-cq frees 2 nvidia.com/gpu of h100"
    )
    assert "Workload/b/" not in json.dumps(explanation["in_the_way"])
    cluster.finish("a-0")
    assert "b-4" in cluster.running()


@pytest.mark.parametrize("gpus", [2, 4])
def test_the_givers_job_may_not_borrow(gpus):
    cluster = busy()
    cluster.submit("a", gpus)
    go_on(cluster)
    message = explained(cluster, "a-5")["cause"]["message"]
    assert "paused borrowing in ClusterQueue a-cq. The move waits for a-cq to free 6 nvidia.com/gpu" in message


def test_a_hold_is_the_moves():
    cluster = busy()
    go_on(cluster)
    cluster.put(paused(resumed(cluster.queue("b")), Pause("2027-01-01T00:00:00Z", admission=True)))
    assert "has paused all admission in ClusterQueue b-cq" in explained(cluster, "b-4")["cause"]["message"]


def test_a_receiver_that_never_reclaims_is_not_told_to_begin_during_the_move():
    first, wanted = (layout(team("a", a), team("b", 8 - a, preemption=None), team("c", 0)) for a in (8, 2))
    cluster = Cluster(first)
    cluster.submit("a", 4, 4)
    cluster.submit("b", 4)
    go_on(cluster, wanted)
    assert "is under way. This job can start when a-cq frees 4" in explained(cluster, "b-0")["cause"]["message"]


@pytest.mark.parametrize(("cpu_in_use", "is_enough"), [(1, True), (2, False)])
def test_no_start_is_promised_to_a_job_that_is_also_short_in_another_resource_group(cpu_in_use, is_enough):
    def shared(name, gpus, cpu, **pause):
        quota = {"h100": {GPU: gpus}, "plain": {"cpu": cpu}}
        return paused(queue(name, cohort="all", quota=quota), Pause("2027-01-01T00:00:00Z", **pause))

    queues = shared("a", 0, 0, awaited={("h100", GPU): 4}), shared("b", 4, 2, preemption=True)
    work = running("old", "a", on="h100", requests={GPU: 4}), running("own", "b", cpu_in_use)
    objects = *site(*queues), flavor("h100"), *work, waiting("new", "b", requests={GPU: 2, "cpu": 1})
    (row,) = diagnosis_of(*objects, namespaces="all")["waiting"]
    assert (row["reason"], "This job can start when a frees 2" in row["message"]) == ("GradualMove", is_enough)


def test_a_job_that_is_too_large_anyway_gets_the_cause_that_will_stay():
    cluster = busy()
    cluster.submit("a", 20)
    go_on(cluster)
    explanation = ask_files(key("a-5"), *cluster.snapshot())
    assert explanation["verdict"]["status"] == "blocked"
    assert "against a maximum of 18" in explanation["cause"]["message"]


def test_a_plan_does_not_advise_to_undo_a_pause():
    job = waiting("late", "local-queue", requests={GPU: 2})
    job["metadata"]["namespace"] = "b"
    cluster = busy()
    go_on(cluster)
    text = json.dumps(cluster.plan(manifests=[job]).data)
    assert ("a gradual move of quota has paused" in text, "With reclaimWithinCohort" in text) == (True, False)


def test_a_new_team_is_created_and_not_cut():
    cluster = Cluster(layout(team("a", 8), team("b", 8)))
    cluster.submit("a", 2, 2, 2, 2)
    cluster.submit("b", 8)
    plan = cluster.plan(layout(team("a", 6), team("b", 8), team("new", 2, preemption=RECLAIMS)), pace="gradual")
    ((_title, steps),) = timetable(plan.data)
    assert steps[:3] == [
        "Pause what would evict, in a-cq and b-cq.",
        "Cut the quota of a-cq. Create new-cq, and pause it too.",
        "Raise the quota of new-cq.",
    ]
    assert finding(plan, "gradual-move").message.endswith(
        "Until the move ends, a-cq, b-cq and new-cq cannot preempt. Also, a-cq cannot borrow more of the "
        "resources that move. Quota that a queue receives is its own, and needs no borrowing."
    )


@pytest.mark.parametrize(
    ("sizes", "left", "words"),
    [((2, 2, 2, 2), 6, "(any 1 of "), ((4, 2, 1, 1), 4, "(1 to 3 of "), ((4, 4), 2, f"({key('a-0')} and ")],
)
def test_a_move_says_how_much_work_must_end(sizes, left, words):
    cluster = Cluster(OLD)
    cluster.submit("a", *sizes)
    plan = cluster.plan(layout(team("a", left), team("b", 16 - left), team("c", 2)), pace="gradual")
    message = finding(plan, "gradual-move").message
    assert (words in message, " must end)" in message) == (True, True)
