"""What Kueue charges for a pod, and where that pod may run."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from .._k8s.kinds import Obj, dig
from .._k8s.quantity import Quantity, format_amount, value_of
from .._k8s.selectors import Requirement, Toleration
from .._k8s.snapshot import Snapshot
from .charging import NANO, Charge, Charging, Exact
from .installation import Installation
from .releases import DEFAULT_KUEUE, Version, features_of
from .topology import TopologyRequest
from .workload import PodSet
from .workload_objects import REQUIRED_AFFINITY


@dataclass
class Bounds:
    """All that the LimitRanges of a namespace say about containers, or about whole pods."""

    default_limits: Exact = field(default_factory=dict)
    default_requests: Exact = field(default_factory=dict)
    least: Exact = field(default_factory=dict)
    most: Exact = field(default_factory=dict)

    def add(self, item: Obj) -> None:
        least, most = _exact(item.get("min")), _exact(item.get("max"))
        limits, requests = _exact(item.get("default")), _exact(item.get("defaultRequest"))
        if item.get("type") == "Container":
            # The API server fills these in, so a LimitRange from a file lacks them.
            limits = most | limits
            requests = least | limits | requests
        self.default_limits = limits | self.default_limits
        self.default_requests = requests | self.default_requests
        self.least = _larger(self.least, least)
        self.most |= {resource: min(value, self.most.get(resource, value)) for resource, value in most.items()}


@dataclass(frozen=True)
class PodRules:
    """What the cluster adds to a pod's own spec."""

    bounds: Mapping[tuple[str, str], Bounds] = field(default_factory=dict)  # by namespace and type of limit
    runtime_classes: Mapping[str, Obj] = field(default_factory=dict)
    charging: Charging | None = None  # without it, a pod is charged what it requests
    version: Version = DEFAULT_KUEUE

    @classmethod
    def of(cls, snapshot: Snapshot, installation: Installation, namespace: str | None = None) -> PodRules:
        """For one namespace, or for all."""
        bounds: dict[tuple[str, str], Bounds] = {}
        ranges = snapshot.of("LimitRange")
        for ref in sorted(ref for ref in ranges if namespace in (None, ref.namespace)):
            for item in dig(ranges[ref], "spec", "limits") or ():
                bounds.setdefault((ref.namespace, item.get("type")), Bounds()).add(item)
        return cls(bounds, snapshot.named("RuntimeClass"), Charging(snapshot, installation), installation.version)

    def limits(self, namespace: str) -> bool:
        return (namespace, "Container") in self.bounds or (namespace, "Pod") in self.bounds


class _Container(NamedTuple):
    requests: Exact
    limits: Exact
    sidecar: bool
    is_adjusted: bool = False


_NO_BOUNDS = Bounds()
_NO_RULES = PodRules()


def pod_set_of(
    name: str,
    count: int,
    pod_spec: Obj,
    rules: PodRules = _NO_RULES,
    namespace: str = "",
    *,
    min_count: int | None = None,
    topology_request: Obj | None = None,
) -> PodSet:
    per_container = rules.bounds.get((namespace, "Container"), _NO_BOUNDS)
    per_pod = rules.bounds.get((namespace, "Pod"), _NO_BOUNDS)
    starters = [_container(container, per_container) for container in pod_spec.get("initContainers") or ()]
    runners = [_container(container, per_container) for container in pod_spec.get("containers") or ()]
    whole = _whole_pod(pod_spec, rules.version)
    overhead = pod_spec.get("overhead") or dig(
        rules.runtime_classes.get(pod_spec.get("runtimeClassName") or ""), "overhead", "podFixed"
    )
    total = _sum(_peak(starters, runners) | whole.requests, _exact(overhead))
    violations = [
        *(text for container in (*starters, *runners) for text in _violations("a container", container, per_container)),
        *_violations("the pod", whole, _NO_BOUNDS),
        *_violations("the pod", _Container(total, {}, False), per_pod),
    ]
    charge = rules.charging.of(total, pod_spec, namespace) if rules.charging else Charge(total)
    on_node = _amounts(total)
    charged = on_node if charge.amounts == total else _amounts(charge.amounts)
    terms = dig(pod_spec, *REQUIRED_AFFINITY, "nodeSelectorTerms") or ()
    fields = tuple(tuple(map(Requirement.of, term.get("matchFields") or ())) for term in terms)
    return PodSet(
        name=name,
        count=count,
        requests=charged,
        min_count=min_count,
        node_selector=tuple(sorted((pod_spec.get("nodeSelector") or {}).items())),
        affinity=tuple(tuple(map(Requirement.of, term.get("matchExpressions") or ())) for term in terms),
        tolerations=tuple(map(Toleration.of, pod_spec.get("tolerations") or ())),
        group=dig(topology_request, "podSetGroupName") or "",
        violation=violations[0] if violations else "",
        pod_spec=pod_spec,
        topology=TopologyRequest.of(topology_request) if topology_request else None,
        node_requests=None if charged == on_node else on_node,
        node_fields=fields if any(fields) else (),
        claim_fault=charge.fault,
        unmodelled=charge.unmodelled,
        is_adjusted=any(one.is_adjusted for one in (*starters, *runners)) or bool(overhead) > ("overhead" in pod_spec),
    )


def _container(container: Obj, bounds: Bounds) -> _Container:
    resources = container.get("resources") or {}
    limits = bounds.default_limits | _exact(resources.get("limits"))
    # Unlike Kubernetes, Kueue prefers a LimitRange's default request to the container's own limit.
    stated = _exact(resources.get("requests"))
    requests = limits | bounds.default_requests | stated
    return _Container(requests, limits, container.get("restartPolicy") == "Always", len(requests) > len(stated))


def _whole_pod(pod_spec: Obj, version: Version) -> _Container:
    """Pod-level resources, which take the place of the containers' sum."""
    resources = pod_spec.get("resources") or {}
    limits = _exact(resources.get("limits")) if features_of(version).pod_limits_stand_in_for_requests else {}
    requests = {
        resource: value
        for resource, value in (limits | _exact(resources.get("requests"))).items()
        if resource in ("cpu", "memory") or resource.startswith("hugepages-")
    }
    return _Container(requests, limits, False)


def _peak(starters: list[_Container], runners: list[_Container]) -> Exact:
    """The most that the pod needs at any time: init containers run one by one, and sidecars stay."""
    staying: Exact = {}
    peak: Exact = {}
    for container in starters:
        now = _sum(staying, container.requests)
        peak = _larger(peak, now)
        if container.sidecar:
            staying = now
    for container in runners:
        staying = _sum(staying, container.requests)
    return _larger(peak, staying)


def _violations(who: str, container: _Container, bounds: Bounds) -> Iterator[str]:
    for resource, request in container.requests.items():
        limit = container.limits.get(resource, request)
        if request > limit:
            yield f"{who} requests {_text(resource, request)} {resource}, above its limit of {_text(resource, limit)}"
        elif limit > bounds.most.get(resource, limit):
            most = _text(resource, bounds.most[resource])
            yield f"{who} asks for {_text(resource, limit)} {resource}, above the LimitRange's maximum of {most}"
        elif request < bounds.least.get(resource, request):
            least = _text(resource, bounds.least[resource])
            yield f"{who} asks for {_text(resource, request)} {resource}, below the LimitRange's minimum of {least}"


def _exact(quantities: Mapping[str, Quantity] | None) -> Exact:
    return {resource: _nanos(quantity) for resource, quantity in quantities.items()} if quantities else {}


@lru_cache(maxsize=8192, typed=True)
def _nanos(quantity: Quantity) -> int:
    return int(value_of(quantity) * NANO)


def _amounts(exact: Exact) -> tuple[tuple[str, int], ...]:
    return tuple((resource, _amount(resource, max(value, 0))) for resource, value in sorted(exact.items()))


def _amount(resource: str, nanos: int) -> int:
    return -(-nanos // (NANO // 1000 if resource == "cpu" else NANO))


def _text(resource: str, nanos: int) -> str:
    return format_amount(resource, _amount(resource, nanos))


def _sum(first: Exact, second: Exact) -> Exact:
    return first | {resource: first.get(resource, 0) + value for resource, value in second.items()}


def _larger(first: Exact, second: Exact) -> Exact:
    return first | {resource: max(first.get(resource, value), value) for resource, value in second.items()}
