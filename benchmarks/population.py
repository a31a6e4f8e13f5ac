"""Teams and their work, and putting them into etcd: the API server would take many minutes over 50,000 Workloads."""

from __future__ import annotations

import json
import uuid
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

from benchmarks.tools import SCHEDULER
from plugins.module_utils._k8s.kinds import KUEUE_GROUP, Obj
from plugins.plugin_utils._action.planning import PLAN_SPEC, request_of
from plugins.plugin_utils._inputs.files.locating import Files
from plugins.plugin_utils._inputs.snapshots import load_snapshot
from plugins.plugin_utils._plan.plan import make_plan
from tests.sandbox.control_plane import SET_UP, ControlPlane

GPU = "nvidia.com/gpu"
FLAVOR = "gpu"
TEAMS_IN_COHORT = 100
WORKLOADS_OF_TEAM = 50
_START = datetime(2026, 1, 1)


def layout_of(teams: int, moved: int = 0) -> Obj:
    """Each team has 16 GPUs. In each cohort, `moved` of them go from the first team to the second."""

    def team(number: int) -> Obj:
        cohort, seat = divmod(number, TEAMS_IN_COHORT)
        gpus = 16 + {0: -moved, 1: moved}.get(seat, 0)
        return {
            "name": _team(number),
            "cohort": f"cohort-{cohort}",
            "quota": [{"flavor": FLAVOR, "resources": {"cpu": 256, "memory": "2Ti", GPU: gpus}}],
            "preemption": {"reclaim_within_cohort": "Any", "within_cluster_queue": "LowerPriority"},
        }

    return {"flavors": [{"name": FLAVOR}], "teams": [team(number) for number in range(teams)]}


def objects_of(layout: Obj) -> list[Obj]:
    """What quota_plan writes for it to an empty cluster, in its order."""
    options = {name: spec.get("default") for name, spec in PLAN_SPEC.items()}
    options |= {"layout": layout, "scheduler": SCHEDULER}
    return [write["object"] for write in make_plan(request_of(options, *load_snapshot([], Files()), Files())).writes]


def workloads_of(teams: int) -> Iterator[Obj]:
    """Every GPU is in use. Even teams run 20 jobs, so they borrow; odd ones run 12, and wait with jobs of 8 GPUs."""
    for team in range(teams):
        running, waiting_size = (12, 8) if team % 2 else (20, 1)
        for number in range(WORKLOADS_OF_TEAM):
            runs = number < running
            yield _workload(team, number, 1 if runs else waiting_size, runs)


def store(plane: ControlPlane, objects: Iterable[Obj]) -> None:
    """Each object borrows the managedFields that the server gives the first of its kind, and so has its real size."""
    api = plane.api(SET_UP)
    managed: dict[tuple[str, bool], list[Obj]] = {}

    def entries() -> Iterator[tuple[str, str]]:
        for obj in objects:
            sort = (obj["kind"], "admission" in obj.get("status", {}))
            if sort not in managed:
                managed[sort] = api.create(obj)["metadata"]["managedFields"]
            given = {"uid": str(uuid.uuid4()), "generation": 1, "creationTimestamp": _moment(0)}
            metadata = {**given, **obj["metadata"], "managedFields": managed[sort]}
            yield _key(obj), json.dumps({**obj, "metadata": metadata})

    plane.etcd.put_all(entries())


def activate_queues(plane: ControlPlane) -> None:
    """Gives every queue the status that Kueue would."""
    api = plane.api(SET_UP)
    queues = [*api.list("ClusterQueue"), *api.list("LocalQueue")]
    for queue in queues:
        del queue["metadata"]["resourceVersion"]
        active = _condition("Active", "True", "Ready", "Can admit new workloads", _moment(0))
        queue["status"] = {"conditions": [active], "pendingWorkloads": 0, "admittedWorkloads": 0}
    plane.etcd.put_all((_key(queue), json.dumps(queue)) for queue in queues)


def _key(obj: Obj) -> str:
    folder = "namespaces" if obj["kind"] == "Namespace" else f"{KUEUE_GROUP}/{obj['kind'].lower()}s"
    return "/".join(filter(None, ("/registry", folder, obj["metadata"].get("namespace"), obj["metadata"]["name"])))


def _workload(team: int, number: int, gpus: int, runs: bool) -> Obj:
    job, job_uid, created = f"train-{number}", str(uuid.uuid4()), _moment(number * 60 + team % 60)
    requests = {"cpu": str(1 + number % 8), "memory": f"{8 + (team + number) % 32}Gi", GPU: str(gpus)}
    container = {
        "name": "main",
        "image": f"example.com/{_team(team)}/trainer:1.0",
        "command": ["python", "train.py", f"--run={job_uid}"],
        "env": [{"name": "OUTPUT", "value": f"/data/{job}"}],
        "resources": {"requests": requests, "limits": {GPU: str(gpus)}},
    }
    pod_set = {"name": "main", "count": 1, "template": {"spec": {"restartPolicy": "Never", "containers": [container]}}}
    assignment = {"name": "main", "count": 1, "flavors": dict.fromkeys(requests, FLAVOR), "resourceUsage": requests}
    admitted = {
        "admission": {"clusterQueue": f"{_team(team)}-cq", "podSetAssignments": [assignment]},
        "conditions": [_condition(state, "True", state, state, created) for state in ("QuotaReserved", "Admitted")],
    }
    why = f"couldn't assign flavors to pod set main: insufficient unused quota for {GPU} in flavor {FLAVOR}"
    return {
        "apiVersion": f"{KUEUE_GROUP}/v1beta2",
        "kind": "Workload",
        "metadata": {
            "name": f"job-{job}-{job_uid[:5]}",
            "namespace": _team(team),
            "creationTimestamp": created,
            "labels": {f"{KUEUE_GROUP}/job-uid": job_uid},
            "ownerReferences": [{"apiVersion": "batch/v1", "kind": "Job", "name": job, "uid": job_uid}],
        },
        "spec": {"queueName": "local-queue", "priority": 100 if runs else number % 3 * 50, "podSets": [pod_set]},
        "status": admitted if runs else {"conditions": [_condition("QuotaReserved", "False", "Pending", why, created)]},
    }


def _condition(kind: str, status: str, reason: str, message: str, since: str) -> Obj:
    said = {"type": kind, "status": status, "reason": reason, "message": message}
    return {**said, "lastTransitionTime": since, "observedGeneration": 1}


def _team(number: int) -> str:
    return f"team-{number:04}"


def _moment(seconds: int) -> str:
    return f"{(_START + timedelta(seconds=seconds)).isoformat()}Z"
