"""Finding in a cluster the job that an object's controller has made already."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .._k8s.kinds import Obj, Ref, dig, owners_of
from .._k8s.snapshot import Snapshot
from .._kueue.workload_objects import is_finished
from .status import has_ended

# What the CronJob controller and KubeRay add to the name of the parent.
_SUFFIXES = {"Job": "[0-9]{8,}", "RayCluster": "(raycluster-)?[a-z0-9]{5}"}


def existing_child(child: Obj, parent: Obj, snapshot: Snapshot) -> Ref | None:
    """The job that this child is, or takes the place of."""
    kind, metadata = child["kind"], child["metadata"]
    if parent["kind"] == "CronJob" and dig(parent, "spec", "concurrencyPolicy") not in ("Forbid", "Replace"):
        return None
    if metadata.get("name"):
        pattern = re.escape(metadata["name"])
    elif kind in _SUFFIXES:
        pattern = re.escape(metadata["generateName"]) + _SUFFIXES[kind]
    else:
        return None
    names = (name for name in _unfinished(kind, metadata["namespace"], snapshot) if re.fullmatch(pattern, name))
    name = min(names, default="")
    return Ref(kind, metadata["namespace"], name) if name else None


def _unfinished(kind: str, namespace: str, snapshot: Snapshot) -> Iterator[str]:
    """A snapshot may hold a job, or only its Workload."""
    yield from (ref.name for ref, job in snapshot.of(kind).items() if ref.namespace == namespace and not has_ended(job))
    for ref, workload in snapshot.of("Workload").items():
        if ref.namespace == namespace and not is_finished(workload):
            yield from (owner["name"] for owner in owners_of(workload) if owner["kind"] == kind)
