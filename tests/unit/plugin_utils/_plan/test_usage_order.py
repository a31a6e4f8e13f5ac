"""Admission fair sharing: the order that usage gives, and when the plan is sure of it."""

import pytest

from plugins.module_utils._snapshot.reading import TRIMS
from tests.unit.plugin_utils._plan.features import (
    PREEMPTS,
    kueue_resource,
    settings,
    states,
    steps_of,
    verdict,
    victims,
)
from tests.unit.plugin_utils._plan.planning import (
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

ON = settings(admissionFairSharing={"usageHalfLifeTime": "168h"})
BY_USAGE = {"admissionScope": {"admissionMode": "UsageBasedAdmissionFairSharing"}}
LISTED = ["AdmissionFairSharing"]


def used(name, cpu=None, weight=1):
    local = local_queue(name, "a")
    local["spec"]["fairSharing"], local["metadata"]["uid"] = {"weight": str(weight)}, name
    sample = {"consumedResources": {"cpu": str(cpu)}, "lastUpdate": "2026-06-01T00:00:00Z"}
    return (
        local
        if cpu is None
        else TRIMS["LocalQueue"](local | {"status": {"fairSharing": {"admissionFairSharingStatus": sample}}})
    )


def shared(*local_queues, cpu=2, source=ON, **spec):
    return owned(lab(), flavor(), source, queue("a", cpu, **(BY_USAGE | spec)), *local_queues)


def runs(name, local, **more):
    workload = running(name, "a", **more)
    workload["spec"]["queueName"] = local
    return workload


def contest():
    return [runs("old", "busy", cpu=2), waiting("urgent", "busy", 2, priority=9), waiting("humble", "idle", 2)]


@pytest.mark.parametrize(
    ("source", "weight", "version", "winner"),
    [
        (ON, 1, "0.18", "humble"),
        (kueue_resource(admissionFairSharing={"configuration": "Default"}), 1, "0.18", "humble"),
        (ON, 20, "0.18", "urgent"),
        (settings(), 1, "0.18", "urgent"),
        (ON, 1, "0.14", "urgent"),
    ],
)
def test_the_least_usage_for_its_weight_goes_before_any_priority(source, weight, version, winner):
    snapshot = [*shared(used("busy", 10, weight), used("idle", 1), source=source), *contest()]
    (step,) = steps_of(snapshot, {"finish": "lab/old"}, scheduler={"version": version})
    assert (states(step), step["unmodelled"]) == ({winner: "admitted"}, [])


def test_each_admission_counts_against_its_local_queue():
    work = [waiting(f"{local}{number}", local) for local in ("x", "y") for number in (1, 2)]
    stopped = shared(used("x", 0), used("y", "100u"), stopPolicy="Hold")
    plan = plan_of([*stopped, *work], [queue("a", 2, **BY_USAGE)])
    assert states(plan.data["impact"]) == {"x1": "admitted", "y1": "admitted"}


def test_the_victim_comes_from_the_busiest_local_queue_whatever_its_priority():
    work = [runs("valued", "busy", priority=5), runs("cheap", "idle")]
    snapshot = [*shared(used("busy", 10), used("idle", 1), preemption=PREEMPTS), *work]
    (step,) = steps_of(snapshot, {"submit": waiting("urgent", "idle", priority=9)})
    assert (victims(step)[0], step["unmodelled"]) == ("valued", [])


@pytest.mark.parametrize("busy", [None, "1", "999500u"])
def test_an_order_that_was_not_seen_or_that_the_next_sample_may_turn_is_an_estimate(busy):
    (step,) = steps_of([*shared(used("busy", busy), used("idle", 1)), *contest()], {"finish": "lab/old"})
    assert step["unmodelled"] == LISTED


def test_unseen_usage_is_no_doubt_where_nothing_competes():
    plan = plan_of([*shared(used("busy"), used("idle")), runs("old", "busy")], [queue("a", 3, **BY_USAGE)])
    assert verdict(plan) == "safe"


def test_unread_settings_leave_it_an_estimate():
    plan = plan_of([*shared(used("busy", 1), source=flavor("other")), runs("old", "busy")], [queue("a", 3, **BY_USAGE)])
    assert (verdict(plan), plan.data["impact"]["unmodelled"]) == ("unverified", LISTED)


def test_turning_it_off_lets_the_urgent_head_of_a_strict_queue_evict():
    snapshot = shared(used("busy", 10), used("idle", 1), preemption=PREEMPTS, queueingStrategy="StrictFIFO")
    plan = plan_of([*snapshot, *contest()], [settings()])
    assert (said(plan, "risk"), victims(plan.data["impact"])) == (["evicts-running-work:ClusterQueue/a"], ["old"])


def test_an_edit_of_the_mode_needs_a_restart():
    plain = {"admissionScope": {"admissionMode": "NoAdmissionFairSharing"}}
    plan = plan_of(shared(used("busy", 1), **plain), [queue("a", 2, **BY_USAGE)])
    assert "Restart" in finding(plan, "ineffective-policy").remedy


def test_a_weight_in_a_queue_that_does_not_go_by_usage_has_no_effect():
    plan = plan_of([ON], [lab(), flavor(), queue("a", 2), used("busy", weight=2)])
    assert finding(plan, "ineffective-policy").subject == "LocalQueue/lab/busy"


@pytest.mark.parametrize(("version", "winner"), [("0.18.3", "humble"), ("0.18.2", "urgent")])
def test_an_older_kueue_forgets_past_usage_when_it_restarts(version, winner):
    work = [runs("old", "third", cpu=2), *contest()[1:]]
    snapshot = [*shared(used("busy", 10), used("idle", 1), used("third", 1)), *work]
    restart = settings(admissionFairSharing={"usageHalfLifeTime": "100h"})
    _, step = steps_of(snapshot, {"apply": [restart]}, {"finish": "lab/old"}, scheduler={"version": version})
    assert states(step) == {winner: "admitted"}
