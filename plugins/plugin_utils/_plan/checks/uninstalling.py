"""The work that is lost when Kueue is uninstalled."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.wording import counted, listing
from ..harm import Meter
from ..world import Transition


def deleted_jobs(transition: Transition) -> Iterator[Finding]:
    jobs, meter = transition.uninstalled.jobs, Meter(transition.before, now=0)
    for subject, names in _by_namespace(jobs):
        keys = sorted({key for name in names for key in jobs[name]})
        gpus = counted(meter.loss(keys).gpus, "GPU")
        message = f"Uninstalling deletes {listing(names)}, whose unfinished work holds or asks for {gpus}."
        remedy = "Let that work finish, or set kueue_uninstall_delete_jobs."
        finding = Finding("deletes-jobs", "risk", subject, message, remedy).naming(names)
        # A Deployment's GPUs are counted by the Workloads of its pods.
        yield replace(finding, workloads=tuple(dict.fromkeys((*names, *keys))))


def stranded_jobs(transition: Transition) -> Iterator[Finding]:
    for subject, names in _by_namespace(transition.uninstalled.stranded):
        message = f"With no Workload, and then no Kueue, these stay suspended or gated for ever: {listing(names)}."
        remedy = "Delete them first, or resume them yourself afterwards."
        yield Finding("strands-pending-work", "risk", subject, message, remedy).naming(names)
    if unseen := transition.uninstalled.unseen:
        message = f"The account cannot list {listing(unseen)}, so any that would stay suspended is not named."
        remedy = "Grant the right to list them."
        yield Finding("not-judged", "warning", "uninstall", message, remedy, doubt="some jobs could not be read")


def _by_namespace(names: Iterable[str]) -> list[tuple[str, list[str]]]:
    grouped: dict[str, list[str]] = {}
    for name in sorted(names):
        grouped.setdefault(f"Namespace/{name.split('/')[1]}", []).append(name)
    return sorted(grouped.items())
