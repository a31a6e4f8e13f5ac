"""What the families of jobs share: how a kind is described, and which pods one of its jobs has."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from .._kueue.releases import Version, features_of
from .._kueue.workload_objects import ELASTIC_ANNOTATION
from .cursor import Cursor
from .pod_templates import Role


@dataclass(frozen=True)
class JobShape:
    roles: tuple[Role, ...]  # of one Workload
    replicas: int | None = None  # for a job that has one Workload per replica
    from_pods: bool = False  # Kueue goes by the Pods that were created, not by the template
    priority_class: str = ""  # a PriorityClass that goes before those of the templates
    objections: tuple[str, ...] = ()  # why a webhook refuses the job
    unmanaged: str = ""  # why Kueue leaves it alone


class JobKind(NamedTuple):
    api_version: str
    framework: str  # as _kueue/frameworks.py spells it
    shape_of: Callable[[Cursor, Version], JobShape]
    gates_pods: bool = False  # it cannot be suspended, so only a webhook can hold its pods back
    disregards_opt_in_from: Version | None = None  # from then on it is charged in any namespace, if it names a queue
    wrapper_infers: bool = False  # an AppWrapper counts its pods itself, and declared counts must agree


def most_pod_sets(version: Version) -> int:
    return 10 if features_of(version).ten_pod_sets else 8


def pod(job: Cursor, version: Version) -> JobShape:
    return JobShape((Role.of("main", 1, job),), from_pods=True)


def is_elastic(job: Cursor, version: Version) -> bool:
    return features_of(version).elastic_jobs and job["metadata"]["annotations"][ELASTIC_ANNOTATION].text() == "true"


def raised(objections: dict[str, bool]) -> tuple[str, ...]:
    return tuple(objection for objection, holds in objections.items() if holds)
