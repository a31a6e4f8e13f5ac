import pytest

from tests.unit.plugin_utils._plan.planning import (
    RECLAIM,
    finding,
    flavor,
    lab,
    local_queue,
    owned,
    plan_of,
    queue,
    running,
    said,
    waiting,
)

SHARED = ["affects-other-owner:Cohort/all"]
WORK = [running("train", "theirs", 2)]


def planned(before, after, work=WORK, owner="physics", **theirs):
    other = [queue("theirs", 8, "all", **theirs), local_queue("theirs")]
    ours = owned(*before, local_queue("ours")) if before else []
    cluster = [lab(), flavor(), *(owned(*other, owner=owner) if owner else other), *ours, *work]
    return plan_of(cluster, [*after, local_queue("ours")])


def test_joining_takes_what_the_other_owner_could_count_on():
    plan = planned([], [queue("ours", 0, "all")])
    risk = finding(plan, "affects-other-owner")
    assert (said(plan, "risk"), risk.workloads) == (SHARED, ("Workload/lab/train",))
    assert 'theirs of the owner "physics"' in risk.message
    assert "loses 8 cpu of plain that it can count on" in risk.message


@pytest.mark.parametrize(
    ("ours", "options"),
    [
        (queue("ours", 0, "all"), {"preemption": RECLAIM}),
        (queue("ours", {"nominalQuota": 4, "borrowingLimit": 0}, "all"), {}),
        (queue("ours", 0, "all"), {"work": []}),
        (queue("ours", 0, "all"), {"owner": None}),
    ],
    ids=["they reclaim", "we do not borrow", "nothing runs", "they have no owner"],
)
def test_joining_is_a_warning_where_it_costs_no_other_owners_work(ours, options):
    plan = planned([], [ours], **options)
    assert (said(plan), plan.data["verdict"]["status"]) == (SHARED, "safe")


def test_our_own_work_that_would_borrow_their_idle_quota_is_a_risk():
    plan = planned([queue("ours", 1)], [queue("ours", 1, "all")], [running("a", "ours"), waiting("b", "ours")])
    assert said(plan, "risk") == SHARED


def test_joining_with_the_right_to_preempt_their_work():
    borrowing = [running("train", "theirs", 9)]
    plan = planned([queue("ours", 4, "all")], [queue("ours", 4, "all", preemption=RECLAIM)], borrowing)
    assert "exposes-running-work:ClusterQueue/theirs" in said(plan, "risk")


@pytest.mark.parametrize("after", [queue("ours", 4), queue("ours", 1, "all")], ids=["leaving", "cutting"])
@pytest.mark.parametrize(("work", "severity"), [(WORK, "risk"), ([], "warning")])
def test_taking_away_what_they_can_borrow(after, work, severity):
    plan = planned([queue("ours", 4, "all")], [after], work, preemption=RECLAIM)
    assert said(plan, severity) == SHARED
    assert "that it can borrow" in finding(plan, "affects-other-owner").message


@pytest.mark.parametrize(
    ("before", "after", "owner"),
    [
        ([queue("ours", 4, "all")], [queue("ours", 4, "all")], "physics"),
        ([], [queue("ours", 4, "own")], "physics"),
        ([], [queue("ours", 0, "all")], "default"),
    ],
    ids=["no change", "another cohort", "the same owner"],
)
def test_nothing_is_said_where_no_other_owner_is_touched(before, after, owner):
    assert said(planned(before, after, owner=owner)) == ["left-out-of-input:ClusterQueue/theirs"] * (owner == "default")
