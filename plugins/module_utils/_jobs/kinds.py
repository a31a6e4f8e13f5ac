"""The kinds of job whose Workloads can be predicted. A new kind goes into the KINDS of its file in families/."""

from __future__ import annotations

from .._k8s.kinds import KUEUE_GROUP, Obj, condition_of, dig, group_of, is_true
from .cursor import Cursor
from .families import appwrapper, kserve, kubeflow, kubernetes, notebook, ray, sets, spark, trainer
from .shapes import JobKind, ParentKind

JOB_KINDS = kubernetes.KINDS | sets.KINDS | ray.KINDS | kubeflow.KINDS | trainer.KINDS | spark.KINDS | appwrapper.KINDS
PARENT_KINDS = kubernetes.PARENTS | notebook.PARENTS | kserve.PARENTS
_ENDED = ("Complete", "Completed", "Succeeded", "Failed")
_SPARK_ENDED = ("COMPLETED", "FAILED", "SUBMISSION_FAILED")


def end_of(job: Obj) -> Obj | None:
    """The condition that says how it ended."""
    return next(filter(is_true, (condition_of(job, ended) for ended in _ENDED)), None)


def has_ended(job: Obj) -> bool:
    return (
        bool(end_of(job))
        or any(dig(job, "status", key) in _ENDED for key in ("phase", "jobDeploymentStatus"))
        or dig(job, "status", "applicationState", "state") in _SPARK_ENDED
    )


def is_suspended(job: Obj) -> bool:
    spec = Cursor(job)["spec"]
    return any(holder["suspend"].flag() for holder in (spec, spec["runPolicy"], spec["rayClusterConfig"]))


def is_bare_workload(obj: Obj) -> bool:
    return obj.get("kind") == "Workload" and group_of(obj) == KUEUE_GROUP


def job_kind_of(obj: Obj) -> JobKind | None:
    """By kind and group: other projects have a Job too."""
    kind = JOB_KINDS.get(str(obj.get("kind")))
    return kind if kind and group_of(obj) == kind.api_version.rpartition("/")[0] else None


def parent_kind_of(obj: Obj) -> ParentKind | None:
    kind = PARENT_KINDS.get(str(obj.get("kind")))
    return kind if kind and group_of(obj) == kind.api_version.rpartition("/")[0] else None
