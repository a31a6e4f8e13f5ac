"""What Kueue did, in the form of a conformance recording's `expect`, and how a plan's outcome differs from it."""

from plugins.module_utils._k8s.kinds import condition_of, dig
from plugins.module_utils._k8s.quantity import value_of
from plugins.module_utils._kueue.topology import placement_of
from tests.live.referee import has_quota, holds
from tests.sandbox.stand_in.world import name_of


def expect_of(workloads, queues, evictions):
    age = {name_of(obj): obj["metadata"]["creationTimestamp"] for obj in workloads}
    return {
        "workloads": {name_of(obj): state_of(obj) for obj in workloads},
        "evictions": [
            {key: each[key] for key in ("victim", "reason", "preemptor") if key in each}
            for each in sorted(evictions, key=lambda each: age[each["victim"]])
        ],
        "clusterQueues": {name_of(queue): _status_of(queue) for queue in queues},
    }


def state_of(obj):
    if not has_quota(obj):
        return {"state": "finished" if holds(obj, "Finished") else "pending"}
    admission = obj["status"]["admission"]
    pod_sets = {
        each["name"]: {"count": each["count"], "flavors": each.get("flavors", {})}
        | ({"placement": dict(placement_of(each["topologyAssignment"]))} if "topologyAssignment" in each else {})
        for each in admission["podSetAssignments"]
    }
    return {"state": "admitted", "clusterQueue": admission["clusterQueue"], "podSets": pod_sets}


def domains_in_use(workloads):
    pod_sets = (each for obj in workloads for each in state_of(obj).get("podSets", {}).values())
    return sorted({domain for each in pod_sets for domain in each.get("placement", ())})


def _status_of(queue):
    if "deletionTimestamp" in queue["metadata"]:
        return {"terminating": True}
    status = {"active": holds(queue, "Active")}
    if not status["active"]:
        status["reason"] = condition_of(queue, "Active")["reason"]
    for key, field in (("usage", "total"), ("borrowed", "borrowed")):
        status[key] = {}
        for flavor in queue["status"].get("flavorsReservation", []):
            amounts = {each["name"]: each[field] for each in flavor["resources"] if value_of(each.get(field, 0))}
            if amounts:
                status[key][flavor["name"]] = amounts
    if (share := dig(queue, "status", "fairSharing", "weightedShare")) is not None:
        status["weightedShare"] = share
    return status


def undecided_victims(before, evictions):
    """Victims with a spared twin of the same priority and second of admission: only a UID tells the two apart."""
    evicted = {each["victim"] for each in evictions if "preemptor" in each}
    ranks = {
        name_of(obj): (obj["spec"].get("priority"), condition_of(obj, "QuotaReserved")["lastTransitionTime"])
        for obj in before
        if has_quota(obj)
    }
    spared = {rank for name, rank in ranks.items() if name not in evicted}
    return sorted(name for name in evicted if ranks.get(name) in spared)


def predicted_state(entry):
    if entry["state"] != "admitted":
        return {"state": entry["state"]}
    return {"state": "admitted", "clusterQueue": entry["cluster_queue"], "podSets": entry["pod_sets"]}


def differences(outcome, prefix, start, fact):
    """An outcome lists what differs from its snapshot, `start`. Only the names under `prefix` count."""

    def name(key):
        return key and key.rpartition("/")[2]

    predicted = {key: state for key, state in start["workloads"].items() if key in fact["workloads"]}
    predicted.update((key, state) for key, state in fact["workloads"].items() if state["state"] == "finished")
    predicted.update(
        (name(key), predicted_state(entry)) for key, entry in outcome["workloads"].items() if f"/{prefix}" in key
    )
    pairs = {key: (predicted.get(key), fact["workloads"].get(key)) for key in {*predicted, *fact["workloads"]}}
    pairs["evictions"] = (
        sorted(
            (name(each["victim"]), each["reason"], name(each.get("preemptor")) or "")
            for each in outcome["evictions"]
            if f"/{prefix}" in each["victim"]
        ),
        sorted((each["victim"], each["reason"], each.get("preemptor", "")) for each in fact["evictions"]),
    )
    for queue, status in fact["clusterQueues"].items():
        pairs[queue] = (_load(outcome["cluster_queues"].get(queue) or start["clusterQueues"][queue]), _load(status))
    return [f"{key}: predicted {said}, saw {seen}" for key, (said, seen) in sorted(pairs.items()) if said != seen]


def _load(status):
    if status.get("terminating"):
        return "terminating"
    amounts = {
        f"{key} {flavor} {resource}": float(value_of(amount))
        for key in ("usage", "borrowed")
        for flavor, resources in status[key].items()
        for resource, amount in resources.items()
    }
    return {"active": status["active"], **amounts}
