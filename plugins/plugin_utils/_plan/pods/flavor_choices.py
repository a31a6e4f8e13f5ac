"""The flavors that Kueue could give to work that has yet to be admitted."""

from __future__ import annotations

from functools import cache
from itertools import chain, product
from math import inf, prod

from ....module_utils._kueue.workload import PodSet, Workload
from ..._scheduler.requests import selects_labels, smallest_counts
from ..world import World
from .shapes import Assigned

# A pod gets one flavor of each resource group that it asks of, and the tolerations of them all.
Choice = tuple[str, ...]

_MOST_CHOICES = 256


def unassigned(workload: Workload) -> list[Assigned]:
    """Its pod sets with no flavor, each with the fewest pods that Kueue would admit."""
    counts = smallest_counts(workload.pod_sets)
    return [Assigned(pod_set, count, ()) for pod_set, count in zip(workload.pod_sets, counts, strict=True)]


class FlavorChoices:
    """Those of one world, in the order in which Kueue tries them."""

    def __init__(self, world: World) -> None:
        self._world = world
        self.listed = cache(self._listed)
        self.within_reach = cache(self._within_reach)

    def queue_of(self, workload: Workload) -> str:
        if workload.admission:
            return workload.admission.cluster_queue
        local = self._world.local_queues.get(workload.local_queue_ref)
        return local.cluster_queue if local else ""

    def is_tolerated(self, choice: Choice, pod_set: PodSet) -> bool:
        flavors = (self._world.flavors[name] for name in choice if name in self._world.flavors)
        return not any(one.untolerated_by(pod_set.tolerations) for one in flavors)

    def have_nodes(self, choice: Choice) -> bool:
        return all(map(self._world.hardware.of_flavor.get, choice))

    def with_nodes(self, choices: list[Choice]) -> list[Choice]:
        return list(filter(self.have_nodes, choices))

    def _listed(self, queue: str, pods: Assigned) -> list[Choice]:
        spec = self._world.queue_specs.get(queue)
        asked = {resource for resource, amount in pods.pod_set.requests if amount and pods.count}
        groups = [one.flavors for one in (spec.resource_groups if spec else ()) if not asked.isdisjoint(one.resources)]
        if prod(map(len, groups)) > _MOST_CHOICES:  # each flavor alone then, which errs towards a risk
            groups = [tuple(chain(*groups))]
        return [tuple(sorted(flavors)) for flavors in product(*groups)] if groups else []

    def _within_reach(self, queue: str, pods: Assigned) -> list[Choice]:
        """Those that Kueue could make, were the cohort idle."""
        status, pod_set = self._world.queues.get(queue), pods.pod_set
        most = status.potential_available if status else {}

        def suits(name: str) -> bool:
            flavor = self._world.flavors.get(name)
            fits = all(amount * pods.count <= most.get((name, resource), inf) for resource, amount in pod_set.requests)
            return fits and flavor is not None and selects_labels(pod_set, flavor.labels, flavor.labels)

        return [one for one in self.listed(queue, pods) if self.is_tolerated(one, pod_set) and all(map(suits, one))]
