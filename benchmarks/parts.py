"""The measurements. Each part empties the one API server and gives its median costs by work and tool."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import yaml

from benchmarks import population, scaling
from benchmarks.measuring import Bench, Cost, median_of
from benchmarks.tools import ADVISE, K8S, KUBECTL, OURS, playbook_of, run_k8s, run_kubectl, run_quota_plan
from plugins.module_utils._api.client import PAGE_SIZE
from plugins.module_utils._k8s.kinds import Obj
from tests.sandbox.cluster import Sandbox
from tests.sandbox.control_plane import SET_UP, TESTER
from tests.sandbox.crds import Crds
from tests.sandbox.demo import ARGUMENTS, PLAYBOOK
from tests.sandbox.runner import PROGRAMS
from tests.sandbox.serve import become_lab

FIRST_APPLY, NO_CHANGE, PLAN, LAB = "First apply", "No change", "Plan", "No change on the lab"
RAW, SITE, EMPTY, PURE = "raw JSON", "site.yml", "empty playbook", "the plan alone"
ADVICE, ADVICE_ALONE = "Advice", "the advice alone"
LAB_TEAMS, ADVISED_TEAMS = 2, 100
SLOW_ABOVE = 100  # teams

Costs = dict[tuple[str, int, str], Cost]  # by work, size and tool


def teams(bench: Bench, sizes: Sequence[int], repeats: int, slow_repeats: int) -> Costs:
    _install_crds(bench)
    _apply_twice(bench, 1, dict.fromkeys((OURS, K8S, KUBECTL), 1))  # fills every tool's caches
    costs: Costs = {}
    for size in sizes:
        of_peers = slow_repeats if size > SLOW_ABOVE else repeats
        costs |= _apply_twice(bench, size, {OURS: repeats, K8S: of_peers, KUBECTL: of_peers})
    return costs


def plan(bench: Bench, sizes: Sequence[int], repeats: int, slow_repeats: int) -> Costs:
    _install_crds(bench)
    plane, runs = bench.plane, defaultdict(list)
    for size in sizes:
        _make_busy(bench, size)
        layout = _saved(bench, "layout.yml", population.layout_of(size, moved=4))
        expected = size * (2 + population.NODES_OF_TEAM + 3 * population.WORKLOADS_OF_TEAM)
        read = [sys.executable, "-m", "benchmarks.raw_read", plane.url, plane.ca, str(PAGE_SIZE), str(expected)]
        for _repeat in range(slow_repeats if size > SLOW_ABOVE else repeats):
            title = f"{PLAN}, {size} teams"
            runs[PLAN, size, RAW].append(bench.run(f"{title}, {RAW}", read, {"TOKEN": plane.tokens[TESTER]}))
            cost = run_quota_plan(bench, f"{title}, {OURS}", layout, "result.plan.impact.evictions | length == 0")
            runs[PLAN, size, OURS].append(cost)
    return {key: median_of(costs) for key, costs in runs.items()}


def advice(bench: Bench, repeats: int) -> Costs:
    """The slowest of the goals counts."""
    _install_crds(bench)
    _make_busy(bench, ADVISED_TEAMS)
    today, moved = (_saved(bench, f"moved-{n}.yml", population.layout_of(ADVISED_TEAMS, moved=n)) for n in (0, 4))
    planned = [run_quota_plan(bench, f"{ADVICE}, {OURS}", moved) for _repeat in range(repeats)]
    advising = partial(run_quota_plan, bench, f"{ADVICE}, {ADVISE}", today, "not result.advice.options", ADVISE)
    advised = [median_of([advising(goals=[goal]) for _repeat in range(repeats)]) for goal in population.GOALS]
    slowest = max(advised)._replace(mebibytes=max(cost.mebibytes for cost in advised))
    alone = zip((ADVICE_ALONE, PURE), scaling.advice(ADVISED_TEAMS, repeats), strict=True)
    return {
        (ADVICE, ADVISED_TEAMS, tool): cost for tool, cost in ((OURS, median_of(planned)), (ADVISE, slowest), *alone)
    }


def site(bench: Bench, repeats: int) -> Costs:
    """To be run last: the stand-in follows etcd until that ends, which would slow the other parts."""
    bench.plane.wipe()
    sandbox = Sandbox(bench.plane)
    commands = {
        SITE: [PROGRAMS / "ansible-playbook", PLAYBOOK, *ARGUMENTS],
        EMPTY: [PROGRAMS / "ansible-playbook", playbook_of(bench)],
    }
    try:
        become_lab(sandbox)
        bench.run("Installing the lab", commands[SITE])
        sandbox.stand_in.settle()
    finally:
        sandbox.stand_in.stop()
    runs = defaultdict(list)
    for _repeat in range(repeats):
        for tool, command in commands.items():
            runs[LAB, LAB_TEAMS, tool].append(bench.run(f"{LAB}, {tool}", command))
    return {key: median_of(costs) for key, costs in runs.items()}


def growth(repeats: int) -> Costs:
    return {
        (name, size, PURE): cost for name in scaling.SHAPES for size, cost in scaling.measure(name, repeats).items()
    }


def _make_busy(bench: Bench, size: int) -> None:
    bench.plane.wipe()
    population.store(bench.plane, [*population.objects_of(population.layout_of(size)), *population.running_of(size)])
    population.activate_queues(bench.plane)


def _apply_twice(bench: Bench, size: int, repeats: dict[str, int]) -> Costs:
    """The tools take turns. Each makes the objects on an empty server, and then finds nothing to change in them."""
    desired = population.layout_of(size)
    layout, manifests = (
        _saved(bench, "layout.yml", desired),
        _saved(bench, "objects.yml", *population.objects_of(desired)),
    )
    tools = {
        # No peer waits for the queues to become Active, and no controller is there to make them so.
        OURS: partial(run_quota_plan, layout=layout, apply=True, wait=False),
        K8S: partial(run_k8s, manifests=manifests),
        KUBECTL: partial(run_kubectl, manifests=manifests),
    }
    runs, made_by_us = defaultdict(list), None
    for tool in (tool for turn in range(max(repeats.values())) for tool in tools if turn < repeats[tool]):
        bench.plane.wipe()
        runs[FIRST_APPLY, size, tool].append(tools[tool](bench, f"{FIRST_APPLY}, {size} teams, {tool}"))
        population.activate_queues(bench.plane)
        runs[NO_CHANGE, size, tool].append(tools[tool](bench, f"{NO_CHANGE}, {size} teams, {tool}"))
        made = _contents(bench)
        made_by_us = made_by_us or made
        if made != made_by_us or len(made) != 3 * size + 1:
            raise RuntimeError(f"{tool} did not leave the {3 * size + 1} objects that every tool must")
    return {key: median_of(costs) for key, costs in runs.items()}


def _contents(bench: Bench) -> list[tuple[object, ...]]:
    api = bench.plane.api(SET_UP)
    return [
        (kind, *map(obj["metadata"].get, ("namespace", "name", "labels", "annotations")), obj.get("spec"))
        for kind in ("Namespace", "ResourceFlavor", "ClusterQueue", "LocalQueue")
        for obj in api.list(kind, labels="gpuops.kueue/owner")
    ]


def _install_crds(bench: Bench) -> None:
    Crds(bench.plane.etcd, bench.plane.api(SET_UP)).install("kueue-0.18")


def _saved(bench: Bench, name: str, *documents: Obj) -> Path:
    path = bench.folder / name
    path.write_text("---\n".join(yaml.safe_dump(document, sort_keys=False) for document in documents))
    return path
