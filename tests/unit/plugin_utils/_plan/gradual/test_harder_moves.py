"""Moves between cohort trees, with a prune, under maintenance, and those whose own steps could do harm."""

import pytest

from plugins.module_utils._kueue.pauses import is_paused
from plugins.module_utils._kueue.specs import stop_policy_of
from plugins.plugin_utils._plan.gradual import steps
from plugins.plugin_utils._plan.gradual.telling import progress_of
from plugins.plugin_utils._report.plan.timetable import timetable
from tests.unit.plugin_utils._plan.gradual.test_move import NEW, busy, go_on, quotas
from tests.unit.plugin_utils._plan.planning import finding, owned, plan_of, said, thing
from tests.unit.plugin_utils._plan.teams import GPU, RECLAIMS, Cluster, key, layout, team

ITS_OWN = {"within_cluster_queue": "LowerPriority"}


def closing(a, b, maintenance):
    """The flavor has no room for a taint, so maintenance sets its quota to 0."""
    taints = [{"key": f"k{number}", "effect": "PreferNoSchedule"} for number in range(7)]
    flavors = [{"name": "h100", "maintenance": maintenance, "node_taints": taints}]
    return layout(team("a", a), team("b", b)) | {"flavors": flavors}


def test_a_receiver_that_waits_for_its_quota_does_not_preempt_its_own_work():
    old, new = (layout(team("a", a, None, None), team("b", b, None, ITS_OWN)) for a, b in ((8, 4), (0, 12)))
    cluster = Cluster(old)
    cluster.submit("a", 8)
    cluster.submit("b", 4)
    go_on(cluster, new)
    cluster.submit("b", 4, priority=10)
    cluster.finish("a-0")
    assert (go_on(cluster, new).changes, cluster.evicted, cluster.used("b")) == ([], [], 8)


@pytest.mark.parametrize("borrows_already", [True, False])
def test_another_owner_cannot_reclaim_from_a_receiver_that_waits(borrows_already):
    cluster = Cluster(layout(team("a", 8, "apart"), team("b", 2), team("c", 2)))
    wanted = layout(team("a", 2, "apart"), team("b", 8))
    cluster.put(*owned(cluster.queue("c"), owner="others"))
    cluster.submit("a", 6, 2)
    if not borrows_already:
        go_on(cluster, wanted)
    cluster.submit("b", 4)
    go_on(cluster, wanted)
    cluster.submit("c", 2)
    cluster.finish("a-0")
    assert (go_on(cluster, wanted).changes, cluster.evicted, cluster.used("b"), cluster.used("c")) == ([], [], 4, 2)


def test_a_pruned_teams_quota_goes_to_a_team_with_a_backlog():
    cluster, wanted = busy(), layout(team("a", 8), team("b", 10))
    options = {"prune": True, "allow": ["deletes-in-use"]}
    assert "c-cq is 2" in go_on(cluster, wanted, **options).progress
    cluster.finish("c-0")
    assert (go_on(cluster, wanted, **options).changes, cluster.evicted, cluster.used("b")) == ([], [], 10)


def test_a_cut_that_maintenance_hides_keeps_its_risks():
    cluster = Cluster(closing(8, 8, False))
    cluster.submit("a", 8)
    cluster.write(cluster.plan(closing(8, 8, True)).writes)
    at_once, gradual = (cluster.plan(closing(2, 14, True), pace=pace) for pace in ("now", "gradual"))
    assert said(gradual, "risk") == said(at_once, "risk") != []
    assert not any("gradual" in finding.remedy for finding in at_once.findings)


def test_maintenance_can_begin_and_end_during_a_move():
    cluster = Cluster(closing(8, 8, False))
    cluster.submit("a", 8)
    cluster.submit("b", 8, 6)
    for maintenance, amounts in ((False, [2, 14]), (True, [0, 0]), (False, [2, 14])):
        assert go_on(cluster, closing(2, 14, maintenance)).progress
        assert quotas(cluster) == amounts
    cluster.finish("a-0")
    assert (go_on(cluster, closing(2, 14, False)).changes, cluster.evicted, cluster.used("b")) == ([], [], 14)


def test_a_limit_is_cut_only_after_its_move_is_on_record():
    old, new = (
        layout(team("a", {"nominal": 6, "lending_limit": limit}, preemption=None), team("b", 0, preemption=None))
        for limit in (3, 0)
    )
    cluster = Cluster(old)
    cluster.submit("b", 2)
    cluster.write(cluster.plan(new, pace="gradual").writes[:1])
    assert is_paused(cluster.queue("b"))
    assert "b-cq is 2" in go_on(cluster, new).progress


def test_preemption_is_paused_before_a_limit_that_would_set_it_off():
    def strict(name, gpus, preemption):
        return team(name, gpus, preemption=preemption, queueing_strategy="StrictFIFO")

    def with_gpus(a, b):
        others = team("b", b, preemption=None), team("c", 6, preemption=RECLAIMS | ITS_OWN)
        return layout(strict("a", a, None), *others)

    cluster = Cluster(with_gpus(2, 2), preemption_policy="FairSharing")
    for name, gpus, priority in (("a", 2, 0), ("b", 1, 0), ("c", 4, 10), ("c", 2, 0), ("c", 1, 0), ("a", 2, 10)):
        cluster.submit(name, gpus, priority=priority)
    cluster.submit("c", 3, priority=10)
    cluster.evicted.clear()
    names = [step["name"] for step in cluster.plan(with_gpus(4, 0), pace="gradual").data["move"]["steps"]]
    assert names == ["pause", "pause", "cut", "raise"]
    go_on(cluster, with_gpus(4, 0))
    assert (cluster.evicted, quotas(cluster)) == ([], [4, 0])


def test_a_step_that_would_evict_is_not_taken_whatever_is_allowed(monkeypatch):
    """The pauses are made to fail, as they might in a case that nobody has thought of."""
    monkeypatch.setattr(steps, "with_holds", lambda shift, pauses, while_cutting: dict.fromkeys(pauses, steps.Pause()))
    cluster = busy()
    waiting = go_on(cluster, NEW, allow=["evicts-running-work", "exposes-running-work", "over-quota"])
    assert ("Workload/a/a-3" in waiting.progress, cluster.evicted, quotas(cluster)[1]) == (True, [], 8)


def beside_another_owner(first, *names, **scheduler):
    cluster = Cluster(first, **scheduler)
    for name in names:
        cluster.put(*owned(cluster.queue(name), owner="others"))
    return cluster


def test_an_eviction_that_no_pause_can_prevent_is_waited_out_and_named_before_anything_is_cut():
    first = layout(team("a", 8, "apart"), team("b", 0), team("c", 2, preemption=RECLAIMS | ITS_OWN))
    cluster = beside_another_owner(first, "c", preemption_policy="FairSharing")
    cluster.submit("c", 2)
    cluster.submit("c", 4, priority=10)
    wanted = layout(team("a", 6, "apart"), team("b", 2))
    notice = finding(cluster.plan(wanted, pace="gradual"), "gradual-move")
    assert (notice.workloads, "c-cq, which it cannot pause" in notice.message) == ((key("c-0"),), True)
    assert go_on(cluster, wanted, allow=["evicts-running-work"]).progress
    cluster.finish("c-0")
    assert (go_on(cluster, wanted).changes, cluster.evicted) == ([], [])


def test_a_borrower_in_a_tree_that_the_move_leaves_alone_is_not_held():
    others = team("c", 2, "apart"), team("d", 2, "apart")
    cluster = beside_another_owner(layout(team("a", 8), team("b", 8), *others), "d")
    for name, gpus in (("c", 4), ("a", 8), ("b", 8), ("b", 6)):
        cluster.submit(name, gpus)
    steps = cluster.plan(layout(team("a", 2), team("b", 14), others[0]), pace="gradual").data["move"]["steps"]
    assert {change["name"] for step in steps for change in step["changes"]} == {"a-cq", "b-cq"}


def test_a_hold_against_another_owner_ends_with_its_cause():
    def with_gpus(a, b):
        return [team("a", a), team("b", b), team("c", 4, preemption=RECLAIMS | ITS_OWN)]

    cluster = beside_another_owner(layout(*with_gpus(8, 8), team("d", 2)), "d")
    for name, gpus in (("a", 8), ("b", 8), ("c", 3), ("c", 3), ("c", 4), ("c", 1), ("b", 6)):
        cluster.submit(name, gpus)
    assert go_on(cluster, layout(*with_gpus(2, 14))).data["move"]["pauses_admission"] == ["a-cq", "c-cq"]
    cluster.finish("c-1")
    assert go_on(cluster, layout(*with_gpus(2, 14))).data["move"]["pauses_admission"] == ["a-cq"]
    assert cluster.running("c") == ["c-0", "c-3"]


@pytest.mark.parametrize(("limit", "backlog", "warns"), [(2, [2], True), (2, [], False), (0, [2], False)])
def test_the_plan_warns_of_another_owners_backlog_that_could_take_the_quota(limit, backlog, warns):
    cluster = busy(layout(team("a", 8), team("b", 8), team("c", {"nominal": 2, "borrowing_limit": limit})))
    cluster.put(*owned(cluster.queue("c"), owner="others"))
    cluster.submit("c", *backlog)
    notice = finding(cluster.plan(layout(team("a", 2), team("b", 14)), pace="gradual"), "gradual-move")
    assert ("Work waits in c-cq, which it cannot pause" in notice.message) == warns


def test_work_on_a_flavor_under_maintenance_does_not_hide_a_move_of_another():
    def with_a100(a, b, maintenance):
        first = closing(8, 8, maintenance)
        quotas = ({"flavor": "a100", "resources": {GPU: gpus}} for gpus in (a, b))
        teams = [one | {"quota": [*one["quota"], more]} for one, more in zip(first["teams"], quotas, strict=True)]
        return layout(*teams) | {"flavors": [*first["flavors"], {"name": "a100"}]}

    cluster = Cluster(with_a100(4, 4, False))
    cluster.submit("a", 8)
    cluster.write(cluster.plan(with_a100(4, 4, True)).writes)
    cluster.submit("a", 4)
    assert said(cluster.plan(with_a100(0, 8, True)), "risk") != []
    assert "of a100 above its quota" in go_on(cluster, with_a100(0, 8, True)).progress
    cluster.finish("a-1")
    assert (go_on(cluster, with_a100(0, 8, True)).changes, cluster.evicted) == ([], [])


@pytest.mark.parametrize("awake", [{"stop_policy": "Hold"}, {"queueing_strategy": "StrictFIFO"}])
def test_work_that_was_set_aside_may_get_new_quota_first_and_so_cause_an_eviction(awake):
    """Kueue 0.18.6 goes either way, by whether its second of delay happens to end with the write."""

    def with_gpus(gpus, **fields):
        return layout(team("a", gpus, preemption=ITS_OWN, **fields), team("b", 0), team("c", 2, preemption=None))

    cluster, wanted = Cluster(with_gpus(1)), with_gpus(2, queueing_strategy=awake.get("queueing_strategy"))
    cluster.submit("a", 2)
    cluster.write(cluster.plan(with_gpus(1, **awake)).writes)
    cluster.submit("a", 2, priority=10)
    cluster.submit("b", 2, priority=20)
    plan = cluster.plan(wanted)
    assert plan.data["impact"]["evictions"] == []
    assert finding(plan, "evicts-running-work").message.startswith("Depending on timing, Kueue may evict 1")
    assert go_on(cluster, wanted).progress
    cluster.finish("a-0")
    assert (go_on(cluster, wanted).changes, cluster.evicted) == ([], [])


def test_a_race_between_two_writes_is_named_and_waited_out():
    def with_gpus(b, c):
        return layout(
            team("a", 3, preemption=None), team("b", b, preemption=None), team("c", c, queueing_strategy="StrictFIFO")
        )

    cluster, wanted = Cluster(with_gpus(0, 1)), with_gpus(2, 2)
    for name, gpus in (("a", 1), ("b", 1), ("b", 1), ("b", 2), ("b", 2), ("c", 2)):
        cluster.submit(name, gpus)
    cluster.submit("a", 3, priority=20)
    risk = finding(cluster.plan(wanted), "evicts-running-work")
    assert (risk.message.startswith("Depending on timing"), risk.workloads) == (True, (key("a-0"),))
    while go_on(cluster, wanted).changes:
        cluster.finish(cluster.running()[0])
    assert cluster.evicted == []


def test_a_borrower_is_held_before_its_tree_gets_quota_that_another_owner_could_reclaim_with():
    def with_gpus(a, b):
        return [team("a", a, "apart"), team("b", b), team("c", 2)]

    cluster = beside_another_owner(layout(*with_gpus(8, 2), team("d", 2)), "d")
    cluster.submit("a", 8)
    cluster.submit("c", 4)
    cluster.write(cluster.plan(layout(*with_gpus(2, 8)), pace="gradual").writes)
    assert (cluster.queue("c")["spec"]["stopPolicy"], quotas(cluster)) == ("Hold", [8, 2])


def test_a_hold_stays_while_the_first_in_line_could_preempt_equals_that_pass_it():
    def with_gpus(a, b):
        its_own = {"within_cluster_queue": "LowerOrNewerEqualPriority"}
        return [team("a", a), team("b", b), team("c", 4, preemption=RECLAIMS | its_own)]

    cluster = beside_another_owner(layout(*with_gpus(8, 8), team("d", 2)), "d")
    for name, gpus in (("a", 8), ("b", 8), ("c", 3), ("c", 3), ("c", 4), ("c", 1), ("b", 6)):
        cluster.submit(name, gpus)
    go_on(cluster, layout(*with_gpus(2, 14)))
    cluster.finish("c-1")
    assert go_on(cluster, layout(*with_gpus(2, 14))).data["move"]["pauses_admission"] == ["a-cq", "c-cq"]
    assert (cluster.running("c"), cluster.evicted) == (["c-0"], [])


def plan_with_a_reservation(name, wanted, c_is_ours=False, state="Pending"):
    """Of the busy cluster, in which this workload holds quota and has an admission check in this state."""
    cluster, team_name = busy(), name.partition("-")[0]
    cluster.finish("c-0")
    if not c_is_ours:
        cluster.put(*owned(cluster.queue("c"), owner="others"))
    check = thing("AdmissionCheck", "nodes", spec={"controllerName": "example.com/nodes"})
    cluster.put(check | {"status": {"conditions": [{"type": "Active", "status": "True"}]}})
    cluster.queue(team_name)["spec"]["admissionChecksStrategy"] = {"admissionChecks": [{"name": "nodes"}]}
    checked = {"admission_checks_strategy": {"admission_checks": [{"name": "nodes"}]}}
    snapshot = cluster.snapshot()
    status = next(obj["status"] for obj in snapshot if obj["metadata"]["name"] == name)
    status["admissionChecks"] = [{"name": "nodes", "state": state}]
    if state != "Ready":
        status["conditions"] = [one for one in status["conditions"] if one["type"] != "Admitted"]
    teams = [one | checked if one["name"] == team_name else one for one in wanted["teams"]]
    return plan_of(snapshot, layout=wanted | {"teams": teams}, scheduler={}, settled_on=True, pace="gradual")


def held_by(plan):
    return [write["object"]["metadata"]["name"] for write in plan.writes if stop_policy_of(write["object"])]


@pytest.mark.parametrize("name", ["a-3", "b-0"])
def test_no_queue_is_held_until_the_checks_of_its_reservations_have_passed(name):
    wanted = layout(team("a", 2), team("b", 14))
    plan = plan_with_a_reservation(name, wanted)
    assert (plan.obstacles(applying=True), held_by(plan)) == ([], [])
    assert "cut" not in [step["name"] for step in plan.data["move"]["steps"]]
    assert key(name) in finding(plan, "gradual-move").workloads
    assert sorted(held_by(plan_with_a_reservation(name, wanted, state="Ready"))) == ["a-cq", "b-cq"]


def test_a_move_that_waits_for_admission_checks_says_so_and_asks_no_such_work_to_end():
    plan = plan_with_a_reservation("b-0", layout(team("a", 2), team("b", 14)))
    waits = plan.data["move"]["waits_for"]
    assert [wait["awaiting_checks"] for wait in waits] == [[], [key("b-0")]]
    for words in (progress_of(waits), finding(plan, "gradual-move").message):
        assert f"the admission checks of {key('b-0')} have not passed" in words
        assert ("a-cq is 6" in words, "would be evicted" in words) == (True, False)
    ((_title, sentences),) = timetable(plan.data)
    assert sentences[1].startswith(f"Wait for the admission checks of {key('b-0')}.")
    assert sentences[2] == "Wait for work to end in a-cq."


def test_the_waits_of_many_queues_are_counted():
    waits = [{"cluster_queue": f"q{at}", "above_quota": [], "workloads": [f"Job/q{at}/x"]} for at in range(50)]
    assert progress_of(waits).endswith("q2 has work that would be evicted; and so on in 47 more queues")


def test_a_reservation_does_not_delay_a_move_that_holds_no_queue():
    plan = plan_with_a_reservation("a-3", NEW, c_is_ours=True)
    assert [step["name"] for step in plan.data["move"]["steps"]] == ["pause", "cut", "raise"]
