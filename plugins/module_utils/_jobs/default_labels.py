"""The labels that a batch Job has once the API server has created it."""

from __future__ import annotations

from .._k8s.kinds import (
    Obj,
    dig,
)
from .._k8s.merge_patch import patched


def without_empty_labels(job: Obj) -> Obj:
    """In a manifest, `labels: {}` means none. In a stored job, it stands for labels that the snapshot left out."""
    if dig(job, "metadata", "uid"):
        return job
    if job.get("kind") == "Job" and dig(job, "metadata", "labels") == {}:
        return patched(job, {"metadata": {"labels": None}})
    if job.get("kind") == "CronJob" and dig(job, "spec", "jobTemplate", "metadata", "labels") == {}:
        return patched(job, {"spec": {"jobTemplate": {"metadata": {"labels": None}}}})
    return job


def with_default_labels(job: Obj) -> Obj:
    """The API server gives a batch Job that has no labels those of its pod template, before Kueue sees it."""
    labels = dig(job, "spec", "template", "metadata", "labels") if job.get("kind") == "Job" else None
    if not labels or not isinstance(job.get("metadata"), dict) or job["metadata"].get("labels") is not None:
        return job
    if job["metadata"].get("uid"):  # it is stored, so the server has had its turn
        return job
    return {**job, "metadata": {**job["metadata"], "labels": labels}}
