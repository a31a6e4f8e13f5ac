"""What still runs on a flavor under maintenance, and what can still get in."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._k8s.capacity import is_accelerator
from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.quantity import format_amount
from ....module_utils._k8s.wording import counted, listing
from ....module_utils._kueue.workload import Workload
from ..maintenance import apart_from_maintenance, closed_by_quota, under_maintenance
from ..pods.flavor_choices import FlavorChoices, unassigned
from ..world import Transition, World, charged_to, usage_of
from .accounting import cuts_below_usage
from .exposure import exposed_work


def work_under_maintenance(world: World) -> Iterator[Finding]:
    for name in under_maintenance(world):
        running = _running_on(world, name)
        used = {resource: amount for (flavor, resource), amount in usage_of(running).items() if flavor == name}
        shown = sorted(filter(is_accelerator, used)) or sorted(used)
        amounts = listing(f"{format_amount(resource, used[resource])} {resource}" for resource in shown)
        keys = [one.key for one in running]
        beside = sorted(
            {one.key for other in _on_its_nodes(world, name) for one in _running_on(world, other)} - {*keys}
        )
        sentences = [f"Flavor {name} is under maintenance, and admits nothing new."]
        if keys:
            sentences.append(f"Still running there, with {amounts}: {listing(keys)}.")
        if starting := [one.key for one in running if one.admission and not one.admission.checks_passed]:
            sentences.append(f"Of those, {listing(starting)} has yet to start, and will once its checks have passed.")
        if beside:
            sentences.append(f"Work of other flavors may run on its nodes: {listing(beside)}.")
        elif not keys:
            sentences.append("No work of Kueue's runs there.")
        holders = world.hardware.holders
        if others := {one.job for node in world.hardware.of_flavor[name] for one in holders.get(node.name, ())} - {
            *keys
        }:
            sentences.append(f"Outside Kueue, GPUs of its nodes are held by {listing(sorted(others))}.")
        if name in closed_by_quota(world):
            sentences.append("The flavor can take no taint, so its quota is 0 for the time being.")
        remedy = "Take `maintenance` off the flavor when its nodes are ready for work."
        if keys:
            remedy = f"Wait for {counted(len(keys), 'workload')} to end before you take the nodes down. {remedy}"
        yield Finding("under-maintenance", "warning", f"ResourceFlavor/{name}", " ".join(sentences), remedy).naming(
            keys
        )


def ways_past_maintenance(world: World) -> Iterator[Finding]:
    by_quota, closed = closed_by_quota(world), under_maintenance(world)
    for name in closed:
        keys, queues = ([], _queues_with_quota(world, name)) if name in by_quota else (_tolerating(world, name), [])
        if keys:
            cause = f"the pods of {listing(keys)} tolerate every taint, and Kueue still admits such work on it"
            remedy = "Give those jobs tolerations with a key, or hold their queue with stop_policy: Hold."
        elif queues:
            cause = f"ClusterQueue {listing(queues)} still has quota in it, and admits work on it"
            remedy = "Have its owner set that quota and its borrowingLimit to 0, or cordon the nodes."
        elif queues := [one for one in _on_its_nodes(world, name) if one not in closed and _has_gpu_quota(world, one)]:
            cause = f"flavor {listing(queues)} selects its nodes too, and Kueue still admits work on that"
            remedy = "Give that flavor `maintenance` too, or cordon the nodes."
        else:
            continue
        message, extent = f"Flavor {name} is under maintenance, but {cause}.", dict.fromkeys(keys or queues, 1)
        finding = Finding("maintenance-bypassed", "warning", f"ResourceFlavor/{name}", message, remedy, extent=extent)
        yield finding.naming(keys)


def cuts_during_maintenance(transition: Transition) -> Iterator[Finding]:
    """While a flavor's quota is 0 a cut does not show, and it is no longer new when the quota comes back."""
    if closed_by_quota(transition.after) and transition.changes:
        later = apart_from_maintenance(transition)
        for check in (cuts_below_usage, exposed_work):
            said = {one.subject for one in check(transition)}
            yield from (one for one in check(later) if one.subject not in said)


def _on_its_nodes(world: World, name: str) -> list[str]:
    """The other flavors that select one of its nodes."""
    nodes = set(world.hardware.of_flavor[name])
    return [other for other, its in world.hardware.of_flavor.items() if other != name and not nodes.isdisjoint(its)]


def _has_gpu_quota(world: World, name: str) -> bool:
    quotas = (each for status in world.queues.values() for each in status.potential_available.items())
    return any(amount and flavor == name and is_accelerator(resource) for (flavor, resource), amount in quotas)


def _queues_with_quota(world: World, name: str) -> list[str]:
    return [
        queue
        for queue, status in world.queues.items()
        if any(amount for (flavor, _resource), amount in status.potential_available.items() if flavor == name)
    ]


def _tolerating(world: World, name: str) -> list[str]:
    """Those that run on it count as well: the like of them gets in again."""
    choices = FlavorChoices(world)
    return [
        one.key
        for one in (*world.pending, *_running_on(world, name))
        if any(pod_set.tolerations for pod_set in one.pod_sets)
        and any(name in each for pods in unassigned(one) for each in choices.within_reach(choices.queue_of(one), pods))
    ]


def _running_on(world: World, name: str) -> list[Workload]:
    return [one for one in world.reserving if any(flavor == name for flavor, _resource in charged_to(one))]
