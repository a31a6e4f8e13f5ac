"""Objects of no known kind that Kueue may queue all the same, or that were meant to be jobs."""

from __future__ import annotations

from difflib import SequenceMatcher
from functools import lru_cache

from .._k8s.kinds import KUEUE_GROUP, QUEUE_LABEL, Obj, dig, group_of
from .cursor import mappings_in
from .families.openshift_ai import PROFILE_ANNOTATION
from .kinds import JOB_KINDS, PARENT_KINDS, job_kind_of, parent_kind_of
from .references import is_referenced
from .shapes import NotSimulatedError

_API_VERSIONS = {name: kind.api_version for kinds in (JOB_KINDS, PARENT_KINDS) for name, kind in kinds.items()}
_GROUPS = {api_version.rpartition("/")[0] for api_version in _API_VERSIONS.values()}
# Their kinds make no pods, unless they hold containers. A kustomization may put the queue's label on all of them.
_PLAIN_GROUPS = (
    "",
    "autoscaling",
    "policy",
    "image.openshift.io",
    "route.openshift.io",
    "monitoring.coreos.com",
    "operators.coreos.com",
)
_NEAR = 0.8
SUBMIT_ITS_PODS = "To see what it would evict, give the Pods or jobs that it makes in its place."


def unknown_job(obj: Obj) -> NotSimulatedError | None:
    """Why the plan can neither simulate it nor skip it. None for a known kind, and for what is no job."""
    kind, api_version, group = str(obj.get("kind"))[:100], str(obj.get("apiVersion"))[:300], group_of(obj)
    if job_kind_of(obj) or parent_kind_of(obj) or is_referenced(obj) or group == KUEUE_GROUP:
        return None
    head = f"{kind} of {api_version}"
    if meant := _meant(kind.lower(), group[:300].lower()):
        remedy = f"Did you mean kind: {meant}, apiVersion: {_API_VERSIONS[meant]}?"
        return NotSimulatedError(f"there is no {head}", remedy)
    if (group in _PLAIN_GROUPS or group.endswith(".k8s.io")) and not has_containers(obj):
        return None
    if any(QUEUE_LABEL in labels for _path, part in mappings_in(obj) if isinstance(labels := part.get("labels"), dict)):
        return NotSimulatedError(f"it names a queue, and {head} is not modelled", SUBMIT_ITS_PODS)
    if dig(obj, "metadata", "annotations", PROFILE_ANNOTATION):
        return NotSimulatedError(f"it names a hardware profile, and {head} is not modelled", SUBMIT_ITS_PODS)
    return None


def has_containers(obj: Obj) -> bool:
    """Below its spec, and not as a part of a schema."""
    return obj.get("kind") != "CustomResourceDefinition" and any(
        isinstance(part.get("containers"), list) or isinstance(part.get("container"), dict)
        for _path, part in mappings_in(obj.get("spec"))
    )


@lru_cache(maxsize=1024)
def _meant(kind: str, group: str) -> str | None:
    """The kind of job from which this one is a slip away. Other projects have a Job and a Deployment too."""
    for name in sorted(_API_VERSIONS, key=lambda name: -_likeness(kind, name.lower())):
        right = _API_VERSIONS[name].rpartition("/")[0]
        if kind == name.lower():
            if "." not in group or group in _GROUPS or _likeness(group, right) >= _NEAR or group == f"{right}.k8s.io":
                return name
        elif group == right and _likeness(kind, name.lower()) >= _NEAR:
            return name
    return None


def _likeness(one: str, other: str) -> float:
    """Swapped letters count as near, however short the word."""
    return max(SequenceMatcher(None, one, other).ratio(), _NEAR * (sorted(one) == sorted(other)))
