"""The kinds of change. Each may first put work in its way, or clear the way, so that some do harm and some none."""

from __future__ import annotations

import copy
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random

from tests.live.hunt.mirror import Obj
from tests.live.hunt.scenario import (
    ANY_EFFECT,
    CLASSES,
    EVERYTHING,
    FOR_A_WHILE,
    FRAMEWORK_OF,
    GPU,
    MISSING_CLASS,
    NO_SCHEDULE,
    OUTSIDE,
    POOL,
    QUEUE,
    RACK,
    RACKS,
    TOPOLOGY,
    Scenario,
    Work,
    quota,
    random_cluster,
    random_preemption,
    random_team,
)

SECOND_CHANGE = 0.2
CROWD = 10


@dataclass
class Draft:
    rng: Random
    scenario: Scenario
    variables: Obj = field(default_factory=dict)
    layout: Obj = field(default_factory=dict)  # the new one

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def team(self) -> Obj:
        return self.rng.choice([team for team in self.layout["teams"] if team["name"] in self.scenario.team_names()])

    def work(self, namespace: str | None = None, kind: str | None = None, **fixed: object) -> None:
        self.scenario.add_work(self.rng, namespace or self.rng.choice(self.scenario.team_names()), kind, **fixed)

    def drop_work(self, field_name: str, value: object) -> None:
        kept = [work for work in self.scenario.work if getattr(work, field_name) != value]
        for index, work in enumerate(kept):
            work.name = f"{work.kind.lower()}-{index}"
        self.scenario.work = kept


def nothing(draft: Draft) -> None:
    """A second run."""


def defaults(draft: Draft) -> None:
    """site.yml taints the GPU nodes and turns the usual frameworks on."""
    draft.variables |= {"kueue_gpu_nodes_taints": None, "kueue_operator_frameworks": []}
    for flavor in draft.layout["flavors"]:
        flavor["tolerations"] = flavor["tolerations"] or [NO_SCHEDULE]


def taint(draft: Draft) -> None:
    rng = draft.rng
    key = rng.choice([GPU, GPU, "example.com/dedicated"])
    effect = rng.choices(["NoSchedule", "NoExecute", "PreferNoSchedule"], [4, 5, 1])[0]
    draft.variables["kueue_gpu_nodes_taints"] = [f"{key}=Exists:{effect}"]
    if effect == "NoExecute":
        draft.variables["kueue_gpu_nodes_allow_eviction"] = True
    if draft.chance(0.3):
        draft.variables["kueue_gpu_nodes_labels"] = {POOL: rng.choice(["big", "small"])}
    if draft.chance(0.7):
        for flavor in draft.layout["flavors"]:
            flavor["tolerations"] = [*flavor["tolerations"], {"key": key, "operator": "Exists", "effect": effect}]
    if draft.chance(0.5):
        for work in draft.scenario.work:
            work.tolerations = [rng.choice([EVERYTHING, {"key": key, "operator": "Exists"}])]
        if draft.chance(0.4):
            draft.work(OUTSIDE, queue=None, tolerations=rng.choice([[], [NO_SCHEDULE], [NO_SCHEDULE, FOR_A_WHILE]]))


def untaint(draft: Draft) -> None:
    draft.variables["kueue_gpu_nodes_remove_taints"] = [GPU]
    draft.variables["kueue_gpu_nodes_taints"] = []


def framework_on(draft: Draft) -> None:
    installation = draft.scenario.installation
    kind = draft.rng.choice(["Job", *FRAMEWORK_OF])
    off = ["Pod", "Deployment", "StatefulSet"] if kind == "Pod" else [FRAMEWORK_OF[kind]]
    installation.frameworks = [name for name in installation.frameworks if name not in off]
    installation.frameworks = installation.frameworks or ["Pod" if kind == "Job" else "BatchJob"]
    draft.variables["kueue_operator_frameworks"] = [FRAMEWORK_OF[kind]]
    if draft.chance(0.35):
        draft.drop_work("kind", kind)
    else:
        draft.work(kind=kind)


def framework_off(draft: Draft) -> None:
    draft.scenario.installation.frameworks = list(FRAMEWORK_OF.values())
    kind = draft.rng.choice(["Job", *FRAMEWORK_OF])
    off = ["Pod", "Deployment", "StatefulSet"] if kind == "Pod" else [FRAMEWORK_OF[kind]]
    draft.variables["kueue_operator_remove_frameworks"] = off
    draft.variables["kueue_operator_frameworks"] = ["Pod" if kind == "Job" else "BatchJob"]
    if draft.chance(0.35):
        draft.drop_work("kind", kind)
    else:
        draft.work(kind=kind)


def label_policy(draft: Draft) -> None:
    was, new = draft.rng.choices([("QueueName", "None"), ("None", "QueueName")], [3, 1])[0]
    draft.scenario.installation.label_policy = was
    draft.variables["kueue_operator_label_policy"] = new
    if draft.chance(0.35):
        draft.drop_work("queue", None)
    else:
        draft.work(queue=None)


def opt_in(draft: Draft) -> None:
    draft.work(OUTSIDE)
    if draft.chance(0.35):
        for work in draft.scenario.work:
            work.queue = None if work.namespace == OUTSIDE else work.queue
    if draft.chance(0.5):
        team = draft.team()
        team["namespaces"] = [team["name"], OUTSIDE]
    else:
        draft.layout["teams"].append(random_team(draft.rng, OUTSIDE, ["big"]))


def default_queue(draft: Draft) -> None:
    team = draft.team()
    metadata = {"name": "default", "namespace": team["name"]}
    queue = {"kind": "LocalQueue", "metadata": metadata, "spec": {"clusterQueue": f"{team['name']}-cq"}}
    draft.variables["kueue_manifests"] = [{"apiVersion": "kueue.x-k8s.io/v1beta2", **queue}]
    if draft.chance(0.75):
        draft.work(team["name"], queue=draft.rng.choice([None, None, None, "default"]))


def new_priority_class(draft: Draft) -> None:
    draft.layout["priority_classes"].append({"name": MISSING_CLASS, "value": draft.rng.choice([1, 5000, 5000])})
    if draft.chance(0.75):
        team = draft.rng.choice(draft.scenario.layout["teams"])
        draft.work(team["name"], "Job", queue=QUEUE, priority_class="low", gpus=2, pods=1)
        draft.work(team["name"], queue=QUEUE, priority_class=MISSING_CLASS, gpus=_gpus(team)["nominal"], pods=1)


def class_value(draft: Draft) -> None:
    changed = draft.rng.choice(draft.layout["priority_classes"][:3])
    old, changed["value"] = changed["value"], draft.rng.choice([1, 50, 500, 5000])
    # The rush is of a class that outranks more work than it did, if there is one.
    overtaking = (name for name, value in CLASSES.items() if changed["value"] < value < old)
    draft.scenario.rush = True
    draft.scenario.rush_class = changed["name"] if changed["value"] > old else next(overtaking, None)


def gang_scheduling(draft: Draft) -> None:
    was_on = draft.scenario.installation.gang_scheduling
    draft.variables["kueue_operator_gang_scheduling"] = draft.rng.choice(
        ["None" if was_on else "Parallel", "Sequential"]
    )
    if draft.chance(0.3):
        draft.work(kind="Job", never_ready=True)
    # Kueue mostly wins the race for a few Jobs, and loses it once it has more of them than workers.
    for _ in range(CROWD):
        draft.work(kind="Job", queue=QUEUE, gpus=0, pods=1, priority_class=None, never_ready=False)


def preemption_policy(draft: Draft) -> None:
    was_fair = draft.scenario.installation.fair_sharing
    draft.variables["kueue_operator_preemption_policy"] = "Classical" if was_fair else "FairSharing"
    draft.scenario.rush = True


def restart(draft: Draft) -> None:
    """A framework whose kind the cluster lacks changes nothing, but restarts Kueue."""
    draft.variables["kueue_operator_frameworks"] = ["PyTorchJob"]
    if draft.chance(0.3):
        draft.scenario.late.append("opt-in")


def quota_move(draft: Draft) -> None:
    giver, taker = (_gpus(team) for team in draft.rng.sample(draft.layout["teams"], 2))
    amount = min(draft.rng.randint(1, 3), giver["nominal"])
    way = draft.rng.choice(["move", "move", "raise", "cut"])
    giver["nominal"] -= amount * (way != "raise")
    taker["nominal"] += amount * (way != "cut")
    draft.scenario.rush = True


def queue_policy(draft: Draft) -> None:
    team = draft.team()
    way = draft.rng.choice(["preemption", "preemption", "strict", "limit", "stop"])
    if way == "strict":
        team["queueing_strategy"] = "StrictFIFO"
    elif way == "stop":
        team["stop_policy"] = draft.rng.choice(["Hold", "HoldAndDrain"])
    elif way == "limit" and "cohort" in team:
        _gpus(team)[draft.rng.choice(["borrowing_limit", "lending_limit"])] = 0
    else:
        team["preemption"] = random_preemption(draft.rng)
    draft.scenario.rush = True


def cohort(draft: Draft) -> None:
    team = draft.team()
    if "cohort" not in team:
        team["cohort"] = "shared"
    elif draft.chance(0.6):
        team["cohort"] = "apart"
    else:
        draft.layout["cohorts"] = [{"name": "shared", "quota": [quota("big", draft.rng.randint(0, 3))]}]
    draft.scenario.rush = True


def new_team(draft: Draft) -> None:
    team = random_team(draft.rng, "newcomers", ["big"])
    if draft.chance(0.4):
        team["quota"] = [quota("big", 0)]
    draft.layout["teams"].append(team)
    draft.scenario.rush = True


def pruned_team(draft: Draft) -> None:
    team = draft.team()
    draft.layout["teams"].remove(team)
    if any(one["metadata"]["namespace"] == team["name"] for one in draft.variables.get("kueue_manifests", ())):
        del draft.variables["kueue_manifests"]  # a LocalQueue of the pruned queue would be bad input
    draft.variables |= {"kueue_prune": True, "kueue_retire": draft.rng.choice(["hold", "drain"])}
    if draft.chance(0.5):
        draft.drop_work("namespace", team["name"])
    draft.scenario.rush = True


def flavor_labels(draft: Draft) -> None:
    flavor = draft.rng.choice(draft.layout["flavors"])
    same_nodes = {**flavor["node_labels"], f"{GPU}.present": "true"}
    flavor["node_labels"] = draft.rng.choice(
        [
            same_nodes,
            {f"{GPU}.present": "true"},
            {POOL: "big" if flavor["name"] == "small" else "small"},
            {POOL: "none"},
        ]
    )


def flavor_tolerations(draft: Draft) -> None:
    flavor = draft.rng.choice(draft.layout["flavors"])
    more = [*flavor["tolerations"], {"key": "example.com/spot", "operator": "Exists"}]
    flavor["tolerations"] = draft.rng.choice([[], [], [ANY_EFFECT], more])


def quota_in_racks(draft: Draft) -> None:
    _put_in_racks(draft)
    quota_move(draft)


def policy_in_racks(draft: Draft) -> None:
    _put_in_racks(draft)
    draft.rng.choice([queue_policy, cohort, preemption_policy, restart, class_value])(draft)


def taint_in_racks(draft: Draft) -> None:
    taint(draft)
    _put_in_racks(draft)


def new_topology(draft: Draft) -> None:
    """For a flavor under running work. Some nodes may lack a level's label."""
    draft.scenario.in_racks = True
    levels = ["example.com/row"] * draft.chance(0.25) + TOPOLOGY["levels"]
    draft.layout["topologies"] = [TOPOLOGY | {"levels": levels}]
    draft.layout["flavors"][0]["topology_name"] = TOPOLOGY["name"]


def lost_node(draft: Draft) -> None:
    scenario, rng = draft.scenario, draft.rng
    _put_in_racks(draft)
    urgent = Work("Job", rng.choice(scenario.team_names()), "urgent", QUEUE, rng.choice([2, 3, 4]), rng.choice([1, 2]))
    urgent.priority_class, urgent.topology = "high", ("required", RACK)
    scenario.what_if = rng.sample([rng.choice([name for name in RACKS if name != "gpu-3"]), urgent], 2)


def _put_in_racks(draft: Draft) -> None:
    """Gangs join the work, and quota outgrows the nodes. A flavor with a topology cannot be edited."""
    scenario, rng = draft.scenario, draft.rng
    scenario.in_racks, scenario.late = True, [event for event in scenario.late if event != "toleration"]
    scenario.installation.frameworks = list(dict.fromkeys([*scenario.installation.frameworks, "BatchJob"]))
    for flavor in scenario.layout["flavors"]:
        flavor["topology_name"] = TOPOLOGY["name"]
    draft.layout["flavors"] = copy.deepcopy(scenario.layout["flavors"])
    for layout in (scenario.layout, draft.layout):
        layout["topologies"] = [TOPOLOGY]
        for team in layout["teams"]:
            _gpus(team)["nominal"] += 2
    for _ in range(rng.randint(2, 4)):
        asked = rng.choice([("required", RACK), ("required", RACK), ("preferred", RACK), None])
        size = {"gpus": rng.choice([1, 2, 2, 3]), "pods": rng.choice([2, 2, 3])}
        draft.work(kind="Job", queue=QUEUE, priority_class=rng.choice(list(CLASSES)), topology=asked, **size)


def _gpus(team: Obj) -> Obj:
    return team["quota"][0]["resources"][GPU]


def _leave_inadmissible(draft: Draft) -> None:
    """Work that could preempt, but that Kueue set aside before its victim's queue began to borrow."""
    scenario = draft.scenario
    scenario.installation.frameworks = list(dict.fromkeys([*scenario.installation.frameworks, "BatchJob"]))
    scenario.installation.fair_sharing, scenario.work, scenario.late = False, [], []
    scenario.layout["teams"] = [
        {"name": name, "cohort": "shared", "quota": [quota("big", gpus)], "preemption": {}}
        for name, gpus in (("vision", 4), ("speech", 4), ("recsys", 0))
    ]
    scenario.layout["teams"][0]["preemption"] = {"reclaim_within_cohort": "LowerPriority"}
    for team, gpus, rank in (("speech", 4, "low"), ("recsys", 2, "high"), ("vision", 4, "mid"), ("speech", 1, "high")):
        draft.work(team, "Job", queue=QUEUE, gpus=gpus, pods=1, priority_class=rank, never_ready=False)


# Seeds take these in turn. Their number is prime, so that seeds at any even spacing meet them all.
KINDS: list[Callable[[Draft], None]] = [
    *(taint, framework_on, quota_move, label_policy, opt_in, new_priority_class, defaults, framework_off),
    *(default_queue, gang_scheduling, cohort, restart, taint, preemption_policy, new_team, flavor_labels),
    *(pruned_team, queue_policy, flavor_tolerations, class_value, quota_move, untaint, nothing),
    *(quota_in_racks, lost_node, taint_in_racks, new_topology, lost_node, policy_in_racks),
]
# These ask for nothing that another kind could contradict.
SECOND_KINDS = [quota_move, new_team, flavor_tolerations, new_priority_class, default_queue, label_policy, opt_in]


def scenario_of(seed: int) -> Scenario:
    rng = Random(seed)
    draft = Draft(rng, random_cluster(rng))
    scenario, kinds = draft.scenario, [KINDS[seed % len(KINDS)]]
    if draft.chance(0.08):
        _leave_inadmissible(draft)
    if draft.chance(SECOND_CHANGE) and kinds != [lost_node]:  # whose what-if takes the place of life
        kinds.insert(0, rng.choice([kind for kind in SECOND_KINDS if kind not in kinds]))
    draft.layout = copy.deepcopy(scenario.layout)
    for kind in kinds:
        kind(draft)
    for work in scenario.work:
        # Under gang scheduling it would be evicted again and again, and the cluster never be at rest.
        work.never_ready &= not scenario.installation.gang_scheduling
    unchanged = {"kueue_gpu_nodes_taints": [], "kueue_operator_frameworks": scenario.installation.frameworks}
    scenario.variables = unchanged | draft.variables | {"kueue_layout": draft.layout}
    scenario.changes = [kind.__name__ for kind in kinds]
    scenario.ending = [work.key for work in scenario.work if draft.chance(0.3)]
    return scenario
