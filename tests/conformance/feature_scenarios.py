"""Seeded scenarios for the features that need settings of Kueue's own, or an outside party."""

import copy

from plugins.module_utils._k8s.kinds import KUEUE_GROUP, condition_of, dig
from tests.live.manifests import LOCAL_QUEUE, kueue_object, pod_set, resource_group
from tests.live.random_scenario import GPU, RandomScenario
from tests.live.referee import has_quota, holds
from tests.sandbox.stand_in.world import name_of, namespace_of

MEMORY, CREDITS, FAST = "example.com/gpu-memory", "example.com/credits", "example.com/fast-gpu"
SMALL, LARGE = "nvidia.com/mig-1g.10gb", "nvidia.com/mig-3g.40gb"
SHARES, EACH = "example.com/vgpu", "example.com/vgpu-gigabytes"
LANES = "example.com/lanes"  # asked for in fractions
_LONG_AGO = "2026-01-01T00:00:00Z"


class FeatureScenario(RandomScenario):
    SETTINGS = {}  # noqa: RUF012
    MOVES = ("submit",) * 5 + ("work", "work", "change", "work", "work", "work", "change", "work", "work")
    SIDE_BY_SIDE = True

    def __init__(self, seed, prefix):
        super().__init__(seed, prefix, has_cohort_kind=True)

    def step(self, move, workloads):
        if move == "work":
            return self.work(sorted((namespace_of(obj), name_of(obj)) for obj in workloads if has_quota(obj)))
        if move == "outside":
            return self.outside(workloads) or self.submission()
        return self.change() if move == "change" else self.submission()

    def outside(self, workloads):
        """What somebody else writes into a Workload's status. Here nothing, so it only takes a snapshot."""
        return {"op": "snapshot"}


class Transformations(FeatureScenario):
    SETTINGS = {  # noqa: RUF012
        "resources": {
            "excludeResourcePrefixes": ["ignored.example.com/"],
            "transformations": [
                {"input": SMALL, "strategy": "Replace", "outputs": {MEMORY: "10G", CREDITS: "250m"}},
                {"input": LARGE, "strategy": "Replace", "outputs": {MEMORY: "40G", CREDITS: "1"}},
                {"input": GPU, "outputs": {CREDITS: "2"}},
                {"input": LANES, "strategy": "Replace", "outputs": {CREDITS: "2"}},
                {"input": EACH, "strategy": "Replace", "multiplyBy": SHARES, "outputs": {MEMORY: "1G"}},
                {"input": SHARES, "strategy": "Replace"},
                {"input": "ignored.example.com/nic", "outputs": {CREDITS: "100"}},
            ],
        }
    }

    def _resource_groups(self):
        virtual = {MEMORY: {"nominalQuota": f"{self._random.choice([40, 80, 160])}G"}, CREDITS: self._quota(6, 24)}
        return [*super()._resource_groups(), resource_group({self.prefix + "virtual": virtual})]

    def _add_objects(self, has_cohort_kind):
        super()._add_objects(has_cohort_kind)
        self.objects.insert(0, kueue_object("ResourceFlavor", self.prefix + "virtual"))

    def submission(self):
        step = super().submission()
        requests = step["workload"]["spec"]["podSets"][0]["template"]["spec"]["containers"][0]["resources"]["requests"]
        choices = [{}, {SMALL: "1"}, {SMALL: "3"}, {LARGE: "1"}, {SMALL: "1", LARGE: "1"}, {EACH: "8", SHARES: "2"}]
        if instead := self._random.choice([*choices, {EACH: "12"}]):
            del requests[GPU]
        requests.update(instead, **({"ignored.example.com/nic": "1"} if self._chance(0.2) else {}))
        requests.update({LANES: self._random.choice(["250m", "1500m"])} if self._chance(0.4) else {})
        return step


class Devices(FeatureScenario):
    SETTINGS = {  # noqa: RUF012
        "resources": {
            "deviceClassMappings": [{"name": GPU, "deviceClassNames": ["gpu.example.com", "fast.example.com"]}]
        }
    }
    _TEMPLATES = {  # noqa: RUF012
        "one": [{"exactly": {"deviceClassName": "gpu.example.com"}}],
        "two": [{"exactly": {"deviceClassName": "gpu.example.com", "count": 2}}],
        "mixed": [{"exactly": {"deviceClassName": name}} for name in ("gpu.example.com", "fast.example.com")],
        "unmapped": [{"exactly": {"deviceClassName": "other.example.com"}}],
        "all": [{"exactly": {"deviceClassName": "gpu.example.com", "allocationMode": "All"}}],
        "either": [{"firstAvailable": [{"name": "a", "deviceClassName": "gpu.example.com"}]}],
    }

    def _add_objects(self, has_cohort_kind):
        super()._add_objects(has_cohort_kind)
        self.objects += [
            {
                "apiVersion": "resource.k8s.io/v1",
                "kind": "ResourceClaimTemplate",
                "metadata": {"name": name, "namespace": team},
                "spec": {
                    "spec": {"devices": {"requests": [{"name": f"r{at}", **one} for at, one in enumerate(asked)]}}
                },
            }
            for team in self._teams
            for name, asked in self._TEMPLATES.items()
        ]
        fast = {"metadata": {"name": "fast.example.com"}, "spec": {"extendedResourceName": FAST}}
        self.objects.append({"apiVersion": "resource.k8s.io/v1", "kind": "DeviceClass", **fast})

    def submission(self):
        step = super().submission()
        pod = step["workload"]["spec"]["podSets"][0]["template"]["spec"]
        requests = pod["containers"][0]["resources"]["requests"]
        name = self._random.choice(
            [*self._TEMPLATES, *["one"] * 7, "two", "mixed", "missing", "shared", "", FAST, FAST]
        )
        if name == FAST:
            requests[FAST] = requests.pop(GPU)
        elif name:
            source = "resourceClaimName" if name == "shared" else "resourceClaimTemplateName"
            pod["resourceClaims"] = [{"name": "gpu", source: name}]
            if self._chance(0.8):
                del requests[GPU]
        return step


class Usage(FeatureScenario):
    """The half-life is long, so that the minutes which a scenario takes change no usage."""

    SETTINGS = {  # noqa: RUF012
        "admissionFairSharing": {
            "usageHalfLifeTime": "100h",
            "usageSamplingInterval": "20h",
            "resourceWeights": {"cpu": 0.1, GPU: 2},
        }
    }
    MOVES = ("submit",) * 9 + ("work", "work", "change", "work", "work", "outside", "work", "work", "work")
    _LOCAL_QUEUES = (LOCAL_QUEUE, "second", "third")

    def _add_objects(self, has_cohort_kind):
        super()._add_objects(has_cohort_kind)
        del self._teams[2:]  # the others only lend
        local = [self._local_queue(name, team) for team in self._teams for name in self._LOCAL_QUEUES]
        # Kueue takes over the usage in the status of a LocalQueue whose ClusterQueue comes after it.
        first = [obj for obj in self.objects if obj["kind"] not in ("LocalQueue", "ClusterQueue")]
        self.objects = [*first, *local, *(obj for obj in self.objects if obj["kind"] == "ClusterQueue")]

    def _local_queue(self, name, team):
        consumed = {GPU: f"{self._random.randint(1, 900)}m", "cpu": f"{self._random.randint(0, 2000)}m"}
        status = {"consumedResources": consumed, "lastUpdate": _LONG_AGO}
        queue = kueue_object("LocalQueue", name, team, clusterQueue=team, fairSharing={"weight": self._weight()})
        return queue | {"status": {"fairSharing": {"weightedShare": 0, "admissionFairSharingStatus": status}}}

    def _queue_spec(self):
        mode = "UsageBasedAdmissionFairSharing" if self._chance(0.85) else "NoAdmissionFairSharing"
        return super()._queue_spec() | {"admissionScope": {"admissionMode": mode}}

    def submission(self):
        step = super().submission()
        step["workload"]["spec"]["queueName"] = self._random.choice(self._LOCAL_QUEUES)
        return step

    def work(self, admitted):
        if admitted and self._chance(0.6):
            namespace, name = self._random.choice(admitted)
            return {"op": "finish", "object": {"kind": "Workload", "name": name, "namespace": namespace}}
        return self.submission()


class Checks(FeatureScenario):
    """Kueue's own provisioning controller runs, with no autoscaler. The script answers for the other checks."""

    SETTINGS = {"featureGates": {"MultiKueue": False}}  # noqa: RUF012
    MOVES = ("submit",) * 5 + ("outside", "work", "outside", "change", "work", "outside", "change", "work", "work")

    def _add_objects(self, has_cohort_kind):
        super()._add_objects(has_cohort_kind)
        config = self.prefix + "capacity"
        managed = self._random.choice([[GPU], [GPU], ["example.com/tpu"], []])
        parameters = {"apiGroup": KUEUE_GROUP, "kind": "ProvisioningRequestConfig", "name": config}
        active = {
            "type": "Active",
            "status": "True",
            "reason": "Active",
            "message": "",
            "lastTransitionTime": _LONG_AGO,
        }
        scripted = {"budget": "example.com/budget", "remote": f"{KUEUE_GROUP}/multikueue"}
        self.objects[:0] = [
            kueue_object(
                "ProvisioningRequestConfig", config, provisioningClassName="example.com", managedResources=managed
            ),
            kueue_object(
                "AdmissionCheck", config, controllerName=f"{KUEUE_GROUP}/provisioning-request", parameters=parameters
            ),
            *(
                kueue_object("AdmissionCheck", self.prefix + name, controllerName=controller)
                | {"status": {"conditions": [active]}}
                for name, controller in scripted.items()
            ),
        ]

    def _strategy(self):
        names = self._random.choice(
            [["capacity"], ["budget"], ["capacity", "budget"], ["remote"], ["remote", "budget"]]
        )
        checks = [{"name": self.prefix + name} for name in names]
        if "remote" not in names and self._chance(0.5):
            checks[0]["onFlavors"] = [self.prefix + self._random.choice(self._models)]
        return {"admissionChecks": checks}

    def _queue_spec(self):
        return super()._queue_spec() | ({"admissionChecksStrategy": self._strategy()} if self._chance(0.85) else {})

    def submission(self):
        step = super().submission()
        if self._has_cpu and self._chance(0.25):
            step["workload"]["spec"]["podSets"] = [pod_set({"cpu": 2})]
        for entry in step["workload"]["spec"]["podSets"]:  # Kueue makes a PodTemplate of it, which a server checks
            container = entry["template"]["spec"]["containers"][0]
            container["image"], container["resources"]["limits"] = "example", container["resources"]["requests"]
        return step

    def change(self):
        if self._chance(0.4):
            return super().change()
        index = self._random.choice([index for index, obj in enumerate(self.objects) if obj["kind"] == "ClusterQueue"])
        queue = self.objects[index] = copy.deepcopy(self.objects[index])
        queue["spec"].pop("admissionChecksStrategy", None)
        queue["spec"].update({"admissionChecksStrategy": self._strategy()} if self._chance(0.5) else {})
        return {"op": "apply", "objects": [queue]}

    def outside(self, workloads):
        open_checks = [
            (obj, at)
            for obj in sorted(filter(has_quota, workloads), key=name_of)
            for at, check in enumerate(dig(obj, "status", "admissionChecks") or ())
            if check["state"] == "Pending" and not check["name"].endswith("capacity")
        ]
        if not open_checks:
            return None
        obj, at = self._random.choice(open_checks)
        checks = copy.deepcopy(obj["status"]["admissionChecks"])
        checks[at]["state"] = self._random.choice(["Ready", "Ready", "Ready", "Retry", "Rejected"])
        if checks[at]["state"] == "Retry":
            checks[at] |= {"requeueAfterSeconds": 86400}
        return _written(obj, admissionChecks=checks)


class Blocking(FeatureScenario):
    SETTINGS = {"waitForPodsReady": {"timeout": "10h", "blockAdmission": True}}  # noqa: RUF012
    MOVES = (
        "submit",
        "outside",
        "submit",
        "submit",
        "outside",
        "work",
        "outside",
        "work",
        "outside",
        "work",
        "outside",
    )
    SIDE_BY_SIDE = False  # one unready workload holds up the whole cluster

    def _add_objects(self, has_cohort_kind):
        super()._add_objects(has_cohort_kind)
        del self._teams[2:]

    def outside(self, workloads):
        for obj in workloads:
            if has_quota(obj) and not holds(obj, "PodsReady"):
                ready = condition_of(obj, "Admitted") | {"type": "PodsReady", "reason": "Started", "message": ""}
                return _written(obj, conditions=[*obj["status"]["conditions"], ready])
        return None


def _written(obj, **status):
    target = {"kind": "Workload", "name": name_of(obj), "namespace": namespace_of(obj)}
    return {"op": "snapshot", "object": target, "status": status}


FAMILIES = {kind.__name__.lower(): kind for kind in (Transformations, Devices, Usage, Checks, Blocking)}
