"""Seeded random scenarios with Nodes and topology-aware flavors, in which room runs out before quota does."""

import copy

from plugins.module_utils._k8s.capacity import HOSTNAME_LABEL
from tests.live.manifests import kueue_object, pod_set, resource_group, team, workload
from tests.live.random_scenario import GPU, PRIORITIES, RandomScenario
from tests.sandbox.objects import manifest, namespace

POOL, BLOCK, RACK, DISK = (f"example.com/{name}" for name in ("pool", "block", "rack", "disk"))
LEVELS = (
    [RACK, HOSTNAME_LABEL],
    [RACK, HOSTNAME_LABEL],
    [BLOCK, RACK, HOSTNAME_LABEL],
    [BLOCK, RACK, HOSTNAME_LABEL],
    [HOSTNAME_LABEL],
    [BLOCK, RACK],
)
RACKS = ("r1", "r10", "r2")  # one name starts with another
REPAIR = {"key": "example.com/repair", "effect": "NoSchedule"}


class TopologyScenario(RandomScenario):
    # A change of one node wakes all that waits in the cluster, so all scenarios make theirs in the same steps.
    AFTER = ("work", "work", "nodes", "work", "change", "work", "work", "nodes", "work")

    def _add_objects(self, _has_cohort_kind):
        prefix, choose = self.prefix, self._random.choice
        self._levels, self._nodes, self._added = choose(LEVELS), {}, 0
        self._has_cpu = self._chance(0.6)
        arrangement = choose(["one", "one", "one", "two", "two", "overlapping", "plain"])
        self._pools = ["a", "b"] if arrangement == "two" else ["a"]
        self._models = ["a"] if arrangement == "one" else ["a", "b"]
        levels = [{"nodeLabel": level} for level in self._levels]
        self.objects = [kueue_object("Topology", prefix + "fabric", levels=levels), namespace(prefix + "system")]
        for name in self._models:
            spec = {
                "nodeLabels": {POOL: prefix + (name if name in self._pools else "a")},
                "topologyName": prefix + "fabric",
            }
            if (name, arrangement) == ("b", "plain"):
                spec = {"nodeLabels": {POOL: prefix + "elsewhere"}}
            elif self._chance(0.15):
                spec["tolerations"] = [{"key": REPAIR["key"], "operator": "Exists"}]
            self.objects.append(kueue_object("ResourceFlavor", prefix + name, **spec))
        self._add_nodes()
        self._cohorts = [prefix + "pool", prefix + "pool", prefix + "pool", prefix + "apart"]
        self._teams = [f"{prefix}team-{letter}" for letter in "abc"[: self._random.randint(1, 3)]]
        for name in self._teams:
            self.objects += team(name, **self._queue_spec())

    def _add_nodes(self):
        blocks = ["b1", "b2"][: self._random.randint(1, 2) if BLOCK in self._levels else 1]
        for pool, block in ((pool, block) for pool in self._pools for block in blocks):
            for rack in RACKS[
                : self._random.randint(1, 2 if len(blocks) * len(self._pools) > 1 else 3) + self._chance(0.5)
            ]:
                for _ in range(self._random.randint(1, 3)):
                    self.objects.append(self._node(pool, block, rack))
        for number, name in enumerate(self._random.sample(sorted(self._nodes), len(self._nodes) // 4)):
            requests = self._random.choice([{"cpu": "6"}, {"cpu": "14"}, {GPU: "1"}, {GPU: "2"}])
            container = {"name": "main", "image": "agent", "resources": {"requests": requests, "limits": requests}}
            spec = {"nodeName": name, "containers": [container]}
            self.objects.append(manifest("Pod", f"agent-{number}", self.prefix + "system", apiVersion="v1", spec=spec))

    def _node(self, pool, block, rack):
        self._added += 1
        name = f"{self.prefix}{pool}-{self._random.choice('xyz')}{self._added}"
        labels = {POOL: self.prefix + pool, BLOCK: block, RACK: rack, HOSTNAME_LABEL: name}
        labels[DISK] = self._random.choice(["ssd", "ssd", "hdd"])
        room = {"cpu": self._random.choice(["16", "32"]), GPU: self._random.choice(["2", "4", "4", "8"]), "pods": "110"}
        ready = {"type": "Ready", "status": str(not self._chance(0.04))}
        spec = {"taints": [REPAIR] * self._chance(0.08), "unschedulable": self._chance(0.04)}
        status = {"allocatable": room, "capacity": room, "conditions": [ready]}
        self._nodes[name] = manifest("Node", name, labels=labels, apiVersion="v1", spec=spec, status=status)
        return self._nodes[name]

    def _resource_groups(self):
        quotas = {}
        for model in self._random.sample(self._models, len(self._models)):
            quotas[self.prefix + model] = {
                GPU: self._quota(4, 28),
                **({"cpu": self._quota(30, 120)} if self._has_cpu else {}),
            }
        return [resource_group(quotas)]

    def submission(self):
        self._submitted += 1
        shape = self._random.choice(["one"] * 6 + ["sliced", "sliced", "group", "group", "two"])
        request = self._request()
        pod_sets = [self._pod_set("main", self._random.choice([1, 2, 2, 3, 4, 4, 6]), request)]
        if shape == "sliced":
            pod_sets = [self._sliced(request)]
        elif shape == "group":
            mode = self._random.choice(["required", "required", "preferred"])
            request = {mode: self._random.choice(self._levels), "podSetGroupName": "replica"}
            pod_sets = [
                self._pod_set("leader", 1, request),
                self._pod_set("workers", self._random.randint(1, 5), request),
            ]
        elif shape == "two":
            pod_sets.insert(0, self._pod_set("head", 1, self._random.choice([request, self._request()])))
        elif pod_sets[0]["count"] > 2 and self._chance(0.15):
            pod_sets[0]["minCount"] = 2
        obj = workload(
            f"w{self._submitted}", self._random.choice(self._teams), pod_sets, self._random.choice(PRIORITIES)
        )
        return {"op": "submit", "workload": obj}

    def _request(self):
        mode = self._random.choice(["required"] * 4 + ["preferred"] * 2 + ["unconstrained", "", ""])
        level = BLOCK if self._chance(0.03) else self._random.choice(self._levels)
        return {mode: True if mode == "unconstrained" else level} if mode else {}

    def _sliced(self, request):
        size, level = self._random.choice([2, 2, 3, 4]), self._random.choice(self._levels[-2:])
        slices = {"podSetSliceRequiredTopology": level, "podSetSliceSize": size}
        # Drawn in every release, so that a seed is otherwise the same scenario.
        if self._chance(0.6) and self._features.slices_nest and size == 4 and level != self._levels[-1]:
            layers = [{"topology": level, "size": 4}, {"topology": self._levels[-1], "size": 2}]
            slices = {"podsetSliceRequiredTopologyConstraints": layers}
        return self._pod_set("main", size * self._random.randint(1, 3), request | slices, gpus=[1, 1, 2])

    def _pod_set(self, name, count, request, gpus=(1, 1, 2, 2, 4)):
        requests = {GPU: self._random.choice(gpus)}
        if self._has_cpu:
            requests["cpu"] = self._random.choice(["1", "2", "4", "8"])
        if name in ("leader", "head") and self._has_cpu and self._chance(0.4):
            del requests[GPU]
        term = {"matchExpressions": [{"key": DISK, "operator": "NotIn", "values": ["hdd"]}]}
        required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}
        placed = self._random.choice(
            [{}] * 12
            + [{"nodeSelector": {DISK: "ssd"}}, {"affinity": {"nodeAffinity": required}}]
            + [{"tolerations": [{"key": REPAIR["key"], "operator": "Exists"}]}] * 2
        )
        return pod_set(requests, count, name, **placed) | ({"topologyRequest": request} if request else {})

    def nodes(self, in_use):
        """A step by the hardware. `in_use` lists the domains that running work is placed in."""
        used = [name for name in in_use if name in self._nodes]
        change = self._random.choice(["deleted"] * 3 + ["added", "added", "cordoned", "unready", "tainted", "repaired"])
        if change == "added" or len(self._nodes) < 2:
            added = self._node(self._random.choice(self._pools), "b1", self._random.choice(RACKS))
            return {"op": "apply", "change": "node-added", "objects": [added]}
        name = self._random.choice(used if used and self._chance(0.8) else sorted(self._nodes))
        if change == "deleted":
            del self._nodes[name]
            return {"op": "delete", "change": "node-deleted", "object": {"kind": "Node", "name": name}}
        node = self._nodes[name] = copy.deepcopy(self._nodes[name])
        node["metadata"]["labels"]["example.com/revision"] = f"v{self._random.randrange(10**6)}"
        node["spec"] = {"taints": [REPAIR] * (change == "tainted"), "unschedulable": change == "cordoned"}
        node["status"]["conditions"] = [{"type": "Ready", "status": str(change != "unready")}]
        return {"op": "apply", "change": f"node-{change}", "objects": [node]}
