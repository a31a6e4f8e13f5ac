"""Rolling updates that stand still: a Deployment's new pod waits for the quota that its old pods hold."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import NamedTuple

from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import Obj, Ref, condition_of, dig, is_terminating, is_true, labels_of
from ...module_utils._k8s.wording import listing
from ...module_utils._kueue.workload_objects import seconds_of
from .._explain.explanation import MOST_BLOCKERS, Explanation
from .._plan.checks.rollouts import REMEDY
from .._plan.world import queue_ref
from .case import Case


class Stall(NamedTuple):
    deployment: Ref
    new: str  # the key of the pod that waits
    old: tuple[str, ...]
    for_ever: bool  # the end of all other work would not help

    @property
    def message(self) -> str:
        fate = "cannot finish" if self.for_ever else "stands still until other work ends"
        return (
            f"The rolling update of {self.deployment} {fate}. Its new pod {self.new} waits for quota that "
            f"{listing(self.old, 3)} will keep until the new one is ready."
        )

    def as_explanation(self) -> Explanation:
        return Explanation("RolloutStuck", self.message, REMEDY, self.old[:MOST_BLOCKERS], "", self.for_ever)


def stalls_of(case: Case) -> list[Stall]:
    world = case.world
    waits_as_pods = any(workload.key.startswith("Pod/") for workload in world.pending)
    return [stall for ref in (world.work.pods if waits_as_pods else ()) if (stall := stall_of(case, ref))]


def stuck_rollouts(case: Case) -> Iterator[Finding]:
    for stall in stalls_of(case):
        severity = case.severity_since(case.world.workloads[stall.new].queued_at) if stall.for_ever else "warning"
        finding = Finding("rollout-stuck", severity, str(stall.deployment), stall.message, REMEDY)
        yield finding.naming([stall.new], stall.old)


def stall_of(case: Case, deployment: Ref) -> Stall | None:
    world = case.world
    pods = world.work.pods.get(deployment, []) if deployment.kind == "Deployment" else []
    if len(set(map(_template_of, pods))) < 2 or any(map(is_terminating, pods)):
        return None
    newest = _template_of(max(pods, key=lambda pod: seconds_of(pod["metadata"].get("creationTimestamp"))))
    waiting, old, own = [], [], set()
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
    if not (waiting and old):
        return None
    first = min(waiting, key=lambda key: world.workloads[key].queued_at)
    if case.settled.workloads[first].admission or world.simulation.never_admissible(first):
        return None
    tree = world.trees.get(queue_ref(world.simulation.queue_of(first) or ""))
    others = [
        key
        for key in world.workloads.keys() - own
        if world.trees.get(queue_ref(world.simulation.queue_of(key) or "")) == tree
    ]
    rivals = [key for key in others if not world.workloads[key].admission]
    for_ever = not _is_admitted_without(case, waiting, others)
    if not _is_admitted_without(case, waiting, [*old, *(others if for_ever else rivals)]):
        return None
    return Stall(deployment, first, tuple(old), for_ever)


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
