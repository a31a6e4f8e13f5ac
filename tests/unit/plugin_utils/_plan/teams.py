"""Teams that share GPUs, and a cluster of them that lives: the model stands in for Kueue."""

import random
from datetime import datetime, timezone

from plugins.module_utils._k8s.change import Change
from plugins.module_utils._k8s.kinds import ref_of
from plugins.module_utils._kueue.quotas import QUOTA_KINDS, nominal_of
from plugins.plugin_utils._inputs.files.locating import Files
from plugins.plugin_utils._inputs.installation import installations_of
from plugins.plugin_utils._inputs.snapshots import load_snapshot
from plugins.plugin_utils._plan.impact import left_alone
from plugins.plugin_utils._plan.rehearsal import as_stored, world_of
from tests.unit.plugin_utils._plan.planning import plan_of, running, waiting

GPU, FLAVOR = "nvidia.com/gpu", "h100"
KEY = (FLAVOR, GPU)
RECLAIMS = {"reclaim_within_cohort": "Any"}
BEGINNING = 1_800_000_000
AT = "2027-02-01T00:00:00Z"  # later than anything that happens here


def team(name, gpus, cohort="gpus", preemption=RECLAIMS, cpu=None, **fields):
    resources = {GPU: gpus} | ({} if cpu is None else {"cpu": cpu})
    entry = {"name": name, "cohort": cohort, "preemption": preemption, **fields}
    return {key: one for key, one in entry.items() if one} | {"quota": [{"flavor": FLAVOR, "resources": resources}]}


def layout(*teams, **sections):
    return {"flavors": [{"name": FLAVOR}], "teams": list(teams), **sections}


def key(name):
    return f"Workload/{name.partition('-')[0]}/{name}"


class Cluster:
    """Workloads are named team-number. An hour passes with each thing that happens."""

    def __init__(self, first, others=(), **scheduler):
        self.scheduler, self.objects, self.work, self.evicted, self._clock = scheduler, {}, {}, [], BEGINNING
        self.most_quota, self.most_used, self._ended = 0, 0, ()
        self.put(*others)
        self.write(self.plan(first).writes)

    def snapshot(self):
        return [*self.objects.values(), *(self._workload(name) for name in self.work)]

    def plan(self, wanted=None, **options):
        """The settings are those that the cluster has already."""
        return plan_of(self.snapshot(), layout=wanted, scheduler=self.scheduler, settled_on=True, **options)

    def put(self, *objects):
        self.objects.update({ref_of(obj): obj for obj in objects})

    def write(self, writes):
        """Kueue acts after every one."""
        for write in writes:
            ref = ref_of(write["object"])
            if write["action"] == "delete":
                del self.objects[ref]
            else:
                self.put(as_stored(Change(write["action"], ref, self.objects.get(ref), write["object"])).obj)
            self._settle()
            self.most_quota = max(self.most_quota, self.quota())

    def submit(self, team_name, *sizes, priority=0, **requests):
        for gpus in sizes:
            number = sum(name.startswith(f"{team_name}-") for name in self.work) + self._ended.count(team_name)
            entry = {"requests": {GPU: gpus, **requests}, "priority": priority, "made": self._tick(), "since": None}
            self.work[f"{team_name}-{number}"] = entry
            self._settle()

    def finish(self, *names):
        for name in names:
            del self.work[name]
            self._ended += (name.partition("-")[0],)
            self._settle()

    def running(self, team_name=""):
        return [name for name, one in self.work.items() if one["since"] and name.startswith(team_name)]

    def used(self, team_name=""):
        return sum(self.work[name]["requests"][GPU] for name in self.running(team_name))

    def quota(self):
        return sum(nominal_of(obj).get(KEY, 0) for ref, obj in self.objects.items() if ref.kind in QUOTA_KINDS)

    def queue(self, team_name):
        return next(obj for ref, obj in self.objects.items() if ref.name == f"{team_name}-cq")

    def _tick(self):
        self._clock += 3600
        return datetime.fromtimestamp(self._clock, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")

    def _workload(self, name):
        one, team_name = self.work[name], name.partition("-")[0]
        shape = {"requests": one["requests"], "priority": one["priority"]}
        obj = (
            running(name, "local-queue", on=one["on"], **shape)
            if one["since"]
            else waiting(name, "local-queue", **shape)
        )
        obj["metadata"] |= {"namespace": team_name, "creationTimestamp": one["made"]}
        if one["since"]:
            obj["status"]["admission"]["clusterQueue"] = f"{team_name}-cq"
            for condition in obj["status"]["conditions"]:
                condition["lastTransitionTime"] = one["since"]
        return obj

    def _settle(self):
        if not self.work:
            return
        snapshot = load_snapshot(self.snapshot(), Files())[0]
        world = left_alone(world_of(snapshot, installations_of(snapshot, self.scheduler)[1]))
        self.evicted += [eviction.victim for eviction in world.evictions]
        for name, one in self.work.items():
            admission = world.workloads[key(name)].admission
            if admission is None:
                one["since"] = None
            elif not one["since"] or key(name) in world.victims:
                one |= {"since": self._tick(), "on": admission.pod_sets[0].flavors[GPU]}
        self.most_used = max(self.most_used, self.used())


def random_cluster(seed, most_teams=4, most_gpus=6, is_split=False):
    """A busy cluster with its layout: one cohort, a tree or two apart, mixed policies and limits, classical or fair."""
    draw = random.Random(seed)
    is_tree = draw.random() < 0.3 and not is_split

    def drawn(name):
        preemption = {
            "reclaim_within_cohort": draw.choice(["Any", "Any", "Any", "LowerPriority", "Never"]),
            "within_cluster_queue": draw.choice(["Never", "Never", "LowerPriority"]),
        }
        gpus = draw.randint(0, most_gpus)
        limits = draw.choice([{}, {}, {}, {"borrowing_limit": 2}, {"lending_limit": gpus // 2}])
        cohort = draw.choice(["left", "right"]) if is_tree or is_split else "gpus"
        return team(name, {"nominal": gpus, **limits}, cohort, preemption)

    names = "abcdefgh"[: draw.randint(2, most_teams)]
    cohorts = [{"name": name, "parent": "gpus"} for name in ("left", "right") if is_tree]
    first = layout(*map(drawn, names), cohorts=cohorts)
    cluster = Cluster(first, preemption_policy=draw.choice(["Classical", "Classical", "FairSharing"]))
    for _job in range(draw.randint(2, 4) * len(names)):
        cluster.submit(draw.choice(names), draw.choice([1, 1, 2, 2, 3, 4]), priority=draw.choice([0, 0, 0, 10]))
    cluster.evicted.clear()
    return cluster, first, draw


def with_gpus(first, amounts):
    """The layout of a random cluster with these nominal quotas, in the order of its teams."""

    def changed(entry, gpus):
        quota = entry["quota"][0]["resources"][GPU] | {"nominal": gpus}
        quota |= {"lending_limit": min(gpus, quota["lending_limit"])} if "lending_limit" in quota else {}
        return entry | {"quota": [{"flavor": FLAVOR, "resources": {GPU: quota}}]}

    return first | {"teams": [changed(*pair) for pair in zip(first["teams"], amounts, strict=True)]}


def gpus_of(first):
    return [entry["quota"][0]["resources"][GPU]["nominal"] for entry in first["teams"]]
