import pytest

from plugins.plugin_utils._plan.gate import acceptance
from plugins.plugin_utils._plan.remainder import continuation, further_harm, obstacles_after_wait
from tests.unit.plugin_utils._plan.planning import (
    flavor,
    lab,
    local_queue,
    owned,
    plan_of,
    queue,
    running,
    said,
    site,
    waiting,
)

KEPT = [flavor(), queue("a", 4), local_queue("a")]
HELD = queue("b", 4, stopPolicy="Hold")
RISKS = ["deletes-in-use", "evicts-running-work", "strands-pending-work"]


def pruning(b, *others, wanted=KEPT, **options):
    cluster = [lab(), *owned(*KEPT, local_queue("b"), local_queue("idle", "a")), *b, *others]
    return plan_of(cluster, wanted, prune=True, **{"allow": RISKS, **options})


def named(writes):
    return [f"{write['action']} {write['object']['kind']} {write['object']['metadata']['name']}" for write in writes]


def unplanned_in(fresh):
    first = pruning(owned(queue("b", 4)), running("one", "b"))
    assert named(first.writes[:1]) == ["update ClusterQueue b"]
    return named(continuation(first.writes[1:], fresh.writes)[1])


def test_the_rest_of_a_prune_goes_on():
    assert unplanned_in(pruning(owned(HELD))) == []


@pytest.mark.parametrize(
    ("fresh", "unplanned"),
    [
        (lambda: pruning(owned(queue("b", 4))), ["delete ClusterQueue b"]),
        (lambda: pruning(owned(queue("b", 4)), running("one", "b")), ["update ClusterQueue b"]),
        (lambda: pruning(owned(HELD, owner="other")), ["delete LocalQueue b"]),
        (lambda: pruning(owned(HELD, queue("c"))), ["delete ClusterQueue c"]),
        (lambda: pruning(owned(HELD), wanted=[*KEPT, queue("b", 4), local_queue("b")]), ["update ClusterQueue b"]),
    ],
    ids=["put back and idle", "put back and busy", "given away", "another team came", "put back in the input"],
)
def test_a_write_that_the_plan_did_not_have_left_is_told_apart(fresh, unplanned):
    assert unplanned_in(fresh()) == unplanned


def test_a_replacement_goes_on_as_it_was_planned_unless_the_input_has_changed():
    def moving(to, *cluster):
        return plan_of([lab(), *owned(flavor(), queue("a"), queue("b"), *cluster)], [local_queue("q", to)]).writes

    first = moving("b", local_queue("q", "a"))

    assert named(first) == ["replace LocalQueue q"]
    assert continuation(first, moving("b")) == (first, [])
    assert named(continuation(first, moving("a"))[1]) == ["create LocalQueue q"]


@pytest.mark.parametrize(
    ("allow", "refused"),
    [(RISKS, ["deletes-in-use:LocalQueue/lab/idle"]), ([*RISKS, "deletes-in-use:LocalQueue/lab/idle"], [])],
)
def test_a_risk_that_has_come_up_since_must_be_allowed_by_its_name(allow, refused):
    first = pruning(owned(queue("b", 4)), running("one", "b"), allow=allow)
    late = running("late", "a")
    late["spec"]["queueName"] = "idle"
    fresh = pruning(owned(HELD), late, allow=allow)

    assert [acceptance(one) for one in obstacles_after_wait(first, fresh, allow)] == refused
    assert [one.workloads for one in further_harm(first, fresh)] == [("Workload/lab/late",)]


def test_what_a_drain_has_evicted_is_no_new_harm():
    first = pruning(owned(queue("b", 4)), running("one", "b"), retire="drain")
    allow = [acceptance(one) for one in first.findings if one.severity == "risk"]
    fresh = pruning(owned(queue("b", 4, stopPolicy="HoldAndDrain")), waiting("one", "b"), retire="drain", allow=allow)

    assert continuation(first.writes[1:], fresh.writes)[1] == []
    assert (obstacles_after_wait(first, fresh, allow), further_harm(first, fresh)) == ([], [])


@pytest.mark.parametrize("borrows_in_time", [True, False])
def test_the_first_plan_names_what_the_cohort_loses_after_the_wait_and_its_digest_covers_that(borrows_in_time):
    def plan(lender, *work, **options):
        cluster = [*owned(*site(queue("a", 2, "all"), lender)), running("borrower", "a", 4), *work]
        return plan_of(cluster, site(queue("a", 2, "all")), prune=True, allow=allow, **options)

    allow = ["deletes-in-use", "over-quota", "strands-pending-work"]
    first = plan(queue("b", 8, "all"), running("last", "b", 4), waiting("large", "a", 6))
    assert {"over-quota:ClusterQueue/a", "strands-pending-work:ClusterQueue/a"} <= set(said(first, "risk"))

    large = (running if borrows_in_time else waiting)("large", "a", 6)
    fresh = plan(queue("b", 8, "all", stopPolicy="Hold"), large, apply=True, approved_digest=first.data["digest"])
    assert (bool(said(fresh, "risk")), obstacles_after_wait(first, fresh, allow)) == (True, [])


def test_the_first_plan_of_a_drain_names_what_the_later_gate_finds():
    stays = [queue("a", 4, "all", preemption={"reclaimWithinCohort": "LowerPriority"}), queue("c", 0, "all")]
    borrower, large = running("borrower", "c", 2, priority=9), {"to": "a", "cpu": 4, "priority": 5}

    def plan(lender, *work):
        return plan_of([*owned(*site(*stays, lender)), borrower, *work], site(*stays), prune=True, retire="drain")

    first = plan(queue("b", 4, "all"), running("last", "b", 4, priority=9), waiting("large", **large))
    fresh = plan(queue("b", 4, "all", stopPolicy="HoldAndDrain"), running("large", **large))
    assert "exposes-running-work:ClusterQueue/c" in said(fresh, "risk")
    assert set(said(fresh, "risk")) <= set(said(first, "risk"))


def test_a_later_risk_is_named_although_the_first_writes_evict_one_of_its_workloads():
    work = [running("last", "b", 2, priority=9), waiting("urgent", "a", 4, 5), running("stays", "c", 2)]
    work += [running("goes", "c", 1), waiting("next", "a", 4)]
    cluster = [*owned(*site(queue("a", 4, "all"), queue("b", 4, "all"), queue("c", 0, "all"))), *work]
    reclaiming = queue("a", 4, "all", preemption={"reclaimWithinCohort": "Any"})
    plan = plan_of(cluster, site(reclaiming, queue("c", 0, "all")), prune=True)
    named = {one.code: one.workloads for one in plan.findings if one.severity == "risk"}
    assert named["evicts-running-work"] == ("Workload/lab/goes",)
    assert "Workload/lab/stays" in named["over-quota"]
