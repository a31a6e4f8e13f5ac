"""Quota and admitted work against what the nodes really have. A snapshot without Nodes gives none of these findings."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator

from ....module_utils._k8s.capacity import is_accelerator
from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.node import Node
from ....module_utils._k8s.quantity import format_amount
from ....module_utils._k8s.selectors import untolerated
from ....module_utils._k8s.wording import listing
from ....module_utils._kueue.releases import features_of
from ....module_utils._kueue.specs import FlavorResource
from ....module_utils._kueue.workload import Workload
from ..capacity import capacity_of, gpus_under_quota, nominal_totals, on_demand, unallotted
from ..world import World, charged_to, usage_of

# A quota this many times the hardware is a site's way to say "no limit".
_NO_LIMIT = 1000


def quota_above_capacity(world: World) -> Iterator[Finding]:
    if not world.hardware:
        return
    totals, elastic = nominal_totals(world, "ClusterQueue", "Cohort"), on_demand(world).flavors
    fixed = [key for key, nominal in totals.items() if nominal and key[0] not in elastic]
    reached = {key: world.hardware.reached(*key) for key in fixed if not _stands_for_more(world, key)}
    nodes = {key: frozenset(its) for key, its in reached.items() if its}
    for name in world.flavors:
        excess: dict[str, int] = {}
        facts, first = [], ""
        for resource in (resource for of, resource in nodes if of == name):
            # Flavors whose nodes are all among this one's draw on the same hardware.
            sharing = [key for key, its in nodes.items() if key[1] == resource and its <= nodes[name, resource]]
            nominal, there = sum(totals[key] for key in sharing), capacity_of(world, reached[name, resource], resource)
            if there.usable < nominal and (is_accelerator(resource) or nominal < there.allocatable * _NO_LIMIT):
                excess[resource] = nominal - there.usable
                others = [flavor for flavor, _resource in sharing if flavor != name]
                fact = f"{format_amount(resource, nominal)} {resource} of nominal quota"
                fact += f" (with {listing(others)}, on the same nodes)" if others else ""
                facts.append(f"{fact} against {there}{_tolerated(world, (name, resource))}")
                first = max(first, there.remedy, key=len)
        if excess:
            message, remedy = _of_excess(world, name, facts, excess, first)
            yield Finding("quota-above-capacity", "warning", f"ResourceFlavor/{name}", message, remedy, extent=excess)


def _stands_for_more(world: World, key: FlavorResource) -> bool:
    """Whether Kueue also charges this for something else that the flavor's nodes offer."""
    inputs = (one.input for one in world.installation.transformations if key[1] in dict(one.outputs))
    return any(name != key[1] and world.hardware.offering(key[0], name) for name in inputs)


def _of_excess(world: World, name: str, facts: list[str], excess: dict[str, int], first: str) -> tuple[str, str]:
    message = f"Flavor {name} has {'; '.join(facts)}. Kueue admits it all and preempts nothing; pods then find no node."
    if world.flavors[name].topology and features_of(world.installation.version).topologies:
        message = f"Flavor {name} has {'; '.join(facts)}. Work within its quota may wait for room on the nodes."
    if any(nominal_totals(world, "Cohort")[name, resource] for resource in excess):
        message += " A Cohort's own quota is added to that of its members: it is not a ceiling."
        first += "Remove the Cohort's own quota. Or: "
    amounts = listing(f"{format_amount(resource, amount)} {resource}" for resource, amount in excess.items())
    return message, _or_cut(first, f"the quota by {amounts}")


def _or_cut(first: str, what: str) -> str:
    return f"{first}{'cut' if first else 'Cut'} {what}, or add nodes."


def _tolerated(world: World, key: FlavorResource) -> str:
    is_fewer = len(world.hardware.reached(*key)) < len(world.hardware.offering(*key))
    return " on the nodes whose taints it tolerates" if is_fewer else ""


def admitted_above_capacity(world: World, workloads: Collection[Workload]) -> Iterator[Finding]:
    hardware = world.hardware
    for key, amount in sorted(_needing_nodes(world).items()) if hardware and workloads else ():
        (flavor, resource), nodes = key, hardware.reached(*key)
        if not nodes or _stands_for_more(world, key) or amount <= capacity_of(world, nodes, resource).usable:
            continue
        there = capacity_of(world, _open_to_its_work(world, key), resource)
        running = sum(hardware.kept_running[node][resource] for node in there.down if node in hardware.kept_running)
        excess = amount - there.usable - running
        if keys := [one.key for one in workloads if key in charged_to(one)] if excess > 0 else []:
            holds = str(there) if there.losses else format_amount(resource, there.usable)
            stays = f" Pods with {format_amount(resource, running)} run on where they are." if running else ""
            yield Finding(
                "admitted-above-capacity",
                "warning",
                f"ResourceFlavor/{flavor}",
                f"With {listing(keys)}, Kueue has admitted {format_amount(resource, amount)} {resource} on flavor "
                f"{flavor}, whose nodes hold {holds}.{stays} Some pods will find no node.",
                _or_cut(there.remedy, "the flavor's quota to what the nodes hold"),
                extent={resource: excess},
            ).naming(keys)


def _needing_nodes(world: World) -> dict[FlavorResource, int]:
    """The usage that the nodes which exist have to hold."""
    used: Counter[FlavorResource] = Counter()
    for status in world.queues.values():
        used.update(status.usage)
    elastic = on_demand(world)
    # What waits for its check has no pods yet, and gets nodes of its own.
    if elastic.provisioned:
        waiting = usage_of(one for one in world.reserving if one.admission and not one.admission.checks_passed)
        used.subtract({key: amount for key, amount in waiting.items() if key[0] in elastic.provisioned})
    elsewhere = elastic.autoscaled | elastic.remote
    return {key: amount for key, amount in used.items() if amount > 0 and key[0] not in elsewhere}


def _open_to_its_work(world: World, key: FlavorResource) -> list[Node]:
    """Admitted pods may bring tolerations of their own."""
    offering, reached = world.hardware.offering(*key), set(world.hardware.reached(*key))
    if len(reached) == len(offering):
        return offering
    own = {pods.tolerations for one in world.reserving if key in charged_to(one) for pods in one.pod_sets}
    given = world.flavors[key[0]].tolerations
    kinds = {node.taints for node in offering}
    tolerated = {taints for taints in kinds if any(not untolerated(taints, (*one, *given)) for one in own)}
    return [node for node in offering if node in reached or node.taints in tolerated]


def gpus_in_no_quota(world: World) -> Iterator[Finding]:
    for names, resource, usable, nominal in unallotted(world):
        yield Finding(
            "gpus-in-no-quota",
            "warning",
            f"ResourceFlavor/{names[0]}",
            f"{usable - nominal} of the {usable} {resource} of flavor {listing(names)} are in no "
            f"quota: all queues and cohorts together have {nominal}. Kueue admits nothing on the rest.",
            "Give them to a team or to its cohort, unless they are kept for work outside Kueue.",
            extent={resource: usable - nominal},
        )
    hardware = world.hardware
    totals = nominal_totals(world, "ClusterQueue", "Cohort") if hardware else Counter()
    listed = [key for key in totals if is_accelerator(key[1]) and key[0] in world.flavors]
    # Quota under a name that the nodes do not offer is a finding of its own.
    misnamed = [name for name, resource in listed if totals[name, resource] and not hardware.reached(name, resource)]
    for resource in gpus_under_quota(world):
        flavors = [name for name, of in listed if of == resource]
        selected = {node for name in (*flavors, *misnamed) for node in hardware.of_flavor[name]}
        others = [node for node in hardware.nodes.values() if node.allocatable.get(resource) and node not in selected]
        if usable := capacity_of(world, others, resource).usable:
            names = [node.name for node in others if node.is_schedulable]
            yield Finding(
                "gpus-in-no-quota",
                "warning",
                resource,
                f"{usable} {resource} on {listing(names)} are in no quota: no queue lists that resource in a flavor "
                "that selects those nodes.",
                "Add such a flavor to a team's quota, unless the nodes are kept for work outside Kueue.",
                extent={resource: usable},
            )
