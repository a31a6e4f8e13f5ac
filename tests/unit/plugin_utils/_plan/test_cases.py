"""The faults in tests/cases: each file's header says what a planner must say."""

import re
from pathlib import Path

import pytest
import yaml

from tests.unit.plugin_utils._plan.planning import plan_of

CASES = Path(__file__).parents[3] / "cases"
SURROUNDINGS = ("Node", "DaemonSet", "ConfigMap", "Kueue", "ResourceClaimTemplate")

NEVER = "Can never be admitted"
NO_NODE = "pods will find no node"

# For each case: (step, the code of a finding or the name of a job, that job's state, words that must be said).
MUST_SAY = {
    "admission-fair-sharing-without-effect": [
        (
            1,
            "ineffective-policy",
            None,
            ["ClusterQueue/canteen, admissionScope.admissionMode", "Sharing has no effect"],
        ),
        (1, "ineffective-policy", None, ["canteen/second, fairSharing.weight has no effect"]),
    ],
    "borrowing-needs-the-same-flavor": [
        (1, "sweep", "pending", [NEVER, "busy", "maximum of 2", "only flavors that it lists", "rack-b", "Quota of 0"]),
        (2, "sweep", "admitted", ["rack-b"]),
    ],
    "cohort-quota-adds-up": [
        (1, "quota-above-capacity", None, ["12 nvidia.com/gpu", "6 allocatable", "added", "Remove the Cohort's own"]),
        (1, "lattice", "admitted", []),
        (1, "folding", "admitted", []),
        (1, "admitted-above-capacity", None, [NO_NODE]),
    ],
    "cronjob-never-starts": [
        (2, "nightly", "pending", [NEVER, "does not cover memory"]),
        (2, "never-admitted", None, ["CronJob/clock/nightly"]),
    ],
    "custom-taint-shuts-out-gpu-driver": [
        (
            1,
            "taint-blocks-gpu-driver",
            None,
            ["gpu-driver does not tolerate tenant=ml:NoSchedule", "runs already stays"],
        ),
        (1, "taint-blocks-gpu-driver", None, ["cannot land on gpu-1", "no GPUs", "Add the toleration", "before taint"]),
    ],
    "default-queue-captures-unlabelled-jobs": [
        (1, "covers-only-gpus", None, ['named "default" takes every new job', "LocalQueue/workshop/default"]),
        (
            2,
            "cleanup",
            "pending",
            [NEVER, "ClusterQueue gpus does not cover cpu", "workshop/default took it", "suspends"],
        ),
        (2, "never-admitted", None, ["Job/workshop/cleanup", 'named "default" takes every new job', "no queue label"]),
    ],
    "delete-queue-in-use": [
        (2, "deletes-in-use", None, ["ClusterQueue/legacy", "marathon", "finalizer holds it, and with it its flavors"]),
        (2, "deletes-in-use", None, ["stops admitting", "wait for the work to end", "HoldAndDrain"]),
        (2, "deletes-in-use", None, ["ResourceFlavor/old-rack", "marathon", "as long as a queue names it"]),
        (3, "marathon", "admitted", []),
        (3, "latecomer", "pending", ["being deleted"]),
    ],
    "device-class-not-mapped": [
        (2, "claim", "pending", [NEVER, "DeviceClass gpu.example.com", "not mapped", "deviceClassMappings"]),
    ],
    "flavor-label-matches-no-node": [
        (1, "flavor-matches-no-node", None, ["No node matches flavor a10g", "gpu-1", "same key", "NVIDIA-A10G-SHARED"]),
        (1, "embed", "admitted", ["a10g"]),
        (1, "pod-fits-no-node", None, ["embed", "cannot be scheduled", "nvidia.com/gpu.product=NVIDIA-A10G"]),
    ],
    "flavor-name-typo": [
        (1, "missing-flavor", None, ["error", "render", '"burst"', '"burst-pool"', "whole queue is inactive"]),
        (1, "frame", "pending", ["admits nothing, not even on flavor steady"]),
    ],
    "flavor-taint-not-tolerated": [
        (1, "detect", "pending", [NEVER, "does not tolerate", "nodeTaints of flavor accel", "never makes one from"]),
        (1, "never-admitted", None, ["Give the flavor or the job a toleration"]),
    ],
    "flavor-tolerates-its-own-taint": [
        (
            1,
            "flavor-tolerates-own-taint",
            None,
            ["flavor volatile", "toleration", "cancels the flavor's own nodeTaints"],
        ),
        (1, "flavor-tolerates-own-taint", None, ["Job/treasury/payroll is placed on volatile, and not on durable"]),
        (1, "payroll", "admitted", ["volatile"]),
    ],
    "flavors-told-apart-by-taints": [
        (1, "quota-above-capacity", None, ["campus-old", "4 nvidia.com/gpu", "2 allocatable", "it tolerates"]),
        (3, "second", "admitted", []),
        (3, "admitted-above-capacity", None, ["Job/campus/second", "campus-old", "hold 2", NO_NODE]),
    ],
    "gang-wider-than-any-rack": [(2, "gang", "pending", [NEVER, "8 nvidia.com/gpu in one rack", "has 4"])],
    "helper-deployment-beside-queues": [],
    "job-without-requests": [
        (1, "stray", "admitted", []),
        (1, "admitted-without-flavor", None, ["stray without a flavor", "no quota", "node labels", "anywhere"]),
        (1, "admitted-without-flavor", None, ["Give its containers requests", '"pods"']),
    ],
    "kueue-resource-changes-in-manifests": [
        (2, "enables-fair-sharing", None, ["risk", "Job/ledger/run"]),
        (2, "suspends-unmanaged-jobs", None, ["risk", "every job in namespace ledger"]),
    ],
    "limitrange-default-limit-below-request": [
        (2, "big", "pending", [NEVER, "4 cpu, above its limit of 500m", "limit comes from LimitRange caps"]),
        (2, "never-admitted", None, ["Job/larder/big", "LimitRange caps"]),
    ],
    "mig-slices-charged-as-memory": [
        (2, "loaf", "admitted", ["example.com/gpu-memory"]),
        (3, "bun", "admitted", []),
        (3, "loaf", "pending", ["Waits for now", "bun", "job needs 80000000000"]),
    ],
    "namespace-not-opted-in": [
        (1, "namespace-not-opted-in", None, ["ignores namespace annex", "Label it kueue.openshift.io/managed=true"]),
        (1, "eager", "ignored", ["runs at once, outside any quota"]),
        (1, "patient", "ignored", ["created suspended", "never resumed"]),
    ],
    "namespace-selector-omitted": [
        (1, "selects-no-namespace", None, ["survey", "matches no namespace", "Active", "{}", "namespace atlas"]),
        (1, "tile", "pending", [NEVER]),
    ],
    "neighbour-within-its-quota": [
        (2, "storm", "pending", ["south uses 5 of its nominal 5", "that is borrowing", "whatever the priorities"]),
        (2, "archive", "admitted", []),
    ],
    "node-taint-missing-from-flavor": [
        (1, "finetune", "admitted", []),
        (1, "pod-fits-no-node", None, ["finetune", "holds the quota", "reserved=research:NoSchedule on gpu-1"]),
        (1, "pod-fits-no-node", None, ["no other node of flavor accel", "Add that toleration to the flavor"]),
        (1, "flavor-missing-toleration", None, ["accel"]),
    ],
    "old-cohort-field-on-v1beta2": [
        (
            1,
            "unknown-field",
            None,
            ["error", "ClusterQueue/index", "cohortName", "strict client refuses", "drops the field"],
        ),
        (1, "unknown-field", None, ["error", "ClusterQueue/spare", "cohortName"]),
    ],
    "priority-added-to-waiting-job": [
        (2, "late", "pending", []),
        (3, "late", "admitted", []),
        (3, "evicts-running-work", None, ["sweep", "by Job/attic/late"]),
    ],
    "priority-class-missing": [
        (1, "digest", "pending", ['unknown priority class "overnight"', "no Workload", "suspended", "in no queue"])
    ],
    "priority-label-on-pod-template": [
        (2, "rush", "pending", ["Kueue ignores the label", "on the pod template", "priority 0", "Move the label"]),
        (2, "label-ignored", None, ["Job/press/rush", "press-urgent", "priority 0", "Move the label"]),
        (2, "sweep", "admitted", []),
    ],
    "priority-without-preemption": [
        (2, "hotfix", "pending", ["backfill", "only orders", "withinClusterQueue is Never", "With", "LowerPriority"]),
        (3, "hotfix", "admitted", []),
        (3, "evicts-running-work", None, ["backfill"]),
    ],
    "quota-above-gpu-capacity": [
        (1, "quota-above-capacity", None, ["accel", "12 nvidia.com/gpu", "8 allocatable", "by 4", "or add nodes"]),
        *((1, f"train-{fruit}", "admitted", []) for fruit in ("apple", "pear", "plum")),
        (1, "admitted-above-capacity", None, [NO_NODE]),
    ],
    "quota-cut-below-usage": [
        (2, "over-quota", None, ["serving", "3 more than", "evicts nothing", "admits nothing new"]),
        (3, "blue", "admitted", []),
        (3, "green", "admitted", []),
        (3, "canary", "pending", ["3 over its quota"]),
    ],
    "rayservice-evicts-unseen": [
        (2, "chat", "admitted", ["'head': {'count': 1", "'workers': {'count': 2"]),
        (2, "sweep", "pending", ["chat"]),
    ],
    "resource-groups-pin-different-pools": [
        (1, "flavors-conflict", None, ["Every job", "both flavors", "dairy-cpu", "dairy-gpu", "example.com/pool=cpu"]),
        (1, "flavors-conflict", None, ["can be sent to a pool that lacks what they request"]),
        (2, "churn", "admitted", ["dairy-cpu", "dairy-gpu"]),
    ],
    "resourcequota-blocks-admitted-job": [
        (2, "wide", "admitted", []),
        (2, "blocked-by-resource-quota", None, ["wide", "old-cap", "2 pods", "needs 4", "2 of 2 are left"]),
        (3, "small", "pending", ["wide", "uses 8 of a nominal 8"]),
        (3, "blocked-by-resource-quota", None, ["keeps Job/ledger/small waiting"]),
    ],
    "rollout-needs-spare-quota": [
        (3, "rollout-stuck", None, ["cannot finish", "new pod waits for quota", "until the new one is ready"]),
        (3, "rollout-stuck", None, ["maxSurge to 0", "Recreate", "leave quota for one more pod"]),
    ],
    "strict-fifo-blocked-head": [
        (1, "giant", "pending", [NEVER, "6 nvidia.com/gpu", "maximum of 4"]),
        (2, "tiny", "pending", ["StrictFIFO", "for ever", "quota idle", "Remove Job/quarry/giant", "BestEffortFIFO"]),
    ],
    "topology-request-on-plain-flavor": [(2, "gang", "pending", [NEVER, "flavor barn has no topologyName"])],
    "trainjob-evicts-unseen": [
        (2, "tune", "admitted", ["'node': {'count': 2"]),
        (2, "sweep", "pending", ["tune"]),
    ],
    "uncovered-ephemeral-storage": [
        (1, "compile", "pending", [NEVER, "builds does not cover ephemeral-storage", "not help", "Add ephemeral"])
    ],
    "unready-job-blocks-every-queue": [
        (2, "stuck", "admitted", []),
        (3, "letter", "pending", ["Job/gate/stuck", "any queue", "600 s", "Parallel"]),
        (3, "admission-blocked", None, ["Job/post/letter", "Job/gate/stuck"]),
    ],
}
# Each victim with its preemptor. The other cases evict nothing.
EVICTIONS = {
    "mig-slices-charged-as-memory": [("Job/bakery/loaf", "Job/bakery/bun")],
    "priority-added-to-waiting-job": [("Job/attic/sweep", "Job/attic/late")],
    "priority-without-preemption": [("Job/ledger/backfill", "Job/ledger/hotfix")],
    "rayservice-evicts-unseen": [("Job/booth/sweep", "RayService/booth/chat")],
    "trainjob-evicts-unseen": [("Job/loom/sweep", "TrainJob/loom/tune")],
}
MUST_NOT_SAY = {
    "flavors-told-apart-by-taints": ["flavor-missing-toleration", "flavor-tolerates-own-taint"],
    "helper-deployment-beside-queues": ["exporter", "tools"],
    "mig-slices-charged-as-memory": ["never be admitted", "never-admitted"],
    "old-cohort-field-on-v1beta2": ["never-admitted"],
    "priority-label-on-pod-template": ["Give it a higher priority"],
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
    """Those of rendering, of options and of the doctor are named by the tests of those."""
    others = [path for path in CASES.parent.rglob("test_*.py") if path != Path(__file__)]
    text = "".join(path.read_text() for path in others)
    unlisted = {path.stem for path in CASES.glob("*.yaml")} - {*MUST_SAY, "quantity-not-canonical"}
    assert [case for case in sorted(unlisted) if not re.search(f'["/]{case}(.yaml)?"', text)] == []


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
        texts = [" ".join(map(str, one.values())) for one in told]
        assert [] in [[word for word in words if word not in text] for text in texts], (name, texts)
    evictions = [(one["victim"], one["preemptor"]) for outcome in outcomes for one in outcome["evictions"]]
    assert evictions == EVICTIONS.get(case, [])
    assert [word for word in MUST_NOT_SAY.get(case, ()) if word in str(outcomes)] == []


def test_a_plan_has_no_word_on_a_helper_beside_the_queues():
    plan = plan_of([], [str(CASES / "helper-deployment-beside-queues.yaml")])
    assert (plan.findings, plan.data["verdict"]["status"], "exporter" in str(plan.data)) == ([], "safe", False)


def test_rewritten_quantities_and_server_defaults_are_no_drift():
    case = CASES / "quantity-not-canonical.yaml"
    text = case.read_text().replace('"6000m"', '"6"').replace('"2048Mi"', "2Gi").replace('"0.5Ti"', "512Gi")
    stored = documents(text)
    stored[1]["spec"] |= {"queueingStrategy": "BestEffortFIFO", "preemption": {"withinClusterQueue": "Never"}}
    for obj in stored:
        obj["metadata"]["labels"] = {"gpuops.kueue/owner": "default"}
    plan = plan_of(stored, [str(case)])
    assert (plan.changes, plan.findings) == ([], [])
