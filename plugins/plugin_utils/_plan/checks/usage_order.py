"""Admission fair sharing that is asked for, and has no effect."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.kinds import Ref
from ....module_utils._k8s.wording import listing
from ..world import Transition, World, queue_ref


def ineffective_usage_order(world: World) -> Iterator[Finding]:
    for refs, what, remedy in _without_effect(world):
        if names := list(map(str, refs)):
            message = f"In {listing(names)}, {what}."
            yield Finding("ineffective-policy", "warning", names[0], message, remedy, extent=dict.fromkeys(names, 1))


def modes_that_need_a_restart(transition: Transition) -> Iterator[Finding]:
    before, after = transition.before, transition.after
    if after.installation.usage_settings and not transition.restarts and before.installation == after.installation:
        edited = [
            queue_ref(name)
            for name, spec in after.queue_specs.items()
            if before.queue_specs.get(name, spec).usage_based != spec.usage_based
        ]
        if edited:
            message = f"The admissionMode of {listing(edited)} changes, but waiting work keeps its order for now."
            remedy = "Restart Kueue's controller after this change."
            yield Finding("ineffective-policy", "warning", str(edited[0]), message, remedy)


def _without_effect(world: World) -> Iterator[tuple[list[Ref], str, str]]:
    """The objects, what is wrong in them, and the remedy."""
    mode = "admissionScope.admissionMode UsageBasedAdmissionFairSharing"
    weighted = [ref for ref, spec in world.local_queues.items() if spec.weight != 1]
    if world.installation.may_order_by_usage:
        specs = {ref: world.queue_specs.get(world.local_queues[ref].cluster_queue) for ref in weighted}
        what = "fairSharing.weight has no effect, as its ClusterQueue does not admit by usage"
        remedy = f"Give that queue {mode}, or remove the weight."
        yield [ref for ref, spec in specs.items() if spec and not spec.usage_based], what, remedy
        return
    why = "has no effect, as admission fair sharing is off in Kueue's settings"
    turn_on = "Set admissionFairSharing in the Kueue resource or in Kueue's configuration"
    if world.installation.admission_fair_sharing:
        turn_on = "Turn on the feature gate AdmissionFairSharing"
    queues = [queue_ref(name) for name, spec in world.queue_specs.items() if spec.usage_based]
    yield queues, f"{mode} {why}", f"{turn_on}, or remove the mode."
    yield weighted, f"fairSharing.weight {why}", f"{turn_on}, or remove the weight."
