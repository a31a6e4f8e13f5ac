"""Kueue's configuration objects as immutable values, with the API's defaults filled in."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from .._k8s.content import quotas_of
from .._k8s.kinds import KUEUE_GROUP, Obj, condition_of, dig, is_terminating, is_true
from .._k8s.quantity import amount_of, value_of
from .._k8s.selectors import Requirement, Taint, Toleration, requirements_of, untolerated

FlavorResource = tuple[str, str]  # flavor and resource

NEVER = "Never"
ANY = "Any"
LOWER_OR_NEWER = "LowerOrNewerEqualPriority"
DRAIN = "HoldAndDrain"
UNLIMITED = 1 << 256
USAGE_SAMPLE = ("status", "fairSharing", "admissionFairSharingStatus")  # of a LocalQueue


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

    def untolerated_by(self, tolerations: Iterable[Toleration]) -> list[Taint]:
        """The flavor's own tolerations count too, since Kueue adds them to the pods."""
        return untolerated(self.taints, (*tolerations, *self.tolerations)) if self.taints else []


@dataclass(frozen=True, slots=True)
class TopologySpec:
    levels: tuple[str, ...]  # node labels, from the widest to the narrowest
    terminating: bool

    @classmethod
    def of(cls, obj: Obj) -> TopologySpec:
        return cls(tuple(level["nodeLabel"] for level in dig(obj, "spec", "levels") or ()), is_terminating(obj))


MULTIKUEUE = "kueue.x-k8s.io/multikueue"
PROVISIONING = "kueue.x-k8s.io/provisioning-request"
# What the parameters of an AdmissionCheck must name, for Kueue's own controllers to activate it.
CONFIG_KIND_OF = {PROVISIONING: "ProvisioningRequestConfig", MULTIKUEUE: "MultiKueueConfig"}


@dataclass(frozen=True, slots=True)
class CheckSpec:
    controller: str
    parameters: str  # the name of the object that configures it; empty if its controller cannot use that
    active: bool
    terminating: bool

    @classmethod
    def of(cls, obj: Obj, previous: CheckSpec | None) -> CheckSpec:
        """A manifest has no status: the check stays as it was, and a new one is taken to become active.

        One that a server holds, and so has a UID, lacks a status only if no controller has ever activated it.
        """
        controller, parameters = dig(obj, "spec", "controllerName") or "", dig(obj, "spec", "parameters") or {}
        kind = CONFIG_KIND_OF.get(controller)
        is_usable = not kind or (parameters.get("apiGroup"), parameters.get("kind")) == (KUEUE_GROUP, kind)
        if previous and previous.parameters and not is_usable:
            active = False
        elif "status" in obj or dig(obj, "metadata", "uid"):
            active = is_true(condition_of(obj, "Active"))
        else:
            active = previous.active if previous else is_usable
        return cls(
            controller,
            (parameters.get("name") or "") if is_usable else "",
            active,
            is_terminating(obj),
        )


@dataclass(frozen=True, slots=True)
class LocalQueueSpec:
    cluster_queue: str
    stop_policy: str  # empty unless it is stopped
    weight: float = 1.0
    # What admission fair sharing last wrote into its status. None if a server holds it, and that was not seen.
    sample: Obj | None = field(default_factory=dict, compare=False)

    @classmethod
    def of(cls, obj: Obj) -> LocalQueueSpec:
        spec = obj.get("spec") or {}
        sample = dig(obj, *USAGE_SAMPLE) or (None if dig(obj, "metadata", "uid") else {})
        return cls(spec.get("clusterQueue") or "", stop_policy_of(obj), _weight(spec), sample)


@dataclass(frozen=True, slots=True)
class QuotaSpec:
    """A Cohort, or what a ClusterQueue has in common with one."""

    parent: str  # a ClusterQueue's cohort, or a Cohort's parent; empty if it has none
    quotas: Mapping[FlavorResource, Quota]
    weight: float

    @classmethod
    def of(cls, obj: Obj) -> QuotaSpec:
        spec = obj.get("spec") or {}
        return cls(spec.get("cohortName") or spec.get("parentName") or "", _quotas(obj), _weight(spec))


IMPLICIT_COHORT = QuotaSpec("", {}, 1.0)


@dataclass(frozen=True, slots=True)
class ClusterQueueSpec(QuotaSpec):
    resource_groups: tuple[ResourceGroup, ...]
    namespace_selector: tuple[Requirement, ...] | None
    strict_fifo: bool
    stop_policy: str  # empty unless it is stopped
    within_cluster_queue: str
    reclaim_within_cohort: str
    borrow_within_cohort: bool
    max_priority_threshold: int
    borrowing_tries_next: bool
    preempting_tries_next: bool
    preference: str  # as stated
    admission_checks: Mapping[str, tuple[str, ...]]  # the flavors that each is limited to
    usage_based: bool  # it asks for admission fair sharing
    unmodelled: tuple[str, ...]
    terminating: bool

    @classmethod
    def of(cls, obj: Obj) -> ClusterQueueSpec:
        spec = obj.get("spec") or {}
        preemption = spec.get("preemption") or {}
        fungibility = spec.get("flavorFungibility") or {}
        borrowing = preemption.get("borrowWithinCohort") or {}
        threshold = borrowing.get("maxPriorityThreshold")
        selector = spec.get("namespaceSelector")
        checks = dig(spec, "admissionChecksStrategy", "admissionChecks") or ()
        return cls(
            parent=spec.get("cohortName") or "",
            quotas=_quotas(obj),
            weight=_weight(spec),
            resource_groups=tuple(
                ResourceGroup(tuple(group["coveredResources"]), tuple(flavor["name"] for flavor in group["flavors"]))
                for group in spec.get("resourceGroups") or ()
            ),
            namespace_selector=None if selector is None else requirements_of(selector),
            strict_fifo=spec.get("queueingStrategy") == "StrictFIFO",
            stop_policy=stop_policy_of(obj),
            within_cluster_queue=preemption.get("withinClusterQueue") or NEVER,
            reclaim_within_cohort=preemption.get("reclaimWithinCohort") or NEVER,
            borrow_within_cohort=(borrowing.get("policy") or NEVER) != NEVER,
            max_priority_threshold=UNLIMITED if threshold is None else threshold,
            borrowing_tries_next=fungibility.get("whenCanBorrow") == "TryNextFlavor",
            preempting_tries_next=(fungibility.get("whenCanPreempt") or "TryNextFlavor") == "TryNextFlavor",
            preference=fungibility.get("preference") or "",
            admission_checks={check["name"]: tuple(check.get("onFlavors") or ()) for check in checks},
            usage_based=dig(spec, "admissionScope", "admissionMode") == "UsageBasedAdmissionFairSharing",
            unmodelled=("ConcurrentAdmission",) * bool(spec.get("concurrentAdmissionPolicy")),
            terminating=is_terminating(obj),
        )

    @property
    def flavors(self) -> list[str]:
        return [flavor for group in self.resource_groups for flavor in group.flavors]

    def selects(self, labels: Mapping[str, str]) -> bool:
        return self.namespace_selector is not None and all(each.matches(labels) for each in self.namespace_selector)


def stop_policy_of(queue: Obj) -> str:
    """Of a ClusterQueue or a LocalQueue; empty unless it is stopped."""
    policy: str = dig(queue, "spec", "stopPolicy") or "None"
    return "" if policy == "None" else policy


def _weight(spec: Obj) -> float:
    weight = dig(spec, "fairSharing", "weight")
    return 1.0 if weight is None else float(value_of(weight))


def _quotas(obj: Obj) -> dict[FlavorResource, Quota]:
    return {
        (flavor, resource): Quota(
            _amount(quota, "nominalQuota") or 0, _amount(quota, "borrowingLimit"), _amount(quota, "lendingLimit")
        )
        for flavor, resource, quota in quotas_of(obj)
    }


def _amount(quota: Obj, name: str) -> int | None:
    quantity = quota.get(name)
    return None if quantity is None else amount_of(quota["name"], quantity)
