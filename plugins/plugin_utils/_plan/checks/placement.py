"""Admitted work that will not run where, or as, its owner expects."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from functools import cache, partial

from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.quantity import format_amount
from ....module_utils._k8s.selectors import untolerated
from ....module_utils._k8s.wording import listing
from ....module_utils._kueue.specs import FlavorResource
from ....module_utils._kueue.workload import PodSet, Workload
from ..._scheduler.requests import selects_labels
from ..hardware import Node
from ..world import Transition, World, charged_to, flavor_tolerations
from .flavors import label_mismatch

_Fault = tuple[str, str]  # the cause and the remedy


def pods_without_a_node(world: World, workloads: Collection[Workload]) -> Iterator[Finding]:
    fault_of = cache(partial(_fault, world))
    stuck: dict[_Fault, list[str]] = {}
    for workload in workloads if world.hardware else ():
        pod_sets = {pod_set.name: pod_set for pod_set in workload.pod_sets}
        for given in workload.admission.pod_sets if workload.admission else ():
            if given.count and given.name in pod_sets:
                flavors = tuple(sorted(set(given.flavors.values())))
                if fault := fault_of(pod_sets[given.name], given.count, flavors):
                    stuck.setdefault(fault, []).append(workload.key)
                    break
    for (cause, remedy), keys in stuck.items():
        message = f"Kueue admits {listing(keys)} and holds the quota, but the pods cannot be scheduled: {cause}."
        yield Finding("pod-fits-no-node", "warning", keys[0], message, remedy).naming(keys)


def work_that_loses_its_nodes(transition: Transition) -> Iterator[Finding]:
    """Kueue would still admit it, and it would then hold its quota without running."""
    before, after = transition.before, transition.after
    same = all(before.snapshot.of(kind) is after.snapshot.of(kind) for kind in ("Node", "ResourceFlavor"))
    fault_before, fault_after = (cache(partial(_fault, world)) for world in (before, after))
    stuck: dict[str, dict[str, _Fault]] = {}
    for workload in before.pending if before.hardware and not same else ():
        queue = before.queues.get(before.simulation.queue_of(workload.key) or "")
        for pod_set in workload.pod_sets if queue else ():
            asked = {resource for resource, amount in pod_set.requests if amount}
            for flavor in {flavor for flavor, resource in (queue.nominal if queue else ()) if resource in asked}:
                if not fault_before(pod_set, 1, (flavor,)) and (fault := fault_after(pod_set, 1, (flavor,))):
                    stuck.setdefault(flavor, {})[workload.key] = fault
    for flavor, faults in sorted(stuck.items()):
        cause, remedy = next(iter(faults.values()))  # pylint: disable=stop-iteration-return
        message = (
            f"After this change, the waiting {listing(faults)} can be admitted on flavor {flavor} but not run: {cause}."
        )
        subject = f"ResourceFlavor/{flavor}"
        yield Finding("strands-pending-work", "risk", subject, message, remedy).naming(faults)


def admitted_above_capacity(world: World, workloads: Collection[Workload]) -> Iterator[Finding]:
    used: Counter[FlavorResource] = Counter()
    for status in world.queues.values() if world.hardware and workloads else ():
        used.update(status.usage)
    for (flavor, resource), amount in sorted(used.items()):
        there = world.hardware.allocatable(flavor, resource)
        keys = [one.key for one in workloads if (flavor, resource) in charged_to(one)] if 0 < there < amount else []
        if keys:
            yield Finding(
                "admitted-above-capacity",
                "warning",
                f"ResourceFlavor/{flavor}",
                f"With {listing(keys)}, Kueue has admitted {format_amount(resource, amount)} {resource} on flavor "
                f"{flavor}, whose nodes hold {format_amount(resource, there)}. Some pods will find no node.",
                "Cut the flavor's quota to what the nodes hold, or add nodes.",
                extent={resource: amount - there},
            ).naming(keys)


def admitted_without_flavor(_world: World, workloads: Collection[Workload]) -> Iterator[Finding]:
    keys = [
        one.key for one in workloads if one.admission and not any(given.flavors for given in one.admission.pod_sets)
    ]
    if keys:
        yield Finding(
            "admitted-without-flavor",
            "warning",
            keys[0],
            f"Kueue admits {listing(keys)} without a flavor, as it requests nothing. It uses no quota and gets none "
            "of a flavor's node labels, so it can run anywhere.",
            'Give its containers requests, or cover the resource "pods" in the queue.',
        ).naming(keys)


def _fault(world: World, pod_set: PodSet, count: int, flavor_names: tuple[str, ...]) -> _Fault | None:
    hardware = world.hardware
    flavors = [name for name in flavor_names if name in world.flavors]
    nodes = list(hardware.nodes.values())
    for name in flavors:
        if not hardware.of_flavor[name]:
            return f"no node matches flavor {name}: {label_mismatch(world, name)}", "Correct its nodeLabels."
        its = set(hardware.of_flavor[name])
        nodes = [node for node in nodes if node in its]
    if not nodes:
        cause = f"they get the node labels of flavors {listing(flavors)}, and no node has them all"
        return cause, "Cover those resources with one flavor, or take the node labels off one of them."
    where = f"of flavor {listing(flavors)}" if flavors else "of the cluster"
    nodes = [node for node in nodes if selects_labels(pod_set, node.labels)]
    if not nodes:
        return f"no node {where} matches the pods' own node selector and affinity", "Correct the job's selector."
    tolerations = [*pod_set.tolerations, *flavor_tolerations(world, flavors)]
    needs = [
        (resource, amount) for resource, amount in pod_set.requests if amount and not hardware.is_counter(resource)
    ]
    fitting = [node for node in nodes if _room(node, needs, count)]
    if not fitting:
        return _too_large(nodes, needs, where), "Ask for less in each pod, or add a larger node."
    open_nodes = [node for node in fitting if not untolerated(node.taints, tolerations)]
    if not open_nodes:
        taints = sorted({str(taint) for node in fitting for taint in untolerated(node.taints, tolerations)})
        cause = f"nothing tolerates the taint {listing(taints)} on {listing(node.name for node in fitting)}"
        return f"{cause}, and no other node {where} could take them", "Add that toleration to the flavor."
    room = sum(_room(node, needs, count) for node in open_nodes)
    if room < count:
        cause = f"even when empty, the nodes {where} have room for {room} of the {count} pods of {pod_set.name}"
        return cause, "Ask for fewer or smaller pods, or add nodes."
    return None


def _room(node: Node, needs: list[tuple[str, int]], wanted: int) -> int:
    return min((node.allocatable.get(resource, 0) // amount for resource, amount in needs), default=wanted)


def _too_large(nodes: list[Node], needs: list[tuple[str, int]], where: str) -> str:
    for resource, amount in needs:
        largest = max(node.allocatable.get(resource, 0) for node in nodes)
        if largest < amount:
            return (
                f"one pod asks for {format_amount(resource, amount)} {resource}, and the largest node {where} "
                f"offers {format_amount(resource, largest)}"
            )
    return f"no node {where} has all that one pod asks for"
