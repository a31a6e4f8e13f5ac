"""Plays scenarios side by side on the cluster, and asks the collection what it would have foretold."""

import json
import time
from dataclasses import dataclass, field

from plugins.module_utils._kueue.api_versions import to_served
from plugins.module_utils._kueue.releases import features_of, version_numbers
from tests.live.facts import differences, domains_in_use, expect_of, undecided_victims
from tests.live.manifests import kueue_object
from tests.live.random_scenario import RandomScenario
from tests.live.referee import has_quota
from tests.live.retiring_scenario import RetiringScenario
from tests.live.topology_scenario import TopologyScenario
from tests.sandbox.stand_in.world import name_of, namespace_of

# The steps before the snapshot make running work.
BEFORE = ("submit",) * 5
FAMILIES = {"live": RandomScenario, "retiring": RetiringScenario, "topology": TopologyScenario}
HARDWARE = ("Node", "Pod")
NODE_DELAY = 3  # seconds, in which Kueue gathers the changes of nodes and then retries


@dataclass
class Trial:
    scenario: RandomScenario
    steps: list = field(default_factory=list)
    workloads: list = field(default_factory=list)
    impacts: dict = field(default_factory=dict)
    outcomes: list = field(default_factory=list)
    plan_errors: list = field(default_factory=list)
    cut_short: str = ""

    @property
    def predicted_steps(self):
        return self.steps[len(BEFORE) + 1 :]

    @property
    def admitted(self):
        return sorted((namespace_of(obj), name_of(obj)) for obj in self.workloads if has_quota(obj))

    def first_disagreement(self):
        """The number of the step, and what differs. A change is judged twice: in the what-if, and by its own plan."""
        prefix = self.scenario.prefix
        for offset, step in enumerate(self.predicted_steps):
            index = len(BEFORE) + 1 + offset
            if offset >= len(self.outcomes):
                return index, ["the plan has no outcome for this step", *self.plan_errors]
            found = differences(self.outcomes[offset], prefix, self.steps[len(BEFORE)]["expect"], step["expect"])
            if index in self.impacts:
                impact = differences(self.impacts[index], prefix, self.steps[index - 1]["expect"], step["expect"])
                found += [f"impact: {each}" for each in impact]
            if found:
                return index, [each.replace(prefix, "") for each in found]
        return None

    def foresaw_the_race(self):
        """Kueue left a loop that was foretold, or evicted more during a drain, and the plan had named every victim."""
        index, _how = self.first_disagreement()
        outcomes = self.outcomes[index - len(BEFORE) - 1 :]
        if not (outcome := self.impacts.get(index) or next(iter(outcomes), None)):
            return False
        risks = [one for one in outcome["findings"] if one["code"] in ("eviction-loop", "evicts-running-work")]
        foretold = {one["victim"].rpartition("/")[2] for one in outcome["evictions"]}
        named = foretold | {key.rpartition("/")[2] for risk in risks for key in risk["workloads"]}
        victims = {one["victim"] for one in self.steps[index]["expect"]["evictions"]}
        return victims <= named and (victims > foretold or any(one["code"] == "eviction-loop" for one in risks))

    def recorded_steps(self):
        return json.loads(json.dumps(self.steps).replace(self.scenario.prefix, ""))


def play(cluster, referee, seeds, family, last_step=None):
    """Returns the trials, and the plans' description of the cluster."""
    kind, features = FAMILIES[family], features_of(version_numbers(cluster.plan()["cluster"]["kueue_version"]))
    trials = [Trial(kind(seed, f"{cluster.prefix}{seed}-", "Cohort" in cluster.served, features)) for seed in seeds]
    plan = _take(cluster, referee, trials, lambda trial: {"op": "apply", "objects": trial.scenario.objects})
    moves = {
        "submit": lambda trial: trial.scenario.submission(),
        "change": lambda trial: trial.scenario.change(),
        "nodes": lambda trial: trial.scenario.nodes(domains_in_use(trial.workloads)),
        "move": lambda trial: trial.scenario.move(),
        "retire": lambda trial: trial.scenario.retire(trial.admitted),
        "work": lambda trial: trial.scenario.work(trial.admitted),
    }
    for move in BEFORE:
        _take(cluster, referee, trials, moves[move])
    snapshot = cluster.snapshot()
    for move in kind.AFTER[: last_step and last_step - len(BEFORE)]:
        _take(cluster, referee, trials, moves[move])
    _predict(cluster, snapshot, [trial for trial in trials if trial.predicted_steps])
    return trials, plan["cluster"]


def _take(cluster, referee, trials, move):
    """One step of every scenario. Changes of configuration go through the collection."""
    taken = [(trial, _in_served_version(cluster, move(trial))) for trial in trials if not trial.cut_short]
    objects = [obj for _, step in taken for obj in step.get("objects", [])]
    written = [obj for obj in objects if obj["kind"] not in HARDWARE]
    plan = cluster.apply(manifests=[cluster.save(written)]) if written else None
    for obj in objects:
        if obj["kind"] in HARDWARE:
            cluster.put(obj)
    for _, step in taken:
        if step["op"] == "submit":
            referee.submit(step["workload"])
        elif step["op"] == "finish":
            referee.finish(step["object"]["namespace"], step["object"]["name"])
        elif step["op"] == "delete":
            cluster.api.delete(step["object"]["kind"], step["object"]["name"], step["object"].get("namespace"))
    if any(step.get("change", "").startswith("node-") for _, step in taken):
        time.sleep(NODE_DELAY)
    all_evictions = referee.settle()
    all_workloads, all_queues = referee.workloads(), cluster.own("ClusterQueue")
    for trial, step in taken:
        prefix = trial.scenario.prefix
        workloads = [obj for obj in all_workloads if namespace_of(obj).startswith(prefix)]
        evictions = [each for each in all_evictions if each["namespace"].startswith(prefix)]
        is_restless = any(name.startswith(prefix) for name in referee.restless)
        if is_restless or any("loop" in each for each in evictions):
            trial.cut_short = "a queue never came to rest" if is_restless else "eviction loop"
            for obj in workloads:
                cluster.api.delete("Workload", name_of(obj), namespace_of(obj))
        elif len(trial.steps) > len(BEFORE) and undecided_victims(trial.workloads, evictions):
            trial.cut_short = "a UID chose the victim"
        else:
            if plan:
                trial.impacts[len(trial.steps)] = plan["impact"]
            queues = [queue for queue in all_queues if name_of(queue).startswith(prefix)]
            trial.steps.append({**step, "expect": expect_of(workloads, queues, evictions)})
            trial.workloads = workloads
    return plan


def _in_served_version(cluster, step):
    if step["op"] == "submit":
        return {**step, "workload": {**step["workload"], "apiVersion": cluster.api_version}}
    if step["op"] == "apply":
        return {**step, "objects": [to_served(obj, cluster.api_version) for obj in step["objects"]]}
    return step


def _predict(cluster, snapshot, trials):
    """The plan sees the snapshot and the steps, and nothing of what followed."""
    tasks = []
    for trial in trials:
        what_if = [{"name": "scenario", "steps": [_what_if_step(cluster, step) for step in trial.predicted_steps]}]
        tasks.append({**cluster.plan_task(snapshot=[str(snapshot)], what_if=what_if), "ignore_errors": True})
    for trial, result in zip(trials, cluster.ansible.tasks(tasks).results("quota_plan"), strict=True):
        scenarios = result.get("plan", {}).get("what_if")
        trial.outcomes = scenarios[0]["steps"] if scenarios else []
        trial.plan_errors = [result["msg"]] if "msg" in result else []


def _what_if_step(cluster, step):
    if step["op"] in ("apply", "submit"):
        return {step["op"]: step.get("objects") or step["workload"]}
    if step["object"]["kind"] != "Workload":
        return {"delete": [step["object"]]}
    name, namespace = step["object"]["name"], step["object"]["namespace"]
    if step["op"] == "finish":
        return {"finish": f"Workload/{namespace}/{name}"}
    return {"delete": [{**kueue_object("Workload", name, namespace), "apiVersion": cluster.api_version}]}
