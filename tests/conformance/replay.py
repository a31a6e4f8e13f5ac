"""Plays a recorded scenario through the scheduler model.

`python -m tests.conformance.replay FILE...` prints the agreement with any recordings.
"""

import sys

from plugins.module_utils._k8s.kinds import Ref
from plugins.module_utils._k8s.quantity import format_amount
from plugins.module_utils._k8s.snapshot import Snapshot
from plugins.module_utils._kueue.api_versions import to_internal
from plugins.module_utils._kueue.workload_reading import read_workloads
from plugins.plugin_utils._plan.rehearsal import world_of
from tests.conformance import recordings


class Replay:
    def __init__(self, scenario, version):
        self.installation = recordings.installation_of(scenario, version)
        self.objects = Snapshot()  # all that were applied
        self._start(self.objects)
        self.finished = []

    def _start(self, snapshot):
        # No pod became ready but by a step, which then has a snapshot.
        self.simulation = world_of(snapshot, self.installation).present

    def play(self, step):
        """Take one step, and return how it settled."""
        if step["op"] == "apply":
            self.objects = self.objects.changed(map(to_internal, step["objects"]))
            self.simulation.apply(map(to_internal, step["objects"]))
        elif step["op"] == "snapshot":
            self._start(self.objects.changed(map(to_internal, step["objects"])))
        elif step["op"] == "submit":
            (workload,) = read_workloads(self.objects.changed([step["workload"]]), self.installation)
            self.simulation.submit(workload)
        else:
            ref = Ref(step["object"]["kind"], step["object"].get("namespace") or "", step["object"]["name"])
            if step["op"] == "finish":
                self.simulation.remove(str(ref))
                self.finished.append(ref.name)
            elif ref.kind == "Workload":
                self.simulation.remove(str(ref))
            else:
                self.simulation.delete([ref])
        return self.simulation.settle()

    def state(self, settled):
        """In the form of a step's `expect`."""
        simulation, keys = self.simulation, self.simulation.keys()
        return {
            "workloads": {
                **{name: {"state": "finished"} for name in self.finished},
                **{name_of(key): _workload_state(simulation, key) for key in keys},
            },
            "evictions": [
                {"victim": name_of(victim), "reason": reason, **({"preemptor": name_of(by)} if by else {})}
                for victim, by, reason in settled.evictions
            ],
            "clusterQueues": {name: _queue_state(status) for name, status in simulation.queue_statuses().items()},
        }


def name_of(key):
    return key.rpartition("/")[2]


def first_disagreement(scenario, version):
    """The number of the first step that the model gets wrong, and how; or None."""
    replay = Replay(scenario, version)
    for number, step in enumerate(scenario["steps"]):
        settled = replay.play(step)
        if settled.gave_up:
            return number, ["the model gave up"]
        if bool(settled.loop) != ("livelock" in step):
            return number, [f"Kueue {'loops' if 'livelock' in step else 'settles'}; the model's loop is {settled.loop}"]
        if "expect" in step and (found := recordings.differences(recordings.expect_of(step), replay.state(settled))):
            return number, found
    return None


def _workload_state(simulation, key):
    admission = simulation.workload(key).admission
    if admission is None:
        return {"state": "pending"}
    reserved = (
        {} if admission.checks_passed else {"state": "reserved", "checks": list(simulation.reason_of(key).checks)}
    )
    return {
        "state": "admitted",
        **reserved,
        "clusterQueue": admission.cluster_queue,
        "podSets": {each.name: _pod_set_state(each) for each in admission.pod_sets},
    }


def _pod_set_state(assignment):
    placement = {} if assignment.placement is None else {"placement": dict(assignment.placement)}
    return {"count": assignment.count, "flavors": dict(assignment.flavors), **placement}


def _queue_state(status):
    if status.terminating:
        return {"terminating": True}
    state = {"active": status.active, "usage": _by_flavor(status.usage), "borrowed": _by_flavor(status.borrowed)}
    if not status.active:
        state["reason"] = status.reason
    if status.weighted_share is not None:
        state["weightedShare"] = status.weighted_share
    return state


def _by_flavor(amounts):
    flavors = {}
    for (flavor, resource), amount in amounts.items():
        if amount:
            flavors.setdefault(flavor, {})[resource] = format_amount(resource, amount)
    return flavors


def main(paths):
    for path in paths:
        scenarios, wrong = recordings.read(path), 0
        for scenario in scenarios:
            if found := first_disagreement(scenario, recordings.version_of(path)):
                wrong += 1
                print(f"{scenario['id']}, step {found[0]}:", *found[1], sep="\n  ")
        steps = sum(len(scenario["steps"]) for scenario in scenarios)
        print(f"{path}: {len(scenarios) - wrong} of {len(scenarios)} scenarios agree ({steps} steps)")


if __name__ == "__main__":
    main(sys.argv[1:])
