"""Seeded random scenarios: a cohort tree, then submissions, completions and changes of configuration."""

import copy
import random

from tests.live.manifests import kueue_object, pod_set, resource_group, team, workload

GPU, MODEL = "nvidia.com/gpu", "nvidia.com/gpu.product"
PRIORITIES = (0, 100, 100, 500, 1000)


class RandomScenario:
    """All its names start with `prefix`, and it shares no cohort or flavor, so that many can run side by side."""

    # The steps after the snapshot, which are predicted.
    AFTER = ("work", "work", "work", "change", "work", "work", "change", "work", "work")

    def __init__(self, seed, prefix, has_cohort_kind, features):
        self.seed, self.prefix, self._features = seed, prefix, features
        self._random = random.Random(seed)
        self._submitted = 0
        self._add_objects(has_cohort_kind)

    def _add_objects(self, has_cohort_kind):
        prefix = self.prefix
        self._models = ["a100", "t4"][: self._random.choice([1, 1, 2])]
        self._has_cpu = self._chance(0.5)
        self.objects = [kueue_object("ResourceFlavor", prefix + "plain")]
        for model in self._models:
            self.objects.append(kueue_object("ResourceFlavor", prefix + model, nodeLabels={MODEL: model}))
        self._cohorts = self._add_tree() if has_cohort_kind and self._chance(0.5) else [prefix + "pool"]
        self._teams = [f"{prefix}team-{letter}" for letter in "abcd"[: self._random.randint(2, 4)]]
        for name in self._teams:
            self.objects += team(name, **self._queue_spec())

    def _chance(self, probability):
        return self._random.random() < probability

    def _add_tree(self):
        root, *branches = names = [self.prefix + name for name in ("root", "east", "west")]
        shared = {self.prefix + self._models[0]: {GPU: {"nominalQuota": str(self._random.randint(0, 4))}}}
        self.objects.append(kueue_object("Cohort", root, resourceGroups=[resource_group(shared)]))
        for name in branches:
            spec = {"parentName": root, "fairSharing": {"weight": self._weight()}}
            if self._chance(0.5):
                spec["resourceGroups"] = [resource_group({self.prefix + self._models[0]: {GPU: self._quota(0, 2)}})]
            self.objects.append(kueue_object("Cohort", name, **spec))
        return [*names, *branches]

    def _weight(self):
        return self._random.choice(["1", "1", "2", "3", "500m"])

    def _quota(self, least, most):
        nominal = self._random.randint(least, most)
        quota = {"nominalQuota": str(nominal)}
        if self._chance(0.25):
            quota["borrowingLimit"] = str(self._random.randint(0, most))
        if self._chance(0.2):
            quota["lendingLimit"] = str(self._random.randint(0, nominal))
        return quota

    def _resource_groups(self):
        models = self._random.sample(self._models, len(self._models))
        groups = [resource_group({self.prefix + model: {GPU: self._quota(0, 6 // len(models))} for model in models})]
        if self._has_cpu:
            groups.append(resource_group({self.prefix + "plain": {"cpu": self._quota(4, 16)}}))
        return groups

    def _preemption(self):
        choose = self._random.choice
        policies = {
            "withinClusterQueue": choose(["Never", "LowerPriority", "LowerPriority", "LowerOrNewerEqualPriority"]),
            "reclaimWithinCohort": choose(["Never", "LowerPriority", "Any", "Any"]),
        }
        if policies["reclaimWithinCohort"] != "Never" and self._chance(0.4):
            threshold = {"maxPriorityThreshold": 100} if self._chance(0.5) else {}
            policies["borrowWithinCohort"] = {"policy": "LowerPriority", **threshold}
        return policies

    def _queue_spec(self):
        spec = {
            "cohortName": self._random.choice(self._cohorts),
            "resourceGroups": self._resource_groups(),
            "preemption": self._preemption(),
            "fairSharing": {"weight": self._weight()},
        }
        if self._chance(0.15):
            spec["queueingStrategy"] = "StrictFIFO"
        if len(self._models) > 1 and self._chance(0.6):
            ways = ["MayStopSearch", "TryNextFlavor"]
            spec["flavorFungibility"] = {
                when: self._random.choice(ways) for when in ("whenCanBorrow", "whenCanPreempt")
            }
        return spec

    def submission(self):
        self._submitted += 1
        requests = {GPU: self._random.choice([1, 1, 2])}
        if self._has_cpu:
            requests["cpu"] = self._random.choice(["500m", "1", "2", "4"])
        pinned = {"nodeSelector": {MODEL: self._random.choice(self._models)}} if self._chance(0.15) else {}
        pod_sets = [pod_set(requests, self._random.choice([1, 1, 2, 2, 3]), **pinned)]
        if self._has_cpu and self._chance(0.2):
            pod_sets.append(pod_set({"cpu": 1}, name="head"))
        priority = self._random.choice(PRIORITIES)
        obj = workload(f"w{self._submitted}", self._random.choice(self._teams), pod_sets, priority)
        return {"op": "submit", "workload": obj}

    def work(self, admitted):
        """A step by the users. `admitted` lists the running workloads as (namespace, name)."""
        if not admitted or self._chance(0.78):
            return self.submission()
        namespace, name = self._random.choice(admitted)
        target = {"kind": "Workload", "name": name, "namespace": namespace}
        return {"op": self._random.choice(["finish", "finish", "delete"]), "object": target}

    def change(self, kind=None):
        """A step by the administrator: one ClusterQueue is replaced."""
        index = self._random.choice([index for index, obj in enumerate(self.objects) if obj["kind"] == "ClusterQueue"])
        queue = self.objects[index] = copy.deepcopy(self.objects[index])
        change = kind or self._random.choice(
            ["quota", "quota", "quota", "preemption", "preemption", "cohort", "weight", "stop"]
        )
        # Drained workloads race each other when they return, so a drain is never lifted.
        stops = ["Hold", "HoldAndDrain"] if "stopPolicy" not in queue["spec"] else ["HoldAndDrain"]
        queue["spec"].update(
            {
                "quota": {"resourceGroups": self._resource_groups()},
                "preemption": {"preemption": self._preemption()},
                "cohort": {"cohortName": self._random.choice([*self._cohorts, self.prefix + "apart"])},
                "weight": {"fairSharing": {"weight": self._weight()}},
                "stop": {"stopPolicy": self._random.choice(stops)},
            }[change]
        )
        return {"op": "apply", "change": change, "objects": [queue]}
