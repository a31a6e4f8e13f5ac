"""The recordings again, now as a user would ask: through the inputs, `what_if`, and a snapshot of running work."""

import pytest

from tests.conformance import recordings
from tests.unit.plugin_utils._plan.planning import plan_of

SCENARIOS = [
    (recordings.version_of(path), scenario)
    for path in sorted(recordings.FOLDER.rglob("*.jsonl*"))
    if "livelock" not in str(path)
    for scenario in recordings.read(path)
]


def scheduler_of(version, scenario):
    fair = scenario["fairSharing"]
    return {
        "version": ".".join(map(str, version)),
        "namespaces": "all",
        "preemption_policy": "FairSharing" if fair else "Classical",
        **({"preemption_strategies": fair["preemptionStrategies"]} if fair else {}),
    }


def as_step(step, before):
    if step["op"] == "finish":
        target = step["object"].get("metadata", step["object"])
        if before["expect"]["workloads"][target["name"]]["state"] == "pending":
            return {"delete": [step["object"]]}  # the same to Kueue, and a what-if finishes only admitted work
        return {"finish": f"{target['namespace']}/{target['name']}"}
    return {
        step["op"]: {"apply": step.get("objects"), "submit": step.get("workload")}.get(step["op"]) or [step["object"]]
    }


def short(key):
    return key and key.rpartition("/")[2]


def as_recorded(outcome):
    workloads = {
        short(key): {"state": "pending"}
        if one["state"] == "pending"
        else {"state": one["state"], "clusterQueue": one["cluster_queue"], "podSets": one["pod_sets"]}
        for key, one in outcome["workloads"].items()
        if key.startswith("Workload/")  # and not a pod that only takes room
    }
    queues = {
        name: {"terminating": True}
        if one.get("terminating")
        else {key.replace("weighted_share", "weightedShare"): value for key, value in one.items()}
        for name, one in outcome["cluster_queues"].items()
    }
    evictions = [
        {"victim": short(one["victim"]), "reason": one["reason"], "preemptor": short(one["preemptor"])}
        for one in outcome["evictions"]
    ]
    return {"workloads": workloads, "clusterQueues": queues, "evictions": evictions}


def unfinished(expect):
    return {
        **expect,
        "workloads": {name: one for name, one in expect["workloads"].items() if one["state"] != "finished"},
    }


def disagreements(version, scenario):
    first, *steps = scenario["steps"]
    what_if = [{"name": "recorded", "steps": list(map(as_step, steps, scenario["steps"]))}]
    plan = plan_of([], first["objects"], scheduler=scheduler_of(version, scenario), what_if=what_if).data
    assert plan["what_if"], plan["findings"]
    outcomes = [plan["impact"], *plan["what_if"][0]["steps"]]
    for step, outcome in zip(scenario["steps"], outcomes, strict=False):
        if found := recordings.differences(unfinished(step["expect"]), as_recorded(outcome)):
            return found
    assert len(outcomes) == len(scenario["steps"]), plan["findings"]
    return []


@pytest.mark.parametrize("version", sorted({version for version, _ in SCENARIOS}))
def test_what_if_agrees_with_the_recordings(version):
    of_version = [scenario for recorded_with, scenario in SCENARIOS if recorded_with == version]
    wrong = {one["id"]: found for one in of_version if (found := disagreements(version, one))}
    assert wrong.keys() == recordings.EXCEPTIONS.get("kueue-{}.{}.jsonl.xz".format(*version), {}).keys(), wrong
