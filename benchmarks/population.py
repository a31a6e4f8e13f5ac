"""Teams and their work, and putting them into etcd: the API server would take many minutes over 50,000 Workloads."""

from __future__ import annotations

import json
import uuid
from collections.abc import Iterable, Iterator
from itertools import cycle, islice

from benchmarks.tools import SCHEDULER
from benchmarks.work import FLAVOR, GPU, condition, moment, queued_job, service, team_name
from plugins.module_utils._k8s.kinds import KUEUE_GROUP, Obj
from plugins.module_utils._k8s.quantity import format_amount
from plugins.plugin_utils._action.planning import PLAN_SPEC, request_of
from plugins.plugin_utils._inputs.files.locating import Files
from plugins.plugin_utils._inputs.snapshots import load_snapshot
from plugins.plugin_utils._plan.plan import make_plan
from tests.sandbox.control_plane import SET_UP, ControlPlane
from tests.sandbox.objects import node

TEAMS_IN_COHORT = 100
WORKLOADS_OF_TEAM = 50
NODES_OF_TEAM = 2
# For the busy cluster: a job near the front of its queue, one at its end, one of a team that borrows, and a guarantee.
GOALS: list[Obj] = [
    *({"admit": f"{team_name(team)}/train-{job}"} for team, job in ((1, 14), (1, 48), (2, 30))),
    {"guarantee": {"team": team_name(1), "flavor": FLAVOR, "resources": {GPU: 48}}},
]
_SERVICE_PODS = 34  # of each team, which makes as many pods as Workloads
_FOLDERS = {"Namespace": "namespaces", "Node": "minions", "Pod": "pods", "Job": "jobs", "Deployment": "deployments"}


def layout_of(teams: int, moved: int = 0, gpus: int = 16) -> Obj:
    """`gpus` is each team's quota. In each cohort, `moved` of them go from the first team to the second."""

    def team(number: int) -> Obj:
        cohort, seat = divmod(number, TEAMS_IN_COHORT)
        memory = format_amount("memory", 128 * gpus * 2**30)  # as we write it, so that every tool leaves the same
        resources = {"cpu": 16 * gpus, "memory": memory, GPU: gpus + {0: -moved, 1: moved}.get(seat, 0)}
        return {
            "name": team_name(number),
            "cohort": f"cohort-{cohort}",
            "quota": [{"flavor": FLAVOR, "resources": resources}],
            "preemption": {"reclaim_within_cohort": "Any", "within_cluster_queue": "LowerPriority"},
        }

    return {"flavors": [{"name": FLAVOR}], "teams": [team(number) for number in range(teams)]}


def objects_of(layout: Obj) -> list[Obj]:
    """What quota_plan writes for it to an empty cluster, in its order."""
    options = {name: spec.get("default") for name, spec in PLAN_SPEC.items()}
    options |= {"layout": layout, "scheduler": SCHEDULER}
    return [write["object"] for write in make_plan(request_of(options, *load_snapshot([], Files()), Files())).writes]


def running_of(teams: int) -> Iterator[Obj]:
    """Every GPU is in use. Even teams run 20 jobs, so they borrow; odd ones run 12, and wait with jobs of 8 GPUs."""
    nodes = [f"node-{number:04}" for number in range(NODES_OF_TEAM * teams)]
    yield from (node(name, cpu=128, memory="1Ti", gpus=8) for name in nodes)
    places = cycle(nodes)
    for team in range(teams):
        running, waiting_size = (12, 8) if team % 2 else (20, 1)
        for number in range(WORKLOADS_OF_TEAM):
            requests = {"cpu": str(1 + number % 8), "memory": f"{8 + (team + number) % 32}Gi"}
            if number < running:
                yield from queued_job(team, number, requests | {GPU: "1"}, 100, next(places))
            else:
                yield from queued_job(team, number, requests | {GPU: str(waiting_size)}, number % 3 * 50)
    for team in range(teams):
        yield from service(team, list(islice(places, _SERVICE_PODS)))


def store(plane: ControlPlane, objects: Iterable[Obj]) -> None:
    """Each object borrows the managedFields that the server gives the first of its kind, and so has its real size."""
    api = plane.api(SET_UP)
    managed: dict[tuple[str, bool], list[Obj]] = {}

    def entries() -> Iterator[tuple[str, str]]:
        for obj in objects:
            sort = (obj["kind"], "admission" in obj.get("status", {}))
            if sort not in managed:
                managed[sort] = api.create(obj)["metadata"]["managedFields"]
            given = {"uid": str(uuid.uuid4()), "generation": 1, "creationTimestamp": moment(0)}
            metadata = {**given, **obj["metadata"], "managedFields": managed[sort]}
            yield _key(obj), json.dumps({**obj, "metadata": metadata})

    plane.etcd.put_all(entries())


def activate_queues(plane: ControlPlane) -> None:
    """Gives every queue the status that Kueue would."""
    api = plane.api(SET_UP)
    queues = [*api.list("ClusterQueue"), *api.list("LocalQueue")]
    for queue in queues:
        del queue["metadata"]["resourceVersion"]
        active = condition("Active", "True", "Ready", "Can admit new workloads", moment(0))
        queue["status"] = {"conditions": [active], "pendingWorkloads": 0, "admittedWorkloads": 0}
    plane.etcd.put_all((_key(queue), json.dumps(queue)) for queue in queues)


def _key(obj: Obj) -> str:
    folder = _FOLDERS.get(obj["kind"]) or f"{KUEUE_GROUP}/{obj['kind'].lower()}s"
    return "/".join(filter(None, ("/registry", folder, obj["metadata"].get("namespace"), obj["metadata"]["name"])))
