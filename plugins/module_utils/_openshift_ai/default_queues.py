"""Telling the queues that OpenShift AI's operator made from those of people."""

from __future__ import annotations

from .._k8s.content import quotas_of
from .._k8s.kinds import OWNER_LABEL, Obj, annotations_of, dig, labels_of, name_of
from .._kueue.installation import opted_in_selector

DEFAULT_NAME = "default"
CLOSED_MARK = "gpuops.kueue/closed"

_OPERATOR_STAMP = "platform.opendatahub.io/part-of"
_OPERATOR_FLAVORS = {"default-flavor", "nvidia-gpu-flavor", "amd-gpu-flavor"}


def operator_made(cluster_queues: list[Obj], component: Obj) -> list[Obj]:
    """Those that are still as the operator makes them, quota aside. One that was reshaped is somebody's own."""
    names = (DEFAULT_NAME, component.get("defaultClusterQueueName"))
    return [
        queue
        for queue in cluster_queues
        if (is_operators(queue, names) or (CLOSED_MARK in annotations_of(queue) and _is_unowned(queue)))
        and dig(queue, "spec", "namespaceSelector") == opted_in_selector()
        and not (dig(queue, "spec", "cohortName") or dig(queue, "spec", "cohort"))
        and {flavor for flavor, _resource, _quota in quotas_of(queue)} <= _OPERATOR_FLAVORS
    ]


def is_operators(obj: Obj, names: tuple[str | None, ...]) -> bool:
    return _is_unowned(obj) and (_OPERATOR_STAMP in labels_of(obj) or name_of(obj) in names)


def _is_unowned(obj: Obj) -> bool:
    return OWNER_LABEL not in labels_of(obj)
