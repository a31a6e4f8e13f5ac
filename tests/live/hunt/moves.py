"""A seeded move of quota among busy teams, as data. Team a gives, b takes, and c and d are the third queues."""

import copy
from dataclasses import dataclass, field
from random import Random

from tests.live.hunt.scenario import CLASSES, GPU, POOL, quota

FLAVOR = "big"
FIRST_WRITE, CUT, WAIT = "after the first write", "after the cut", "while it waits"
# Seed 0 is fixed. The others take the shapes in turn, and these three tables go round with every twenty.
SHAPES = (
    "flat",
    "tree",
    "fair sharing",
    "idle third",
    "borrowing third",
    "backlogged third",
    "another owner",
    "no common cohort",
    "priorities",
    "fair tree",
)
KILLS = {1: FIRST_WRITE, 2: CUT, 3: WAIT, 7: WAIT, 8: CUT, 11: WAIT, 14: FIRST_WRITE, 17: CUT, 18: WAIT, 19: WAIT}
PUT_BACK = (11, 18)
BUSY_ROLLBACK = (0, 2, 6, 8, 9, 13)


@dataclass
class Move:
    shape: str
    old: dict
    gains: dict  # GPUs by team
    jobs: list  # team, GPUs and priority class, in the order of submission
    sizes: tuple = (1, 1, 2)
    modest: tuple = ()  # the teams that submit only within their own quota
    strangers: list = field(default_factory=list)
    kill: str = ""
    put_back: bool = False
    busy_rollback: bool = False

    @property
    def new(self):
        new = copy.deepcopy(self.old)
        for each in new["teams"]:
            gpu_quota(each)["nominal"] += self.gains.get(each["name"], 0)
        return new

    @property
    def teams(self):
        return [each["name"] for each in (*self.old["teams"], *self.strangers)]

    def __str__(self):
        old, new = ("/".join(str(gpu_quota(each)["nominal"]) for each in one["teams"]) for one in (self.old, self.new))
        return f"{self.shape}, {old} to {new}"


def team(name, gpus, cohort="gpus", reclaims="Any", within="Never"):
    preemption = {"reclaim_within_cohort": reclaims, "within_cluster_queue": within}
    entry = {"name": name, "quota": [quota(FLAVOR, gpus)], "preemption": preemption}
    return entry | ({"cohort": cohort} if cohort else {})


def layout(*teams, **sections):
    classes = [{"name": name, "value": value} for name, value in CLASSES.items()]
    flavors = [{"name": FLAVOR, "node_labels": {POOL: FLAVOR}}]
    return {"flavors": flavors, "priority_classes": classes, "teams": list(teams), **sections}


def gpu_quota(entry):
    return entry["quota"][0]["resources"][GPU]


def move_of(seed):
    move = _drawn(Random(seed), SHAPES[(seed - 1) % len(SHAPES)], KILLS.get(seed % 20, "")) if seed else _first()
    move.put_back, move.busy_rollback = seed % 20 in PUT_BACK, seed % 20 in BUSY_ROLLBACK
    return move


def _first():
    """Kueue orders work by whole seconds, so only a backlog of one size takes the same quota in every run."""
    jobs = [(name, gpus, "low") for sizes in ((2, 2, 2, 1, 1), (2, 2, 2, 2)) for name in "ab" for gpus in sizes]
    return Move("flat", layout(team("a", 8), team("b", 8)), {"a": -6, "b": 6}, jobs)


def _drawn(rng, shape, kill):
    # With the pauses half written, jobs of mixed sizes are evicted as work ends, as they are with no move at all.
    sizes = (1,) if kill == FIRST_WRITE else rng.choice([(1, 1, 2), (1, 2, 2), (1, 2, 3)])
    has_third = "third" in shape or "tree" in shape
    names = {"another owner": "ab", "borrowing third": "abcd"}.get(shape) or "abcd"[: rng.randint(2 + has_third, 4)]
    gpus = {name: rng.randint(5, 7) if name == "a" else rng.randint(3, 4) for name in names}
    cohorts, sections = dict.fromkeys(names, "gpus"), {}
    if "tree" in shape:
        cohorts = {"a": "left", "b": "right"} | {name: rng.choice(["left", "right"]) for name in names[2:]}
        own = {"name": "gpus", "quota": [quota(FLAVOR, rng.randint(0, 2))]}
        sections["cohorts"] = [own, {"name": "left", "parent": "gpus"}, {"name": "right", "parent": "gpus"}]
    elif shape == "no common cohort":
        cohorts |= {"a": "gpus" if names[2:] else None, "b": rng.choice([None, "apart"])}
    within = "LowerPriority" if shape == "priorities" else "Never"
    teams = [team(name, gpus[name], cohorts[name], "Any" if cohorts[name] else "Never", within) for name in names]

    given = rng.randint(3, 4)
    gains = {"a": -given, "b": given}
    if "d" in names:  # it gives or takes too
        gains["d"] = rng.choice([-1, 0, 1])
        gains["b"] -= gains["d"]
    move = Move(shape, layout(*teams, **sections), gains, [], sizes, kill=kill)

    used, eager = dict(gpus), [name for name in names if name != "c" or shape == "backlogged third"]
    if shape == "idle third":
        used["c"], move.modest = 0, ("c",)
    elif shape == "borrowing third":
        used |= {"c": gpus["c"] + 2, "d": gpus["d"] - 2}
        eager, move.modest = ["a", "b", "c"], ("d",)
    elif shape == "another owner":
        # What b borrowed, the stranger could take back with no move at all.
        gpu_quota(teams[1])["borrowing_limit"] = 0
        move.strangers, move.modest = [team("c", 3)], ("c",)
        used["c"] = rng.randint(0, 1)
    elif "c" in names and "c" not in eager:
        move.modest = ("c",)

    classes = ["low", "mid"] if shape == "priorities" else ["low"]
    move.jobs = [(name, size, rng.choice(classes)) for name in used for size in _split(rng, used[name], sizes)]
    move.jobs += [(name, rng.choice(sizes), "low") for _ in range(3) for name in eager]
    if shape == "priorities":  # too large for the old quota, so only the new one lets it preempt
        move.jobs.append(("b", gpus["b"] + 1, "high"))
    return move


def _split(rng, gpus, sizes):
    while gpus:
        size = min(gpus, rng.choice(sizes))
        gpus -= size
        yield size
