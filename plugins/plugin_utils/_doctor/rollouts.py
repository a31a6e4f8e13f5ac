"""Rolling updates that stand still: a new pod, or group of pods, waits for the quota that the old ones hold."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from itertools import count, takewhile
from typing import NamedTuple

from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import Obj, Ref, condition_of, dig, is_terminating, is_true, labels_of
from ...module_utils._k8s.wording import listing
from ...module_utils._kueue.workload_objects import seconds_of
from .._explain.explanation import MOST_BLOCKERS, Explanation
from .._plan.checks.rollouts import OWNERS_REMEDY, OWNERS_REMEDY_FOR_GROUPS
from .._plan.world import usage_of
from .case import Case


class Stall(NamedTuple):
    job: Ref
    new: str  # the key of the pod or group that waits
    old: tuple[str, ...]
    for_ever: bool  # the end of all other work would not help
    is_sure: bool

    @property
    def part(self) -> str:
        return "pod" if self.job.kind == "Deployment" else "group"

    @property
    def message(self) -> str:
        fate = "cannot finish" if self.for_ever else "stands still until other work ends"
        fate, keeps = (fate, "will") if self.is_sure else ("may be stuck", "may")
        return (
            f"The rolling update of {self.job} {fate}. Its new {self.part} {self.new} waits for quota that "
            f"{listing(self.old, 3)} {keeps} keep until the new one is ready."
        )

    @property
    def owners_remedy(self) -> str:
        return OWNERS_REMEDY if self.job.kind == "Deployment" else OWNERS_REMEDY_FOR_GROUPS

    @property
    def remedy(self) -> str:
        return f"{self.owners_remedy} Or leave quota for one more {self.part}."

    @property
    def is_final(self) -> bool:
        return self.for_ever and self.is_sure

    def as_explanation(self) -> Explanation:
        return Explanation("RolloutStuck", self.message, self.remedy, self.old[:MOST_BLOCKERS], "", self.is_final)


def stalls_of(case: Case) -> list[Stall]:
    world = case.world
    waits_as_pods = any(workload.key.startswith("Pod/") for workload in world.pending)
    jobs = [*(world.work.pods if waits_as_pods else ()), *case.snapshot.of("LeaderWorkerSet")]
    return [stall for ref in dict.fromkeys(jobs) if (stall := stall_of(case, ref))]


def stuck_rollouts(case: Case) -> Iterator[Finding]:
    for stall in stalls_of(case):
        severity = case.severity_since(case.world.workloads[stall.new].queued_at) if stall.is_final else "warning"
        finding = Finding("rollout-stuck", severity, str(stall.job), stall.message, stall.remedy)
        yield finding.naming([stall.new], stall.old)


def stall_of(case: Case, job: Ref) -> Stall | None:
    """A StatefulSet has none: it replaces its pods in place, within its one Workload."""
    if job.kind == "LeaderWorkerSet":
        return _of_groups(case, job)
    return _of_pods(case, job) if job.kind == "Deployment" else None


def _of_groups(case: Case, job: Ref) -> Stall | None:
    """The extra groups of an update come after the replicas. How far it gets without them depends on its release."""
    replicas, workloads = dig(case.snapshot.get(job), "spec", "replicas"), case.world.workloads
    if not isinstance(replicas, int):
        return None
    own = list(takewhile(workloads.__contains__, (f"{job}/{index}" for index in count())))
    old, waiting = own[:replicas], [key for key in own[replicas:] if not workloads[key].admission]
    return _stall(case, job, waiting, old, own, is_sure=False) if all(workloads[key].admission for key in old) else None


def _of_pods(case: Case, deployment: Ref) -> Stall | None:
    world = case.world
    pods = world.work.pods.get(deployment, [])
    if len(set(map(_template_of, pods))) < 2 or any(map(is_terminating, pods)):
        return None
    newest = _template_of(max(pods, key=lambda pod: seconds_of(pod["metadata"].get("creationTimestamp"))))
    waiting, old, new, own = [], [], [], set()
    for pod in pods:
        if (key := world.work.workload_of(pod)) is None:
            continue
        own.add(key)
        if not world.workloads[key].admission:
            waiting += [key] * (_template_of(pod) == newest)
        elif _template_of(pod) != newest:
            old.append(key)
        elif not _is_ready(pod):
            return None  # once it is, an old pod goes
        else:
            new.append(key)
    # A ready pod that is no larger shows that the update works. It may only be waiting for minReadySeconds.
    has_moved = any(
        usage_of([world.workloads[key]]) <= usage_of([world.workloads[one]]) for key in new[:1] for one in old
    )
    return _stall(case, deployment, waiting, old, own, is_sure=not has_moved)


def _stall(
    case: Case, job: Ref, waiting: list[str], old: list[str], own: Collection[str], is_sure: bool
) -> Stall | None:
    world = case.world
    if not (waiting and old):
        return None
    first = min(waiting, key=lambda key: world.workloads[key].queued_at)
    if case.settled.workloads[first].admission or world.simulation.never_admissible(first):
        return None
    tree = world.tree_of_workload(first)
    others = [key for key in world.workloads.keys() - own if world.tree_of_workload(key) == tree]
    rivals = [key for key in others if not world.workloads[key].admission]
    for_ever = not _is_admitted_without(case, waiting, others)
    if not _is_admitted_without(case, waiting, [*old, *(others if for_ever else rivals)]):
        return None
    return Stall(job, first, tuple(old), for_ever, is_sure)


def _is_admitted_without(case: Case, waiting: list[str], gone: Collection[str]) -> bool:
    simulation = case.world.simulation.with_prompt_pods()
    for key in sorted(gone):
        simulation.remove(key)
    simulation.settle()
    return any(simulation.workload(key).admission for key in waiting)


def _template_of(pod: Obj) -> str:
    return labels_of(pod).get("pod-template-hash", "")


def _is_ready(pod: Obj) -> bool:
    """A snapshot keeps the condition only where it does not hold."""
    ready = condition_of(pod, "Ready")
    return dig(pod, "status", "phase") == "Running" and (ready is None or is_true(ready))
