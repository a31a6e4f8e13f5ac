"""The recordings again, now as a user would ask: through the inputs, `what_if`, and a snapshot of running work."""

import pytest

from plugins.module_utils._k8s.kinds import ref_of
from plugins.module_utils._kueue.releases import features_of
from tests.conformance import recordings
from tests.unit.plugin_utils._plan.planning import plan_of

NAMES = sorted(path.name for path in recordings.FOLDER.iterdir() if "livelock" not in path.name)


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
        if not one.get("once_ready")  # and no pod became ready but by a step
    ]
    return {"workloads": workloads, "clusterQueues": queues, "evictions": evictions}


def unfinished(expect):
    workloads = {
        name: {key: value for key, value in one.items() if key != "checks"}
        for name, one in expect["workloads"].items()
        if one["state"] != "finished"
    }
    return expect | {"workloads": workloads}


def parts_of(scenario):
    """Each starts with a snapshot, and is one plan."""
    objects, parts = {}, []
    for step in scenario["steps"]:
        if step["op"] == "snapshot" or not parts:
            parts.append((list((objects | {ref_of(obj): obj for obj in step["objects"]}).values()), []))
        parts[-1][1].append(step)
        objects |= {ref_of(obj): obj for obj in step["objects"]} if step["op"] == "apply" else {}
    return parts


def disagreements(version, scenario):
    settings = [recordings.config_map_of(scenario)] if "settings" in scenario else []
    for objects, (first, *steps) in parts_of(scenario):
        if first["op"] == "apply" and not features_of(version).usage_survives_a_restart:  # that Kueue never read it
            objects = [obj | {"status": {}} if obj["kind"] == "LocalQueue" else obj for obj in objects]
        # The usage of a LocalQueue and the state of a check are in a status, which only a snapshot has.
        snapshot, manifests = ([*settings, *objects], []) if settings else ([], objects)
        what_if = [{"name": "recorded", "steps": [{"apply": []}] * bool(settings)}]
        what_if[0]["steps"] += map(as_step, steps, [first, *steps])
        plan = plan_of(snapshot, manifests, scheduler=scheduler_of(version, scenario), what_if=what_if).data
        assert plan["what_if"], plan["findings"]
        outcomes = [plan["impact"]] * (not settings) + plan["what_if"][0]["steps"]
        for step, outcome in zip([first, *steps], outcomes, strict=False):
            if found := differences(step, outcome, first):
                return found
        assert len(outcomes) == 1 + len(steps), plan["findings"]
    return []


def differences(step, outcome, first):
    """An outcome leaves out what Kueue does with no change, and the workloads that stay as they were then."""
    expect, predicted = unfinished(recordings.expect_of(step)), as_recorded(outcome)
    if first["op"] == "snapshot":
        unchanged = {
            name: one for name, one in unfinished(first["expect"])["workloads"].items() if name in expect["workloads"]
        }
        predicted["workloads"] = unchanged | predicted["workloads"]
        predicted["evictions"] += expect["evictions"] if step is first else []
    return recordings.differences(expect, predicted)


@pytest.mark.parametrize("name", NAMES)
def test_what_if_agrees_with_the_recordings(name):
    scenarios, version = recordings.read(recordings.FOLDER / name), recordings.version_of(name)
    wrong = {one["id"]: found for one in scenarios if (found := disagreements(version, one))}
    assert wrong.keys() == recordings.EXCEPTIONS.get(name, {}).keys(), wrong
