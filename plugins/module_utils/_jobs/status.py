"""What modules ask of a job, such as whether it has ended. Apart from kinds.py, to spare them the families."""

from __future__ import annotations

from .._k8s.kinds import Obj, condition_of, dig, is_true
from .cursor import Cursor

RAY_KINDS = ("RayCluster", "RayJob", "RayService")
# Servers and workbenches, which run until somebody stops them.
ENDLESS_KINDS = ("Deployment", "StatefulSet", "LeaderWorkerSet", "RayService", "InferenceService", "Notebook")
_ENDED = ("Complete", "Completed", "Succeeded", "Failed")
_SPARK_ENDED = ("COMPLETED", "FAILED", "SUBMISSION_FAILED")


def is_suspended(job: Obj) -> bool:
    spec = Cursor(job)["spec"]
    return any(holder["suspend"].flag() for holder in (spec, spec["runPolicy"], spec["rayClusterConfig"]))


def is_fault_tolerant(job: Obj, ray_cluster: Obj | None) -> bool:
    annotated = str(dig(job, "metadata", "annotations", "ray.io/ft-enabled")).lower() == "true"
    return annotated or dig(ray_cluster, "gcsFaultToleranceOptions") is not None


def has_ray_helpers(job: Obj) -> bool:
    """Only some releases of Kueue charge for them, and a Workload does not show that its job has any."""
    if job["kind"] not in RAY_KINDS:
        return False
    cluster = dig(job, "spec", "rayClusterSpec") or dig(job, "spec", "rayClusterConfig") or job.get("spec")
    return dig(job, "spec", "submissionMode") == "SidecarMode" or is_fault_tolerant(job, cluster)


def deadline_of(job: Obj) -> Obj | None:
    """The seconds after its start at which its own controller ends it. A pod template's deadline ends only one try."""
    seconds = dig(job, "spec", "activeDeadlineSeconds") or dig(job, "spec", "runPolicy", "activeDeadlineSeconds")
    if not str(seconds).isdecimal():
        return None
    started = dig(job, "status", "startTime")
    return {"seconds": int(seconds)} | ({"started": started} if started else {})


def end_of(job: Obj) -> Obj | None:
    """The condition that says how it ended."""
    return next(filter(is_true, (condition_of(job, ended) for ended in _ENDED)), None)


def has_ended(job: Obj) -> bool:
    return (
        bool(end_of(job))
        or any(dig(job, "status", key) in _ENDED for key in ("phase", "jobDeploymentStatus"))
        or dig(job, "status", "applicationState", "state") in _SPARK_ENDED
    )
