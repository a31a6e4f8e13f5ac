"""Teams that run real Jobs on a layout, and what happens to those Jobs and to the quota at every revision.

floor = Floor(cluster, tmp_path, layout)
floor.submit("a", 2, 2, 4)
floor.rest()
floor.run("plan", kueue_layout=other, kueue_apply=True)
floor.finish("a-0")
assert floor.evicted == []
"""

import json
import time
from itertools import count

from tests.live.hunt.gpu_books import GpuBooks
from tests.live.hunt.kueue import NODE
from tests.live.hunt.manifests import OWNED, gpu_nodes, layout_objects, work_object
from tests.live.hunt.observing import condition, holds_quota, is_pending, is_running, last_words, work_name
from tests.live.hunt.scenario import GPU, Installation, Work
from tests.sandbox.objects import node
from tests.sandbox.runner import Ansible
from tests.sandbox.waiting import eventually

RECORD = "gpuops.kueue/gradual-move"
KINDS = ("ClusterQueue", "Cohort", "LocalQueue", "ResourceFlavor", "WorkloadPriorityClass")


class Floor:
    """Jobs are named team-number. Each has one pod, which asks for a CPU too. `strangers` are another owner's teams."""

    def __init__(self, cluster, folder, layout, strangers=(), fair_sharing=False):
        self.cluster, self.work, self.diary = cluster, {}, []
        self._api, self._mirror, self._numbers = cluster.client, cluster.mirror, count()
        self._ansible, self._began = Ansible(folder, cluster.kubeconfig), time.monotonic()
        cluster.reset()
        self._api.apply(node(NODE), *gpu_nodes(in_racks=False))
        self._api.apply(*cluster.kueue.objects(Installation(["BatchJob"], fair_sharing=fair_sharing)))
        eventually(lambda: any(condition(each, "Available") for each in self._mirror.of("Deployment")), "Kueue", 120)
        self.run("plan", kueue_layout=layout, kueue_apply=True)
        for obj in layout_objects({"priority_classes": [], "flavors": [], "teams": strangers}):
            obj["metadata"]["labels"] = obj["metadata"]["labels"] | dict.fromkeys(OWNED, "strangers")
            self._api.apply(obj)
        eventually(lambda: all(condition(each, "Active") for each in self._mirror.of("ClusterQueue", "LocalQueue")))
        self.count_from_here()
        cluster.watchers.append(self._watch)

    def count_from_here(self):
        self.evicted = []  # the names of Jobs
        self.most_quota, self.most_in_use = self.quota(), self._in_use()
        self._stopped_before, self.written_at = len(self.cluster.stopped), time.monotonic()

    @property
    def stopped(self):
        """The Jobs of which a running pod was told to stop."""
        return [work_name(pod) for pod in self.cluster.stopped[self._stopped_before :]]

    def run(self, playbook, fails=False, started=None, env=None, **variables):
        self.note(f"{playbook}.yml starts")
        run = self._ansible.playbook(f"playbooks/{playbook}.yml", variables, fails=None, started=started, env=env)
        self.note(f"{playbook}.yml ends with status {run.returncode}:\n{run.output}")
        assert fails in (None, bool(run.returncode)), run.output[-6000:]
        return run

    def submit(self, team, *sizes, priority_class=None):
        """Returns their names once Kueue has a Workload for each."""
        names = [f"{team}-{next(self._numbers)}" for _ in sizes]
        for name, gpus in zip(names, sizes, strict=True):
            self.work[name] = Work("Job", team, name, gpus=gpus, priority_class=priority_class)
            self.note(f"{name} is submitted: {gpus} GPUs, priority class {priority_class}")
            self._api.create(work_object(self.work[name]))
            eventually(lambda name=name: name in self._workloads(bool), f"the Workload of {name}", interval=0.02)
        return names

    def finish(self, *names):
        """Lets them succeed, and returns once their quota is free."""
        for pod in self._pods():
            if work_name(pod) in names:
                self.cluster.end_pod(pod, "Succeeded")
        eventually(lambda: set(names).isdisjoint(self.admitted()), f"the end of {names}")

    def end_all_work(self):
        for name in self.pending():
            self._api.delete("Job", name, self.work[name].namespace)
        eventually(lambda: not self.pending(), "the end of the backlog")
        eventually(lambda: self.running() == self.admitted(), "the pods of all admitted work")
        self.finish(*self.running())

    def rest(self):
        self.cluster.settle()

    def running(self, team=None):
        return self._of_team(team, set(map(work_name, self._pods())) & set(self.admitted()))

    def admitted(self, team=None):
        return self._of_team(team, self._workloads(holds_quota))

    def pending(self, team=None):
        return self._of_team(team, self._workloads(is_pending))

    def gpus(self, names):
        return sum(self.work[name].gpus for name in names)

    def quota(self):
        return GpuBooks(self._mirror).quota_by_flavor().total()

    def nominal(self):
        """By the name of each ClusterQueue, over all flavors."""
        accounts = GpuBooks(self._mirror).nominal
        return {name: sum(n for (queue, _), n in accounts.items() if queue == name) for name in self.queues()}

    def queues(self):
        return {each["metadata"]["name"]: each for each in self._mirror.of("ClusterQueue")}

    def paused(self):
        """The names of all that carry the record of a move."""
        return sorted(each["metadata"]["name"] for each in self._mirror.of(*KINDS) if has_record(each))

    def specs(self):
        """Read from the server. A priority class has its fields at the top."""
        return {
            (kind, obj["metadata"].get("namespace"), obj["metadata"]["name"]): {
                key: value for key, value in obj.items() if key not in ("metadata", "status")
            }
            for kind in KINDS
            for obj in self._api.list(kind)
        }

    def note(self, text):
        self.diary.append(f"{time.monotonic() - self._began:6.2f} {text}")

    def _of_team(self, team, names):
        return [name for name, work in list(self.work.items()) if name in names and team in (None, work.namespace)]

    def _workloads(self, fits):
        return {work_name(each) for each in self._mirror.of("Workload") if fits(each)}

    def _pods(self):
        return [pod for pod in self._mirror.of("Pod") if is_running(pod) and work_name(pod) in self.work]

    def _in_use(self):
        return max(GpuBooks(self._mirror).admitted.total(), self.gpus(map(work_name, self._pods())))

    def _watch(self, old, new):
        kind = (new or old)["kind"]
        if kind == "Workload" and old:
            self._watch_workload(old, new)
        elif kind in ("ClusterQueue", "Cohort") and _in_words(old) != _in_words(new):
            self.written_at = time.monotonic()
            self.note(f"{kind} {(new or old)['metadata']['name']}: {_in_words(new)}")
        self.most_quota, self.most_in_use = max(self.most_quota, self.quota()), max(self.most_in_use, self._in_use())

    def _watch_workload(self, old, new):
        name = work_name(old)
        if holds_quota(old) and not condition(old, "Evicted"):
            if new and condition(new, "Finished"):
                self.note(f"{name} has ended")
            elif not new or condition(new, "Evicted") or not holds_quota(new):
                self.evicted.append(name)
                self.note(f"{name} is EVICTED: {new and last_words(new)}")
        elif new and holds_quota(new) and not holds_quota(old):
            self.note(f"{name} is admitted")


def has_record(obj):
    return RECORD in obj["metadata"].get("annotations", {})


def record_of(obj):
    return json.loads(obj["metadata"].get("annotations", {}).get(RECORD, "{}"))


def gpu_entries(obj):
    groups = obj.get("spec", {}).get("resourceGroups", ())
    return [each for group in groups for one in group["flavors"] for each in one["resources"] if each["name"] == GPU]


def _in_words(holder):
    if not holder:
        return "gone"
    spec = holder.get("spec", {})
    return f"{gpu_entries(holder)} {spec.get('preemption')} stop={spec.get('stopPolicy')} record={has_record(holder)}"
