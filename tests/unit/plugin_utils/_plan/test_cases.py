"""The faults in tests/cases: each file's header says what a planner must say."""

import re
from pathlib import Path

import pytest
import yaml

from tests.unit.plugin_utils._plan.planning import plan_of

CASES = Path(__file__).parents[3] / "cases"
SURROUNDINGS = ("Node", "DaemonSet", "ConfigMap", "Kueue", "ResourceClaimTemplate")

# For each case: (step, the code of a finding or the name of a job, that job's state, words that must be said).
MUST_SAY = {
    "admission-fair-sharing-without-effect": [
        (
            1,
            "ineffective-policy",
            None,
            ["ClusterQueue/canteen", "admissionMode", "canteen/second", "weight", "no effect"],
        ),
    ],
    "borrowing-needs-the-same-flavor": [
        (1, "sweep", "pending", ["never be admitted", "maximum of 2", "only flavors that it lists", "rack-b"]),
        (2, "sweep", "admitted", ["rack-b"]),
    ],
    "cohort-quota-adds-up": [
        (1, "quota-above-capacity", None, ["12 nvidia.com/gpu", "6 allocatable", "added", "Remove the Cohort's own"]),
        (1, "lattice", "admitted", []),
        (1, "folding", "admitted", []),
        (1, "admitted-above-capacity", None, ["find no node"]),
    ],
    "cronjob-never-starts": [
        (2, "nightly", "pending", ["never be admitted", "memory", "not cover"]),
        (2, "never-admitted", None, ["CronJob/clock/nightly"]),
    ],
    "custom-taint-shuts-out-gpu-driver": [
        (1, "taint-blocks-gpu-driver", None, ["gpu-driver", "tenant=ml:NoSchedule", "gpu-1", "Add the toleration"]),
    ],
    "delete-queue-in-use": [
        (2, "deletes-in-use", None, ["ClusterQueue/legacy", "old-rack", "marathon", "finalizer", "HoldAndDrain"]),
        (3, "marathon", "admitted", []),
        (3, "latecomer", "pending", ["being deleted"]),
    ],
    "device-class-not-mapped": [
        (2, "claim", "pending", ["never be admitted", "gpu.example.com", "not mapped", "deviceClassMappings"]),
    ],
    "flavor-label-matches-no-node": [
        (1, "flavor-matches-no-node", None, ["a10g", "gpu-1", "NVIDIA-A10G-SHARED"]),
        (1, "embed", "admitted", []),
        (1, "pod-fits-no-node", None, ["embed"]),
    ],
    "flavor-name-typo": [
        (1, "missing-flavor", None, ["error", '"burst"', '"burst-pool"', "whole queue is inactive"]),
        (1, "frame", "pending", ["steady"]),
    ],
    "flavor-taint-not-tolerated": [(1, "detect", "pending", ["never be admitted", "nodeTaints", "toleration"])],
    "flavors-told-apart-by-taints": [
        (1, "quota-above-capacity", None, ["campus-old", "4 nvidia.com/gpu", "2 allocatable", "it tolerates"]),
        (3, "second", "admitted", []),
        (3, "admitted-above-capacity", None, ["Job/campus/second", "campus-old", "hold 2", "find no node"]),
    ],
    "gang-wider-than-any-rack": [(2, "gang", "pending", ["never be admitted", "in one rack", "has 4"])],
    "job-without-requests": [
        (1, "stray", "admitted", []),
        (1, "admitted-without-flavor", None, ["stray", "no quota", "anywhere", '"pods"']),
    ],
    "kueue-resource-changes-in-manifests": [(2, "enables-fair-sharing", None, ["Job/ledger/run"])],
    "mig-slices-charged-as-memory": [
        (2, "loaf", "admitted", ["example.com/gpu-memory"]),
        (3, "bun", "admitted", []),
        (3, "loaf", "pending", ["Waits for now", "bun"]),
    ],
    "namespace-not-opted-in": [
        (1, "namespace-not-opted-in", None, ["annex", "kueue.openshift.io/managed=true"]),
        (1, "eager", "ignored", ["outside any quota"]),
        (1, "patient", "ignored", ["never resumed"]),
    ],
    "namespace-selector-omitted": [
        (1, "selects-no-namespace", None, ["survey", "Active", "{}", "atlas"]),
        (1, "tile", "pending", ["never be admitted"]),
    ],
    "neighbour-within-its-quota": [
        (2, "storm", "pending", ["south", "5 of its nominal 5", "borrowing"]),
        (2, "archive", "admitted", []),
    ],
    "node-taint-missing-from-flavor": [
        (1, "finetune", "admitted", []),
        (1, "pod-fits-no-node", None, ["finetune", "reserved=research:NoSchedule", "gpu-1", "toleration"]),
        (1, "flavor-missing-toleration", None, ["accel"]),
    ],
    "old-cohort-field-on-v1beta2": [(1, "unknown-field", None, ["error", "index", "spare", "cohortName"])],
    "priority-added-to-waiting-job": [
        (2, "late", "pending", []),
        (3, "late", "admitted", []),
        (3, "evicts-running-work", None, ["sweep", "by Job/attic/late"]),
    ],
    "priority-class-missing": [(1, "digest", "pending", ['"overnight"', "no Workload", "suspended"])],
    "priority-without-preemption": [
        (2, "hotfix", "pending", ["backfill", "withinClusterQueue is Never", "LowerPriority"]),
        (3, "hotfix", "admitted", []),
        (3, "evicts-running-work", None, ["backfill"]),
    ],
    "quota-above-gpu-capacity": [
        (1, "quota-above-capacity", None, ["accel", "12 nvidia.com/gpu", "8 allocatable", "by 4"]),
        (1, "train-plum", "admitted", []),
        (1, "admitted-above-capacity", None, ["find no node"]),
    ],
    "quota-cut-below-usage": [
        (2, "over-quota", None, ["serving", "3 more than", "evicts nothing"]),
        (3, "blue", "admitted", []),
        (3, "green", "admitted", []),
        (3, "canary", "pending", ["3 over its quota"]),
    ],
    "rayservice-evicts-unseen": [
        (2, "chat", "admitted", ["'head': {'count': 1", "'workers': {'count': 2"]),
        (2, "sweep", "pending", ["chat"]),
    ],
    "resourcequota-blocks-admitted-job": [
        (2, "wide", "admitted", []),
        (2, "blocked-by-resource-quota", None, ["wide", "old-cap", "2 pods", "needs 4", "2 of 2 are left"]),
        (3, "small", "pending", ["wide"]),
        (3, "blocked-by-resource-quota", None, ["keeps Job/ledger/small waiting"]),
    ],
    "strict-fifo-blocked-head": [
        (1, "giant", "pending", ["never be admitted", "6 nvidia.com/gpu", "maximum of 4"]),
        (2, "tiny", "pending", ["giant", "for ever", "BestEffortFIFO"]),
    ],
    "topology-request-on-plain-flavor": [(2, "gang", "pending", ["never be admitted", "barn", "topology"])],
    "trainjob-evicts-unseen": [
        (2, "tune", "admitted", ["'node': {'count': 2"]),
        (2, "sweep", "pending", ["tune"]),
    ],
    "uncovered-ephemeral-storage": [(1, "compile", "pending", ["never be admitted", "ephemeral-storage", "not help"])],
    "unready-job-blocks-every-queue": [
        (2, "stuck", "admitted", []),
        (3, "letter", "pending", ["Job/gate/stuck", "any queue", "600 s", "Parallel"]),
        (3, "admission-blocked", None, ["Job/post/letter", "Job/gate/stuck"]),
    ],
}


def documents(text):
    return [document for document in yaml.safe_load_all(text) if document]


def outcomes_of(case, nodes_in):
    first, *later = re.split(r"(?m)^# Step \d.*\n", (CASES / f"{case}.yaml").read_text())
    hardware = [obj for obj in documents(first) if obj["kind"] in SURROUNDINGS and nodes_in == "snapshot"]
    steps = [
        {"delete": [{"kind": kind, "name": name} for kind, name in deleted]}
        if (deleted := re.findall(r"# Delete: (\w+)/(\S+)", text))
        else {"apply": documents(text)}
        for text in later
    ]
    manifests = [obj for obj in documents(first) if obj not in hardware]
    plan = plan_of(hardware, manifests, what_if=[{"name": case, "steps": steps}] if steps else []).data
    return [
        plan["impact"] | {"findings": plan["findings"]},
        *(step for one in plan["what_if"] for step in one["steps"]),
    ]


def test_every_case_has_a_test():
    assert {path.stem for path in CASES.glob("*.yaml")} == {*MUST_SAY, "quantity-not-canonical"}


@pytest.mark.parametrize("case", MUST_SAY)
@pytest.mark.parametrize("nodes_in", ["snapshot", "manifests"])
def test_the_plan_says_what_the_case_asks(case, nodes_in):
    outcomes = outcomes_of(case, nodes_in)
    for step, name, state, words in MUST_SAY[case]:
        outcome = outcomes[step - 1]
        if state:
            told = [one for key, one in outcome["workloads"].items() if key.endswith(f"/{name}")]
            assert [one["state"] for one in told] == [state]
        else:
            told = [one for one in outcome["findings"] if one["code"] == name]
            assert told
        text = " ".join(str(value) for one in told for value in one.values())
        assert [word for word in words if word not in text] == []


def test_flavors_that_taints_tell_apart_are_not_told_to_tolerate_each_other():
    findings = [one for each in outcomes_of("flavors-told-apart-by-taints", "snapshot") for one in each["findings"]]
    assert "flavor-missing-toleration" not in {one["code"] for one in findings}


def test_rewritten_quantities_and_server_defaults_are_no_drift():
    case = CASES / "quantity-not-canonical.yaml"
    text = case.read_text().replace('"6000m"', '"6"').replace('"2048Mi"', "2Gi").replace('"0.5Ti"', "512Gi")
    stored = documents(text)
    stored[1]["spec"] |= {"queueingStrategy": "BestEffortFIFO", "preemption": {"withinClusterQueue": "Never"}}
    for obj in stored:
        obj["metadata"]["labels"] = {"gpuops.kueue/owner": "default"}
    plan = plan_of(stored, [str(case)])
    assert (plan.changes, plan.findings) == ([], [])
