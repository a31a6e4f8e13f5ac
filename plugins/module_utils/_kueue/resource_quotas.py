"""What the ResourceQuotas of a namespace charge for a pod. Kueue knows nothing of them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from .._k8s.kinds import Obj, dig, name_of, pick
from .._k8s.quantity import amount_of
from .._k8s.selectors import selects
from .limit_ranges import Bounds
from .pod_sets import PodRules, pod_set_of

_COMPUTE = ("cpu", "memory")  # a quota on one of these refuses any container that does not state it
_WITH_LIMITS = (*_COMPUTE, "ephemeral-storage")
_CONTAINERS = ("initContainers", "containers")


class Limit(NamedTuple):
    """One entry of a ResourceQuota's `hard`."""

    quota: str
    name: str  # as it is written there
    side: str  # requests or limits
    resource: str


class Charge(NamedTuple):
    amounts: Mapping[Limit, int]
    unstated: Limit | None  # one that refuses the pod whatever is left


class ResourceQuotas:
    """Those of one namespace."""

    def __init__(self, namespace: str, quotas: Iterable[Obj], rules: PodRules, default_priority_class: str) -> None:
        self.hard: dict[Limit, int] = {}
        self.used: dict[Limit, int] = {}  # as far as Kubernetes has reported it
        self._scopes: dict[str, list[Obj]] = {}
        for quota in quotas:
            self._add(quota)
        self._default_priority_class = default_priority_class
        self._defaults = rules.bounds.get((namespace, "Container")) or Bounds()
        self._rules = replace(rules, charging=None)
        self._charges: dict[str, Charge] = {}

    def charge(self, pod_spec: Obj) -> Charge:
        deciding = pick(pod_spec, *_CONTAINERS, "resources", "overhead", "runtimeClassName", "priorityClassName")
        same = repr((deciding, "activeDeadlineSeconds" in pod_spec))
        if same not in self._charges:
            self._charges[same] = self._charge(pod_spec)
        return self._charges[same]

    def _add(self, quota: Obj) -> None:
        spec, used = quota.get("spec") or {}, dig(quota, "status", "used") or {}
        self._scopes[name_of(quota)] = [
            *({"scopeName": scope, "operator": "Exists"} for scope in spec.get("scopes") or ()),
            *(dig(spec, "scopeSelector", "matchExpressions") or ()),
        ]
        for name, quantity in sorted((spec.get("hard") or {}).items()):
            if limit := _limit(name_of(quota), name):
                self.hard[limit] = amount_of(limit.resource, quantity)
                if name in used:
                    self.used[limit] = amount_of(limit.resource, used[name])

    def _charge(self, pod_spec: Obj) -> Charge:
        totals = {side: self._total(pod_spec, side) | {"pods": 1} for side in ("requests", "limits")}
        best_effort = not any(self._states(each, "requests", name) for each in _parts(pod_spec) for name in _COMPUTE)
        priority_class = pod_spec.get("priorityClassName") or self._default_priority_class
        holds = {
            "Terminating": "activeDeadlineSeconds" in pod_spec,
            "NotTerminating": "activeDeadlineSeconds" not in pod_spec,
            "BestEffort": best_effort,
            "NotBestEffort": not best_effort,
        }
        limits = [
            limit
            for limit in self.hard
            if all(_in_scope(scope, holds, priority_class) for scope in self._scopes[limit.quota])
        ]
        amounts = {limit: amount for limit in limits if (amount := totals[limit.side].get(limit.resource))}
        return Charge(amounts, next((limit for limit in limits if self._is_unstated(pod_spec, limit)), None))

    def _total(self, pod_spec: Obj, side: str) -> dict[str, int]:
        """Kueue adds up a pod's requests as Kubernetes does, so it is handed the limits as requests too."""

        def stated(part: Obj) -> Obj:
            return part | {"resources": {"requests": _stated(part, side)}}

        spec = stated(pod_spec) | {key: list(map(stated, pod_spec.get(key) or ())) for key in _CONTAINERS}
        rules = replace(self._rules, bounds={("", "Container"): Bounds(default_requests=self._default(side))})
        return dict(pod_set_of("", 1, spec, rules).requests)

    def _default(self, side: str) -> dict[str, int]:
        return self._defaults.default_limits if side == "limits" else self._defaults.default_requests

    def _states(self, part: Obj, side: str, resource: str) -> bool:
        return resource in _stated(part, side) or resource in self._default(side)

    def _is_unstated(self, pod_spec: Obj, limit: Limit) -> bool:
        if limit.resource not in _COMPUTE or any((pod_spec.get("resources") or {}).values()):
            return False
        return not all(self._states(container, limit.side, limit.resource) for container in _parts(pod_spec)[1:])


def _limit(quota: str, name: str) -> Limit | None:
    """None for one that pods are not charged to, such as a GPU without `requests.` in front."""
    if name in ("pods", "count/pods"):
        return Limit(quota, name, "requests", "pods")
    if name in _WITH_LIMITS or name.startswith("hugepages-"):
        return Limit(quota, name, "requests", name)
    side, _dot, resource = name.partition(".")
    is_charged = side == "requests" or (side == "limits" and resource in _WITH_LIMITS)
    return Limit(quota, name, side, resource) if is_charged else None


def _parts(pod_spec: Obj) -> list[Obj]:
    """What can have resources: the pod itself, then its containers."""
    return [pod_spec, *(container for key in _CONTAINERS for container in pod_spec.get(key) or ())]


def _stated(part: Obj, side: str) -> Obj:
    """A limit stands in for a request that is left out."""
    limits: Obj = dig(part, "resources", "limits") or {}
    return limits if side == "limits" else limits | (dig(part, "resources", "requests") or {})


def _in_scope(scope: Obj, holds: Mapping[str, bool], priority_class: str) -> bool:
    """A snapshot has no pod's affinity to other pods, so the scope CrossNamespacePodAffinity takes in none."""
    if scope["scopeName"] != "PriorityClass":
        return holds.get(scope["scopeName"], False)
    requirement = {"key": "class", **pick(scope, "operator", "values")}
    return selects({"matchExpressions": [requirement]}, {"class": priority_class} if priority_class else {})
