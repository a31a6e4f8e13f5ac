"""Every wait is explained: what is short, who is in the way, why they are safe, and whether it can ever end."""

from dataclasses import replace

import pytest

from plugins.module_utils._k8s.kinds import Ref
from plugins.module_utils._kueue.workload import Violation
from tests.unit.plugin_utils._scheduler.builders import (
    RECLAIM_ANY,
    explain,
    flavor,
    group,
    job,
    obj,
    play,
    pods,
    running,
    simulate,
    team,
)

EVERY_SWITCH = {**RECLAIM_ANY, "withinClusterQueue": "LowerPriority", "borrowWithinCohort": {"policy": "LowerPriority"}}
THRESHOLD = {**RECLAIM_ANY, "borrowWithinCohort": {"policy": "LowerPriority", "maxPriorityThreshold": 3}}
ONE_GPU = job("w", "a", 10, gpu=1)
TAINT = {"key": "gpu", "value": "yes", "effect": "NoSchedule"}

FOR_EVER = {
    "a flavor that only the cohort has": (
        [*team("a", 2), *team("b", resourceGroups=[group(rack={"gpu": 8})]), flavor("rack")],
        [job("w", "a", gpu=4)],
        ["ExceedsMaximumQuota", "4 gpu against a maximum of 2", "add flavor rack", "nominalQuota of 0"],
    ),
    "a misspelt flavor": (
        [*team("a", resourceGroups=[group(default={"gpu": 1}, burst={"gpu": 1})]), flavor("burst-pool")],
        [ONE_GPU],
        ["FlavorNotFound", '"burst" (the closest is "burst-pool")', "not even on flavor default"],
    ),
    "a taint": (
        [*team("a", 1), flavor(nodeTaints=[TAINT])],
        [ONE_GPU],
        ["NoMatchingFlavor", "gpu=yes:NoSchedule", "never makes one from nodeTaints"],
    ),
    "a node selector": (
        [*team("a", 1), flavor(nodeLabels={"model": "t4"})],
        [job("w", "a", pod_sets=(replace(pods(gpu=1), node_selector=(("model", "a100"),)),))],
        ["NoMatchingFlavor", "nodeLabels of flavor default"],
    ),
    "an uncovered resource": (
        team("a", 1),
        [job("w", "a", gpu=1, memory=1)],
        ["ResourceNotCovered", "does not cover memory", "Freeing quota will not help"],
    ),
    "pod sets that only fit apart": (
        team("a", 3),
        [job("w", "a", pod_sets=(pods(name="x", gpu=2), pods(name="y", gpu=2)))],
        ["ExceedsMaximumQuota", "together", "4 gpu against a maximum of 3"],
    ),
    "a queue without quotas": (team("a"), [job("w", "a")], ["ResourceNotCovered", "no resourceGroups"]),
    "invalid requests": (
        team("a", 1),
        [
            job(
                "w",
                "a",
                pod_sets=(replace(pods(gpu=1), violation=Violation("AboveLimit", "the pod", "gpu", 2, 1)),),
            )
        ],
        ["InvalidResources", "above its limit"],
    ),
    "no selector": (
        team("a", 1, namespaceSelector=None),
        [ONE_GPU],
        ["NamespaceNotSelected", "matches no namespace", "{}"],
    ),
    "another selector": (
        team("a", 1, namespaceSelector={"matchLabels": {"team": "b"}}),
        [ONE_GPU],
        ["NamespaceNotSelected", "team In b"],
    ),
    "a misspelt LocalQueue": (
        team("a", 1),
        [replace(ONE_GPU, local_queue="mian")],
        ["LocalQueueNotFound", 'closest is "main"'],
    ),
    "a missing ClusterQueue": (
        [*team("alpha", 1), obj("LocalQueue", "main", "a", clusterQueue="alfa")],
        [ONE_GPU],
        ["ClusterQueueNotFound", 'closest is "alpha"'],
    ),
    "a stopped ClusterQueue": (team("a", 1, stopPolicy="Hold"), [ONE_GPU], ["ClusterQueueStopped", "stopPolicy Hold"]),
    "a stopped LocalQueue": (
        [*team("a", 1), obj("LocalQueue", "main", "a", clusterQueue="a", stopPolicy="Hold")],
        [ONE_GPU],
        ["LocalQueueStopped", "a/main"],
    ),
    "a StrictFIFO head that can never fit": (
        team("a", 4, queueingStrategy="StrictFIFO"),
        [job("giant", "a", 10, gpu=6), ONE_GPU],
        ["BehindStrictFIFOHead", "giant", "for ever", "6 gpu against a maximum of 4", "BestEffortFIFO"],
    ),
}

FOR_NOW = {
    "priority without preemption": (
        team("a", 1),
        [running("backfill", "a", 1)],
        ["1 gpu short in flavor default", "backfill", "withinClusterQueue is Never", "LowerPriority"],
    ),
    "work of no lower priority": (
        team("a", 1, preemption=EVERY_SWITCH),
        [running("peer", "a", 1, 10)],
        ["peer", "withinClusterQueue is LowerPriority", "priority of 10 is not higher"],
    ),
    "a quota cut below usage": (team("a", 3), [running("big", "a", 6)], ["big", "3 over its quota"]),
    "a neighbour within its quota": (
        [*team("a", 0, preemption=EVERY_SWITCH), *team("south", 5)],
        [running("calm", "south", 5)],
        ["calm", "south uses 5 of its nominal 5 gpu", "Only a queue that is borrowing"],
    ),
    "a borrower that is never reclaimed from": (
        [*team("a", 1), *team("b", 0)],
        [running("guest", "b", 1)],
        ["guest", "reclaimWithinCohort is Never", "reclaimWithinCohort: Any"],
    ),
    "a fellow borrower": (
        [*team("a", 0, preemption=RECLAIM_ANY), *team("b", 0), *team("lender", 1)],
        [running("guest", "b", 1)],
        ["guest", "borrowWithinCohort is Never"],
    ),
    "a borrower above the threshold": (
        [*team("a", 0, preemption=THRESHOLD), *team("b", 0), *team("lender", 1)],
        [running("guest", "b", 1, 5)],
        ["guest", "maxPriorityThreshold (3)"],
    ),
    "its own borrowing limit": (
        [*team("a", {"nominalQuota": 1, "borrowingLimit": 1}), *team("lender", 9)],
        [running("own", "a", 2)],
        ["own", "borrowingLimit of 1"],
    ),
}


def text_of(wait):
    return f"{wait.reason} {wait.message} {wait.remedy}"


@pytest.mark.parametrize("case", FOR_EVER)
def test_a_wait_that_cannot_end(case):
    objects, workloads, phrases = FOR_EVER[case]
    simulation = simulate(objects)
    play(simulation, *workloads)
    wait = explain(simulation, "w")
    assert (wait.permanent, simulation.never_admissible("w")) == (True, True)
    assert [phrase for phrase in ["Can never be admitted", *phrases] if phrase not in text_of(wait)] == []


@pytest.mark.parametrize("case", FOR_NOW)
def test_a_wait_for_quota(case):
    objects, workloads, phrases = FOR_NOW[case]
    simulation = simulate(objects, workloads)
    assert play(simulation, ONE_GPU) == []
    wait = explain(simulation, "w")
    assert (wait.permanent, simulation.never_admissible("w"), wait.blockers) == (False, False, (workloads[0].key,))
    assert [phrase for phrase in ["for now", "ClusterQueue a", *phrases] if phrase not in text_of(wait)] == []


def test_a_terminating_queue_names_the_work_that_holds_it():
    simulation = simulate(team("a", 2), [running("marathon", "a", 1)])
    simulation.delete([Ref("ClusterQueue", "", "a")])
    play(simulation, ONE_GPU)
    wait = explain(simulation, "w")
    assert (wait.reason, wait.blockers) == ("ClusterQueueTerminating", ("marathon",))


def test_fair_sharing_names_the_weight():
    objects = [*team("a", 0, preemption=RECLAIM_ANY), *team("b", 0), *team("lender", 1)]
    simulation = simulate(objects, [running("guest", "b", 1)], fair_sharing=True)
    play(simulation, ONE_GPU)
    assert "fairSharing.weight" in explain(simulation, "w").remedy


def test_a_strict_head_elsewhere_holds_quota_back():
    objects = [*team("strict", 4, queueingStrategy="StrictFIFO"), *team("a", 0)]
    simulation = simulate(objects, [running("busy", "strict", 2)])
    play(simulation, job("head", "strict", 20, gpu=3), ONE_GPU)
    wait = explain(simulation, "w")
    assert (wait.reason, wait.blockers) == ("QuotaHeldBack", ("head",))


def test_a_head_that_needs_a_quota_of_pods_blocks_its_queue():
    groups = [group(default={"gpu": 4, "pods": 2})]
    simulation = simulate(team("a", resourceGroups=groups, preemption={"withinClusterQueue": "LowerPriority"}))
    play(simulation, job("x", "a", gpu=1), job("y", "a", gpu=1))
    assert play(simulation, job("head", "a", 20, (pods(2, gpu=1),)), ONE_GPU) == []
    assert [explain(simulation, key).reason for key in ("head", "w")] == ["BlockedHead", "BehindBlockedHead"]


def test_an_explanation_stays_short_in_a_crowd():
    objects = [each for n in range(100) for each in team(f"t{n}", 5)] + team("a", 0)
    simulation = simulate(objects, [running(f"t{n}/{i}", f"t{n}", 1) for n in range(100) for i in range(5)])
    play(simulation, ONE_GPU)
    wait = explain(simulation, "w")
    assert len(wait.message) < 1000
    assert len(wait.blockers) == 10
