"""Kueue's Workload objects, v1beta1 or v1beta2: their keys, and cutting them down for a snapshot.

Modules import this, and Ansible compiles their imports for every task. So the compact form is in workload_reading.
"""

from __future__ import annotations

import re
from collections import Counter
from datetime import datetime, timezone
from functools import lru_cache

from .._k8s.kinds import PRIORITY_CLASS_LABEL, Obj, condition_of, dig, is_true, pick

ELASTIC_ANNOTATION = "kueue.x-k8s.io/elastic-job"
GATED_ANNOTATION = "kueue.x-k8s.io/admission-gated-by"
REQUIRED_AFFINITY = ("affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution")
CLAIM_FIELDS = ("name", "resourceClaimName", "resourceClaimTemplateName")
# Reasons for the lack of a quota reservation, where the scheduler stands still at the Workload.
AWAITS_PODS = ("Waiting", "WaitingForPodsReady")
_GROUP_ANNOTATION = "kueue.x-k8s.io/is-group-workload"
_INDEX_ANNOTATION = "kueue.x-k8s.io/component-workload-index"
_ANNOTATIONS = (ELASTIC_ANNOTATION, GATED_ANNOTATION, _GROUP_ANNOTATION, _INDEX_ANNOTATION)
_METADATA_FIELDS = ("name", "namespace", "uid", "creationTimestamp", "deletionTimestamp")
_SPEC_FIELDS = (
    *("queueName", "priority", "priorityClassName", "priorityClassSource", "priorityClassRef"),
    "maximumExecutionTimeSeconds",
)
_POD_FIELDS = (
    *("resources", "overhead", "runtimeClassName", "nodeSelector", "tolerations"),
    *("priorityClassName", "activeDeadlineSeconds"),
)
_STATUS_FIELDS = (
    "reclaimablePods",
    "unhealthyNodes",
    "requeueState",
    "schedulingStats",
    "accumulatedPastExecutionTimeSeconds",
    "accumulatedPastExexcutionTimeSeconds",  # as v1beta1 spells it
)
# Most messages are left out: they quote the job's own failure, which may hold anything.
_CONDITION_FIELDS = ("type", "status", "reason", "lastTransitionTime")
_OF_PREEMPTION = re.compile("(Previously: )?Preempted to accommodate ")
_LONGEST_MESSAGE = 600
_ASSIGNMENT_FIELDS = ("name", "count", "flavors", "resourceUsage", "topologyAssignment", "delayedTopologyRequest")
# The fields of a pod set's topologyRequest, and the annotation that each comes from.
TOPOLOGY_ANNOTATIONS = {
    "required": "kueue.x-k8s.io/podset-required-topology",
    "preferred": "kueue.x-k8s.io/podset-preferred-topology",
    "unconstrained": "kueue.x-k8s.io/podset-unconstrained-topology",
    "podSetSliceRequiredTopology": "kueue.x-k8s.io/podset-slice-required-topology",
    "podSetSliceSize": "kueue.x-k8s.io/podset-slice-size",
    "podsetSliceRequiredTopologyConstraints": "kueue.x-k8s.io/podset-slice-required-topology-constraints",
    "podSetGroupName": "kueue.x-k8s.io/podset-group-name",
}
_REPLICA_IN_NAME = re.compile(r"-([0-9]+)-[0-9a-f]{5}$")


def trim_workload(obj: Obj) -> Obj:
    """All that admission and history depend on, and nothing that a user's pod could keep secret."""
    metadata, spec, status = obj["metadata"], obj.get("spec") or {}, obj.get("status") or {}
    trimmed_metadata, trimmed_spec = pick(metadata, *_METADATA_FIELDS), pick(spec, *_SPEC_FIELDS)
    if annotations := pick(metadata.get("annotations"), *_ANNOTATIONS):
        trimmed_metadata["annotations"] = annotations
    if owner := _owner(metadata):
        trimmed_metadata["ownerReferences"] = [pick(owner, "kind", "name")]
    if spec.get("active") is False:
        trimmed_spec["active"] = False
    trimmed_spec["podSets"] = [_trim_pod_set(pod_set) for pod_set in spec.get("podSets") or ()]
    return {
        "apiVersion": obj.get("apiVersion"),
        "kind": "Workload",
        "metadata": trimmed_metadata,
        "spec": trimmed_spec,
        "status": _trim_status(status),
    }


def is_finished(obj: Obj) -> bool:
    return is_true(condition_of(obj, "Finished"))


def why_no_quota(obj: Obj) -> str:
    """In Kueue's words, as of its last try. Empty if it has said nothing."""
    reserved = condition_of(obj, "QuotaReserved") or {}
    return "" if is_true(reserved) else str(reserved.get("message") or "")


def key_of(obj: Obj) -> str:
    """The name that people know a Workload by: its job's."""
    metadata = obj["metadata"]
    owner = _owner(metadata)
    if owner is None:
        return _own_key(obj)
    annotations = metadata.get("annotations") or {}
    # The Workload of a pod group bears the group's name.
    name = metadata["name"] if owner["kind"] == "Pod" and _GROUP_ANNOTATION in annotations else owner["name"]
    key = f"{owner['kind']}/{metadata.get('namespace', '')}/{name}"
    if owner["kind"] != "LeaderWorkerSet":
        return key
    if _INDEX_ANNOTATION in annotations:
        return f"{key}/{annotations[_INDEX_ANNOTATION]}"
    replica = _REPLICA_IN_NAME.search(metadata["name"])
    return f"{key}/{replica[1]}" if replica else _own_key(obj)


def unique_keys(objects: list[Obj]) -> list[str]:
    """Workloads that share a job, as the slices of an elastic one do, go by their own names."""
    keys = [key_of(obj) for obj in objects]
    uses = Counter(keys)
    return [key if uses[key] == 1 else _own_key(obj) for obj, key in zip(objects, keys, strict=True)]


@lru_cache(maxsize=4096)
def seconds_of(timestamp: str | None) -> int:
    """Since the epoch; 0 for no timestamp."""
    if not timestamp:
        return 0
    moment = datetime.fromisoformat(str(timestamp).replace("Z", "+00:00"))
    return int((moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc)).timestamp())


def _trim_pod_set(entry: Obj) -> Obj:
    trimmed = pick(entry, "name", "count", "minCount")
    if topology := pick(entry.get("topologyRequest"), *TOPOLOGY_ANNOTATIONS):
        trimmed["topologyRequest"] = topology
    trimmed["template"] = {"spec": trim_pod_spec(pod_spec_of(entry))}
    if named := priority_label_of(entry):
        trimmed["template"]["metadata"] = {"labels": {PRIORITY_CLASS_LABEL: named}}
    return trimmed


def trim_pod_spec(pod_spec: Obj) -> Obj:
    """Only what it is charged and placed by, so no image, command, environment or volume."""
    trimmed = {key: pod_spec[key] for key in _POD_FIELDS if pod_spec.get(key)}
    for key in ("initContainers", "containers"):
        if pod_spec.get(key):
            trimmed[key] = [
                {name: container[name] for name in ("resources", "restartPolicy") if container.get(name)}
                for container in pod_spec[key]
            ]
    if "affinity" in pod_spec and (required := dig(pod_spec, *REQUIRED_AFFINITY)):
        trimmed["affinity"] = {"nodeAffinity": {REQUIRED_AFFINITY[-1]: required}}
    if pod_spec.get("resourceClaims"):
        trimmed["resourceClaims"] = [pick(claim, *CLAIM_FIELDS) for claim in pod_spec["resourceClaims"]]
    return trimmed


def _trim_status(status: Obj) -> Obj:
    trimmed = pick(status, *_STATUS_FIELDS)
    if conditions := status.get("conditions"):
        trimmed["conditions"] = [_trim_condition(condition, conditions) for condition in conditions]
    if checks := status.get("admissionChecks"):
        trimmed["admissionChecks"] = [pick(check, "name", "state", "requeueAfterSeconds") for check in checks]
    if admission := status.get("admission"):
        trimmed["admission"] = {
            "clusterQueue": admission.get("clusterQueue"),
            "podSetAssignments": [pick(each, *_ASSIGNMENT_FIELDS) for each in admission.get("podSetAssignments") or ()],
        }
    return trimmed


def _trim_condition(condition: Obj, conditions: list[Obj]) -> Obj:
    trimmed = pick(condition, *_CONDITION_FIELDS)
    if condition.get("message") and _is_in_kueues_own_words(condition, conditions):
        trimmed["message"] = condition["message"][:_LONGEST_MESSAGE]
    return trimmed


def _is_in_kueues_own_words(condition: Obj, conditions: list[Obj]) -> bool:
    """Why it has no quota, or who preempted it. The message of another eviction may quote an admission check."""
    if condition["type"] == "Evicted":
        return bool(_OF_PREEMPTION.match(condition["message"]))
    if condition["type"] != "QuotaReserved" or is_true(condition):
        return False
    return not any(one["type"] == "Evicted" and one.get("message") == condition["message"] for one in conditions)


def _owner(metadata: Obj) -> Obj | None:
    """The pods of a StatefulSet or LeaderWorkerSet own its Workload too, but the job is what people know."""
    owners: list[Obj] = metadata.get("ownerReferences") or []
    for owner in owners:
        if owner["kind"] not in ("Pod", "Workload"):
            return owner
    return owners[0] if owners and owners[0]["kind"] == "Pod" else None


def _own_key(obj: Obj) -> str:
    return f"Workload/{obj['metadata'].get('namespace', '')}/{obj['metadata']['name']}"


def priority_label_of(entry: Obj) -> str:
    """That of a pod set's template, where it gives the Workload no priority."""
    return dig(entry, "template", "metadata", "labels", PRIORITY_CLASS_LABEL) or ""


def pod_spec_of(entry: Obj) -> Obj:
    return (entry.get("template") or {}).get("spec") or {}
