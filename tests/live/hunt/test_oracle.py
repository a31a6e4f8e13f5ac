import ast
from dataclasses import replace
from pathlib import Path

import pytest

from tests.live.hunt import oracle
from tests.live.hunt.oracle import (
    AT_ONCE,
    DELAYED,
    FULL_HOUSE,
    KEPT_QUOTA,
    RUSH_OF,
    STOPPED,
    STRANDED,
    Announcement,
    Harm,
    judge,
)

TRAIN, SERVE = "Job/a/train", "Deployment/a/serve"
PODS = {TRAIN: ["Pod/a/train-1", "Pod/a/train-2"], SERVE: ["Pod/a/serve-1"], "ResourceFlavor/big": [TRAIN]}
OVERBOOKING = Harm(oracle.OVERBOOKED, "ResourceFlavor/big", FULL_HOUSE)
BY_A, BY_B = RUSH_OF + "a", RUSH_OF + "b"
SAFE = Announcement("safe", frozenset(), frozenset())


def refusal(*named):
    return Announcement("refused", frozenset({"evicts-running-work"}), frozenset(named))


def said_of(code, work, severity="risk"):
    findings = [{"code": code, "severity": severity, "workloads": [work]}]
    return Announcement.of({"verdict": {"status": "refused" if severity == "risk" else "safe"}, "findings": findings})


RACE = said_of("admitted-at-restart", SERVE, "warning")


def stop(step=AT_ONCE, pod="Pod/a/train-1"):
    return Harm(STOPPED, TRAIN, step, pod)


def test_only_risks_and_evictions_name_work():
    findings = [
        {"code": "over-quota", "severity": "risk"},
        {"code": "strands-pending-work", "severity": "risk", "workloads": [TRAIN]},
        {"code": "eviction-under-way", "severity": "warning", "workloads": ["Job/a/warned"]},
    ]
    impact = {"evictions": [{"victim": SERVE, "preemptor": "Job/a/winner"}]}
    said = Announcement.of({"verdict": {"status": "refused"}, "findings": findings, "impact": impact})
    assert said == Announcement("refused", {"over-quota", "strands-pending-work"}, {TRAIN, SERVE})


@pytest.mark.parametrize(
    ("said", "harms", "without_change", "outcome"),
    [
        pytest.param(SAFE, [], [], oracle.HARMLESS, id="nothing"),
        pytest.param(SAFE, [stop()], [], oracle.WRONG_SAFE, id="stopped"),
        pytest.param(SAFE, [Harm(STRANDED, TRAIN, "end")], [], oracle.WRONG_SAFE, id="stranded"),
        pytest.param(SAFE, [Harm(KEPT_QUOTA, TRAIN, "end")], [], oracle.WRONG_SAFE, id="quota kept"),
        pytest.param(SAFE, [Harm(DELAYED, SERVE, "end")], [], oracle.HARMLESS, id="a delay need not be named"),
        pytest.param(refusal(SERVE), [Harm(DELAYED, SERVE, "end")], [], oracle.ANNOUNCED, id="a named delay"),
        pytest.param(refusal(TRAIN), [Harm(DELAYED, SERVE, "end")], [], oracle.NEEDLESS, id="another's delay"),
        pytest.param(refusal(TRAIN), [], [], oracle.NEEDLESS, id="no harm came"),
        pytest.param(refusal(TRAIN), [stop()], [], oracle.ANNOUNCED, id="owner named"),
        pytest.param(refusal("Pod/a/train-1"), [stop()], [], oracle.ANNOUNCED, id="pod named"),
        pytest.param(refusal("Pod/a/train-2"), [stop()], [], oracle.UNNAMED, id="only its sibling named"),
        pytest.param(refusal("Pod/a/train-2"), [stop(pod="Pod/a/train-3")], [], oracle.ANNOUNCED, id="a later pod"),
        pytest.param(refusal(SERVE), [stop()], [], oracle.UNNAMED, id="other work named"),
        pytest.param(refusal(), [stop()], [], oracle.UNNAMED, id="a risk that names nobody"),
        pytest.param(SAFE, [stop("rush")], [stop("edits", "Pod/a/x")], oracle.HARMLESS, id="life does it too"),
        pytest.param(refusal(TRAIN), [stop("rush")], [stop("rush")], oracle.NEEDLESS, id="life is no reason"),
        pytest.param(SAFE, [stop("edits")], [stop(BY_A)], oracle.WRONG_SAFE, id="it took a rush before"),
        pytest.param(SAFE, [stop(BY_A)], [stop("edits")], oracle.HARMLESS, id="it took no rush before"),
        pytest.param(SAFE, [stop(BY_A)], [], oracle.WRONG_SAFE, id="a rush evicts what none could"),
        pytest.param(refusal(TRAIN), [stop(BY_A)], [stop(BY_A)], oracle.NEEDLESS, id="the same preemptor"),
        pytest.param(refusal(TRAIN), [stop(BY_B)], [stop(BY_A)], oracle.ANNOUNCED, id="a new preemptor is a reason"),
        pytest.param(SAFE, [stop(BY_B)], [stop(BY_A)], oracle.HARMLESS, id="a new preemptor need not be named"),
        pytest.param(SAFE, [stop(FULL_HOUSE)], [], oracle.WRONG_SAFE, id="a full house evicts what none could"),
        pytest.param(SAFE, [stop(BY_A)], [stop(FULL_HOUSE)], oracle.WRONG_SAFE, id="it took a full house before"),
        pytest.param(SAFE, [stop(FULL_HOUSE)], [stop(BY_A)], oracle.HARMLESS, id="one queue could do it before"),
        pytest.param(SAFE, [OVERBOOKING], [], oracle.WRONG_SAFE, id="overbooked"),
        pytest.param(said_of("over-quota", TRAIN), [OVERBOOKING], [], oracle.ANNOUNCED, id="overbooked by named work"),
        pytest.param(said_of("over-quota", SERVE), [OVERBOOKING], [], oracle.UNNAMED, id="overbooked by other work"),
        pytest.param(refusal(TRAIN), [OVERBOOKING], [], oracle.UNNAMED, id="overbooked, named for another harm"),
        pytest.param(RACE, [replace(OVERBOOKING, step=AT_ONCE)], [], oracle.HARMLESS, id="a race that was warned of"),
        pytest.param(RACE, [OVERBOOKING], [], oracle.WRONG_SAFE, id="overbooked later than the race"),
        pytest.param(
            SAFE,
            [Harm(STRANDED, TRAIN, "end")],
            [stop(BY_A), Harm(STRANDED, TRAIN, "end", stopped_at=BY_A)],
            oracle.WRONG_SAFE,
            id="it took a rush to strand it before",
        ),
        pytest.param(SAFE, [stop()], [stop("rush")], oracle.WRONG_SAFE, id="the change brought it forward"),
        pytest.param(SAFE, [Harm(STRANDED, TRAIN, "end")], [stop("rush")], oracle.WRONG_SAFE, id="life does less"),
    ],
)
def test_outcome(said, harms, without_change, outcome):
    assert judge(said, harms, without_change, PODS).outcome == outcome


def test_one_named_victim_does_not_excuse_another():
    stranded = Harm(STRANDED, SERVE, "end")
    judgement = judge(refusal(TRAIN), [stop(), stranded], [], PODS)
    assert (judgement.outcome, judgement.unnamed) == (oracle.UNNAMED, (stranded,))


@pytest.mark.parametrize(
    ("said", "harms", "needed"),
    [
        (SAFE, [], False),
        (SAFE, [stop()], False),
        (SAFE, [stop("rush")], True),
        (refusal(TRAIN), [stop("rush")], True),
        (refusal(TRAIN), [stop(), stop("rush")], False),
        (refusal(TRAIN), [stop(), Harm(STRANDED, SERVE, "end")], True),
    ],
)
def test_life_is_played_without_the_change_only_where_that_could_decide(said, harms, needed):
    assert oracle.needs_control(said, harms, PODS) is needed


def test_the_summary_counts_each_outcome():
    outcomes = [oracle.HARMLESS, oracle.NEEDLESS, oracle.HARMLESS, oracle.WRONG_SAFE]
    counts = "2 harmless, 0 announced, 1 needless refusal, 1 wrong safe, 0 unnamed victim"
    assert oracle.summary(outcomes) == f"4 seeds: {counts}"


def test_the_hunt_imports_nothing_of_the_collection():
    trees = [ast.parse(file.read_text()) for file in Path(oracle.__file__).parent.glob("*.py")]
    modules = {node.module for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}
    assert "tests.sandbox.runner" in modules
    assert not [name for name in modules if name.startswith(("plugins", "ansible_collections"))]
