"""Plans whose work grows with the cluster, each made at two sizes. They need no API server."""

from __future__ import annotations

import gc
import resource
import statistics
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from benchmarks import population, racks
from benchmarks.measuring import Cost, median_of
from benchmarks.tools import SCHEDULER
from benchmarks.work import GPU, queued_job
from plugins.module_utils._k8s.capacity import HOSTNAME_LABEL
from plugins.module_utils._k8s.kinds import Obj
from plugins.module_utils._k8s.snapshot import Snapshot
from plugins.module_utils._snapshot.reading import TRIMS
from plugins.module_utils._snapshot.work import WORK_TRIMS
from plugins.plugin_utils._action.advising import ADVICE_SPEC, question_of
from plugins.plugin_utils._action.planning import PLAN_SPEC, request_of
from plugins.plugin_utils._advice.advice import advise
from plugins.plugin_utils._inputs.files.locating import Files
from plugins.plugin_utils._plan.plan import Plan, make_plan

GROWTH = 10
_QUEUES = 10
_TAINT = {"key": "example.com/maintenance", "effect": "NoExecute"}

Planning = Callable[[], Plan]


class Shape(NamedTuple):
    planning: Callable[[int], Planning]  # for this many Workloads
    workloads: int  # in the smaller of the two
    finds: str = ""  # the code that shows that the plan had this work to do
    places: float = 0  # or the least part of the Workloads that it gives a placement


def quota_move(workloads: int, varied: bool = False, nested: bool = False, **scheduler: str) -> Planning:
    """Ten full queues, in which as much waits as runs. Half of the first one's quota goes to the second."""
    quota = workloads // _QUEUES // 2

    def layout(moved: int) -> Obj:
        made = population.layout_of(_QUEUES, moved, gpus=quota)
        for number, team in enumerate(made["teams"] if nested else ()):
            team["cohort"] = f"half-{number % 2}"
        return made | {"cohorts": [{"name": f"half-{side}", "parent": "all"} for side in (0, 1) if nested]}

    work = []
    for team in range(_QUEUES):
        for number in range(2 * quota):
            requests = {GPU: "1", "cpu": "1", "memory": f"{1024 + number * varied}Mi"}
            work += queued_job(team, number, requests, 0, node="somewhere" if number < quota else "")
    cluster = [*population.objects_of(layout(0)), *(obj for obj in work if obj["kind"] == "Workload")]
    return _planning(cluster, layout=layout(quota // 2), scheduler=SCHEDULER | scheduler)


def no_execute_taint(workloads: int, pods: bool = True) -> Planning:
    """On every node of a cluster that has more nodes the more work it has."""
    teams = workloads // population.WORKLOADS_OF_TEAM
    cluster = [obj for obj in _busy_cluster(teams) if pods or obj["kind"] not in ("Pod", "Deployment")]
    names = [obj["metadata"]["name"] for obj in cluster if obj["kind"] == "Node"]
    taint = {"kind": "Node", "names": names, "spec": {"taints": [_TAINT]}}
    return _planning(cluster, layout=population.layout_of(teams), upcoming=[taint], scheduler=SCHEDULER)


def fair_sharing_switch(workloads: int) -> Planning:
    teams = workloads // population.WORKLOADS_OF_TEAM
    scheduler = SCHEDULER | {"preemption_policy": "FairSharing"}
    return _planning(_busy_cluster(teams), True, layout=population.layout_of(teams), scheduler=scheduler)


def placement(workloads: int, levels: tuple[str, ...] = racks.LEVELS, blocks: int = 0, nodes: float = 1) -> Planning:
    """Lifts the hold on every queue. With `nodes` below 1, there is quota for more than the nodes can take."""
    hardware = racks.nodes(int(nodes * workloads) // racks.WORKLOADS_OF_NODE, blocks)
    cluster = [*racks.configuration(workloads, levels, held=True), *hardware, *racks.waiting(workloads, levels)]
    agent = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "agent", "namespace": "kube-system"}}
    manifests = racks.configuration(workloads, levels, held=False)
    return _planning([*cluster, agent], manifests=manifests, scheduler=SCHEDULER)


PLACEMENT = "Placement in blocks and racks"
_EVICTS = "evicts-running-work"
SHAPES = {
    "Quota move among ten full queues": Shape(quota_move, 3000, _EVICTS),
    "That move, with no two requests alike": Shape(partial(quota_move, varied=True), 3000, _EVICTS),
    "That move, in nested cohorts": Shape(partial(quota_move, nested=True), 3000, _EVICTS),
    "That move, under fair sharing": Shape(partial(quota_move, preemption_policy="FairSharing"), 3000, _EVICTS),
    "That move, on Kueue 0.14": Shape(partial(quota_move, version="0.14"), 3000, _EVICTS),
    "NoExecute taint": Shape(no_execute_taint, 400, _EVICTS),
    "That taint, from a snapshot without pods": Shape(partial(no_execute_taint, pods=False), 400, _EVICTS),
    "Switch to fair sharing": Shape(fair_sharing_switch, 1000, "enables-fair-sharing"),
    PLACEMENT: Shape(placement, 1000, places=0.97),
    "That placement, on too few nodes": Shape(partial(placement, nodes=0.7), 1000, places=0.6),
    "That placement, in two zones without racks": Shape(
        partial(placement, levels=(racks.BLOCK, HOSTNAME_LABEL), blocks=2), 1000, places=0.97
    ),
}


def advice(teams: int, repeats: int) -> tuple[Cost, Cost]:
    """Of the slowest of the goals on the busy cluster, and of one plan there."""
    snapshot = _snapshot_of(_busy_cluster(teams))
    options = {name: spec.get("default") for name, spec in ADVICE_SPEC.items()}
    options |= {"layout": population.layout_of(teams), "scheduler": SCHEDULER}

    def advising(goal: Obj) -> None:
        if not advise(question_of(options | {"goals": [goal]}, snapshot, [], Files())).data["options"]:
            raise RuntimeError(f"There is no option for {goal}")

    planning = _planning(_busy_cluster(teams), layout=population.layout_of(teams, moved=4), scheduler=SCHEDULER)
    works = [planning, *(partial(advising, goal) for goal in population.GOALS)]
    rounds = [[Cost(*_clocked(work)[1], 0, 0, 0) for work in works] for _repeat in range(repeats)]
    of_plan, *of_goals = map(median_of, zip(*rounds, strict=True))
    return max(of_goals), of_plan


def measure(name: str, repeats: int) -> dict[int, Cost]:
    """By the number of Workloads. The sizes take turns, and the smaller runs so often that a turn is the same work."""
    shape = SHAPES[name]
    turns = {shape.workloads: GROWTH, GROWTH * shape.workloads: 1}
    plannings = {size: shape.planning(size) for size in turns}
    gc.freeze()  # or each collection would go through both clusters
    runs: dict[int, list[Cost]] = {size: [] for size in turns}
    for size in [*turns] * repeats:
        times = [_timed(plannings[size], shape, size) for _run in range(turns[size])]
        seconds, cpu_seconds = map(statistics.mean, zip(*times, strict=True))
        runs[size].append(Cost(seconds, cpu_seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, 0, 0))
        print(f"{name}, {size:,} Workloads: {cpu_seconds:.2f} s of CPU", file=sys.stderr, flush=True)
    gc.unfreeze()
    return {size: median_of(costs) for size, costs in runs.items()}


def _timed(planning: Planning, shape: Shape, workloads: int) -> tuple[float, float]:
    plan, times = _clocked(planning)
    require_whole(plan, shape, workloads)
    return times


def _clocked(work: Callable[[], Any]) -> tuple[Any, tuple[float, float]]:
    gc.collect()
    gc.disable()  # as in the action
    try:
        started, cpu = time.perf_counter(), time.process_time()
        return work(), (time.perf_counter() - started, time.process_time() - cpu)
    finally:
        gc.enable()


def require_whole(plan: Plan, shape: Shape, workloads: int) -> None:
    """A plan that is invalid, or that gives up, would be fast for no good reason."""
    codes = {finding.code for finding in plan.findings}
    pod_sets = (one.get("pod_sets", {}).values() for one in plan.data["impact"]["workloads"].values())
    placed = sum(any("placement" in each for each in of_workload) for of_workload in pod_sets)
    had_work = shape.finds in codes if shape.finds else placed >= shape.places * workloads
    if not had_work or plan.obstacles(applying=False) or plan.data["impact"]["unmodelled"]:
        raise RuntimeError(f"The plan is not the one to be measured: it found {', '.join(sorted(codes)) or 'nothing'}")


def _busy_cluster(teams: int) -> list[Obj]:
    """A snapshot leaves out the Jobs that have a Workload."""
    running = (obj for obj in population.running_of(teams) if obj["kind"] != "Job")
    return [*population.objects_of(population.layout_of(teams)), *running]


def _snapshot_of(cluster: Iterable[Obj]) -> Snapshot:
    trims = TRIMS | WORK_TRIMS
    objects = list(filter(None, (trims[obj["kind"]](obj) for obj in cluster)))
    return Snapshot(served={obj["kind"]: obj["apiVersion"] for obj in objects}).changed(put=objects)


def _planning(cluster: Iterable[Obj], classical_today: bool = False, **options: object) -> Planning:
    """As the action makes it from what it has read."""
    snapshot = _snapshot_of(cluster)
    given = {name: spec.get("default") for name, spec in PLAN_SPEC.items()} | options

    def planning() -> Plan:
        request = request_of(given, snapshot, [], Files())
        if classical_today:
            request = replace(request, installation=replace(request.installation, fair_sharing=False))
        return make_plan(request)

    return planning
