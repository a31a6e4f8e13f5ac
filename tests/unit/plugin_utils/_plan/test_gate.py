"""Allowing, approving, expecting and guarding."""

import json
import sys

import pytest

from plugins.module_utils._k8s.finding import Finding
from plugins.plugin_utils._action.results import diff_of, refusal, with_plan
from plugins.plugin_utils._plan.gate import further_risks
from tests.sandbox.objects import node
from tests.unit.plugin_utils._plan.planning import (
    RECLAIM,
    job,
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

BUSY = [*owned(*site(queue("a", 8))), running("one", "a", 6)]
CUT = site(queue("a", 3))


def blocked_by(plan, applying=True):
    return [one.code for one in plan.obstacles(applying)]


@pytest.mark.parametrize(
    ("allow", "blocked"),
    [
        ([], ["over-quota"]),
        (["over-quota"], []),
        (["over-quota:ClusterQueue/a"], []),
        (["evicts-running-work,\nover-quota"], []),
        (["over-quota:ClusterQueue/b", "evicts-running-work"], ["over-quota"]),
    ],
)
def test_a_risk_stops_an_apply_unless_it_is_allowed(allow, blocked):
    plan = plan_of(BUSY, CUT, allow=allow)
    assert (blocked_by(plan), blocked_by(plan, applying=False)) == (blocked, [])
    assert plan.data["verdict"]["status"] == ("refused" if blocked else "accepted")


def test_allow_never_lifts_an_error_and_a_slip_in_it_is_pointed_out():
    plan = plan_of([], [queue("a", 1)], allow=["missing-flavor", "over-quotas"])
    assert blocked_by(plan) == ["missing-flavor"]
    assert plan.findings[-1].remedy == "Did you mean over-quota?"


def test_the_digest_follows_the_cluster_the_owner_the_changes_and_the_risks():
    def digest(snapshot=BUSY, manifests=CUT, **options):
        return plan_of(snapshot, manifests, **options).data["digest"]

    assert digest() == digest(allow=["over-quota"])
    others = [
        digest([*BUSY, running("two", "a")]),
        digest(BUSY[:-1]),
        digest(manifests=site(queue("a", 2))),
        digest(owner="x"),
        digest(seen={"cluster_id": "b"}),
    ]
    assert len({digest(), *others}) == 6


def test_an_approval_holds_for_its_own_plan_or_for_no_changes():
    def apply(snapshot, digest, **options):
        return blocked_by(plan_of(snapshot, CUT, apply=True, approved_digest=digest, **options))

    idle = plan_of(BUSY[:-1], CUT).data["digest"]
    assert apply(BUSY[:-1], idle) == []
    assert apply(BUSY, idle, allow=["over-quota"]) == ["stale-approval"]
    assert apply(BUSY, plan_of(BUSY, CUT).data["digest"]) == ["over-quota"]
    assert apply(owned(*CUT), "sha256:old") == []
    assert apply(owned(*CUT), " ") == ["invalid-value"]


def test_an_approval_is_checked_when_only_the_taints_change():
    tainted = thing("Node", "one", api="v1", spec={"taints": [{"key": "a", "effect": "NoSchedule"}]})
    assert blocked_by(plan_of([node("one")], upcoming=[tainted], apply=True, approved_digest="old")) == [
        "stale-approval"
    ]


def test_a_second_plan_may_lose_risks_that_were_approved_but_gain_none():
    def second(approved_on, now):
        first = plan_of(approved_on, CUT)
        handed_on = {"digest": first.data["digest"], "released_digests": first.released_digests}
        options = {"apply": True, "_first_plan": handed_on, "allow": ["over-quota"]}
        digests = (first.data["digest"], first.released_digests[0])
        return [blocked_by(plan_of(now, CUT, approved_digest=digest, **options)) for digest in digests]

    assert (second(BUSY, BUSY[:-1]), second(BUSY[:-1], BUSY)) == ([[]] * 2, [["stale-approval"]] * 2)


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("two", {}),
        ("one", {"spec": {"taints": ["a=b:NoSchedule"]}}),
        ("one", {"status": {"allocatable": {"cpu": "x"}}}),
    ],
)
def test_a_bad_upcoming_patch_is_an_error(name, fields):
    assert blocked_by(plan_of([node("one")], upcoming=[thing("Node", name, api="v1", **fields)])) == ["invalid-value"]


def lent(*steps, **options):
    layout = site(queue("a", 4, "all", preemption=RECLAIM), queue("b", 0, "all"))
    what_if = [{"name": "back", "steps": list(steps)}]
    return plan_of([*owned(*layout), running("borrower", "b", 4)], layout, what_if=what_if, **options)


@pytest.mark.parametrize(
    ("expect", "words"),
    [
        ({"admitted": ["Job/lab/train"], "evicted": ["lab/borrower"], "pending": ["lab/borrower"]}, None),
        ({"pending": ["lab/train"]}, "Job/lab/train was expected to be pending, but is admitted"),
        ({"admitted": ["lab/borrower"]}, "but is pending. Waits for now"),
        ({"evicted": []}, "leaves Workload/lab/borrower evicted"),
        ({"evicted": ["lab/train"]}, "expected to be evicted, and is not"),
        ({"admitted": ["lab/trian"]}, "Did you mean Job/lab/train?"),
    ],
)
def test_a_failed_expectation_is_an_error(expect, words):
    plan = lent({"submit": job("train", "a", {"cpu": 4}), "expect": expect})
    assert [words in one.message for one in plan.obstacles(applying=False)] == ([True] if words else [])


def test_steps_follow_each_other_and_their_findings_do_not_gate():
    plan = lent(
        {"submit": job("train", "a", {"cpu": 4})},
        {"finish": "lab/train"},
        {"apply": [queue("b", 0, "all", stopPolicy="HoldAndDrain")]},
        {"delete": [{"kind": "Workload", "namespace": "lab", "name": "borrower"}]},
    )
    steps = plan.data["what_if"][0]["steps"]
    assert [{key: one["state"] for key, one in step["workloads"].items()} for step in steps] == [
        {"Job/lab/train": "admitted", "Workload/lab/borrower": "pending"},
        {},
        {"Workload/lab/borrower": "pending"},
        {},
    ]
    assert "evicts-running-work" in [one["code"] for one in steps[2]["findings"]]
    assert plan.findings == []


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ([{"finish": "lab/borower"}], "There is no workload"),
        ([{"submit": waiting("w", "b", 4)}, {"finish": "lab/w"}], "Step 2: lab/w is not admitted"),
        ([{"submit": job("borrower", "b", {"cpu": 1})}, {"finish": "lab/borrower"}], "could be Job/lab/borrower and"),
        ([{"submit": waiting("borrower", "b")}], "is there already"),
        ([{"delete": [{"kind": "ClusterQueue", "name": "c"}]}], "There is no ClusterQueue/c"),
    ],
)
def test_a_step_that_cannot_be_taken_is_an_error(steps, words):
    (error,) = lent(*steps).findings
    assert (error.code, error.severity) == ("invalid-step", "error")
    assert words in error.message


@pytest.mark.parametrize(
    ("query", "holds"),
    [
        ("impact.evictions", True),
        ("what_if[*].steps[*].evictions[?reason == 'InClusterQueue']", True),
        ("what_if[].steps[].evictions[]", False),
        ("length(quota) > `1`", False),
        ("change[?action == 'delete']", False),
        ("sort_by(findings, &code)[?severity == 'risk'] | [0].code", True),
        ("changes[?", False),
        ("length(nothing)", False),
    ],
)
def test_a_guard_must_find_nothing(query, holds):
    plan = lent({"submit": job("train", "a", {"cpu": 4})}, guards=[{"name": "g", "query": query}])
    assert said(plan, "error") == ([] if holds else ["guard-failed:Guard/g"])


def test_a_result_stays_under_aaps_limit_and_says_what_it_left_out():
    names = [f"team-{number}" for number in range(1000)]
    work = [one for name in names for one in many(running, f"{name}-", name, 3)]
    plan = plan_of(
        [*owned(*site(*(queue(name, 8) for name in names))), *work], site(*(queue(name, 1) for name in names))
    )
    result = with_plan({"msg": refusal(plan.obstacles(True), "No."), "diff": diff_of(plan.changes)}, plan.data)
    assert len(json.dumps(plan.data)) > 700_000 > len(json.dumps(result))
    assert result["plan"]["truncated"]["findings"] == 1000 - len(result["plan"]["findings"])
    assert len(result["plan"]["changes"]) == len(plan.data["findings"]) == 1000
    assert result["plan"]["verdict"]["summary"] == "1000 changes, with 1000 risks that nobody has accepted."


def test_a_guard_fails_where_jmespath_is_missing(monkeypatch):
    monkeypatch.setitem(sys.modules, "jmespath.exceptions", None)
    plan = lent({"submit": job("train", "a", {"cpu": 4})}, guards=[{"name": "g", "query": "no_such_field"}])
    assert said(plan, "error") == ["guard-failed:Guard/g"]


def test_a_risk_that_was_said_already_is_said_again_only_for_other_victims():
    def risk(subject, *victims):
        return Finding("evicts-running-work", "risk", subject, "", "", workloads=victims)

    found = [risk("a", "one"), risk("a", "one", "three"), risk("b", "one"), risk("c")]
    assert further_risks(found, [risk("a", "one"), risk("a", "two"), risk("c")]) == found[1:3]
