"""Kubeflow Trainer's TrainJob, which is charged as the JobSet that it makes of its runtime."""

from __future__ import annotations

from collections.abc import Iterator

from ..._k8s.kinds import Obj, Ref, pick
from ..._k8s.merge_patch import merged
from ..._k8s.snapshot import Snapshot
from ..cursor import Cursor
from ..pod_templates import Role, checked_resources, scheduling_of
from ..references import REFERENCED_KINDS, STEP_LABEL, TRAINER_GROUP
from ..shapes import JobKind, referenced
from . import sets

_NODE = "node"  # the name of the container that trains, and under MPI that of the workers' job
_STEPS = ("dataset-initializer", "model-initializer", "trainer")


def job_set_of(job: Cursor, snapshot: Snapshot) -> list[Cursor]:
    spec, runtime = job["spec"], _runtime_of(job, snapshot)["spec"]
    entries = runtime["template"]["spec"]["replicatedJobs"].required().entries()
    labels = runtime["template"]["metadata"]["labels"].texts() | spec["labels"].texts()
    for patch in _runtime_patches(spec):
        labels |= patch["metadata"]["labels"].texts()
    job_set = {
        "apiVersion": sets.KINDS["JobSet"].api_version,
        "kind": "JobSet",
        "metadata": pick(job["metadata"].mapping(), "name", "generateName", "namespace") | {"labels": labels},
        "spec": {"replicatedJobs": [_replicated_job(entry, spec, runtime["mlPolicy"]) for entry in entries]},
    }
    return [Cursor(job_set)]


def _runtime_of(job: Cursor, snapshot: Snapshot) -> Cursor:
    named = job["spec"]["runtimeRef"].required()
    kind = named["kind"].text() or "ClusterTrainingRuntime"
    if kind not in ("ClusterTrainingRuntime", "TrainingRuntime"):
        raise named["kind"].wrong("ClusterTrainingRuntime or TrainingRuntime")
    if named["apiGroup"].text() not in ("", TRAINER_GROUP):
        raise named["apiGroup"].wrong(TRAINER_GROUP)
    namespace = job["metadata"]["namespace"].text() if REFERENCED_KINDS[kind].namespaced else ""
    return referenced(Ref(kind, namespace, named["name"].required().text()), snapshot)


def _replicated_job(entry: Cursor, spec: Cursor, policy: Cursor) -> Obj:
    name, template = entry["name"].required().text(), entry["template"]
    Role.of(name, 1, template["spec"]["template"])  # so that a fault is told with its place in the runtime
    pod, step = template["spec"]["template"].mapping(), template["metadata"]["labels"][STEP_LABEL].text()
    for patch in _pod_patches(spec, name):
        marks = {key: patch["metadata"][key].texts() for key in ("labels", "annotations")}
        pod = merged(pod, {"metadata": marks, "spec": scheduling_of(patch["spec"])})

    trains, mpi = step == "trainer", policy["mpi"]
    launcher_trains = mpi["runLauncherAsNode"].flag()
    count = max((policy["numNodes"] if trains and policy.present else template["spec"]["parallelism"]).integer(1), 1)
    nodes = spec["trainer"]["numNodes"]
    if nodes.present and (name == _NODE if mpi.present else trains):
        count = max(nodes.integer(1) - 1, 1) if launcher_trains else nodes.integer(1)

    resources = spec["trainer"]["resourcesPerNode"]
    checked_resources(resources)
    resized = resources["requests"].present or resources["limits"].present
    if resized and (trains or (launcher_trains and name == _NODE)):
        containers = [
            container.mapping() | ({"resources": resources.value} if container["name"].text() == _NODE else {})
            for container in template["spec"]["template"]["spec"]["containers"].entries()
        ]
        pod = merged(pod, {"spec": {"containers": containers}})
    replicas = 1 if step in _STEPS else entry["replicas"].integer(1)
    return {"name": name, "replicas": replicas, "template": {"spec": {"parallelism": count, "template": pod}}}


def _runtime_patches(spec: Cursor) -> list[Cursor]:
    return [patch["trainingRuntimeSpec"]["template"] for patch in spec["runtimePatches"].entries()]


def _pod_patches(spec: Cursor, name: str) -> Iterator[Cursor]:
    """Trainer 2.2 has runtimePatches where 2.1 had podTemplateOverrides."""
    for override in spec["podTemplateOverrides"].entries():
        if any(target["name"].text() == name for target in override["targetJobs"].entries()):
            yield override
    for patch in _runtime_patches(spec):
        for entry in patch["spec"]["replicatedJobs"].entries():
            if entry["name"].text() == name:
                yield entry["template"]["spec"]["template"]


KINDS = {"TrainJob": JobKind(f"{TRAINER_GROUP}/v1alpha1", "TrainJob", None, children=job_set_of)}
