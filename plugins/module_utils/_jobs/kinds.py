"""The kinds of job whose Workloads can be predicted. A new kind goes into the KINDS of its file in families/."""

from __future__ import annotations

from .._k8s.kinds import Obj, condition_of, dig, group_of
from .families import appwrapper, kubeflow, kubernetes, ray, sets
from .shapes import JobKind

JOB_KINDS = kubernetes.KINDS | sets.KINDS | ray.KINDS | kubeflow.KINDS | appwrapper.KINDS
_ENDED = ("Complete", "Failed", "Succeeded", "Completed")


def has_ended(job: Obj) -> bool:
    return any(dig(job, "status", key) in _ENDED for key in ("phase", "jobDeploymentStatus")) or any(
        dig(condition_of(job, ended), "status") == "True" for ended in _ENDED
    )


def job_kind_of(obj: Obj) -> JobKind | None:
    """By kind and group: other projects have a Job too."""
    kind = JOB_KINDS.get(str(obj.get("kind")))
    return kind if kind and group_of(obj) == kind.api_version.rpartition("/")[0] else None
