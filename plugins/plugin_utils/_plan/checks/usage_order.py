"""Admission fair sharing that is asked for, and has no effect."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.kinds import Ref
from ....module_utils._k8s.wording import listing
from ..world import Transition, World, queue_ref

_MODE = "admissionScope.admissionMode is UsageBasedAdmissionFairSharing"
_TURN_ON = "Set admissionFairSharing in the Kueue resource or in Kueue's configuration"


def ineffective_usage_order(world: World) -> Iterator[Finding]:
    queues = [queue_ref(name) for name, spec in world.queue_specs.items() if spec.usage_based]
    weighted = [ref for ref, spec in world.local_queues.items() if spec.weight != 1]
    if world.installation.may_order_by_usage:
        specs = {ref: world.queue_specs.get(world.local_queues[ref].cluster_queue) for ref in weighted}
        what = "fairSharing.weight is set, but has no effect, as its ClusterQueue does not admit by usage"
        remedy = (
            "Set that queue's admissionScope.admissionMode to UsageBasedAdmissionFairSharing, or remove the weight."
        )
        yield from _idle([ref for ref, spec in specs.items() if spec and not spec.usage_based], what, remedy)
        return
    why = "but has no effect, as admission fair sharing is off in Kueue's settings"
    if world.installation.admission_fair_sharing:
        why, turn_on = f"{why}, by its feature gate", "Turn on the feature gate AdmissionFairSharing"
    else:
        turn_on = _TURN_ON
    yield from _idle(queues, f"{_MODE}, {why}", f"{turn_on}, or remove the mode.")
    yield from _idle(weighted, f"fairSharing.weight is set, {why}", f"{turn_on}, or remove the weight.")


def modes_that_need_a_restart(transition: Transition) -> Iterator[Finding]:
    before, after = transition.before, transition.after
    if after.installation.usage_settings and not transition.restarts and before.installation == after.installation:
        edited = [
            queue_ref(name)
            for name, spec in after.queue_specs.items()
            if before.queue_specs.get(name, spec).usage_based != spec.usage_based
        ]
        what = "admissionScope.admissionMode changes, but waiting work keeps its order until Kueue starts anew"
        yield from _idle(edited, what, "Restart Kueue's controller after this change.")


def _idle(refs: list[Ref], what: str, remedy: str) -> Iterator[Finding]:
    if names := list(map(str, refs)):
        message = f"In {listing(names)}, {what}."
        yield Finding("ineffective-policy", "warning", names[0], message, remedy, extent=dict.fromkeys(names, 1))
