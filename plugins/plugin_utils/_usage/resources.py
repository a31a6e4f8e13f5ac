"""Which resources count as GPUs, and on which flavors a workload can have them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from ...module_utils._k8s.capacity import GPU_RESOURCES, is_accelerator
from ...module_utils._k8s.kinds import Obj
from ...module_utils._kueue.specs import FlavorResource
from ...module_utils._kueue.workload import PodSet, Workload
from .._plan.world import World
from .._scheduler.requests import selects_labels

NO_FLAVOR = ""


def gpu_resources_of(world: World, past: Iterable[Workload] = ()) -> list[str]:
    """GPUs and their slices, the devices of DRA, and what a transformation charges for any of them."""
    installation = world.installation
    devices = {one.resource for one in installation.device_class_mappings}
    charges = {name for one in installation.transformations if _is_gpu(one.input) for name, _factor in one.outputs}
    listed = {resource for spec in world.quota_specs.values() for _flavor, resource in spec.quotas}
    workloads = (*world.workloads.values(), *past)
    requested = {name for one in workloads for pods in one.pod_sets for name, _amount in pods.requests}
    known = listed | requested | world.hardware.offered
    return sorted(name for name in known if _is_gpu(name) or ("/" in name and name in charges) or name in devices)


def leading(totals: Iterable[Obj], figure: str) -> list[Obj]:
    """Whole GPUs first: a quota of slices, or of GPU memory, has the larger number."""
    return sorted(totals, key=lambda one: (not (one[figure] and one["resource"] in GPU_RESOURCES), -one[figure]))


def _is_gpu(resource: str) -> bool:
    return is_accelerator(resource) or "gpu" in resource.lower() or resource == "habana.ai/gaudi"


def demand_of(world: World, queue: str, workload: Workload, resources: Collection[str]) -> Counter[FlavorResource]:
    """Each request counts once, under the first flavor that could ever hold it, or else the first that suits it."""
    demand: Counter[FlavorResource] = Counter()
    for pods, resource, amount in _requests(workload, resources):
        suited = _suited_flavors(world, queue, pods, resource)
        roomy = (name for name in suited if world.queues[queue].potential_available.get((name, resource), 0) >= amount)
        demand[next(roomy, suited[0]) if suited else NO_FLAVOR, resource] += amount
    return demand


def presumed_usage(world: World, queue: str, workload: Workload, resources: Collection[str]) -> Counter[FlavorResource]:
    """Of work whose admission was not recorded. It has a flavor only if no other suits it."""
    usage: Counter[FlavorResource] = Counter()
    for pods, resource, amount in _requests(workload, resources):
        suited = _suited_flavors(world, queue, pods, resource)
        usage[suited[0] if len(suited) == 1 else NO_FLAVOR, resource] += amount
    return usage


def _requests(workload: Workload, resources: Collection[str]) -> Iterator[tuple[PodSet, str, int]]:
    for pods in workload.pod_sets:
        yield from ((pods, name, each * pods.count) for name, each in pods.requests if name in resources and each)


def _suited_flavors(world: World, queue: str, pods: PodSet, resource: str) -> list[str]:
    groups = world.queue_specs[queue].resource_groups if queue in world.queue_specs else ()
    names = (name for group in groups if resource in group.resources for name in group.flavors)
    flavors = {name: world.flavors[name] for name in names if name in world.flavors}
    keys = {key for flavor in flavors.values() for key in flavor.labels}
    sees_one = world.installation.features.selectors_see_one_flavor
    return [
        name
        for name, flavor in flavors.items()
        if not flavor.untolerated_by(pods.tolerations)
        and selects_labels(pods, flavor.labels, flavor.labels.keys() if sees_one else keys)
    ]
