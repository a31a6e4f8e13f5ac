"""Words for a claim of devices that Kueue cannot charge."""

from __future__ import annotations

from ...module_utils._kueue.workload import ClaimFault
from .explanation import Explanation, never

_WORDS = {
    "DeviceClassNotMapped": (
        "its ResourceClaimTemplate {name} asks for DeviceClass {detail}, which is not mapped to a resource in "
        "Kueue's settings.",
        "Add {detail} to resources.deviceClassMappings, and give the queue a quota of the name that it is mapped to.",
    ),
    "ClaimTemplateNotFound": (
        "its namespace has no ResourceClaimTemplate {name}.",
        "Create that template, or correct the pod's resourceClaimTemplateName.",
    ),
    "ClaimNotSupported": (
        "its ResourceClaimTemplate {name} uses {detail}, which Kueue does not support.",
        "Ask for an exact count of one DeviceClass in each request, without adminAccess.",
    ),
    "SharedClaim": (
        "its pods name the ResourceClaim {name}, and Kueue supports only templates.",
        "Use a resourceClaimTemplateName instead.",
    ),
    "DRADisabled": (
        "its pods claim devices, and Kueue's feature gate KueueDRAIntegration is off.",
        "Turn that gate on, and map the DeviceClass in resources.deviceClassMappings.",
    ),
}


def claim_fault(fault: ClaimFault) -> Explanation:
    cause, remedy = (text.format(name=fault.name, detail=fault.detail) for text in _WORDS[fault.code])
    return never(fault.code, cause, remedy)
