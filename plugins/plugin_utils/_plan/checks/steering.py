"""Flavors that send work to other nodes than their author meant."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from itertools import combinations, product

from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.selectors import BLOCKING_EFFECTS, Taint, Toleration, untolerated
from ....module_utils._k8s.wording import listing
from ....module_utils._kueue import maintenance
from ....module_utils._kueue.specs import FlavorSpec, ResourceGroup
from ..capacity import on_demand
from ..world import World, queue_ref

# Pods that request any other resource request one of these too. No pod needs two vendors' GPUs.
_OF_EVERY_POD = ("cpu", "memory", "pods", "ephemeral-storage")


def cancelled_taints(world: World) -> Iterator[Finding]:
    for name, flavor in world.flavors.items():
        if not (cancelled := _cancelled(flavor)):
            continue
        taints, tolerations = listing(cancelled), listing(dict.fromkeys(map(_described, cancelled.values())))
        message = (
            f"On flavor {name}, {tolerations} cancels the flavor's own nodeTaints entry {taints}. Kueue counts a "
            "flavor's tolerations as the job's, so that taint keeps no work off the flavor."
        )
        keys, others = _let_in(world, name, list(cancelled))
        if keys:
            instead = f", and not on {listing(others)}" if others else ""
            message += f" Without a toleration of its own, {listing(keys)} is placed on {name}{instead}."
        remedy = (
            "To keep other work off the flavor, take that toleration out, and give it to the jobs that belong there. "
            "If all work may run there, take the entry out of nodeTaints."
        )
        extent = dict.fromkeys((*map(str, cancelled), *keys), 1)
        subject = f"ResourceFlavor/{name}"
        yield Finding("flavor-tolerates-own-taint", "warning", subject, message, remedy, extent=extent).naming(keys)


def _cancelled(flavor: FlavorSpec) -> dict[Taint, Toleration]:
    taints = (one for one in flavor.taints if one.effect in BLOCKING_EFFECTS and one.key != maintenance.KEY)
    return {taint: one for taint in taints for one in reversed(flavor.tolerations) if one.tolerates(taint)}


def _described(toleration: Toleration) -> str:
    return f"the toleration for {toleration.key or 'every key'}"


def _let_in(world: World, flavor: str, taints: list[Taint]) -> tuple[list[str], list[str]]:
    """The workloads that only the flavor's toleration lets in, and the untainted flavors that their queues have."""
    keys, others = [], dict[str, None]()
    for queue, workloads in world.running.items():
        groups = world.queue_specs[queue].resource_groups if queue in world.queue_specs else ()
        if not (beside := next((group.flavors for group in groups if flavor in group.flavors), ())):
            continue
        for workload in workloads:
            given = workload.admission.pod_sets if workload.admission else ()
            there = {one.name for one in given if flavor in one.flavors.values()}
            if any(one.name in there and untolerated(taints, one.tolerations) for one in workload.pod_sets):
                keys.append(workload.key)
                others |= {one: None for one in beside if one in world.flavors and not world.flavors[one].taints}
    return keys, list(others)


def conflicting_flavors(world: World) -> Iterator[Finding]:
    """Kueue chooses a flavor in each resource group by itself, and gives the pods the node labels of them all."""
    elastic = cache(lambda: on_demand(world).flavors)

    @cache
    def conflict(first: str, second: str) -> str:
        if first not in world.flavors or second not in world.flavors:
            return ""
        return _clash(world, first, second) or (
            _apart(world, first, second) if world.hardware and elastic().isdisjoint((first, second)) else ""
        )

    for name, spec in world.queue_specs.items():
        for groups in combinations(spec.resource_groups, 2) if spec.namespace_selector is not None else ():
            if not any(resource in _OF_EVERY_POD for group in groups for resource in group.resources):
                continue
            if not any(conflict(*pair) for pair in product(*(group.flavors for group in groups))):
                continue
            pairs = list(product(*(_with_quota(world, name, group) for group in groups)))
            if faults := {" and ".join(pair): fault for pair in pairs if (fault := conflict(*pair))}:
                # pylint: disable-next=stop-iteration-return
                both, fault = next(iter(faults.items()))
                resources = " and ".join(_example(group) for group in groups)
                who = "Every job" if len(faults) == len(pairs) else "A job"
                gets = "gets both flavors" if len(pairs) == 1 else "gets a flavor of each, which can be"
                yield Finding(
                    "flavors-conflict",
                    "warning",
                    str(queue_ref(name)),
                    f"ClusterQueue {name} has {resources} in two resource groups. {who} that requests both "
                    f"{gets} {both}. {fault}",
                    "Cover those resources in one resource group, or take the node labels off one group's flavors.",
                    extent=dict.fromkeys(faults, 1),
                )


def _example(group: ResourceGroup) -> str:
    return next((one for one in _OF_EVERY_POD if one in group.resources), group.resources[0])


def _with_quota(world: World, queue: str, group: ResourceGroup) -> list[str]:
    status = world.queues.get(queue)
    most = status.potential_available if status else {}
    return [name for name in group.flavors if any(most.get((name, resource)) for resource in group.resources)]


def _clash(world: World, first: str, second: str) -> str:
    one, other = world.flavors[first].labels, world.flavors[second].labels
    for key in sorted(key for key in one.keys() & other.keys() if one[key] != other[key]):
        return (
            f"Flavor {first} selects {key}={one[key]}, and flavor {second} selects {key}={other[key]}. The pods get "
            "only one of those values, by chance, so they can be sent to a pool that lacks what they request."
        )
    return ""


def _apart(world: World, first: str, second: str) -> str:
    one, other = world.hardware.of_flavor[first], world.hardware.of_flavor[second]
    if not (one and other and set(one).isdisjoint(other)):
        return ""
    return "The pods get the node labels of both, and no node has them all, so the pods cannot be scheduled."
