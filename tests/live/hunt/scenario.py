"""A random cluster with its work, as data."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from random import Random
from typing import Any

from tests.live.hunt.mirror import Obj

GPU = "nvidia.com/gpu"
OPTED_IN = {"kueue.openshift.io/managed": "true"}
QUEUE = "local-queue"
OUTSIDE = "legacy"  # a namespace that is no team's
MISSING_CLASS = "urgent"
BEYOND_ALL_QUOTA = 40
CLASSES = {"low": 10, "mid": 100, "high": 1000}
POOL = "example.com/pool"
POOLS = {"gpu-1": "big", "gpu-2": "big", "gpu-3": "small"}
RACK = "example.com/rack"
# With a topology there is one node more, and each is small, so that room runs out.
RACKS = {"gpu-1": "r1", "gpu-2": "r1", "gpu-3": "r1", "gpu-4": "r2"}
GPUS_IN_RACKS = 4
TOPOLOGY = {"name": "racks", "levels": [RACK, "kubernetes.io/hostname"]}
FRAMEWORK_OF = {"Job": "BatchJob", "Pod": "Pod", "Deployment": "Deployment", "StatefulSet": "StatefulSet"}

GPU_TAINT = {"key": GPU, "value": "Exists", "effect": "NoSchedule"}
ANY_EFFECT = {"key": GPU, "operator": "Exists"}
NO_SCHEDULE = {**ANY_EFFECT, "effect": "NoSchedule"}
FOR_A_WHILE = {**ANY_EFFECT, "effect": "NoExecute", "tolerationSeconds": 4}
EVERYTHING = {"operator": "Exists"}


@dataclass
class Installation:
    frameworks: list[str]
    helm: bool = False
    everywhere: bool = False  # it manages namespaces that have not opted in, as upstream's does by default
    label_policy: str = "QueueName"
    fair_sharing: bool = False
    gang_scheduling: bool = False


@dataclass
class Work:
    kind: str
    namespace: str
    name: str
    queue: str | None = QUEUE
    gpus: int = 1  # of each pod
    pods: int = 1
    priority_class: str | None = None
    tolerations: list[Obj] = field(default_factory=list)
    never_ready: bool = False
    topology: tuple[str, str] | None = None  # required or preferred, and the level

    @property
    def key(self) -> str:
        return f"{self.kind}/{self.namespace}/{self.name}"


@dataclass
class Scenario:
    installation: Installation
    layout: Obj
    work: list[Work] = field(default_factory=list)  # in the order of submission
    tainted: bool = False  # the GPU nodes have GPU_TAINT
    # What came only after the work had started: "taint", "toleration" (of the flavors), "opt-in" (of the first team).
    late: list[str] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)
    variables: Obj = field(default_factory=dict)  # of site.yml
    rush: bool = False  # in later life, every team submits all that it can get
    rush_class: str | None = None  # without one, the rush outranks all work
    ending: list[str] = field(default_factory=list)  # the work that ends first
    in_racks: bool = False  # the nodes are those of RACKS
    what_if: list[str | Work] = field(default_factory=list)  # a node to lose or a job to submit, in the place of life

    def team_names(self) -> list[str]:
        return [team["name"] for team in self.layout["teams"]]

    def add_work(self, rng: Random, namespace: str, kind: str | None = None, **fixed: Any) -> Work:
        kind = kind or rng.choices(list(FRAMEWORK_OF), [6, 1, 2, 1])[0]
        drawn = {
            "queue": rng.choices([QUEUE, None, "no-such-queue"], [5, 5, 0] if namespace == OUTSIDE else [22, 3, 1])[0],
            "gpus": rng.choices([0, 1, 2, 3], [1, 6, 4, 1])[0],
            "pods": rng.choice([1, 1, 2]) if kind in ("Job", "StatefulSet") else 1,
            "priority_class": rng.choices([None, *CLASSES, MISSING_CLASS], [8, 6, 4, 4, 1])[0],
            "tolerations": rng.choices(
                [[], [NO_SCHEDULE], [ANY_EFFECT], [EVERYTHING]], [2 if self.tainted else 6, 2, 1, 1]
            )[0],
            "never_ready": kind == "Job" and rng.random() < 0.05,
        }
        self.work.append(Work(kind, namespace, f"{kind.lower()}-{len(self.work)}", **drawn | fixed))
        return self.work[-1]


def chosen_seeds(default: str) -> list[int]:
    spans = [[int(end) for end in span.split("-")] for span in os.environ.get("KUEUE_HUNT_SEEDS", default).split(",")]
    return [seed for span in spans for seed in range(span[0], span[-1] + 1)]


def quota(flavor: str, gpus: int) -> Obj:
    return {"flavor": flavor, "resources": {"cpu": {"nominal": 100}, GPU: {"nominal": gpus}}}


def random_preemption(rng: Random) -> Obj:
    return {
        "reclaim_within_cohort": rng.choice(["Never", "LowerPriority", "Any"]),
        "within_cluster_queue": rng.choice(["Never", "LowerPriority"]),
    }


def random_team(rng: Random, name: str, flavors: list[str]) -> Obj:
    quotas = [quota(flavors[0], rng.randint(2, 5))]
    quotas += [quota(flavor, rng.randint(1, 2)) for flavor in flavors[1:] if rng.random() < 0.6]
    team = {"name": name, "quota": quotas, "preemption": random_preemption(rng)}
    return team | ({"cohort": "shared"} if rng.random() < 0.75 else {})


def random_cluster(rng: Random) -> Scenario:
    frameworks = ["BatchJob"] * (rng.random() < 0.9)
    if not frameworks or rng.random() < 0.75:
        frameworks += ["Pod", *(name for name in ("Deployment", "StatefulSet") if rng.random() < 0.7)]
    installation = Installation(
        frameworks,
        helm=rng.random() < 0.3,
        everywhere=rng.random() < 0.15,
        label_policy="None" if rng.random() < 0.1 else "QueueName",
        fair_sharing=rng.random() < 0.15,
        gang_scheduling=rng.random() < 0.1,
    )
    tainted, pools = rng.random() < 0.35, ["big", "small"][: rng.choice([1, 1, 2])]
    tolerations = rng.choice([[NO_SCHEDULE], [ANY_EFFECT], *([] if tainted else [[], []])])
    layout = {
        "flavors": [{"name": pool, "node_labels": {POOL: pool}, "tolerations": tolerations} for pool in pools],
        "priority_classes": [{"name": name, "value": value} for name, value in CLASSES.items()],
        "teams": [random_team(rng, name, pools) for name in ("vision", "speech", "recsys")[: rng.choice([2, 2, 3])]],
    }
    scenario = Scenario(installation, layout, tainted=tainted)
    scenario.late = [event for event in ("taint", "toleration", "opt-in") if rng.random() < 0.12]
    for _ in range(rng.randint(2, 6)):
        scenario.add_work(rng, OUTSIDE if rng.random() < 0.15 else rng.choice(scenario.team_names()))
    if rng.random() < 0.15:
        scenario.add_work(rng, rng.choice(scenario.team_names()), "Job", gpus=BEYOND_ALL_QUOTA, pods=1)
    return scenario
