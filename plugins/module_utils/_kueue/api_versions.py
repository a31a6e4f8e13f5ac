"""Conversion between the API versions of Kueue's configuration objects. Inside the collection all are v1beta2."""

from __future__ import annotations

from .._k8s.kinds import KUEUE_GROUP, WRITTEN_KINDS, Obj, group_of

INTERNAL_VERSION = f"{KUEUE_GROUP}/v1beta2"

_OLD_STOP_WORDS = {"whenCanBorrow": "Borrow", "whenCanPreempt": "Preempt"}
_CLUSTER_SOURCES = ("kubeConfig", "clusterProfileRef")


def to_internal(obj: Obj) -> Obj:
    """Workloads and objects of other groups pass through."""
    if not _is_configuration(obj) or obj["apiVersion"] == INTERNAL_VERSION:
        return obj
    spec = dict(obj.get("spec") or {})
    if obj["kind"] == "ClusterQueue":
        _rename(spec, "cohort", "cohortName")
        if checks := spec.pop("admissionChecks", None):
            spec["admissionChecksStrategy"] = {"admissionChecks": [{"name": name} for name in checks]}
        if fungibility := spec.get("flavorFungibility"):
            spec["flavorFungibility"] = {
                key: "MayStopSearch" if word == _OLD_STOP_WORDS.get(key) else word for key, word in fungibility.items()
            }
    elif obj["kind"] == "Cohort":
        _rename(spec, "parent", "parentName")
    elif obj["kind"] == "AdmissionCheck":
        spec.pop("retryDelayMinutes", None)  # Kueue never reads it
    elif obj["kind"] == "MultiKueueCluster":
        spec["clusterSource"] = {key: spec.pop(key) for key in _CLUSTER_SOURCES if key in spec}
    return _with(obj, INTERNAL_VERSION, spec)


def to_served(obj: Obj, api_version: str) -> Obj:
    """The object as that version spells it. The stop words are the old ones, which every v1beta1 accepts."""
    if not _is_configuration(obj) or api_version == INTERNAL_VERSION:
        return obj
    spec = dict(obj.get("spec") or {})
    if obj["kind"] == "ClusterQueue":
        _rename(spec, "cohortName", "cohort")
        if fungibility := spec.get("flavorFungibility"):
            spec["flavorFungibility"] = {
                key: _OLD_STOP_WORDS[key] if word == "MayStopSearch" else word for key, word in fungibility.items()
            }
    elif obj["kind"] == "Cohort" and api_version.endswith("/v1alpha1"):
        _rename(spec, "parentName", "parent")
    elif obj["kind"] == "MultiKueueCluster":
        spec.update(spec.pop("clusterSource", {}))
    return _with(obj, api_version, spec)


def _is_configuration(obj: Obj) -> bool:
    return group_of(obj) == KUEUE_GROUP and obj.get("kind") in WRITTEN_KINDS


def _rename(spec: Obj, old: str, new: str) -> None:
    if old in spec:
        spec[new] = spec.pop(old)


def _with(obj: Obj, api_version: str, spec: Obj) -> Obj:
    return {**obj, "apiVersion": api_version, **({"spec": spec} if "spec" in obj else {})}
