"""The kinds of job whose Workloads can be predicted. A new kind goes into the KINDS of its file in families/."""

from __future__ import annotations

from .._k8s.kinds import KUEUE_GROUP, Obj, group_of
from .families import appwrapper, kserve, kubeflow, kubernetes, notebook, ray, sets, spark, trainer
from .shapes import JobKind, ParentKind

JOB_KINDS = kubernetes.KINDS | sets.KINDS | ray.KINDS | kubeflow.KINDS | trainer.KINDS | spark.KINDS | appwrapper.KINDS
PARENT_KINDS = kubernetes.PARENTS | notebook.PARENTS | kserve.PARENTS


def is_bare_workload(obj: Obj) -> bool:
    return obj.get("kind") == "Workload" and group_of(obj) == KUEUE_GROUP


def job_kind_of(obj: Obj) -> JobKind | None:
    """By kind and group: other projects have a Job too."""
    kind = JOB_KINDS.get(str(obj.get("kind")))
    return kind if kind and group_of(obj) == kind.api_version.rpartition("/")[0] else None


def parent_kind_of(obj: Obj) -> ParentKind | None:
    kind = PARENT_KINDS.get(str(obj.get("kind")))
    return kind if kind and group_of(obj) == kind.api_version.rpartition("/")[0] else None
