"""What OpenShift AI's operator does in answer to a change. Nothing simulates it."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.kinds import MANAGED_LABEL, PLACEHOLDER_QUEUE, Obj, Ref, dig
from ....module_utils._k8s.wording import listing
from ..doubts import may_have_work
from ..world import Transition, World


def operator_made_queues(transition: Transition) -> Iterator[Finding]:
    """Where the operator manages queues, it makes a LocalQueue in every namespace that has opted in."""
    before, after = transition.before, transition.after
    clusters = {ref: (obj, obj) for ref, obj in before.snapshot.of("DataScienceCluster").items()}
    for change in transition.installation_changes:
        if change.ref.kind == "DataScienceCluster" and change.after:
            clusters[change.ref] = (change.before or {}, change.after)
    for ref, (was, now) in sorted(clusters.items()) if transition.owner is not None else ():
        old, new = _local_queue(was), _local_queue(now)
        gaining = [
            name
            for name in sorted(before.snapshot.named("Namespace") if new else ())
            if _has_opted_in(after, name) and not (old == new and _has_opted_in(before, name))
            if after.snapshot.get(Ref("LocalQueue", name, new)) is None and may_have_work(before, name)
        ]
        if gaining:
            yield Finding(
                "not-judged",
                "warning",
                str(ref),
                f"OpenShift AI's operator makes the LocalQueue {new} in namespace {listing(gaining)}, where work may "
                "run. The plan does not simulate that queue, nor what it admits.",
                "Use self-managed queues, or give those namespaces a LocalQueue of that name in the layout.",
                doubt="the queues that OpenShift AI makes are not simulated",
            )
        if _component(was).get("managementState") == "Managed" != _component(now).get("managementState"):
            yield from _replaced_kueue(ref, before)


def _replaced_kueue(ref: Ref, world: World) -> Iterator[Finding]:
    if world.workloads:
        yield Finding(
            "not-judged",
            "warning",
            str(ref),
            "OpenShift AI removes its own Kueue while there are Workloads. The plan does not simulate that.",
            "Switch while nothing is queued.",
            doubt="the removal of OpenShift AI's own Kueue is not simulated",
        )


def _local_queue(cluster: Obj) -> str:
    """The name of the LocalQueues that the operator makes. Empty if it makes none that could take work."""
    component = _component(cluster)
    name = component.get("defaultLocalQueueName") or "default"
    makes = component.get("managementState") in ("Managed", "Unmanaged") and component.get("autoCreateQueues", True)
    return name if makes and name != PLACEHOLDER_QUEUE else ""


def _component(cluster: Obj) -> Obj:
    return dig(cluster, "spec", "components", "kueue") or {}


def _has_opted_in(world: World, namespace: str) -> bool:
    return (world.namespace_labels(namespace) or {}).get(MANAGED_LABEL) == "true"
