"""Running work that holds less quota than Kueue would now charge for it."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.wording import listing
from ....module_utils._kueue.workload import Workload
from ..world import Transition, World, queue_ref


def undercharged_work(transition: Transition) -> Iterator[Finding]:
    """A Workload keeps the charge of its admission, whatever transformations and mappings come later."""
    before, after = transition.before, transition.after
    rules = [
        (one.transformations, one.device_class_mappings, one.excluded_resource_prefixes)
        for one in (before.installation, after.installation)
    ]
    if before is after or not any(map(any, rules)):
        return
    for queue in sorted(after.running.keys() & after.queues.keys()):
        missing = {
            one.key: resources
            for one in after.running[queue]
            if (was := before.workloads.get(one.key)) and was.admission
            if (resources := _unpaid(after, queue, one) - _unpaid(before, queue, was))
        }
        if missing:
            yield Finding(
                "uncounts-running-work",
                "risk",
                str(queue_ref(queue)),
                f"Running work of ClusterQueue {queue} ({listing(missing)}) keeps the charge of its admission, and "
                f"holds less {listing(sorted(set().union(*missing.values())))} than Kueue would now charge for it. "
                "Kueue hands that quota out again, on top of what runs.",
                "Make the change when that work has finished, or keep that quota lower by as much until then.",
                extent={f"{key} {resource}": 1 for key, resources in missing.items() for resource in resources},
            ).naming(missing)


def _unpaid(world: World, queue: str, workload: Workload) -> set[str]:
    """Of the resources that its queue covers."""
    covered = {resource for _flavor, resource in world.queues[queue].nominal} if queue in world.queues else set()
    held = {one.name: one for one in workload.admission.pod_sets} if workload.admission else {}
    return {
        resource
        for pod_set in workload.pod_sets
        for resource, amount in (pod_set.requests if pod_set.name in held else ())
        if resource in covered and amount * held[pod_set.name].count > held[pod_set.name].usage.get(resource, 0)
    }
