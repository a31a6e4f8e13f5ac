"""waitForPodsReady with blockAdmission: who waits at present, and what follows once the pods are ready."""

import pytest

from tests.unit.plugin_utils._doctor.examining import diagnosis_of
from tests.unit.plugin_utils._plan.features import (
    PREEMPTS,
    entry,
    kueue_resource,
    settings,
    states,
    steps_of,
    verdict,
    victims,
)
from tests.unit.plugin_utils._plan.planning import RECLAIM, finding, owned, plan_of, queue, running, said, site, waiting

BLOCKING = settings(waitForPodsReady={"timeout": "10m", "blockAdmission": True})
SEQUENTIAL = kueue_resource(gangScheduling={"policy": "ByWorkload", "byWorkload": {"admission": "Sequential"}})
SITE = site(queue("a", 4), queue("b", 4), queue("c", 4, preemption=PREEMPTS))


def ready(workload):
    conditions = workload["status"]["conditions"]
    conditions.append(conditions[0] | {"type": "PodsReady", "reason": "Started"})
    return workload


@pytest.mark.parametrize("source", [BLOCKING, SEQUENTIAL])
def test_one_workload_goes_at_a_time(source):
    submissions = [{"submit": waiting(name, to)} for name, to in zip("xyz", "abc", strict=True)]
    *_, blocked, freed = steps_of([*SITE, source], *submissions, {"finish": "lab/x"})
    assert states(blocked) == {"x": "admitted", "y": "pending", "z": "pending"}
    assert (blocked["cluster_queues"]["b"]["usage"], blocked["unmodelled"]) == ({}, [])
    assert (states(freed), entry(freed, "z")["blockers"]) == ({"y": "admitted", "z": "pending"}, ["Workload/lab/y"])


def test_work_whose_pods_are_ready_blocks_nothing():
    (step,) = steps_of([*SITE, BLOCKING, ready(running("old", "a"))], {"submit": waiting("new", "b")})
    assert states(step) == {"new": "admitted"}


def test_work_that_lacks_quota_keeps_that_reason():
    work = [running("stuck", "a", 4), waiting("first", "b")]
    (step,) = steps_of([*SITE, BLOCKING, *work], {"submit": waiting("new", "a")})
    assert entry(step, "new")["reason"] == "InsufficientQuota"


def test_the_block_hides_no_eviction_of_a_change():
    unable = site(queue("a", 4), queue("b", 4), queue("c", 4))
    work = [running("stuck", "a"), ready(running("old", "c", 4)), waiting("first", "b", priority=20)]
    plan = plan_of([*owned(*unable), BLOCKING, *work, waiting("urgent", "c", priority=9)], SITE)
    assert (verdict(plan), said(plan, "risk")) == ("refused", ["evicts-running-work:ClusterQueue/c"])
    assert [(one["victim"], one["once_ready"]) for one in plan.data["impact"]["evictions"]] == [
        ("Workload/lab/old", True)
    ]
    assert states(plan.data["impact"]) == {"old": "admitted", "urgent": "pending"}


def test_the_block_hides_no_eviction_from_an_expectation():
    snapshot = [*SITE, BLOCKING, running("stuck", "a"), ready(running("old", "c", 4)), waiting("first", "b")]
    step = {"submit": waiting("urgent", "c", priority=9), "expect": {"evicted": []}}
    plan = plan_of(snapshot, what_if=[{"name": "try", "steps": [step]}])
    assert "Workload/lab/old" in finding(plan, "expectation-failed").message


def test_an_eviction_that_only_late_pods_bring_is_named_too():
    """With prompt pods `small` is admitted, and leaves `large` no nominal quota to reclaim."""
    cohort = site(queue("a", 4), queue("b", 4), queue("c", 0, "all"), queue("d", 2, "all", preemption=RECLAIM))
    work = [running("stuck", "a"), ready(running("old", "c")), waiting("first", "b")]
    steps = [{"submit": waiting("small", "d")}, {"submit": waiting("large", "d", 2, priority=9)}]
    assert victims(steps_of([*cohort, settings(), *work], *steps)[1]) == []
    assert victims(steps_of([*cohort, BLOCKING, *work], *steps)[1]) == ["old"]


@pytest.mark.parametrize("state", ["admitted", "pending"])
def test_work_that_waits_only_for_pods_meets_either_expectation(state):
    step = {"submit": waiting("new", "b"), "expect": {state: ["lab/new"]}}
    assert states(steps_of([*SITE, BLOCKING, running("stuck", "a")], step)[0]) == {"new": "pending"}


def test_the_workload_at_which_the_scheduler_stands_is_admitted_first():
    standing = waiting("low", "c", 2, priority=5)
    standing["status"] = {"conditions": [{"type": "QuotaReserved", "status": "False", "reason": "Waiting"}]}
    snapshot = [*SITE, BLOCKING, running("stuck", "a"), standing, waiting("high", "c", 2, priority=9)]
    (step,) = steps_of(snapshot, {"finish": "lab/stuck"})
    assert states(step) == {"low": "admitted", "high": "pending"}


def test_the_doctor_names_the_blocker():
    diagnosis = diagnosis_of(*SITE, BLOCKING, running("stuck", "a"), waiting("letter", "b"))
    assert [(row["reason"], row["blockers"]) for row in diagnosis["waiting"]] == [
        ("WaitingForPodsReady", ["Workload/lab/stuck"])
    ]
    codes = [one["code"] for one in diagnosis["findings"]]
    assert "admission-blocked" in codes
    assert "admission-overdue" not in codes


@pytest.mark.parametrize("strategy", ["BestEffortFIFO", "StrictFIFO"])
def test_a_change_that_lifts_the_block_answers_for_the_evictions_that_it_held_back(strategy):
    queues = owned(*site(queue("a", 4), queue("b", 4), queue("c", 4, preemption=PREEMPTS, queueingStrategy=strategy)))
    work = [running("stuck", "a"), ready(running("old", "c", 4)), waiting("first", "b", priority=20)]
    snapshot = [*queues, BLOCKING, *work, waiting("urgent", "c", priority=9)]
    lifted = plan_of(snapshot, scheduler={"gang_scheduling": "Parallel"})
    assert (said(lifted, "risk"), victims(lifted.data["impact"])) == (["evicts-running-work:ClusterQueue/c"], ["old"])
    assert said(plan_of(snapshot, [queue("a", 5)]), "risk") == []
