"""All that the doctor knows of a cluster, and what one check makes of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from ...module_utils._health.symptoms import Component, job_key, owner_key
from ...module_utils._jobs.kinds import JOB_KINDS
from ...module_utils._k8s.finding import Finding, Severity
from ...module_utils._k8s.kinds import QUEUE_LABEL, Obj, dig, is_terminating, labels_of
from ...module_utils._k8s.snapshot import Snapshot
from ...module_utils._kueue.installation import Installation
from ...module_utils._kueue.workload_objects import is_finished, unique_keys
from .._plan.cohort_depth import too_deep
from .._plan.impact import left_alone
from .._plan.rehearsal import world_of
from .._plan.world import World

Status = Literal["healthy", "none", "not_installed", "unreadable"]


@dataclass(frozen=True)
class Result:
    """`status` is what the check comes to if it has no finding."""

    status: Status
    detail: str
    findings: Sequence[Finding] = ()


@dataclass(frozen=True)
class Case:
    snapshot: Snapshot
    installation: Installation
    evidence: Obj  # from _health/examination.py
    grace_period: int  # seconds

    @cached_property
    def too_deep(self) -> list[Finding]:
        """With such a finding, there is no world to ask."""
        return too_deep(self.snapshot, "cluster")

    @cached_property
    def world(self) -> World:
        return world_of(self.snapshot, self.installation)

    @cached_property
    def settled(self) -> World:
        """Where the model says Kueue will take it from here."""
        return left_alone(self.world)

    @cached_property
    def workload_objects(self) -> dict[str, Obj]:
        objects = [obj for obj in self.snapshot.of("Workload").values() if not is_finished(obj)]
        return dict(zip(unique_keys(objects), objects, strict=True))

    @cached_property
    def jobs(self) -> list[Obj]:
        """Those that name a queue and want pods. The pods of one owner are alike, so one stands for them."""
        found: dict[tuple[str, str], Obj] = {}
        for job in self.world.objects(*sorted(JOB_KINDS)):
            if QUEUE_LABEL in labels_of(job) and not is_terminating(job) and dig(job, "spec", "replicas") != 0:
                found.setdefault((job["kind"], (job["kind"] == "Pod" and owner_key(job)) or job_key(job)), job)
        return list(found.values())

    @cached_property
    def owners(self) -> dict[str, str]:
        """For each job that names a queue, what made it, or empty text."""
        return {job_key(job): owner_key(job) for job in self.jobs}

    @property
    def has_queues(self) -> bool:
        return "ClusterQueue" in (self.snapshot.served or ()) or "ClusterQueue" in self.snapshot.unreadable

    @property
    def forbidden(self) -> list[str]:
        """The kinds that the account may not list in the whole cluster. After an outage nothing is known as served."""
        return [kind for kind in self.snapshot.served or () if kind in self.snapshot.unreadable]

    def component(self, name: str) -> Component:
        return Component(**self.evidence["components"][name])

    def is_recent(self, moment: int) -> bool:
        return self.grace_period > 0 and bool(self.evidence["now"] - moment < self.grace_period)

    def severity_since(self, moment: int) -> Severity:
        """Of something that often passes by itself."""
        return "warning" if self.is_recent(moment) else "error"


def sentence(text: str) -> str:
    start = text[:1].upper() if text.startswith("the ") else text[:1]
    return f"{start}{text[1:].rstrip('.')}."
