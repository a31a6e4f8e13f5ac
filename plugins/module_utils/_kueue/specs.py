"""Kueue's configuration objects as immutable values, with the API's defaults filled in."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from .._k8s.kinds import Obj, condition_of, dig, is_terminating
from .._k8s.quantity import amount_of, value_of
from .._k8s.selectors import Requirement, Taint, Toleration, requirements_of

Slot = tuple[str, str]  # flavor and resource

NEVER = "Never"
ANY = "Any"
LOWER_OR_NEWER = "LowerOrNewerEqualPriority"
DRAIN = "HoldAndDrain"


class Quota(NamedTuple):
    nominal: int
    borrowing_limit: int | None
    lending_limit: int | None


class ResourceGroup(NamedTuple):
    resources: tuple[str, ...]
    flavors: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class FlavorSpec:
    labels: Mapping[str, str]
    taints: tuple[Taint, ...]
    tolerations: tuple[Toleration, ...]
    topology: str
    terminating: bool

    @classmethod
    def of(cls, obj: Obj) -> FlavorSpec:
        spec = obj.get("spec") or {}
        return cls(
            labels=dict(spec.get("nodeLabels") or {}),
            taints=tuple(map(Taint.of, spec.get("nodeTaints") or ())),
            tolerations=tuple(map(Toleration.of, spec.get("tolerations") or ())),
            topology=spec.get("topologyName") or "",
            terminating=is_terminating(obj),
        )


@dataclass(frozen=True, slots=True)
class CheckSpec:
    controller: str
    active: bool
    terminating: bool

    @classmethod
    def of(cls, obj: Obj, previous: CheckSpec | None) -> CheckSpec:
        """A manifest has no status: the check stays as it was, and a new one is taken to become active."""
        if "status" in obj:
            active = dig(condition_of(obj, "Active"), "status") == "True"
        else:
            active = previous is None or previous.active
        return cls(dig(obj, "spec", "controllerName") or "", active, is_terminating(obj))


@dataclass(frozen=True, slots=True)
class LocalQueueSpec:
    cluster_queue: str
    stop_policy: str  # empty unless it is stopped

    @classmethod
    def of(cls, obj: Obj) -> LocalQueueSpec:
        spec = obj.get("spec") or {}
        return cls(spec.get("clusterQueue") or "", stop_policy_of(obj))


@dataclass(frozen=True, slots=True)
class CohortSpec:
    parent: str
    quotas: Mapping[Slot, Quota]
    weight: float

    @classmethod
    def of(cls, obj: Obj) -> CohortSpec:
        spec = obj.get("spec") or {}
        return cls(spec.get("parentName") or "", _quotas(spec), _weight(spec))


IMPLICIT_COHORT = CohortSpec("", {}, 1.0)


@dataclass(frozen=True, slots=True)
class QueueSpec:
    cohort: str
    quotas: Mapping[Slot, Quota]
    weight: float
    groups: tuple[ResourceGroup, ...]
    selector: tuple[Requirement, ...] | None
    strict: bool
    stop_policy: str  # empty unless it is stopped
    within_queue: str
    reclaim: str
    preempts_to_borrow: bool
    borrow_threshold: int | None
    borrowing_tries_next: bool
    preempting_tries_next: bool
    prefers_preemption: bool
    checks: Mapping[str, tuple[str, ...]]  # the flavors that each is limited to
    unmodelled: tuple[str, ...]
    terminating: bool

    @classmethod
    def of(cls, obj: Obj) -> QueueSpec:
        spec = obj.get("spec") or {}
        preemption = spec.get("preemption") or {}
        fungibility = spec.get("flavorFungibility") or {}
        selector = spec.get("namespaceSelector")
        checks = dig(spec, "admissionChecksStrategy", "admissionChecks") or ()
        features = {
            "AdmissionFairSharing": dig(spec, "admissionScope", "admissionMode") == "UsageBasedAdmissionFairSharing",
            "ConcurrentAdmission": bool(spec.get("concurrentAdmissionPolicy")),
        }
        return cls(
            cohort=spec.get("cohortName") or "",
            quotas=_quotas(spec),
            weight=_weight(spec),
            groups=tuple(
                ResourceGroup(tuple(group["coveredResources"]), tuple(flavor["name"] for flavor in group["flavors"]))
                for group in spec.get("resourceGroups") or ()
            ),
            selector=None if selector is None else requirements_of(selector),
            strict=spec.get("queueingStrategy") == "StrictFIFO",
            stop_policy=stop_policy_of(obj),
            within_queue=preemption.get("withinClusterQueue") or NEVER,
            reclaim=preemption.get("reclaimWithinCohort") or NEVER,
            preempts_to_borrow=(dig(preemption, "borrowWithinCohort", "policy") or NEVER) != NEVER,
            borrow_threshold=dig(preemption, "borrowWithinCohort", "maxPriorityThreshold"),
            borrowing_tries_next=fungibility.get("whenCanBorrow") == "TryNextFlavor",
            preempting_tries_next=(fungibility.get("whenCanPreempt") or "TryNextFlavor") == "TryNextFlavor",
            prefers_preemption=fungibility.get("preference") == "PreemptionOverBorrowing",
            checks={check["name"]: tuple(check.get("onFlavors") or ()) for check in checks},
            unmodelled=tuple(name for name, used in features.items() if used),
            terminating=is_terminating(obj),
        )

    @property
    def flavors(self) -> list[str]:
        return [flavor for group in self.groups for flavor in group.flavors]

    def selects(self, labels: Mapping[str, str]) -> bool:
        return self.selector is not None and all(requirement.matches(labels) for requirement in self.selector)


def stop_policy_of(queue: Obj) -> str:
    """Of a ClusterQueue or a LocalQueue; empty unless it is stopped."""
    policy: str = dig(queue, "spec", "stopPolicy") or "None"
    return "" if policy == "None" else policy


def _weight(spec: Obj) -> float:
    weight = dig(spec, "fairSharing", "weight")
    return 1.0 if weight is None else float(value_of(weight))


def _quotas(spec: Obj) -> dict[Slot, Quota]:
    return {
        (flavor["name"], quota["name"]): Quota(
            _amount(quota, "nominalQuota") or 0, _amount(quota, "borrowingLimit"), _amount(quota, "lendingLimit")
        )
        for group in spec.get("resourceGroups") or ()
        for flavor in group["flavors"]
        for quota in flavor["resources"]
    }


def _amount(quota: Obj, name: str) -> int | None:
    quantity = quota.get(name)
    return None if quantity is None else amount_of(quota["name"], quantity)
