"""Plain Pods that Kueue admits together."""

from __future__ import annotations

from dataclasses import replace

from .._k8s.kinds import QUEUE_LABEL, Obj, dig
from .._kueue.releases import Version
from .cursor import Cursor
from .intake import NotQueuedError
from .pod_templates import Role
from .shapes import JobShape, pod

_NAME = "kueue.x-k8s.io/pod-group-name"
_TOTAL = "kueue.x-k8s.io/pod-group-total-count"
_FAST = "kueue.x-k8s.io/pod-group-fast-admission"


def group_name_of(obj: Obj) -> str:
    return str(dig(obj, "metadata", "labels", _NAME) or "") if obj.get("kind") == "Pod" else ""


def shape_of_group(members: list[Cursor], first: JobShape, version: Version) -> JobShape:
    """Equal pods form a role. Kueue names a role by a hash; here the roles are numbered."""
    name, annotations = group_name_of(members[0].value), members[0]["metadata"]["annotations"]
    if bool(name) != annotations[_TOTAL].present:
        return replace(first, objections=(f"the label {_NAME} and the annotation {_TOTAL} go together",))
    if not name:
        return first
    totals = {member["metadata"]["annotations"][_TOTAL].required().integer(1, least=1) for member in members}
    if len(totals) > 1 or len({member["metadata"]["labels"][QUEUE_LABEL].text() for member in members}) > 1:
        raise NotQueuedError(
            "InvalidPodGroup",
            f"Kueue creates no Workload for the pod group {name}. Give all its Pods the same {_TOTAL} and queue.",
        )
    total = totals.pop()
    if annotations[_FAST].text() == "true":
        return replace(first, roles=(replace(first.roles[0], name="role-1", count=total),))
    if len(members) < total:
        raise NotQueuedError(
            "PodGroupIncomplete",
            f"The pod group {name} has {len(members)} of its {total} Pods, and Kueue creates no Workload until it has "
            "them all. Submit them together.",
        )
    roles: dict[str, Role] = {}
    for member in members[:total]:
        role = pod(member, version).roles[0]
        alike = roles.get(repr(role.spec)) or replace(role, name=f"role-{len(roles) + 1}", count=0)
        roles[repr(role.spec)] = replace(alike, count=alike.count + 1)
    return replace(first, roles=tuple(roles.values()))
