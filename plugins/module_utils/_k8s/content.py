"""The part of an object that a plan owns, in a form in which equal meaning is equal data."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from .kinds import RBAC_GROUP, Obj
from .quantity import Quantity, canonical, value_of

QUANTITY_FIELDS = frozenset({"nominalQuota", "borrowingLimit", "lendingLimit", "weight"})

_OWNED_KEYS = {
    "Namespace": (),
    "WorkloadPriorityClass": ("value", "description"),
    "RoleBinding": ("roleRef", "subjects"),
}
_FREE_FORM = frozenset({"nodeLabels", "matchLabels", "parameters"})  # their keys are the user's, not field names
_MEANINGFUL_WHEN_EMPTY = frozenset({"namespaceSelector", "fairSharing"})
_SPEC_DEFAULTS: dict[str, Obj] = {
    "ClusterQueue": {
        "queueingStrategy": "BestEffortFIFO",
        "stopPolicy": "None",
        "preemption": {
            "reclaimWithinCohort": "Never",
            "withinClusterQueue": "Never",
            "borrowWithinCohort": {"policy": "Never"},
        },
        "flavorFungibility": {"whenCanBorrow": "MayStopSearch", "whenCanPreempt": "TryNextFlavor"},
    },
    "LocalQueue": {"stopPolicy": "None"},
    "ProvisioningRequestConfig": {
        "retryStrategy": {"backoffBaseSeconds": 60, "backoffLimitCount": 3, "backoffMaxSeconds": 1800}
    },
}


def owned_keys(kind: str) -> tuple[str, ...]:
    """The top-level keys that a write replaces whole."""
    return _OWNED_KEYS.get(kind, ("spec",))


def stated_content(obj: Obj, spell: Callable[[Quantity], Any] = canonical) -> Obj:
    """The content as its author gave it: no defaults, no empty fields, quantities canonical."""
    content: Obj = _tidy({key: obj.get(key) for key in owned_keys(obj["kind"])}, spell)
    return content


def content_of(obj: Obj, spell: Callable[[Quantity], Any] = canonical) -> Obj:
    """The content as the API server stores it, with its defaults."""
    content = stated_content(obj, spell)
    if obj["kind"] == "RoleBinding":
        content["roleRef"] = {"apiGroup": RBAC_GROUP, **content.get("roleRef", {})}
        for subject in content.get("subjects", ()):
            if subject.get("kind") != "ServiceAccount":
                subject.setdefault("apiGroup", RBAC_GROUP)
    elif "spec" in owned_keys(obj["kind"]):
        spec = content.setdefault("spec", {})
        _fill(spec, _SPEC_DEFAULTS.get(obj["kind"], {}))
        if "fairSharing" in spec:
            spec["fairSharing"].setdefault("weight", spell(1))
        if "kubeConfig" in spec.get("clusterSource", ()):
            spec["clusterSource"]["kubeConfig"].setdefault("locationType", "Secret")
    return content


def same_content(one: Obj, other: Obj) -> bool:
    return content_of(one, value_of) == content_of(other, value_of)


def quotas_of(obj: Obj) -> Iterator[tuple[str, str, Obj]]:
    """The flavor, the resource and its quota entry, for each quota of a ClusterQueue or a Cohort."""
    for group in (obj.get("spec") or {}).get("resourceGroups") or ():
        for flavor in group.get("flavors") or ():
            for quota in flavor.get("resources") or ():
                yield flavor["name"], quota["name"], quota


def _tidy(value: Any, spell: Callable[[Quantity], Any]) -> Any:
    """A copy without the empty fields that Kueue drops whenever it writes the object."""
    if isinstance(value, list):
        return [_tidy(item, spell) for item in value]
    if not isinstance(value, dict):
        return value
    tidy = {}
    for key, item in value.items():
        if item is None:
            continue
        if key in QUANTITY_FIELDS:
            tidy[key] = spell(item)
            continue
        if isinstance(item, (dict, list)) and key not in _FREE_FORM:
            item = _tidy(item, spell)
        if item or item == 0 or key in _MEANINGFUL_WHEN_EMPTY:
            tidy[key] = item
    return tidy


def _fill(fields: Obj, defaults: Obj) -> None:
    for key, default in defaults.items():
        if isinstance(default, dict):
            _fill(fields.setdefault(key, {}), default)
        else:
            fields.setdefault(key, default)
