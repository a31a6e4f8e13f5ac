"""Live state, changes and limits: what the recordings of the real controller do not reach."""

from dataclasses import replace

import pytest

from plugins.module_utils._k8s.kinds import Ref
from plugins.module_utils._kueue.installation import Installation
from plugins.plugin_utils._scheduler import settling
from plugins.plugin_utils._scheduler.simulation import CUT_SHORT, Eviction, Exposure
from tests.unit.plugin_utils._scheduler.builders import (
    RECLAIM_ANY,
    admitted,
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

GPU = ("default", "gpu")
LOWER = {"withinClusterQueue": "LowerPriority"}
CHECKED = {"admissionChecksStrategy": {"admissionChecks": [{"name": "budget"}]}}
CHECK = obj("AdmissionCheck", "budget", controllerName="example.com/budget")


def test_the_latest_reservation_is_evicted_first_whatever_its_age():
    workloads = [
        running("old", "a", 1, reserved_at=50, queued_at=1),
        running("new", "a", 1, reserved_at=20, queued_at=9),
    ]
    simulation = simulate(team("a", 2, preemption=LOWER), workloads)
    assert play(simulation, job("urgent", "a", 5, gpu=1)) == [Eviction("old", "urgent", "InClusterQueue")]


def test_a_workload_that_is_leaving_spares_another_victim():
    workloads = [running("leaving", "a", 1, evicted=True), running("low", "a", 1, reserved_at=9)]
    simulation = simulate(team("a", 2, preemption=LOWER), workloads)
    assert play(simulation, job("urgent", "a", 5, gpu=1)) == []
    assert admitted(simulation) == {"low", "urgent"}
    assert not simulation.workload("leaving").evicted


def test_deactivated_and_backing_off_workloads_stay_out():
    workloads = [
        running("off", "a", 2, active=False),
        job("later", "a", gpu=1, backing_off=True),
        job("next", "a", gpu=2),
    ]
    simulation = simulate(team("a", 3), workloads)
    assert simulation.settle().touched == {"off", "next"}
    assert admitted(simulation) == {"next"}
    assert [explain(simulation, key).reason for key in ("off", "later")] == ["Deactivated", "BackingOff"]


def test_admission_checks_leave_a_workload_reserved_and_a_hold_takes_that_back():
    simulation = simulate([*team("a", 2, **CHECKED), CHECK])
    play(simulation, job("w", "a", gpu=1))
    assert not simulation.workload("w").admission.checks_passed
    assert "budget" in explain(simulation, "w").message
    assert simulation.unmodelled(["w"]) == []
    simulation.apply(team("a", 2, stopPolicy="Hold", **CHECKED))
    assert simulation.settle().touched == {"w"}
    assert admitted(simulation) == set()


def test_a_check_on_another_flavor_does_not_hold_a_workload():
    checks = {"admissionChecks": [{"name": "budget", "onFlavors": ["spot"]}]}
    groups = [group(default={"gpu": 1}, spot={"gpu": 1})]
    simulation = simulate([*team("a", resourceGroups=groups, admissionChecksStrategy=checks), flavor("spot"), CHECK])
    play(simulation, job("first", "a", gpu=1), job("second", "a", gpu=1))
    assert [simulation.workload(key).admission.checks_passed for key in ("first", "second")] == [True, False]


@pytest.mark.parametrize(
    ("objects", "reason"),
    [
        (team("a", 1, **CHECKED), "AdmissionCheckNotFound"),
        ([*team("a", 1, **CHECKED), {**CHECK, "status": {}}], "AdmissionCheckInactive"),
        ([*team("a", 1), flavor(topologyName="racks")], "TopologyNotFound"),
        (
            [*team("a", 1), obj("Cohort", "pool", parentName="up"), obj("Cohort", "up", parentName="pool")],
            "CohortCycle",
        ),
    ],
)
def test_an_inactive_queue_admits_nothing_and_says_why(objects, reason):
    simulation = simulate(objects)
    play(simulation, job("w", "a", gpu=1))
    assert (simulation.queue_statuses()["a"].reason, explain(simulation, "w").reason) == (reason, reason)
    assert simulation.never_admissible("w")


def test_a_queue_and_its_flavor_go_only_with_their_last_workload():
    simulation = simulate(team("a", 2), [running("w", "a", 1)])
    simulation.delete([Ref("ClusterQueue", "", "a"), Ref("ResourceFlavor", "", "default")])
    assert simulation.queue_statuses()["a"].terminating
    simulation.remove("w")
    simulation.settle()
    assert simulation.queue_statuses() == {}
    simulation.apply(team("a", 2))
    assert simulation.queue_statuses()["a"].reason == "FlavorNotFound"


def test_waiting_work_follows_a_replaced_local_queue():
    simulation = simulate([*team("a", 0, None), *team("b", 1, None)], [job("w", "a", gpu=1)])
    simulation.settle()
    simulation.apply([obj("LocalQueue", "main", "a", clusterQueue="b")])
    simulation.settle()
    assert simulation.workload("w").admission.cluster_queue == "b"


def test_a_restart_with_fair_sharing_evicts_the_larger_borrower():
    objects = [*team("a", 0, preemption=RECLAIM_ANY), *team("b", 0), *team("lender", 3)]
    simulation = simulate(objects, [running(f"b{n}", "b", 1, reserved_at=n) for n in range(3)])
    assert play(simulation, job("w", "a", gpu=1)) == []
    simulation.reconfigure(Installation(fair_sharing=True))
    assert simulation.settle().evictions == [Eviction("b2", "w", "InCohortFairSharing")]


@pytest.mark.parametrize(("version", "victims"), [((0, 14), []), ((0, 16), ["w"]), ((0, 99), ["w"])])
def test_a_priority_class_takes_its_workloads_along_in_newer_releases(version, victims):
    workloads = [running("w", "a", 1, 10, priority_class="batch"), job("rival", "a", 5, gpu=1)]
    simulation = simulate(team("a", 1, preemption=LOWER), workloads, version=version)
    simulation.settle()
    simulation.apply([{"kind": "WorkloadPriorityClass", "metadata": {"name": "batch"}, "value": 1}])
    assert [eviction.victim for eviction in simulation.settle().evictions] == victims


def test_pod_sets_of_one_group_share_their_flavor():
    objects = [*team("a", resourceGroups=[group(default={"gpu": 1}, big={"gpu": 2})]), flavor("big")]
    simulation = simulate(objects)
    play(simulation, job("w", "a", pod_sets=tuple(replace(pods(name=name, gpu=1), group="g") for name in "xy")))
    assert [each.flavors for each in simulation.workload("w").admission.pod_sets] == [{"gpu": "big"}] * 2


def test_guaranteed_is_what_is_not_lent_or_beyond_the_others_limits_or_reclaimable():
    objects = [
        *team("keeps", {"nominalQuota": 4, "lendingLimit": 1}),
        *team("reclaims", 4, preemption=RECLAIM_ANY),
        *team("lends", 4),
        *team("large", 8, "pair"),
        *team("modest", {"nominalQuota": 1, "borrowingLimit": 2}, "pair"),
        *team("alone", 4, None),
    ]
    simulation = simulate(objects)
    figures = simulation.queue_statuses()
    assert {name: (each.guaranteed[GPU], each.potential_available[GPU]) for name, each in figures.items()} == {
        "keeps": (3, 12),
        "reclaims": (4, 9),
        "lends": (0, 9),
        "large": (6, 9),
        "modest": (0, 3),
        "alone": (4, 4),
    }


def test_unmodelled_features_count_only_in_their_own_tree():
    policy = {"migration": {"mode": "TryPreferredFlavors"}}
    objects = [*team("a", 1), *team("b", 1, concurrentAdmissionPolicy=policy), *team("apart", 1, None)]
    workloads = [job("a", "a", gpu=1), job("b", "b", gpu=1, unmodelled=("ElasticJobs",)), job("apart", "apart", gpu=1)]
    simulation = simulate(objects, workloads)
    assert simulation.unmodelled(["a"]) == simulation.unmodelled() == ["ConcurrentAdmission", "ElasticJobs"]
    assert simulation.unmodelled(["apart"]) == []


@pytest.mark.parametrize("fair_sharing", [False, True])
def test_only_a_borrower_is_exposed_and_only_to_queues_that_could_want_its_quota(fair_sharing):
    elsewhere = [group(other={"gpu": 4})]
    objects = [
        *team("borrower", 1),
        *team("modest", 2),
        *team("owner", 4, preemption=RECLAIM_ANY),
        *team("meek", 4),
        *team("stopped", 4, preemption=RECLAIM_ANY, stopPolicy="Hold"),
        *team("stranger", resourceGroups=elsewhere, preemption=RECLAIM_ANY),
        flavor("other"),
    ]
    workloads = [running("over", "borrower", 2), running("within", "modest", 2)]
    exposures = simulate(objects, workloads, fair_sharing=fair_sharing).exposures()
    assert exposures == {"over": Exposure(("owner",), "InCohortReclamation")}


def test_a_queue_without_quota_threatens_only_work_under_its_threshold():
    preemption = {**RECLAIM_ANY, "borrowWithinCohort": {"policy": "LowerPriority", "maxPriorityThreshold": 10}}
    objects = [*team("a", 0), *team("greedy", 0, preemption=preemption), *team("lender", 2)]
    exposures = simulate(objects, [running("low", "a", 1, 10), running("high", "a", 1, 11)]).exposures()
    assert exposures == {"low": Exposure(("greedy",), "InCohortReclaimWhileBorrowing")}


def test_borrowing_inside_a_cohort_exposes_nothing_to_its_cousins():
    cohorts = [obj("Cohort", name, parentName="root") for name in ("left", "right")]
    objects = [
        *cohorts,
        *team("a", 0, "left"),
        *team("lender", 2, "left"),
        *team("cousin", 2, "right", preemption=RECLAIM_ANY),
    ]
    assert simulate(objects, [running("w", "a", 2)]).exposures() == {}
    assert simulate(objects, [running("w", "a", 3)]).exposures()["w"].by == ("cousin",)


def mass_reclaim(teams):
    objects = [each for n in range(teams) for each in team(f"t{n}", 1, preemption=RECLAIM_ANY)] + team("hog", 0)
    workloads = [running(f"hog{n}", "hog", 1, reserved_at=n) for n in range(teams)]
    return simulate(objects, workloads + [job(f"w{n}", f"t{n}", gpu=1) for n in range(teams)])


def test_a_fight_too_long_to_follow_ends_in_a_marked_estimate(monkeypatch):
    exact, hurried = mass_reclaim(30), mass_reclaim(30)
    assert not exact.settle().gave_up
    monkeypatch.setattr(settling, "BASE_EFFORT", 200)
    assert hurried.settle().gave_up
    assert admitted(hurried) == admitted(exact) == {f"w{n}" for n in range(30)}
    assert (exact.unmodelled(), hurried.unmodelled(), hurried.fork().unmodelled([])) == ([], [CUT_SHORT], [CUT_SHORT])


def test_settling_judges_equals_once_and_leaves_other_trees_alone(monkeypatch):
    objects = [each for n in range(50) for each in team(f"t{n}", 1, f"pool{n // 2}")]
    simulation = simulate(
        objects, [job(f"t{n}/{i}", f"t{n}", gpu=1, queued_at=i) for n in range(50) for i in range(40)]
    )
    simulation.settle()
    cycles, run_cycle = [], settling.run_cycle
    monkeypatch.setattr(settling, "run_cycle", lambda *arguments: cycles.append(arguments[1]) or run_cycle(*arguments))
    simulation.remove("t0/0")
    assert simulation.settle().touched == {"t0/0", "t0/1"}
    assert {queue.tree.root.name for queues in cycles for queue in queues} == {"pool0"}
    assert len(cycles) <= 3
