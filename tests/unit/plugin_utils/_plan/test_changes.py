"""What is written, and in which order."""

import pytest

from tests.unit.plugin_utils._plan.planning import (
    RECLAIM,
    flavor,
    lab,
    local_queue,
    many,
    owned,
    plan_of,
    queue,
    running,
    said,
    site,
    waiting,
)


def order(plan):
    return [f"{change.action} {change.ref}" for change in plan.changes]


def test_objects_are_created_after_those_that_they_name():
    plan = plan_of([], site(queue("a", 1))[::-1])
    assert [change.ref.kind for change in plan.changes] == ["Namespace", "ResourceFlavor", "ClusterQueue", "LocalQueue"]


@pytest.mark.parametrize(("giver", "taker"), ["ab", "ba"])
def test_quota_is_raised_before_it_is_cut_and_so_nothing_is_evicted(giver, taker):
    def layout(given, taken):
        return site(queue(giver, given, "all"), queue(taker, taken, "all"), queue("c", 8, "all", preemption=RECLAIM))

    work = [*many(running, "run", taker, 8), running("own", "c", 4), waiting("next", "c", 5)]
    plan = plan_of([*owned(*layout(8, 0)), *work], layout(0, 8))
    assert order(plan) == [f"update ClusterQueue/{taker}", f"update ClusterQueue/{giver}"]
    assert [write["stage"] for write in plan.writes] == [0, 1]
    assert (said(plan, "risk"), plan.data["impact"]["evictions"]) == ([], [])


def test_queues_that_swap_quota_are_both_raised_before_either_is_cut():
    def layout(a, b):
        return site(
            *(
                queue(name, cohort="all", quota={"plain": {"cpu": cpu, "pods": pods}})
                for name, (cpu, pods) in (("a", a), ("b", b))
            )
        )

    plan = plan_of(owned(*layout((8, 2), (2, 8))), layout((2, 8), (8, 2)))

    def quotas(obj):
        return [int(one["nominalQuota"]) for one in obj["spec"]["resourceGroups"][0]["flavors"][0]["resources"]]

    assert [quotas(write["object"]) for write in plan.writes] == [[8, 8], [8, 8], [2, 8], [8, 2]]
    assert [quotas(write["seen"]) for write in plan.writes] == [[8, 2], [2, 8], [8, 8], [8, 8]]
    assert order(plan) == ["update ClusterQueue/a", "update ClusterQueue/b"]


def test_the_first_of_two_writes_never_reaches_further_than_the_last():
    def layout(nominal, limit):
        quota = {"nominalQuota": nominal, "borrowingLimit": limit}
        return site(queue("a", quota, "all"), queue("b", quota, "all"))

    first = plan_of(owned(*layout(1, 6)), layout(4, 0)).writes[0]["object"]
    assert first["spec"]["resourceGroups"] == layout("4", "0")[2]["spec"]["resourceGroups"]


def test_work_that_could_slip_in_between_a_raise_and_its_cut():
    def layout(a, b):
        return site(queue("a", a, "all"), queue("b", b, "all"))

    plan = plan_of([*owned(*layout(8, 0)), running("one", "b", 8), waiting("next", "b", 4)], layout(0, 8))
    assert (said(plan), plan.data["impact"]["workloads"]) == (["admitted-between-writes:ClusterQueue/b"], {})


def test_a_field_that_is_left_out_goes_back_to_its_default():
    plan = plan_of(owned(*site(queue("a", 1, queueingStrategy="StrictFIFO"))), site(queue("a", 1)))
    assert plan.data["changes"][0]["fields"] == [
        {"path": "spec.queueingStrategy", "before": "StrictFIFO", "after": "BestEffortFIFO"}
    ]


def test_an_absent_selector_differs_from_an_empty_one():
    plan = plan_of(owned(*site(queue("a", 1))), site(queue("a", 1, namespaceSelector=None)))
    assert plan.data["changes"][0]["fields"] == [{"path": "spec.namespaceSelector", "before": {}, "after": None}]


def test_pruning_takes_this_owners_objects_only_and_never_a_namespace():
    cluster = [*owned(*site(queue("a", 1))), *owned(flavor("theirs"), owner="research"), flavor("nobodys")]
    assert order(plan_of(cluster, [flavor("new")])) == ["create ResourceFlavor/new"]
    assert order(plan_of(cluster, [flavor("new")], prune=True)) == [
        "create ResourceFlavor/new",
        "delete LocalQueue/lab/a",
        "delete ClusterQueue/a",
        "delete ResourceFlavor/plain",
    ]


@pytest.mark.parametrize(
    ("manifests", "code"), [([], "empty-input"), ([flavor(), "no-such-file.yml"], "unreadable-input")]
)
def test_nothing_is_pruned_for_input_that_is_empty_or_unreadable(manifests, code):
    plan = plan_of(owned(*site(queue("a", 1))), manifests, prune=True)
    assert ([one.code for one in plan.obstacles(applying=False)], plan.changes) == ([code], [])


def retired(retire):
    cluster = [*owned(lab(), flavor(), flavor("kept"), queue("a", 4), local_queue("a")), running("one", "a")]
    return plan_of(cluster, [flavor("kept")], prune=True, retire=retire)


@pytest.mark.parametrize(("retire", "policy", "evictions"), [("wait", "Hold", 0), ("drain", "HoldAndDrain", 1)])
def test_a_queue_in_use_is_stopped_and_deleted_only_once_it_is_empty(retire, policy, evictions):
    plan = retired(retire)
    assert [(write["action"], write["object"]["kind"], write["when_empty"]) for write in plan.writes] == [
        ("update", "ClusterQueue", False),
        ("delete", "LocalQueue", True),
        ("delete", "ClusterQueue", True),
        ("delete", "ResourceFlavor", False),
    ]
    assert plan.writes[0]["object"]["spec"]["stopPolicy"] == policy
    assert len(plan.data["impact"]["evictions"]) == evictions
    assert "deletes-in-use:ClusterQueue/a" in said(plan, "risk")


def test_a_held_queue_keeps_all_that_it_needs():
    plan = retired("hold")
    assert (order(plan), plan.findings) == (["update ClusterQueue/a"], [])


def test_queues_are_verified_unless_stopped_on_purpose_or_seen_active():
    active = {"conditions": [{"type": "Active", "status": "True", "observedGeneration": 1}]}
    seen, stale = ({**one, "status": active} for one in owned(queue("seen", 1), queue("stale", 1)))
    seen["metadata"]["generation"], stale["metadata"]["generation"] = 1, 2
    wanted = [*site(queue("new", 1), queue("held", 1, stopPolicy="Hold")), queue("seen", 1), queue("stale", 1)]
    assert list(map(str, plan_of([seen, stale], wanted).verify)) == [
        "ClusterQueue/new",
        "ClusterQueue/stale",
        "LocalQueue/lab/new",
    ]
