"""Records seeded scenarios on a real Kueue that runs with their family's SETTINGS.

`python -m tests.conformance.record KUBECONFIG FAMILY FIRST_SEED COUNT FILE`. Use a cluster that you can spare.
"""

import json
import sys
import tempfile
import time

from plugins.module_utils._k8s.kinds import dig, pick
from plugins.module_utils._kueue.api_versions import to_served
from plugins.module_utils._kueue.workload_objects import is_finished
from tests.conformance import recordings
from tests.conformance.feature_scenarios import FAMILIES
from tests.live.facts import expect_of, undecided_victims
from tests.live.live_cluster import LiveCluster
from tests.live.referee import Referee, has_quota, holds
from tests.sandbox.stand_in.world import name_of, namespace_of

RETRY_SECONDS = 1.2  # Kueue retries inadmissible workloads within a second


class CheckedReferee(Referee):
    """Kueue stops counting a workload that a check has rejected before it is released."""

    def _queues_agree(self, workloads):
        return super()._queues_agree([obj for obj in workloads if obj["spec"].get("active", True)])


class PatientReferee(Referee):
    """For a scheduler that may be blocked, and then passes no marker."""

    def _pass_markers(self):
        time.sleep(RETRY_SECONDS)


class Recording:
    def __init__(self, scenario):
        self.scenario, self.steps, self.workloads, self.has_ended = scenario, [], [], False

    def own(self, objects):
        return [obj for obj in objects if (namespace_of(obj) or name_of(obj)).startswith(self.scenario.prefix)]

    def note(self, step, workloads, queues, evictions):
        """It ends before a step that loops, or whose victim only a UID chose."""
        evictions = [each for each in evictions if each["namespace"].startswith(self.scenario.prefix)]
        self.has_ended = any("loop" in each for each in evictions) or bool(undecided_victims(self.workloads, evictions))
        self.workloads = self.own(workloads)
        expect = expect_of(self.workloads, self.own(queues), evictions)
        for obj in self.workloads:
            if has_quota(obj) and not holds(obj, "Admitted"):
                awaited = [
                    one["name"] for one in dig(obj, "status", "admissionChecks") or () if one["state"] != "Ready"
                ]
                expect["workloads"][name_of(obj)] |= {"state": "reserved", "checks": sorted(awaited)}
        if not self.has_ended:
            self.steps.append(step | {"expect": expect})

    def as_data(self, family):
        steps = json.loads(json.dumps(self.steps).replace(self.scenario.prefix, ""))
        settings = self.scenario.SETTINGS
        return {"id": f"{family}-{self.scenario.seed}", "fairSharing": None, "settings": settings, "steps": steps}


def play(cluster, referee, scenarios):
    made = list(map(Recording, scenarios))
    for move in (None, *scenarios[0].MOVES):
        taken = [
            (one, one.scenario.step(move, one.workloads) if move else {"op": "apply", "objects": one.scenario.objects})
            for one in made
            if not one.has_ended
        ]
        taken = [(one, _take(cluster, referee, one, json.loads(json.dumps(step)))) for one, step in taken]
        evictions = referee.settle()
        workloads, queues = referee.workloads(), cluster.own("ClusterQueue")
        for one, step in taken:
            one.note(step, workloads, queues, evictions)
            for obj in one.workloads if one.has_ended else ():
                cluster.api.delete("Workload", name_of(obj), namespace_of(obj))
    for obj in sorted(referee.workloads(), key=has_quota):
        cluster.api.delete("Workload", name_of(obj), namespace_of(obj))
    return made


def _take(cluster, referee, recording, step):
    api, target = cluster.api, step.get("object")
    if step["op"] == "apply":
        for obj in step["objects"]:
            api.apply(to_served(obj, cluster.api_version) if "kueue" in obj["apiVersion"] else obj)
    elif step["op"] == "submit":
        referee.submit(step["workload"])
    elif step["op"] == "finish":
        referee.finish(target["namespace"], target["name"])
    elif step["op"] == "delete":
        api.delete("Workload", target["name"], target["namespace"])
    else:
        state = {name_of(obj): obj for obj in recording.workloads if not is_finished(obj)}
        local_queues = recording.own(api.list("LocalQueue"))
        if target:
            path = api.resource("Workload").path(target["namespace"], target["name"], "status")
            state[target["name"]] = api.request("PATCH", path, {"status": step.pop("status")})
        step["objects"] = [_plain(obj) for obj in (*local_queues, *state.values())]
    return step


def _plain(obj):
    return obj | {"metadata": pick(obj["metadata"], "name", "namespace", "uid", "creationTimestamp")}


def main(kubeconfig, family, first, count, path):
    kind = FAMILIES[family]
    with tempfile.TemporaryDirectory() as folder:
        cluster = LiveCluster(kubeconfig, None, folder)
        referee = (CheckedReferee if kind.SIDE_BY_SIDE else PatientReferee)(cluster)
        scenarios = [kind(seed, f"{cluster.prefix}{seed}-") for seed in range(int(first), int(first) + int(count))]
        batches = [scenarios] if kind.SIDE_BY_SIDE else [[one] for one in scenarios]
        recordings.write(path, [one.as_data(family) for batch in batches for one in play(cluster, referee, batch)])


if __name__ == "__main__":
    main(*sys.argv[1:])
