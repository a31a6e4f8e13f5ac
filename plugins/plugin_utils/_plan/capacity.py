"""What Kueue's work can really have of some nodes, and which flavors get their nodes on demand."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...module_utils._k8s.capacity import is_accelerator
from ...module_utils._k8s.kinds import Ref, dig
from ...module_utils._k8s.marks import is_autoscaled
from ...module_utils._k8s.node import Node
from ...module_utils._k8s.quantity import format_amount
from ...module_utils._k8s.wording import listing
from ...module_utils._kueue.specs import MULTIKUEUE, PROVISIONING, ClusterQueueSpec, FlavorResource
from .maintenance import closed_by_quota
from .references import references
from .world import World

_ONLY_LOOKS = "check-capacity.autoscaling.x-k8s.io"  # the one provisioning class that adds no node


class Capacity(NamedTuple):
    resource: str
    allocatable: int
    down: dict[str, int]  # by node that is unready or takes no pods
    held: dict[str, int]  # by job outside Kueue, on the other nodes

    @property
    def usable(self) -> int:
        return self.allocatable - sum(self.down.values()) - sum(self.held.values())

    @property
    def losses(self) -> str:
        """Why less is usable than allocatable, as a clause."""
        down, held = (format_amount(self.resource, sum(part.values())) for part in (self.down, self.held))
        clauses = {
            f"{down} on unready or unschedulable nodes ({listing(self.down)})": self.down,
            f"{held} held outside Kueue by {listing(sorted(self.held))}": self.held,
        }
        return ", and ".join(clause for clause, holds in clauses.items() if holds)

    def __str__(self) -> str:
        whole = f"{format_amount(self.resource, self.allocatable)} allocatable"
        return (
            f"{format_amount(self.resource, self.usable)} usable ({whole}, less {self.losses})"
            if self.losses
            else whole
        )

    @property
    def remedy(self) -> str:
        """What would give back the losses, to go before other remedies."""
        ways = {"Bring those nodes back.": self.down, "Move that work into a queue, or off these nodes.": self.held}
        return "".join(f"{way} Or: " for way, holds in ways.items() if holds)


def capacity_of(world: World, nodes: Iterable[Node], resource: str) -> Capacity:
    """Other pods count only with their GPUs: every node has daemons that take some of its cpu and memory."""
    allocatable, down, held = 0, dict[str, int](), dict[str, int]()
    holders = world.hardware.holders if is_accelerator(resource) else {}
    for node in nodes:
        left = node.allocatable[resource]
        allocatable += left
        if not node.is_schedulable:
            down[node.name] = left
            continue
        for job, requests in holders.get(node.name, ()):
            # A job may have got its Workload only in the rehearsal.
            if (amount := min(requests.get(resource, 0), left)) and job not in world.workloads:
                held[job], left = held.get(job, 0) + amount, left - amount
    return Capacity(resource, allocatable, down, held)


class OnDemand(NamedTuple):
    """Flavors of which the nodes that exist are no measure."""

    provisioned: set[str]  # an admission check gets the nodes before work starts
    autoscaled: set[str]  # the nodes come once pods wait for them
    remote: set[str]  # MultiKueue runs all their work on other clusters

    @property
    def flavors(self) -> set[str]:
        return self.provisioned | self.autoscaled | self.remote


def on_demand(world: World) -> OnDemand:
    autoscaled = {name for name, flavor in world.snapshot.named("ResourceFlavor").items() if is_autoscaled(flavor)}
    provisioned, remote, local = set[str](), set[str](), set[str]()
    for queue in world.queue_specs.values() if world.snapshot.of("AdmissionCheck") else ():
        by_name = {name: _controller(world, name) for name in queue.admission_checks}
        (remote if MULTIKUEUE in by_name.values() else local).update(queue.flavors)
        for name in (name for name, controller in by_name.items() if controller == PROVISIONING):
            provisioned.update(_provisioned(world, queue, name))
    return OnDemand(provisioned, autoscaled, remote - local)


def _controller(world: World, check: str) -> str | None:
    controller: str | None = dig(world.snapshot.get(Ref("AdmissionCheck", "", check)), "spec", "controllerName")
    return controller


def _provisioned(world: World, queue: ClusterQueueSpec, check: str) -> Iterator[str]:
    configs = map(world.snapshot.get, references(world.snapshot.of("AdmissionCheck")[Ref("AdmissionCheck", "", check)]))
    config = dig(next(configs, None), "spec") or {}
    managed, only = config.get("managedResources"), queue.admission_checks[check]
    for flavor, resource in queue.quotas if config.get("provisioningClassName") != _ONLY_LOOKS else ():
        if (not only or flavor in only) and (not managed or resource in managed):
            yield flavor


def sharing_nodes(nodes_of: dict[str, list[Node]]) -> list[tuple[list[str], set[Node]]]:
    """Flavors that have a node in common draw on one pool."""
    pools: list[tuple[list[str], set[Node]]] = []
    for name, nodes in nodes_of.items():
        names, joined, apart = [name], set(nodes), []
        for pool in pools:
            if pool[1].isdisjoint(nodes):
                apart.append(pool)
            else:
                names += pool[0]
                joined |= pool[1]
        pools = [*apart, (sorted(names), joined)]
    return sorted(pools, key=lambda pool: pool[0])


def nominal_totals(world: World, *kinds: str) -> Counter[FlavorResource]:
    totals: Counter[FlavorResource] = Counter()
    for ref, spec in world.quota_specs.items():
        if ref.kind in kinds:
            totals.update({key: quota.nominal for key, quota in spec.quotas.items()})
    return totals


class Unallotted(NamedTuple):
    """The GPUs of flavors that share nodes, of which not all are in a quota."""

    flavors: list[str]
    resource: str
    usable: int
    nominal: int


def unallotted(world: World) -> Iterator[Unallotted]:
    hardware, paused = world.hardware, closed_by_quota(world)
    totals = nominal_totals(world, "ClusterQueue", "Cohort") if hardware else Counter()
    for resource in gpus_under_quota(world):
        flavors = [name for name, of in totals if of == resource and name in world.flavors]
        for names, nodes in sharing_nodes({name: hardware.reached(name, resource) for name in flavors}):
            nominal, there = sum(totals[name, resource] for name in names), capacity_of(world, nodes, resource)
            if nominal < there.usable and paused.isdisjoint(names):
                yield Unallotted(names, resource, there.usable, nominal)


def gpus_under_quota(world: World) -> list[str]:
    """The kinds that the nodes offer. A site with no quota of any GPU does not use Kueue for them."""
    totals = nominal_totals(world, "ClusterQueue", "Cohort") if world.hardware else Counter()
    if not any(is_accelerator(resource) and name in world.flavors for name, resource in totals):
        return []
    replaced = {one.input for one in world.installation.transformations if one.replaces}  # their quota has another name
    return sorted(filter(is_accelerator, set(world.hardware.offered) - replaced))
