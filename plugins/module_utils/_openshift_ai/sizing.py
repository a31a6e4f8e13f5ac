"""How large a workbench a queue can admit and a node can then hold."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import islice, product
from typing import NamedTuple

from .._jobs.families.notebook import NOTEBOOK_PROXY
from .._k8s.capacity import PASSING_TAINTS, is_accelerator, nodes_of
from .._k8s.kinds import NAMESPACE_NAME_LABEL, Obj, Ref, dig, labels_of, name_of
from .._k8s.quantity import QuantityError, amount_of, format_amount
from .._k8s.selectors import Taint, untolerated
from .._k8s.snapshot import Snapshot
from .._k8s.wording import listing
from .._kueue.installation import Installation
from .._kueue.maintenance import without_maintenance
from .._kueue.pauses import without_pauses
from .._kueue.pod_sets import PodRules, pod_set_of
from .._kueue.quota_tree import ancestors
from .._kueue.resource_quotas import ResourceQuotas
from .._kueue.specs import NEVER, ClusterQueueSpec, FlavorSpec, QuotaSpec
from .dashboard import identifiers_of
from .potential import PotentialAvailable, potential_of, shortfall

Amounts = dict[str, int]  # by resource, in the integers of quantity.amount_of

_GIB = 1 << 30
_PROXY = {resource: amount_of(resource, quantity) for resource, quantity in NOTEBOOK_PROXY.items()}
_LEAST = {"cpu": 500, "memory": _GIB}
_DEFAULT = {"cpu": 2000, "memory": 4 * _GIB}  # as in the profile that OpenShift AI ships
_DEFAULT_WITH_GPU = {"cpu": 4000, "memory": 16 * _GIB}
_SHARE_OF_A_NODE = 0.75  # of its cpu and memory: its DaemonSets take some
_MOST_CHOICES = 256


class UnfitError(Exception):
    """The text is a clause that says why."""


class Size(NamedTuple):
    min: int
    default: int
    max: int


class _Choice(NamedTuple):
    """A flavor for each resource, as Kueue could assign them."""

    flavors: tuple[str, ...]
    nominal: Amounts
    potential: Amounts
    nodes: list[Amounts] | None  # the sizes of those that take the pod; None where a flavor has no node yet


class Sizer:
    """Its methods take a LocalQueue of the snapshot."""

    def __init__(self, snapshot: Snapshot) -> None:
        # Profiles outlast maintenance, and the pauses of a move.
        snapshot = without_pauses(snapshot)
        self._snapshot = snapshot = snapshot.changed(put=without_maintenance(snapshot))
        self._queues = {name: ClusterQueueSpec.of(obj) for name, obj in snapshot.named("ClusterQueue").items()}
        self._flavors = {name: FlavorSpec.of(obj) for name, obj in snapshot.named("ResourceFlavor").items()}
        self._rules = PodRules.of(snapshot, Installation())
        self._nodes: dict[frozenset[tuple[str, str]], list[Amounts] | None] = {}

    @cached_property
    def potential(self) -> PotentialAvailable:
        return potential_of(*(list(self._snapshot.of(kind).values()) for kind in ("ClusterQueue", "Cohort")))

    def cluster_queue(self, local_queue: Ref) -> str:
        return str(dig(self._snapshot.get(local_queue), "spec", "clusterQueue"))

    def accelerators(self, local_queue: Ref) -> list[str]:
        flavors = self.potential.get(self.cluster_queue(local_queue), {}).values()
        return sorted({name for most in flavors for name, amount in most.items() if amount and is_accelerator(name)})

    def sizes(self, local_queue: Ref, accelerator: str = "") -> dict[str, Size]:
        """Raises UnfitError. It keeps to the queue's own quota if that will do, since what is lent may be reclaimed."""
        one = {accelerator: 1} if accelerator else {}
        least, usual = _LEAST | one, (_DEFAULT_WITH_GPU if accelerator else _DEFAULT) | one
        asked, choices = self._choices(local_queue, least)
        own = next((each for each in choices if _holds(each.nominal, asked) and _takes(each, asked)), None)
        chosen = own or choices[0]
        limits = [chosen.nominal if own else chosen.potential, self._namespace_limits(local_queue.namespace, least)]
        if not own or chosen.nodes is None:
            limits.append({name: 2 * usual[name] + _PROXY[name] for name in _PROXY} | one)
        for choice in choices:
            # Kueue goes by quota alone, and would assign a flavor whose nodes are too small.
            if node := _roomiest(choice, asked):
                limits.append({name: node[name] for name in least if node[name] < choice.potential[name]})
        sizes = {}
        for name, amount in least.items():
            room = min(limit[name] for limit in limits if name in limit) - _PROXY.get(name, 0)
            most = max(_rounded_down(name, room), amount)
            sizes[name] = Size(amount, min(usual[name], most), most)
        return sizes

    def fault_of(self, profile: Obj, local_queue: Ref) -> str:
        """Why a workbench with the profile's default counts never starts there, as a clause. Empty if it can."""
        try:
            counts = {one["identifier"]: one["defaultCount"] for one in identifiers_of(profile)}
            self._choices(local_queue, {name: amount_of(name, count) for name, count in counts.items()})
        except (UnfitError, QuantityError) as error:
            return str(error)
        return ""

    def can_be_preempted(self, local_queue: Ref) -> bool:
        name = self.cluster_queue(local_queue)
        if (queue := self._queues.get(name)) is None:
            return False
        potential = self.potential.get(name, {})
        borrows = any(potential[flavor][resource] > one.nominal for (flavor, resource), one in queue.quotas.items())
        is_reclaimed = borrows and any(other != name for other in self._reclaimers.get(self._root(queue), ()))
        return queue.within_cluster_queue != NEVER or is_reclaimed

    def _choices(self, local_queue: Ref, counts: Amounts) -> tuple[Amounts, list[_Choice]]:
        """What a workbench asks for in all, and the choices whose quota holds that, in Kueue's order."""
        name, namespace = self.cluster_queue(local_queue), local_queue.namespace
        if (queue := self._queues.get(name)) is None:
            raise UnfitError(f"ClusterQueue {name} is missing")
        labels = labels_of(self._snapshot.get(Ref("Namespace", "", namespace)) or {})
        if not queue.selects(labels | {NAMESPACE_NAME_LABEL: namespace}):
            raise UnfitError(f"ClusterQueue {name} does not select the namespace")
        asked = self._requests(namespace, counts)
        if any("pods" in group.resources for group in queue.resource_groups):
            asked["pods"] = 1
        usable = self._usable_flavors(queue)
        potential = {flavor: most for flavor, most in self.potential.get(name, {}).items() if flavor in usable}
        if fault := shortfall(asked, self.potential.get(name), "a workbench takes"):
            raise UnfitError(f"ClusterQueue {name} {fault}")
        choices = list(islice(self._assignments(queue, potential, asked), _MOST_CHOICES))
        if not choices:
            unusable = listing(flavor for flavor in queue.flavors if flavor not in usable)
            raise UnfitError(
                f"ClusterQueue {name} has room for a workbench only in {unusable}, which is missing, has nodeTaints "
                "that it does not tolerate, or needs a topology request"
            )
        if not _takes(choices[0], asked):
            raise UnfitError(f"no node of {listing(choices[0].flavors)} is large enough and has only tolerated taints")
        return asked, choices

    def _requests(self, namespace: str, counts: Amounts) -> Amounts:
        pod_set = pod_set_of("", 1, _workbench(counts), self._rules, namespace)
        if violation := pod_set.violation:
            source = violation.bound_source or violation.request_source
            raise UnfitError(f"{source or 'a LimitRange'} refuses a workbench: {violation}")
        asked = {name: amount for name, amount in pod_set.requests if amount}
        for name, most in self._hard_limits(namespace, counts).items():
            if asked.get(name, 1) > most:
                raise UnfitError(f"a ResourceQuota allows only {format_amount(name, most)} {name}")
        return asked

    def _assignments(
        self, queue: ClusterQueueSpec, potential: Mapping[str, Amounts], asked: Amounts
    ) -> Iterator[_Choice]:
        by_group = []
        for group in queue.resource_groups:
            if share := {name: asked[name] for name in group.resources if name in asked}:
                fitting = [flavor for flavor in group.flavors if _holds(potential.get(flavor, {}), share)]
                by_group.append([dict.fromkeys(share, flavor) for flavor in fitting])
        for parts in product(*by_group):
            assigned = {name: flavor for part in parts for name, flavor in part.items()}
            yield _Choice(
                tuple(dict.fromkeys(assigned.values())),
                {name: queue.quotas[flavor, name].nominal for name, flavor in assigned.items()},
                {name: potential[flavor][name] for name, flavor in assigned.items()},
                self._node_sizes(assigned),
            )

    def _usable_flavors(self, queue: ClusterQueueSpec) -> set[str]:
        """A workbench has no toleration, and asks for no topology: Kueue implies one only if every flavor has one."""
        flavors = {name: self._flavors[name] for name in queue.flavors if name in self._flavors}
        implied = all(flavor.topology for flavor in flavors.values())
        return {name for name, one in flavors.items() if not one.untolerated_by(()) and (implied or not one.topology)}

    def _node_sizes(self, assigned: Mapping[str, str]) -> list[Amounts] | None:
        key = frozenset(assigned.items())
        if key not in self._nodes:
            self._nodes[key] = self._find_nodes(assigned)
        return self._nodes[key]

    def _find_nodes(self, assigned: Mapping[str, str]) -> list[Amounts] | None:
        flavors, nodes = self._snapshot.named("ResourceFlavor"), self._snapshot.of("Node").values()
        held = {name: flavor for name, flavor in assigned.items() if name in _PROXY or is_accelerator(name)}
        offering = [
            {name_of(node) for node in nodes_of(flavors[flavor], nodes) if _allocatable(node, name)}
            for name, flavor in held.items()
        ]
        if not all(offering):
            return None
        tolerations = [each for flavor in set(assigned.values()) for each in self._flavors[flavor].tolerations]
        sizes = {
            tuple(_allocatable(node, name) for name in held)
            for node in nodes
            if all(name_of(node) in names for names in offering) and not untolerated(_taints(node), tolerations)
        }
        return [dict(zip(held, size, strict=True)) for size in sizes]

    def _namespace_limits(self, namespace: str, counts: Amounts) -> Amounts:
        """For the whole pod."""
        limits = self._hard_limits(namespace, counts)
        for kind, beside in (("Container", _PROXY), ("Pod", {})):
            bounds = self._rules.bounds.get((namespace, kind))
            for name, nanos in bounds.most.items() if bounds else ():
                most = amount_of(name, f"{nanos}n") + beside.get(name, 0)
                limits[name] = min(most, limits.get(name, most))
        return limits

    def _hard_limits(self, namespace: str, counts: Amounts) -> Amounts:
        limits: Amounts = {}
        if quotas := self._resource_quotas.get(namespace):
            for limit in quotas.charge(_workbench(counts)).amounts:
                limits[limit.resource] = min(quotas.hard[limit], limits.get(limit.resource, quotas.hard[limit]))
        return limits

    @cached_property
    def _resource_quotas(self) -> dict[str, ResourceQuotas]:
        by_namespace: dict[str, list[Obj]] = {}
        for ref, quota in self._snapshot.of("ResourceQuota").items():
            by_namespace.setdefault(ref.namespace, []).append(quota)
        return {name: ResourceQuotas(name, quotas, self._rules, "") for name, quotas in by_namespace.items()}

    @cached_property
    def _reclaimers(self) -> dict[str, list[str]]:
        """By the root of their cohorts."""
        reclaimers: dict[str, list[str]] = {}
        for name, queue in self._queues.items():
            if queue.parent and queue.reclaim_within_cohort != NEVER:
                reclaimers.setdefault(self._root(queue), []).append(name)
        return reclaimers

    @cached_property
    def _cohorts(self) -> dict[str, QuotaSpec]:
        return {name: QuotaSpec.of(obj) for name, obj in self._snapshot.named("Cohort").items()}

    def _root(self, queue: ClusterQueueSpec) -> str:
        return next(reversed(ancestors(queue.parent, self._cohorts)), "")


def _workbench(counts: Amounts) -> Obj:
    def container(name: str, amounts: Amounts) -> Obj:
        stated = {resource: format_amount(resource, amount) for resource, amount in amounts.items()}
        return {"name": name, "resources": {"requests": stated, "limits": stated}}

    return {"containers": [container("workbench", counts), container("proxy", _PROXY)]}


def _holds(room: Amounts, asked: Amounts) -> bool:
    return all(room.get(name, 0) >= amount for name, amount in asked.items())


def _takes(choice: _Choice, asked: Amounts) -> bool:
    return choice.nodes is None or _roomiest(choice, asked) is not None


def _roomiest(choice: _Choice, asked: Amounts) -> Amounts | None:
    """What a workbench may have of the node on which it can be largest, by GPUs first."""

    def use_of(node: Amounts) -> list[int]:
        names = sorted(node, key=lambda name: (name in _PROXY, name))
        return [*(min(node[name], choice.potential[name]) for name in names), *(node[name] for name in names)]

    fitting = (node for node in choice.nodes or () if all(amount >= asked[name] for name, amount in node.items()))
    if (node := max(fitting, key=use_of, default=None)) is None:
        return None
    return {name: int(amount * _SHARE_OF_A_NODE) if name in _PROXY else amount for name, amount in node.items()}


def _allocatable(node: Obj, resource: str) -> int:
    """Time slices count as the GPUs that they are of, since two of them are no more than one."""
    amount = amount_of(resource, dig(node, "status", "allocatable", resource) or 0)
    devices = labels_of(node).get(f"{resource.removesuffix('.shared')}.count", "")
    return min(amount, int(devices)) if devices.isdecimal() and int(devices) else amount


def _taints(node: Obj) -> Iterator[Taint]:
    taints = map(Taint.of, dig(node, "spec", "taints") or ())
    return (taint for taint in taints if not taint.key.startswith(PASSING_TAINTS))


def _rounded_down(resource: str, amount: int) -> int:
    step = 1000 if resource == "cpu" and amount >= _DEFAULT["cpu"] else _LEAST.get(resource, 1)
    return amount // step * step
