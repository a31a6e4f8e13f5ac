"""The devices that a pod claims through Dynamic Resource Allocation, as Kueue counts them."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from .._k8s.kinds import Obj, Ref, dig, name_of
from .._k8s.snapshot import Snapshot
from .installation import DeviceClassMapping, Installation
from .releases import features_of
from .workload import ClaimFault
from .workload_objects import seconds_of

DRA = "DynamicResourceAllocation"  # in `unmodelled`
TEMPLATE, DEVICE_CLASS = DEVICE_KINDS = "ResourceClaimTemplate", "DeviceClass"


@dataclass
class Claimed:
    """Of one pod."""

    counts: Counter[str] = field(default_factory=Counter)  # by the resource that they are charged as
    fault: ClaimFault | None = None
    is_estimate: bool = False


class Devices:
    def __init__(self, snapshot: Snapshot, installation: Installation) -> None:
        self._snapshot, self._installation = snapshot, installation
        features, gate = features_of(installation.version), installation.gate
        self._is_alpha = not features.devices_are_charged
        self._is_on = gate(DRA, False) if self._is_alpha else gate("KueueDRAIntegration", True)
        extended = "DRAExtendedResources" if self._is_alpha else "KueueDRAIntegrationExtendedResource"
        self.backs_requests = self._is_on and gate(extended, features.extended_resources_are_devices)
        self._mappings = {one.device_class: one for one in installation.device_class_mappings}

    def claimed_by(self, pod_spec: Obj, namespace: str) -> Claimed:
        claimed, installation = Claimed(), self._installation
        if not self._is_on:
            refuses = not self._is_alpha and installation.gate("KueueDRARejectWorkloadsWhenDRADisabled", True)
            return Claimed(fault=ClaimFault("DRADisabled") if refuses else None)
        if "device_class_mappings" in installation.assumed and not self._mappings and self._is_of_a_cluster():
            return Claimed(is_estimate=True)
        for claim in pod_spec["resourceClaims"]:
            if shared := claim.get("resourceClaimName"):
                return Claimed(fault=ClaimFault("SharedClaim", shared))
            name = claim.get("resourceClaimTemplateName")  # which older snapshots did not keep
            if template := self._snapshot.get(Ref(TEMPLATE, namespace, name or "")):
                self._add(template, claimed)
            # One that names no namespace lands in whichever is current.
            elif name and self._lists(TEMPLATE) and not self._snapshot.get(Ref(TEMPLATE, "", name)):
                claimed.fault = claimed.fault or ClaimFault("ClaimTemplateNotFound", name)
            else:
                claimed.is_estimate = True
        claimed.is_estimate |= self._is_alpha
        return claimed

    def backing(self, resource: str) -> tuple[str, bool]:
        """What a request is charged as if a DeviceClass stands behind it, and whether that is in doubt."""
        classes = [
            one
            for one in self._snapshot.of(DEVICE_CLASS).values()
            if dig(one, "spec", "extendedResourceName") == resource
        ]
        if not classes:
            is_renamed = any(one.resource != resource or one.has_sources for one in self._mappings.values())
            return "", is_renamed and "/" in resource and not self._lists(DEVICE_CLASS)
        newest = name_of(
            min(classes, key=lambda one: (-seconds_of(one["metadata"].get("creationTimestamp")), name_of(one)))
        )
        mapping = self._mappings.get(newest) or DeviceClassMapping(newest, resource)
        return mapping.resource, mapping.has_sources or self._is_alpha

    def _add(self, template: Obj, claimed: Claimed) -> None:
        for request in dig(template, "spec", "spec", "devices", "requests") or ():
            exactly = request.get("exactly") or request  # v1beta1 has no such level
            mapping = self._mappings.get(exactly.get("deviceClassName") or "")
            unsupported = {
                "firstAvailable": request.get("firstAvailable"),
                "adminAccess": exactly.get("adminAccess"),
                "allocationMode All": exactly.get("allocationMode") == "All",
            }
            if used := next((name for name, is_used in unsupported.items() if is_used), ""):
                claimed.fault = claimed.fault or ClaimFault("ClaimNotSupported", name_of(template), used)
            elif mapping is None:
                fault = ClaimFault("DeviceClassNotMapped", name_of(template), exactly.get("deviceClassName") or "")
                claimed.fault = claimed.fault or fault
            else:
                claimed.counts[mapping.resource] += exactly.get("count") or 1
                # Kueue holds both against the ResourceSlices, by expressions in CEL.
                claimed.is_estimate |= mapping.has_sources or bool(exactly.get("selectors"))

    def _is_of_a_cluster(self) -> bool:
        """Files that have no Workload either are a whole site, in which what is not stated is not set."""
        return self._snapshot.served is not None or bool(self._snapshot.of("Workload"))

    def _lists(self, kind: str) -> bool:
        snapshot = self._snapshot
        if snapshot.served is None:
            return bool(snapshot.of(kind)) or not self._is_of_a_cluster()
        return kind in snapshot.served and not snapshot.lacks(kind)
