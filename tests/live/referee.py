"""Plays the job controller for bare Workloads, and decides when Kueue has settled."""

import re
import time
from collections import Counter

from plugins.module_utils._k8s.kinds import condition_of, dig, is_terminating
from plugins.module_utils._kueue.api_versions import to_served
from tests.live.manifests import kueue_object, pod_set, resource_group, team, workload
from tests.sandbox.api import ApiError
from tests.sandbox.stand_in.world import condition, name_of, namespace_of, uid_of
from tests.sandbox.waiting import eventually

MARKERS = 4
QUIET_SECONDS = 0.4
MOST_RELEASES = 6
PATIENCE = 120
MOST_STILL_ROUNDS = 5


def holds(obj, condition_type):
    return dig(condition_of(obj, condition_type), "status") == "True"


def has_quota(obj):
    return holds(obj, "QuotaReserved") and not holds(obj, "Finished")


class Referee:
    def __init__(self, cluster):
        self.cluster, self.api = cluster, cluster.api
        self.newest_first = False
        self.restless = set()  # queues whose counts never agreed, as when Kueue keeps failing to write an admission
        self._marker = f"{cluster.prefix}marker"
        self._markers_made = 0
        groups = [resource_group({self._marker: {"cpu": {"nominalQuota": MARKERS}}})]
        for obj in [kueue_object("ResourceFlavor", self._marker), *team(self._marker, resourceGroups=groups)]:
            self.api.create(to_served(obj, cluster.api_version))

    def submit(self, obj):
        self.api.create({**obj, "apiVersion": self.cluster.api_version})

    def finish(self, namespace, name):
        self._set_conditions(namespace, name, lambda obj: [condition(obj, "Finished", True, "Succeeded", "Done")])

    def workloads(self):
        return [obj for obj in self.cluster.own("Workload") if namespace_of(obj) != self._marker]

    def settle(self):
        """The evictions until nothing moves. A victim keeps its quota until all else is still, then is released.

        One that is evicted again and again is left marked, and its eviction has `loop`.
        """
        evictions, releases = [], Counter()
        while True:
            workloads = self.wait_until_still()
            victims = [obj for obj in workloads if has_quota(obj) and holds(obj, "Evicted")]
            victims = [obj for obj in victims if releases[uid_of(obj)] < MOST_RELEASES]
            if not victims:
                return evictions
            victims.sort(key=lambda obj: obj["metadata"]["creationTimestamp"], reverse=self.newest_first)
            for victim in victims:
                releases[uid_of(victim)] += 1
                evictions.append(eviction_of(victim, workloads))
                if releases[uid_of(victim)] == MOST_RELEASES:
                    evictions[-1]["loop"] = True
                else:
                    self._set_conditions(namespace_of(victim), name_of(victim), released, admission=None)

    def wait_until_still(self):
        """Still means that no decision changed while markers went through Kueue, and that the queues' counts agree."""
        deadline = time.monotonic() + PATIENCE
        time.sleep(QUIET_SECONDS)
        before, still = _decisions(self.workloads()), 0
        while time.monotonic() < deadline:
            self._pass_markers()
            time.sleep(QUIET_SECONDS)
            workloads = self.workloads()
            still = still + 1 if _decisions(workloads) == before else 0
            if still and (not (lagging := self._lagging_queues(workloads)) or still >= MOST_STILL_ROUNDS):
                self.restless |= lagging
                return workloads
            before = _decisions(workloads)
        raise TimeoutError(f"Kueue did not come to rest in {PATIENCE} s")

    def _pass_markers(self):
        """They are inadmissible, woken by Kueue's delayed retry, and admitted in one scheduling cycle each."""
        self._markers_made += 1
        blocker, *small = [f"marker-{self._markers_made}-{index}" for index in range(MARKERS + 1)]

        def wait_for(quantifier, wanted, test):
            def passed():
                found = {name_of(obj): obj for obj in self.api.list("Workload", self._marker)}
                return quantifier(test(found[name]) for name in wanted)

            eventually(passed, "Kueue to handle a marker workload", PATIENCE, 0.15)

        self.submit(workload(blocker, self._marker, [pod_set({"cpu": MARKERS})]))
        wait_for(all, [blocker], has_quota)
        # They differ in size, as Kueue parks a workload untried and without a status if an equal one did not fit.
        for index, name in enumerate(small):
            millicores = 1 + (self._markers_made * MARKERS + index) % 1000
            self.submit(workload(name, self._marker, [pod_set({"cpu": f"{millicores}m"})]))
        wait_for(any, small, lambda obj: condition_of(obj, "QuotaReserved"))
        self.api.delete("Workload", blocker, self._marker)
        wait_for(all, small, has_quota)
        for name in small:
            self.api.delete("Workload", name, self._marker)

    def _lagging_queues(self, workloads):
        holders = Counter(obj["status"]["admission"]["clusterQueue"] for obj in workloads if has_quota(obj))
        return {
            name_of(queue)
            for queue in self.cluster.own("ClusterQueue")
            if not is_terminating(queue)  # an older Kueue no longer writes its status
            if dig(condition_of(queue, "Active"), "observedGeneration") != queue["metadata"]["generation"]
            or queue["status"].get("reservingWorkloads", 0) != holders[name_of(queue)]
        } - {self._marker}

    def _set_conditions(self, namespace, name, changes_for, **status):
        path = self.api.resource("Workload").path(namespace, name, "status")
        while True:
            obj = self.api.request("GET", path)
            conditions = {each["type"]: each for each in [*obj["status"]["conditions"], *changes_for(obj)]}
            patch = {
                "metadata": {"resourceVersion": obj["metadata"]["resourceVersion"]},
                "status": {"conditions": list(conditions.values()), **status},
            }
            try:
                return self.api.request("PATCH", path, patch)
            except ApiError as error:
                if error.status != 409:
                    raise


def released(obj):
    cause = condition_of(obj, "Evicted")
    return [
        condition(obj, "Requeued", cause["reason"] in ("Preempted", "NodeFailures"), cause["reason"], cause["message"]),
        condition(obj, "QuotaReserved", False, "Pending", cause["message"]),
        condition(obj, "Admitted", False, "NoReservation", "The workload has no reservation"),
    ]


def _decisions(workloads):
    return {uid_of(obj): (dig(obj, "status", "admission"), holds(obj, "Evicted"), has_quota(obj)) for obj in workloads}


def eviction_of(victim, workloads):
    eviction = {"namespace": namespace_of(victim), "victim": name_of(victim)}
    cause = condition_of(victim, "Evicted")
    if cause["reason"] != "Preempted":
        return {**eviction, "reason": cause["reason"]}
    preempted = condition_of(victim, "Preempted")
    uid = re.search(r"\(UID: ([^,]+),", preempted["message"])[1]
    preemptor = next(name_of(obj) for obj in workloads if uid_of(obj) == uid)
    return {**eviction, "reason": preempted["reason"], "preemptor": preemptor}
