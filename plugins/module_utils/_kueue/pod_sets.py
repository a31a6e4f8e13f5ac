"""What Kueue charges for a pod, and where that pod may run."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, NamedTuple

from .._k8s.kinds import Obj, Ref, dig
from .._k8s.selectors import Requirement, Toleration
from .._k8s.snapshot import Snapshot
from .charging import NANO, Charge, Charging, Exact
from .installation import Installation
from .limit_ranges import Bounds, exact
from .releases import DEFAULT_KUEUE, Version, features_of
from .topology import TopologyRequest
from .workload import AddedRequest, PodSet, Violation
from .workload_objects import REQUIRED_AFFINITY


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
                bounds.setdefault((ref.namespace, item.get("type")), Bounds()).add(item, ref)
        return cls(bounds, snapshot.named("RuntimeClass"), Charging(snapshot, installation), installation.version)

    def limits(self, namespace: str) -> bool:
        return (namespace, "Container") in self.bounds or (namespace, "Pod") in self.bounds


class _Container(NamedTuple):
    requests: Exact
    limits: Exact
    sidecar: bool
    stated_requests: Collection[str] = ()
    stated_limits: Collection[str] = ()


_Who = Literal["a container", "an init container", "the pod"]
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
    runtime_class = pod_spec.get("runtimeClassName") or ""
    overhead = pod_spec.get("overhead") or dig(rules.runtime_classes.get(runtime_class), "overhead", "podFixed")
    sidecars = [one.sidecar for one in starters]
    peak = peak_of([one.requests for one in starters], sidecars, [one.requests for one in runners])
    total = _sum(peak | whole.requests, exact(overhead))
    violations = [
        *(one for container in starters for one in _violations("an init container", container, per_container)),
        *(one for container in runners for one in _violations("a container", container, per_container)),
        *_violations("the pod", whole, _NO_BOUNDS),
        *_violations("the pod", _Container(total, {}, False, total), per_pod),
    ]
    charge = rules.charging.of(total, pod_spec, namespace) if rules.charging else Charge(total)
    on_node = _amounts(total)
    charged = on_node if charge.amounts == total else _amounts(charge.amounts)
    added = [one for one in _default_requests(starters + runners, per_container) if one.resource not in whole.requests]
    if overhead and runtime_class:
        added += (AddedRequest(*each, Ref("RuntimeClass", "", runtime_class)) for each in _amounts(exact(overhead)))
    added += (AddedRequest(name, amount, None) for name, amount in charged if name not in total)
    is_adjusted = any(len(one.requests) > len(one.stated_requests) for one in (*starters, *runners))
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
        violation=violations[0] if violations else None,
        pod_spec=pod_spec,
        topology=TopologyRequest.of(topology_request) if topology_request else None,
        node_requests=None if charged == on_node else on_node,
        node_fields=fields if any(fields) else (),
        claim_fault=charge.fault,
        unmodelled=charge.unmodelled,
        is_adjusted=is_adjusted or bool(overhead) > ("overhead" in pod_spec),
        added=tuple(added),
    )


def _container(container: Obj, bounds: Bounds) -> _Container:
    resources = container.get("resources") or {}
    stated_requests, stated_limits = exact(resources.get("requests")), exact(resources.get("limits"))
    limits = bounds.default_limits | stated_limits
    # Unlike Kubernetes, Kueue prefers a LimitRange's default request to the container's own limit.
    requests = limits | bounds.default_requests | stated_requests
    return _Container(requests, limits, container.get("restartPolicy") == "Always", stated_requests, stated_limits)


def _whole_pod(pod_spec: Obj, version: Version) -> _Container:
    """Pod-level resources, which take the place of the containers' sum."""
    resources = pod_spec.get("resources") or {}
    limits = exact(resources.get("limits")) if features_of(version).pod_limits_stand_in_for_requests else {}
    requests = {
        resource: value
        for resource, value in (limits | exact(resources.get("requests"))).items()
        if resource in ("cpu", "memory") or resource.startswith("hugepages-")
    }
    return _Container(requests, limits, False)


def peak_of(starters: list[Exact], are_sidecars: list[bool], runners: list[Exact]) -> Exact:
    """The most that the pod needs at any time: init containers run one by one, and sidecars stay."""
    staying: Exact = {}
    peak: Exact = {}
    for amounts, is_sidecar in zip(starters, are_sidecars, strict=True):
        now = _sum(staying, amounts)
        peak = _larger(peak, now)
        if is_sidecar:
            staying = now
    for amounts in runners:
        staying = _sum(staying, amounts)
    return _larger(peak, staying)


def _violations(who: _Who, container: _Container, bounds: Bounds) -> Iterator[Violation]:
    """A maximum comes first, since no limit of the container's own gets past it."""
    for resource, request in container.requests.items():
        limit, source = container.limits.get(resource, request), bounds.sources.get
        if request <= limit and not bounds.sources:
            continue
        of_request = source(("defaultRequest", resource)) if resource not in container.stated_requests else None
        of_limit = source(("default", resource)) if resource not in container.stated_limits else None
        amounts = partial(_pair, resource)
        if (larger := max(request, limit)) > (most := bounds.most.get(resource, larger)):
            default = of_request if request == larger else of_limit
            yield Violation("AboveMaximum", who, resource, *amounts(larger, most), source(("max", resource)), default)
        elif request > limit:
            yield Violation("AboveLimit", who, resource, *amounts(request, limit), of_limit, of_request)
        elif request < (least := bounds.least.get(resource, request)):
            minimum = source(("min", resource))
            yield Violation("BelowMinimum", who, resource, *amounts(request, least), minimum, of_request)


def _default_requests(containers: list[_Container], bounds: Bounds) -> Iterator[AddedRequest]:
    for resource, default in bounds.default_requests.items():
        given = [resource in one.stated_requests for one in containers if one.requests[resource] == default]
        if given and (source := bounds.sources.get(("defaultRequest", resource))):
            yield AddedRequest(resource, _amount(resource, default), source, is_stated=all(given))


def _amounts(nanos: Exact) -> tuple[tuple[str, int], ...]:
    return tuple((resource, _amount(resource, max(value, 0))) for resource, value in sorted(nanos.items()))


def _amount(resource: str, nanos: int) -> int:
    return -(-nanos // (NANO // 1000 if resource == "cpu" else NANO))


def _pair(resource: str, first: int, second: int) -> tuple[int, int]:
    return _amount(resource, first), _amount(resource, second)


def _sum(first: Exact, second: Exact) -> Exact:
    return first | {resource: first.get(resource, 0) + value for resource, value in second.items()}


def _larger(first: Exact, second: Exact) -> Exact:
    return first | {resource: max(first.get(resource, value), value) for resource, value in second.items()}
