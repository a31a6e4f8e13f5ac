"""Work that was reclaimable already, and becomes easier to evict. A probing submission shows that it does."""

import pytest

from tests.unit.plugin_utils._plan.planning import (
    RECLAIM,
    finding,
    flavor,
    many,
    owned,
    plan_of,
    queue,
    running,
    said,
    site,
    thing,
    waiting,
)

FORCE = RECLAIM | {"borrowWithinCohort": {"policy": "LowerPriority"}}
WITHIN = {"withinClusterQueue": "LowerPriority"}
EXPOSED = "exposes-running-work:ClusterQueue/b"


def cohort(a, spare=0, b=0, of_b=None, **of_a):
    return site(queue("a", a, "all", **of_a), queue("b", b, "all", **(of_b or {})), queue("spare", spare, "all"))


def two_flavors(**fungibility):
    objects = [*cohort(8, preemption=RECLAIM, flavorFungibility=fungibility), flavor("free")]
    flavors = objects[2]["spec"]["resourceGroups"][0]["flavors"]
    flavors.append({**flavors[0], "name": "free"})
    return objects


def weighted(a, b):
    return cohort(0, 8, preemption=RECLAIM, fairSharing={"weight": a}, of_b={"fairSharing": {"weight": b}})


SHARPER = {
    "reclaiming from any priority": (
        cohort(8, preemption={"reclaimWithinCohort": "LowerPriority"}),
        cohort(8, preemption=RECLAIM),
        {"priority": 0},
    ),
    "preempting to borrow": (cohort(1, 7, preemption=RECLAIM), cohort(1, 7, preemption=FORCE), {}),
    "no borrowing limit": (
        cohort({"nominalQuota": 1, "borrowingLimit": 0}, 7, preemption=FORCE),
        cohort(1, 7, preemption=FORCE),
        {},
    ),
    "an idle lender stops lending": (
        cohort(8, 8, preemption=RECLAIM),
        cohort(8, {"nominalQuota": 8, "lendingLimit": 0}, preemption=RECLAIM),
        {},
    ),
    "preempting before the next flavor": (two_flavors(), two_flavors(whenCanPreempt="MayStopSearch"), {}),
    "a wider selector": (
        cohort(8, preemption=RECLAIM, namespaceSelector={"matchLabels": {"team": "a"}}),
        cohort(8, preemption=RECLAIM),
        {},
    ),
    "weights": (weighted(1, 10), weighted(10, 1), {"policy": "FairSharing", "cpu": 6}),
}


def probed(before, after, priority=9, cpu=8, policy="Classical"):
    what_if = [{"name": "probe", "steps": [{"submit": waiting("probe", "a", cpu, priority)}]}]
    cluster = [*owned(*before), *many(running, "b", "b", 8, priority=5)]
    plan = plan_of(cluster, after, what_if=what_if, scheduler={"preemption_policy": policy})
    return len(plan.data["what_if"][0]["steps"][0]["evictions"]), said(plan, "risk")


@pytest.mark.parametrize("name", SHARPER)
def test_a_sharper_threat_is_a_risk_and_a_blunter_one_is_not(name):
    blunt, sharp, probe = SHARPER[name]
    (fewer, of_blunting), (more, of_sharpening) = probed(sharp, blunt, **probe), probed(blunt, sharp, **probe)
    assert fewer < more
    assert (of_blunting, of_sharpening) == ([], [EXPOSED])


def test_a_class_that_is_raised_above_running_work():
    def layout(value):
        return [*site(queue("b", 4, preemption=WITHIN)), thing("WorkloadPriorityClass", "low", value=value)]

    cluster = [*owned(*layout(10)), running("one", "b", 4, priority=100)]
    assert (said(plan_of(cluster, layout(1000))), said(plan_of(cluster, layout(50)))) == ([EXPOSED], [])


def renamed(objects):
    return [
        {**obj, "spec": {**obj["spec"], "cohortName": "new"}} if "cohortName" in obj.get("spec", {}) else obj
        for obj in objects
    ]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (cohort(50, 50, preemption=RECLAIM), cohort(51, 49, preemption=RECLAIM)),
        (cohort(50, 50, of_b={"preemption": WITHIN}), cohort(50, 49, of_b={"preemption": WITHIN})),
        (cohort(8, preemption=RECLAIM), renamed(cohort(8, preemption=RECLAIM))),
        (
            cohort(0, b=8, of_b={"preemption": WITHIN, "stopPolicy": "Hold"}),
            cohort(0, b=8, of_b={"preemption": WITHIN}),
        ),
    ],
)
def test_harmless_changes_beside_a_borrower(before, after):
    assert probed(before, after)[1] == []


def test_holding_a_borrower_keeps_its_lender_waiting():
    cluster = [*owned(*cohort(8, preemption=RECLAIM)), running("one", "b", 8)]
    plan = plan_of(cluster, cohort(8, preemption=RECLAIM, of_b={"stopPolicy": "Hold"}))
    assert said(plan) == ["loan-not-reclaimable:ClusterQueue/b"]


def with_a_new_lender(work, policy="Classical", a=0, **of_b):
    """The plan, and whom the lender then evicts to have its quota back."""
    queues = [queue("a", a, "all", preemption=RECLAIM), queue("b", 4, "all", **of_b)]
    after = site(*queues, queue("new", 4, "all", preemption=RECLAIM))
    what_if = [{"name": "probe", "steps": [{"submit": waiting("probe", "new", 4, 1000)}]}]
    plan = plan_of([*owned(*site(*queues)), *work], after, what_if=what_if, scheduler={"preemption_policy": policy})
    return plan, [one["victim"] for one in plan.data["what_if"][0]["steps"][0]["evictions"]]


@pytest.mark.parametrize(("priority", "victim", "risks"), [(4, "late", []), (5, "late", []), (6, "old", [EXPOSED])])
def test_a_backlog_that_borrows_a_new_teams_quota_exposes_only_work_that_it_outranks(priority, victim, risks):
    plan, evicted = with_a_new_lender([running("old", "b", 4, priority=5), waiting("late", "b", 4, priority)])
    assert (evicted, said(plan, "risk")) == ([f"Workload/lab/{victim}"], risks)
    assert finding(plan, "exposes-running-work").workloads == tuple(evicted)


@pytest.mark.parametrize(
    "otherwise", [{"policy": "FairSharing"}, {"admissionScope": {"admissionMode": "UsageBasedAdmissionFairSharing"}}]
)
def test_the_backlog_shields_nothing_where_victims_are_taken_in_another_order(otherwise):
    plan, _ = with_a_new_lender([running("old", "b", 4, priority=5), waiting("late", "b", 4, 5)], **otherwise)
    assert EXPOSED in said(plan, "risk")


@pytest.mark.parametrize(("priority", "victim", "risks"), [(5, "late", []), (6, "old", [EXPOSED])])
def test_a_borrower_that_admits_more_on_a_new_teams_quota(priority, victim, risks):
    work = [running("old", "b", 5, priority=5), waiting("late", "b", 4, priority)]
    plan, evicted = with_a_new_lender(work, a=1)
    assert (evicted, said(plan, "risk")) == ([f"Workload/lab/{victim}"], risks)


def submitting_to_a_new_lender(queues, work, cpu):
    """Who is then evicted, and whom the plan's risks name."""
    after = site(*queues, queue("new", 4, "all", preemption=RECLAIM))
    what_if = [{"name": "probe", "steps": [{"submit": waiting("probe", "new", cpu, 1000)}]}]
    plan = plan_of([*owned(*site(*queues)), *work], after, what_if=what_if)
    evicted = {one["victim"].rpartition("/")[2] for one in plan.data["what_if"][0]["steps"][0]["evictions"]}
    named = {key.rpartition("/")[2] for one in plan.findings if one.severity == "risk" for key in one.workloads}
    return evicted, named


@pytest.mark.parametrize(("policy", "lost"), [("LowerOrNewerEqualPriority", {"second"}), ("LowerPriority", set())])
def test_a_backlog_that_is_evicted_again_may_preempt_its_newer_equals(policy, lost):
    work = [running("first", "b", 2), waiting("big", "b", 4), running("second", "b", 2)]
    queues = [queue("b", 4, "all", preemption={"withinClusterQueue": policy})]
    assert submitting_to_a_new_lender(queues, work, 2) == ({"big", *lost}, lost)


@pytest.mark.parametrize(("priority", "victim", "named"), [(6, "old", {"old"}), (5, "late", set())])
def test_a_backlog_on_loan_exposes_the_other_borrowers_that_it_outranks(priority, victim, named):
    queues = [queue("a", 1, "all", preemption=RECLAIM), queue("b", 4, "all"), queue("c", 4, "all")]
    work = [
        running("old", "c", 5, priority=5),
        running("steady", "b", 4, priority=6),
        waiting("late", "b", 4, priority),
    ]
    assert submitting_to_a_new_lender(queues, work, 4) == ({victim}, named)


@pytest.mark.parametrize(("cpu", "of_a"), [(4, 0), (5, 1)])
def test_a_backlog_that_asks_for_another_resource_exposes_nothing(cpu, of_a):
    def layout(gpus, *more):
        of_b = {"plain": {"cpu": 4}, "gpus": {"example.com/gpu": gpus}}
        return [*site(queue("a", of_a, "all", preemption=RECLAIM), queue("b", 4, "all", of_b), *more), flavor("gpus")]

    urgent = waiting("urgent", "b", priority=9, requests={"example.com/gpu": 1})
    work = [running("old", "b", cpu, priority=5), waiting("late", "b", 4, 5), urgent]
    plan = plan_of([*owned(*layout(0)), *work], layout(1, queue("new", 4, "all", preemption=RECLAIM)))
    assert said(plan, "risk") == []
    assert [one["state"] for one in plan.data["impact"]["workloads"].values()] == ["admitted"] * 2


READ_WHOLE = {"served": {"Workload": "kueue.x-k8s.io/v1beta2", "Pod": "v1"}}


def turning_on_fair_sharing(cpu, preemption, seen=READ_WHOLE, **options):
    config = {"integrations": {"frameworks": ["BatchJob"]}}
    classical = thing("Kueue", "cluster", api="kueue.openshift.io/v1", spec={"config": config})
    queues = cohort(4, b=4, preemption=preemption, of_b={"preemption": WITHIN})
    cluster = [classical, *owned(*queues), running("one", "b", cpu), running("own", "a", 1)]
    return plan_of(cluster, seen=seen, scheduler={"preemption_policy": "FairSharing"}, **options)


@pytest.mark.parametrize(
    ("cpu", "preemption", "severity", "named"),
    [(5, RECLAIM, "risk", ("Workload/lab/one",)), (4, RECLAIM, "warning", ()), (5, {}, "warning", ())],
)
def test_fair_sharing_is_a_risk_to_the_work_that_another_queue_could_evict(cpu, preemption, severity, named):
    plan = turning_on_fair_sharing(cpu, preemption)
    found = finding(plan, "enables-fair-sharing")
    assert (found.severity, found.workloads) == (severity, named)
    assert plan.data["verdict"]["status"] == ("refused" if named else "safe")


def test_what_release_1_0_approved_as_a_risk_is_approved_as_a_warning():
    feared = turning_on_fair_sharing(4, RECLAIM, seen=None)
    assert said(feared, "risk") == ["enables-fair-sharing:Kueue/cluster"]
    assert feared.released_digests[0] in turning_on_fair_sharing(4, RECLAIM).released_digests
