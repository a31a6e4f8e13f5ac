"""Kueue's labels where Kueue does not read them: on a pod template, among the annotations, or misspelt."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from .._k8s.kinds import PRIORITY_CLASS_LABEL, QUEUE_LABEL, Obj
from .._k8s.snapshot import Snapshot
from .._kueue.validation.problems import dotted, shortened
from .._kueue.workload import IgnoredLabel, Workload
from .cursor import mappings_in
from .kinds import JOB_KINDS

# What people write when they mean each label.
_SPELLINGS = {
    PRIORITY_CLASS_LABEL: re.compile(r"kueue\.[a-z0-9.-]+/(workload-?)?priority(-?class)?(-?name)?", re.IGNORECASE),
    QUEUE_LABEL: re.compile(r"kueue\.[a-z0-9.-]+/(local-?queue|queue(-?name)?)", re.IGNORECASE),
}


def stated_labels(job: Obj) -> Iterator[IgnoredLabel]:
    """Wherever the manifest names a queue or a priority class, whether Kueue reads it there or not."""
    belongs = "spec.jobTemplate.metadata.labels" if job.get("kind") == "CronJob" else "metadata.labels"
    parts = dict(mappings_in({key: job.get(key) for key in ("metadata", "spec")}))
    for path, marks in parts.items():
        for key, value in marks.items() if path and path[-1] in ("labels", "annotations") else ():
            for label, spelling in _SPELLINGS.items():
                if value and isinstance(value, str) and spelling.fullmatch(str(key)):
                    of_pods = len(path) > 2 and "containers" in parts.get((*path[:-2], "spec"), ())
                    yield IgnoredLabel(label, shortened(value), dotted(path), shortened(key), of_pods, belongs)


def ignored_labels(job: Obj, in_effect: Mapping[str, Collection[str]]) -> tuple[IgnoredLabel, ...]:
    """The first of each label whose value is not among those in effect. Only labels in `in_effect` are looked for."""
    first: dict[str, IgnoredLabel] = {}
    for one in stated_labels(job):
        if one.label in in_effect and one.value not in in_effect[one.label] and not _is_in_place(one):
            first.setdefault(one.label, one)
    return tuple(first.values())


def with_ignored_labels(workloads: Sequence[Workload], job: Obj) -> Sequence[Workload]:
    """For the workloads of one job."""
    in_effect = {
        QUEUE_LABEL: {workload.local_queue for workload in workloads},
        PRIORITY_CLASS_LABEL: {workload.priority_class for workload in workloads},
    }
    found = ignored_labels(job, in_effect) if workloads else ()
    return [replace(one, ignored_labels=found) for one in workloads] if found else workloads


def with_labels_of_their_jobs(workloads: list[Workload], snapshot: Snapshot) -> list[Workload]:
    """A Workload shows few of its job's labels. A Pod has no template, and a Deployment's is heeded."""
    jobs = {
        str(ref): job for kind in JOB_KINDS.keys() - {"Pod", "Deployment"} for ref, job in snapshot.of(kind).items()
    }
    return (
        [
            with_ignored_labels([one], job)[0] if (job := jobs.get("/".join(one.key.split("/")[:3]))) else one
            for one in workloads
        ]
        if jobs
        else workloads
    )


def cause_of(ignored: IgnoredLabel) -> str:
    stated = f"{ignored.written}={ignored.value}"
    if ignored.written != ignored.label:
        return f"Kueue ignores {stated} in {ignored.place}, since the label that it reads is {ignored.label}."
    if ignored.place.endswith("annotations"):
        return f"Kueue ignores {stated} in {ignored.place}, since it must be a label."
    place = f" ({ignored.place})" if ignored.place else ""
    where = f"on the pod template{place}" if ignored.is_on_pod_template else f"in {ignored.place}"
    return f"Kueue ignores the label {stated} {where}."


def remedy_of(ignored: IgnoredLabel) -> str:
    if ignored.written != ignored.label:
        return f"Put {ignored.label}={ignored.value} in the job's {ignored.belongs}."
    return f"Move the label {ignored.label} to the job's {ignored.belongs}."


def _is_in_place(stated: IgnoredLabel) -> bool:
    """Then something has overridden it, such as a hardware profile."""
    return (stated.written, stated.place) == (stated.label, stated.belongs)
