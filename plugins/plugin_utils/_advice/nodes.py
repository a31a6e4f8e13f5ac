"""What the nodes mean for advice: what they have beyond all quota, and whether the goals' pods would find one."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from ...module_utils._k8s.capacity import is_accelerator
from ...module_utils._k8s.quantity import is_bytes
from ...module_utils._kueue.specs import FlavorResource
from ...module_utils._kueue.workload import Workload
from .._plan.capacity import Unallotted, capacity_of, nominal_totals, unallotted
from .._plan.checks.capacity import admitted_above_capacity
from .._plan.checks.placement import pods_without_a_node
from .._plan.pods.shapes import assigned
from .._plan.world import World, charged_to


def in_no_quota(world: World) -> Iterator[tuple[FlavorResource, int]]:
    """Flavors that share nodes have such GPUs only once, so each gets those that the ones before it cannot use."""
    totals = nominal_totals(world, "ClusterQueue", "Cohort")
    for pool in unallotted(world):
        left, resource = pool.usable - pool.nominal, pool.resource
        for name in sorted(pool.flavors, key=lambda name: -totals[name, resource]):
            own = capacity_of(world, world.hardware.reached(name, resource), resource).usable - totals[name, resource]
            if (gpus := min(left, own)) > 0:
                yield (name, resource), gpus
                yield from _beside(world, pool, name, gpus)
                left -= gpus


def _beside(world: World, pool: Unallotted, flavor: str, gpus: int) -> Iterator[tuple[FlavorResource, int]]:
    """CPU and memory for those GPUs. Daemons need some too, so there is no more for each GPU than the quotas have."""
    totals, nodes = nominal_totals(world, "ClusterQueue", "Cohort"), world.hardware.reached(flavor, pool.resource)
    for resource in sorted(of for name, of in totals if name == flavor and not is_accelerator(of)):
        there = capacity_of(world, (node for node in nodes if resource in node.allocatable), resource).usable
        spare = there - sum(totals[name, resource] for name in pool.flavors)
        in_quota = totals[flavor, pool.resource]
        share = gpus * totals[flavor, resource] // in_quota if in_quota else gpus * there // pool.usable
        yield (flavor, resource), rounded_down(resource, min(spare, share))


def rounded_down(resource: str, amount: int) -> int:
    """To whole cores, or whole GiB."""
    return amount - amount % (1000 if resource == "cpu" else 1 << 30 if is_bytes(resource) else 1)


class Room:
    """Most trials admit the goals alike, and the nodes are the same in all."""

    def __init__(self) -> None:
        self._known: dict[object, bool] = {}

    def is_lacking(self, world: World, goals: Collection[Workload], counts_the_others: bool) -> bool:
        """Whether their pods fit no node, or none that the other admitted work leaves."""
        keys = sorted({key for one in goals for key in charged_to(one)}) if counts_the_others else []
        used = tuple((key, sum(status.usage.get(key, 0) for status in world.queues.values())) for key in keys)
        case = tuple(each for one in goals for each in assigned(one)), used
        if case not in self._known:
            self._known[case] = any(pods_without_a_node(world, goals)) or any(
                admitted_above_capacity(world, goals if counts_the_others else ())
            )
        return self._known[case]
