"""The kinds of job that Kueue integrates with. A new kind is one row here and, mostly, one function in job_shapes."""

from __future__ import annotations

from typing import NamedTuple

from .._k8s.kinds import Obj, condition_of, dig, group_of
from .._kueue.releases import OLDEST_KUEUE, Version, since
from . import shapes

_ENDED = ("Complete", "Failed", "Succeeded", "Completed")


class JobKind(NamedTuple):
    api_version: str
    framework: str  # as the Kueue resource spells it
    shape_of: shapes.ShapeOf
    gates_pods: bool = False  # it cannot be suspended, so only a webhook can hold its pods back
    disregards_opt_in_from: Version | None = None  # from then on it is charged in any namespace, if it names a queue
    wrapper_infers: bool = False  # an AppWrapper counts its pods itself, and declared counts must agree


def _kubeflow(framework: str, replica_specs: str, *replica_types: str) -> JobKind:
    return JobKind("kubeflow.org/v1", framework, shapes.kubeflow_job(replica_specs, *replica_types))


JOB_KINDS = {
    "Job": JobKind("batch/v1", "BatchJob", shapes.batch_job, wrapper_infers=True),
    "Pod": JobKind("v1", "Pod", shapes.pod, gates_pods=True, wrapper_infers=True),
    "Deployment": JobKind("apps/v1", "Deployment", shapes.deployment, gates_pods=True, wrapper_infers=True),
    "StatefulSet": JobKind(
        "apps/v1",
        "StatefulSet",
        shapes.stateful_set,
        gates_pods=True,
        disregards_opt_in_from=since("stateful_sets_have_own_workloads"),
        wrapper_infers=True,
    ),
    "LeaderWorkerSet": JobKind(
        "leaderworkerset.x-k8s.io/v1",
        "LeaderWorkerSet",
        shapes.leader_worker_set,
        gates_pods=True,
        disregards_opt_in_from=OLDEST_KUEUE,
    ),
    "JobSet": JobKind("jobset.x-k8s.io/v1alpha2", "JobSet", shapes.job_set, wrapper_infers=True),
    "RayCluster": JobKind("ray.io/v1", "RayCluster", shapes.ray_cluster, wrapper_infers=True),
    "RayJob": JobKind("ray.io/v1", "RayJob", shapes.ray_job, wrapper_infers=True),
    "PyTorchJob": _kubeflow("PyTorchJob", "pytorchReplicaSpecs", "Master", "Worker")._replace(wrapper_infers=True),
    "TFJob": _kubeflow("TFJob", "tfReplicaSpecs", "Chief", "Master", "PS", "Worker", "Evaluator"),
    "XGBoostJob": _kubeflow("XGBoostJob", "xgbReplicaSpecs", "Master", "Worker"),
    "PaddleJob": _kubeflow("PaddleJob", "paddleReplicaSpecs", "Master", "Worker"),
    "MPIJob": JobKind("kubeflow.org/v2beta1", "MPIJob", shapes.kubeflow_job("mpiReplicaSpecs", "Launcher", "Worker")),
}


def has_ended(job: Obj) -> bool:
    return any(dig(job, "status", key) in _ENDED for key in ("phase", "jobDeploymentStatus")) or any(
        dig(condition_of(job, ended), "status") == "True" for ended in _ENDED
    )


def job_kind_of(obj: Obj) -> JobKind | None:
    """By kind and group: other projects have a Job too."""
    kind = JOB_KINDS.get(str(obj.get("kind")))
    return kind if kind and group_of(obj) == kind.api_version.rpartition("/")[0] else None
