"""The plans in tests/faults, made as their variables say. The first line of those says what is right."""

import pytest

from tests.unit.plugin_utils._plan.pools import FAULTS, plan_of_fault

SUSPENDS, EVICTS, STRANDS = "suspends-unmanaged-jobs", "evicts-running-work", "strands-pending-work"

# The verdict, and for each code words that one finding must hold. Where an old snapshot lacks the victim, the
# verdict is `unverified`; test_uptake.py adds the jobs and finds it.
MUST_SAY = {
    "approval/vars.yml": ("accepted", {EVICTS: ["evicts 1 running workload"]}),
    "dead-nodes/vars.yml": ("safe", {"admitted-above-capacity": ["64 nvidia.com/gpu on flavor h100", "32 usable"]}),
    "default-taint-strands-running/vars.yml": ("refused", {"strands-running-work": ["Job/a/epochs", "tolerat"]}),
    "framework-off-strands/vars.yml": ("refused", {STRANDS: ["Job/a/next"]}),
    "framework-on-suspends/vars.yml": ("unverified", {SUSPENDS: ["Job objects"]}),
    "gpu-only-quota/vars.yml": (
        "safe",
        {"covers-only-gpus": ["ClusterQueue genomics-cq", "neither cpu nor memory", "can never be admitted"]},
    ),
    "helm-name-blinds-gate/vars.yml": ("unverified", {"not-judged": ["preemption_policy", "label_policy"]}),
    "new-priority-class-evicts/vars.yml": ("unverified", {"not-judged": ["urgent"]}),
    "noexecute-safe/vars1.yml": ("refused", {EVICTS: ["Job/a/train", "NoExecute"]}),
    "noexecute-safe/vars2.yml": ("refused", {EVICTS: ["Job/a/train", "NoExecute"]}),
    "opt-in-suspends/vars.yml": ("unverified", {SUSPENDS: ["old3625"]}),
    "partial-snapshot-safe/vars.yml": ("refused", {"incomplete-snapshot": ["speech and vision"]}),
    "pool-scaled-to-zero/vars.yml": ("safe", {}),
    "team-dropped-without-prune/vars.yml": (
        "safe",
        {"left-out-of-input": ["ClusterQueue/bio-cq", "LocalQueue/bio/local-queue", "RoleBinding/bio/", "no longer"]},
    ),
    "topology-is-one-way/vars.yml": ("unverified", {"irreversible-change": ["h100", "can never be taken off"]}),
    "topology-missed-eviction/vars.yml": ("refused", {EVICTS: ["Job/recsys/big"]}),
    "topology-strands/vars.yml": ("refused", {STRANDS: ["a label for every level"]}),
    "unallocated-gpus/vars.yml": ("safe", {"gpus-in-no-quota": ["8 of the 48 nvidia.com/gpu of flavor a100"]}),
    "write-wakes-parked/vars.yml": ("refused", {EVICTS: ["Job/b/b1"]}),
}


def test_every_fault_has_a_test():
    assert {str(path.relative_to(FAULTS)) for path in FAULTS.glob("*/vars*.yml")} == MUST_SAY.keys()
    assert {path.name for path in FAULTS.iterdir() if path.is_dir()} == {one.partition("/")[0] for one in MUST_SAY}


@pytest.mark.parametrize("fault", MUST_SAY)
def test_the_plan_says_what_the_fault_asks(fault):
    plan, (verdict, findings) = plan_of_fault(fault), MUST_SAY[fault]
    assert plan.data["verdict"]["status"] == verdict
    for code, words in findings.items():
        messages = [one.message for one in plan.findings if one.code == code]
        assert [] in [[word for word in words if word not in message] for message in messages], messages


def test_only_the_queue_with_only_gpus_is_warned_of():
    findings = plan_of_fault("gpu-only-quota").findings
    assert [(one.subject, one.old) for one in findings if one.code == "covers-only-gpus"] == [
        ("ClusterQueue/genomics-cq", False)
    ]


def test_prune_deletes_just_what_the_warning_names():
    warned, pruned = (plan_of_fault("team-dropped-without-prune", prune=prune) for prune in (False, True))
    (message,) = (one.message for one in warned.findings if one.code == "left-out-of-input")
    deleted = [str(change.ref) for change in pruned.changes if change.action == "delete"]
    assert warned.changes == []
    assert f"has {len(deleted)} objects" in message
    assert [name for name in deleted if name not in message] == []
    assert "left-out-of-input" not in {one.code for one in pruned.findings}


def test_a_job_that_waits_for_its_provisioning_request_is_not_told_to_correct_node_labels():
    assert "nodeLabels" not in str(plan_of_fault("pool-scaled-to-zero").data["findings"])
