"""What the doctor keeps of a component and a pending pod. Fields go by name: no environment or command gets in."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

from .._jobs.pod_groups import group_name_of
from .._k8s.kinds import (
    GATED_BY_KUEUE,
    KUEUE_GROUP,
    POD_SET_LABEL,
    Obj,
    annotations_of,
    condition_of,
    controlling_owner,
    dig,
    is_terminating,
    labels_of,
)
from .._kueue.workload_objects import seconds_of

# The action and the module that reads for it bear one name, so they take the same options.
DOCTOR_SPEC: dict[str, dict[str, Any]] = {
    "ignore": {"type": "list", "elements": "str", "default": []},
    "grace_period": {"type": "int", "default": 600},
    "scheduler": {"type": "dict", "default": {}},
    "reports": {"type": "list", "elements": "path", "default": []},
    "show": {"type": "bool", "default": True},
}

_PULL_FAILURES = ("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull", "RegistryUnavailable")
_ADMISSION_MARKS = (POD_SET_LABEL, GATED_BY_KUEUE)
# Before 0.14 Kueue does not mark a job's pods, and these jobs do not own theirs directly.
_JOB_LABELS = {
    "JobSet": "jobset.sigs.k8s.io/jobset-name",
    "AppWrapper": "workload.codeflare.dev/appwrapper",
    "MPIJob": "training.kubeflow.org/job-name",
}
_LONGEST_MESSAGE = 400


class Component(NamedTuple):
    """A part of the installation. One that is unready may still come up; a doubtful one works."""

    state: Literal["ready", "doubtful", "unready", "broken", "absent", "unused", "unreadable"]
    subject: str
    seen: str
    remedy: str = ""
    since: int = 0  # when an unready one was made or last changed
    forbidden: bool = False  # an unreadable one lacks a right, and its API has not failed


def trim_pending_pod(pod: Obj) -> Obj | None:
    """None for one that Kueue or another gate still holds back, or that is on its way out."""
    if is_terminating(pod) or dig(pod, "spec", "schedulingGates"):
        return None
    metadata, labels, status = pod["metadata"], labels_of(pod), pod.get("status") or {}
    scheduled = condition_of(pod, "PodScheduled") or {}
    containers = [*(status.get("initContainerStatuses") or ()), *(status.get("containerStatuses") or ())]
    waiting = {reason: each for each in containers if (reason := dig(each, "state", "waiting", "reason"))}
    if failure := next((reason for reason in _PULL_FAILURES if reason in waiting), None):
        # The kubelet's message is left out: it may quote a registry's signed address.
        trouble, detail = "image", f"{waiting[failure].get('image')} ({failure})"
    elif scheduled.get("status") == "False":
        trouble, detail = "node", scheduled.get("message") or scheduled.get("reason") or ""
    elif any(dig(each, "state", "running") for each in containers):
        return None  # an init container is at work
    else:
        trouble, detail = "", ", ".join(waiting) or "Pending"
    namespace = metadata["namespace"]
    above = [f"{kind}/{namespace}/{labels[label]}" for kind, label in _JOB_LABELS.items() if label in labels]
    return {
        "name": f"{namespace}/{metadata['name']}",
        "jobs": list(filter(None, (owner_key(pod), *above, job_key(pod)))),
        "workload": annotations_of(pod).get(f"{KUEUE_GROUP}/workload", ""),
        "marked": any(mark in labels for mark in _ADMISSION_MARKS),
        "since": max(seconds_of(metadata.get("creationTimestamp")), seconds_of(scheduled.get("lastTransitionTime"))),
        "trouble": trouble,
        "detail": detail[:_LONGEST_MESSAGE],
    }


def job_key(job: Obj) -> str:
    metadata = job["metadata"]
    return f"{job['kind']}/{metadata['namespace']}/{group_name_of(job) or metadata['name']}"


def owner_key(obj: Obj) -> str:
    """The key of what made it, or empty text. A ReplicaSet stands for its Deployment."""
    owner = controlling_owner(obj)
    if owner is None:
        return ""
    kind, name = owner["kind"], owner["name"]
    if kind == "ReplicaSet" and "-" in name:
        kind, name = "Deployment", name.rpartition("-")[0]
    return f"{kind}/{obj['metadata']['namespace']}/{name}"
