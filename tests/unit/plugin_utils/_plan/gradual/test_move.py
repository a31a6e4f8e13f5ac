"""The steps of a gradual move, and what other runs make of a move that is under way."""

import json

import pytest

from plugins.module_utils._k8s.marks import GRADUAL_MOVE, annotated
from plugins.module_utils._k8s.merge_patch import patched
from plugins.module_utils._kueue.installation import Installation
from plugins.module_utils._kueue.pauses import is_paused, resumed
from plugins.module_utils._kueue.quotas import nominal_of
from plugins.plugin_utils._gitops.export import export
from tests.unit.plugin_utils._doctor.examining import diagnosis_of
from tests.unit.plugin_utils._inputs.loading import snapshot_of
from tests.unit.plugin_utils._plan.planning import finding, owned, said
from tests.unit.plugin_utils._plan.teams import KEY, Cluster, layout, team

OLD, NEW = (layout(team("a", a), team("b", b), team("c", 2)) for a, b in ((8, 8), (2, 14)))


def busy(first=OLD, **options):
    """All is in use, and both a and b have a backlog."""
    cluster = Cluster(first, **options)
    cluster.submit("c", 2)
    cluster.submit("a", *[2] * 4)
    cluster.submit("b", *[2] * 7)
    cluster.submit("a", 2)
    return cluster


def go_on(cluster, wanted=NEW, **options):
    """As far as needs no wait. Returns the plan that is left."""
    while (plan := cluster.plan(wanted, pace="gradual", **options)).writes:
        assert plan.obstacles(applying=True) == []
        cluster.write(plan.writes)
    return plan


def quotas(cluster, names="ab"):
    return [nominal_of(cluster.queue(name))[KEY] for name in names]


def test_the_plan_is_safe_and_says_what_it_pauses_and_waits_for():
    cluster = busy()
    at_once, plan = cluster.plan(NEW), cluster.plan(NEW, pace="gradual")
    assert "pace: gradual" in finding(at_once, "evicts-running-work").remedy
    assert (plan.data["verdict"]["status"], plan.data["impact"]["evictions"], plan.data["harm"]) == ("safe", [], {})
    move = plan.data["move"]
    assert [step["name"] for step in move["steps"]] == ["pause", "cut", "raise"]
    assert (move["pauses_preemption"], move["pauses_borrowing"]) == (["a-cq", "b-cq", "c-cq"], ["a-cq", "b-cq"])
    assert [(one["cluster_queue"], one["above_quota"][0]["amount"]) for one in move["waits_for"]] == [("a-cq", "6")]
    assert [row["after"]["used"] for row in plan.data["quota"]] == ["8", "8", "2"]


def test_quota_goes_to_the_receiver_as_work_ends_and_a_third_queue_evicts_nobody_meanwhile():
    cluster = busy()
    assert "a-cq is 6" in go_on(cluster).progress
    cluster.finish("c-0")
    cluster.submit("c", 2)
    for name in ("a-0", "a-1", "a-2"):
        assert go_on(cluster).progress
        cluster.finish(name)
    assert go_on(cluster).changes == []
    assert (cluster.evicted, cluster.most_quota, [cluster.used(name) for name in "abc"]) == ([], 18, [2, 14, 2])
    assert not any(map(is_paused, cluster.objects.values()))


def test_idle_quota_is_cut_before_it_is_raised_and_nothing_pauses():
    cluster = Cluster(OLD)
    move = cluster.plan(NEW, pace="gradual").data["move"]
    assert ([step["name"] for step in move["steps"]], move["pauses_preemption"]) == (["cut"], [])
    go_on(cluster)
    assert (quotas(cluster), cluster.most_quota) == ([2, 14], 18)


def test_a_queue_in_another_cohort_gets_only_what_has_come_free():
    old, new = (layout(team("a", a, cohort=None, preemption=None), team("b", b)) for a, b in ((8, 8), (2, 14)))
    cluster = Cluster(old)
    cluster.submit("a", *[2] * 5)
    cluster.submit("b", *[2] * 7)
    for name, quota in (("a-0", 8), ("a-1", 10), ("a-2", 12)):
        go_on(cluster, new)
        assert (quotas(cluster), cluster.used()) == ([2, quota], 16)
        cluster.finish(name)
    assert (go_on(cluster, new).changes, cluster.used("b")) == ([], 14)


def test_a_tree_that_waits_for_its_quota_does_not_evict_the_work_that_the_quota_is_for():
    old, new = (layout(team("a", a, cohort="apart"), team("b", b), team("c", 2)) for a, b in ((8, 2), (2, 8)))
    cluster = Cluster(old)
    cluster.submit("a", 6, 2)
    cluster.submit("b", 4)
    assert go_on(cluster, new).data["move"]["pauses_preemption"] == ["a-cq", "b-cq", "c-cq"]
    cluster.submit("c", 2)
    cluster.finish("a-0")
    assert (go_on(cluster, new).changes, cluster.evicted, cluster.used("c")) == ([], [], 2)


def test_the_giver_is_held_where_another_owner_could_reclaim():
    cluster = busy()
    cluster.finish("c-0")
    cluster.put(*owned(cluster.queue("c"), owner="others"))
    wanted = layout(team("a", 2), team("b", 14))
    assert go_on(cluster, wanted).data["move"]["pauses_admission"] == ["a-cq"]
    cluster.submit("c", 2)
    assert [victim for victim in cluster.evicted if "/a-" in victim and victim != "Workload/a/a-4"] == []


def test_pace_now_may_not_lift_the_pauses_while_the_work_runs_but_may_put_them_back():
    cluster = busy()
    before = {name: cluster.queue(name)["spec"] for name in "abc"}
    go_on(cluster)
    assert "evicts-running-work:ClusterQueue/a-cq" in said(cluster.plan(NEW), "risk")
    cluster.finish("b-4", "b-5", "b-6")
    assert set(said(cluster.plan(NEW), "risk")) == {
        "over-quota:ClusterQueue/a-cq",
        "exposes-running-work:ClusterQueue/a-cq",
    }
    back = cluster.plan(OLD)
    assert said(back, "risk") == []
    cluster.write(back.writes)
    assert {name: cluster.queue(name)["spec"] for name in "abc"} == before


def test_going_back_half_way_names_the_work_on_the_new_quota():
    cluster = busy()
    go_on(cluster)
    cluster.finish("a-0", "a-1")
    assert "evicts-running-work:ClusterQueue/b-cq" in said(cluster.plan(OLD), "risk")
    assert "b-cq is 4" in go_on(cluster, OLD).progress
    assert cluster.evicted == []


def test_a_risk_that_is_not_of_the_quota_stays():
    sharper = layout(
        team("a", 2),
        team("b", 14, preemption={"reclaim_within_cohort": "Any", "within_cluster_queue": "LowerPriority"}),
        team("c", 2),
    )
    assert said(busy().plan(sharper, pace="gradual"), "risk") == ["exposes-running-work:ClusterQueue/b-cq"]
    assert "pace: gradual" not in finding(busy().plan(sharper), "evicts-running-work").remedy


def test_an_eviction_is_waited_out_even_if_it_is_allowed():
    cluster = busy()
    assert go_on(cluster, allow=["evicts-running-work", "exposes-running-work", "over-quota"]).progress
    assert cluster.evicted == []


def test_a_digest_holds_for_every_step_and_only_for_its_own_pace():
    cluster = busy()
    digest = cluster.plan(NEW, pace="gradual").data["digest"]
    assert go_on(cluster, approved_digest=digest, apply=True).obstacles(applying=True) == []
    at_once = busy().plan(NEW).data["digest"]
    assert "stale-approval:approved_digest" in said(
        busy().plan(NEW, pace="gradual", approved_digest=at_once, apply=True)
    )


@pytest.mark.parametrize("retire", ["drain", "hold"])
def test_a_pruned_queue_has_to_be_waited_for(retire):
    assert said(busy().plan(NEW, pace="gradual", prune=True, retire=retire), "error") == ["invalid-value:retire"]


def test_a_pruned_teams_quota_goes_to_a_new_team_as_its_work_ends():
    cluster, wanted = busy(), layout(team("a", 8), team("b", 8), team("d", 2))
    options = {"prune": True, "allow": ["deletes-in-use"]}
    cluster.write(cluster.plan(wanted, pace="gradual", **options).writes)
    cluster.finish("c-0")
    assert go_on(cluster, wanted, **options).changes == []
    assert (cluster.evicted, cluster.most_quota, quotas(cluster, "abd")) == ([], 18, [8, 8, 2])


def test_an_edit_of_a_paused_queue_is_only_drift():
    cluster = busy()
    before = cluster.queue("c")["spec"]
    go_on(cluster)
    cluster.put(patched(cluster.queue("c"), {"spec": {"queueingStrategy": "StrictFIFO"}}))
    assert resumed(cluster.queue("c"))["spec"]["preemption"]["reclaimWithinCohort"] == "Any"
    assert "a-cq is 6" in go_on(cluster).progress
    cluster.finish("a-0", "a-1", "a-2")
    assert (go_on(cluster).changes, cluster.queue("c")["spec"], cluster.evicted) == ([], before, [])


def test_the_last_step_admits_nothing_only_to_evict_it():
    first = layout(team("a", 4), team("b", 0), cohorts=[{"name": "gpus"}])
    pool = [{"name": "gpus", "quota": [{"flavor": "h100", "resources": {KEY[1]: 4}}]}]
    cluster, wanted = Cluster(first, preemption_policy="FairSharing"), layout(team("a", 0), team("b", 0), cohorts=pool)
    cluster.submit("a", 4, 1, 1, 1, 1)
    cluster.submit("b", 1, 1)
    go_on(cluster, wanted)
    cluster.finish("a-0")
    assert (go_on(cluster, wanted).changes, cluster.evicted, cluster.used("b")) == ([], [], 2)


def test_the_lift_waits_for_kueue_to_admit_what_it_can():
    cluster = busy()
    go_on(cluster)
    cluster.finish("a-0", "a-1")
    del cluster.work["a-2"]  # and Kueue has not yet acted on that
    assert cluster.plan(NEW, pace="gradual").is_settling
    cluster.submit("c", 2)
    assert not cluster.plan(NEW, pace="gradual").is_settling


@pytest.mark.parametrize("damage", [{"format": 2}, {"spec": []}, {"spec": {"preemption": 1}}, {"awaits": 3}, None])
def test_a_damaged_record_is_seen_and_taken_off(damage):
    cluster = busy()
    go_on(cluster)
    record = json.loads(cluster.queue("a")["metadata"]["annotations"][GRADUAL_MOVE])
    cluster.put(annotated(cluster.queue("a"), GRADUAL_MOVE, json.dumps(record | damage) if damage else "{"))
    assert "unfinished-move" in {one.code for one in cluster.plan().findings}
    assert "evicts-running-work:ClusterQueue/a-cq" in said(cluster.plan(NEW), "risk")
    cluster.finish("b-4", "b-5", "b-6")
    assert "exposes-running-work:ClusterQueue/a-cq" in said(cluster.plan(NEW), "risk")
    cluster.write(cluster.plan(OLD).writes)
    assert not any(map(is_paused, cluster.objects.values()))


def test_work_that_is_spared_is_not_said_to_be_stranded():
    first, wanted = (layout(team("a", {"nominal": a, "borrowing_limit": 0}), team("b", 8 - a)) for a in (8, 2))
    cluster = Cluster(first)
    cluster.submit("a", 8)
    cluster.submit("b", 6)
    assert "strands-pending-work:ClusterQueue/a-cq" in said(cluster.plan(wanted), "risk")
    assert said(cluster.plan(wanted, pace="gradual"), "risk") == []


def test_the_doctor_warns_of_the_move_and_not_of_work_that_only_waits_for_its_end():
    cluster = busy()
    cluster.submit("a", 4)
    go_on(cluster)
    findings = {one["code"]: one for one in diagnosis_of(*cluster.snapshot(), namespaces="all")["findings"]}
    assert "a-cq, b-cq and c-cq cannot preempt" in findings["unfinished-move"]["message"]
    assert "never-admitted" not in findings


def test_an_export_has_the_layout_and_not_the_pauses():
    cluster = busy()
    go_on(cluster)
    exported = export(snapshot_of(*cluster.objects.values()), Installation(), "default")
    assert (cluster.plan(exported.layout, pace="gradual").writes, "gradual move" in exported.warnings[0]) == ([], True)
    assert "borrowing" not in str(exported.layout)
