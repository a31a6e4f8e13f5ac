"""Kueue's Workload objects, v1beta1 or v1beta2: cut down for a snapshot, and read into their compact form."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime, timezone
from functools import lru_cache

from .installation import Installation
from .kinds import Obj, condition_of
from .pods import PodRules, pod_set_of, trim_pod_spec
from .priorities import WORKLOAD_PRIORITY_CLASS, priority_class_of, value_of_class
from .quantity import amount_of
from .snapshot import Snapshot
from .workload import Admission, PodSet, PodSetAssignment, Workload

ELASTIC_ANNOTATION = "kueue.x-k8s.io/elastic-job"
GATED_ANNOTATION = "kueue.x-k8s.io/admission-gated-by"
_GROUP_ANNOTATION = "kueue.x-k8s.io/is-group-workload"
_INDEX_ANNOTATION = "kueue.x-k8s.io/component-workload-index"
_KEPT_ANNOTATIONS = (ELASTIC_ANNOTATION, GATED_ANNOTATION, _GROUP_ANNOTATION, _INDEX_ANNOTATION)
_KEPT_METADATA = ("name", "namespace", "uid", "creationTimestamp", "deletionTimestamp")
_KEPT_SPEC = ("queueName", "priority", "priorityClassName", "priorityClassSource", "priorityClassRef")
_KEPT_STATUS = (
    "reclaimablePods",
    "requeueState",
    "schedulingStats",
    "accumulatedPastExecutionTimeSeconds",
    "accumulatedPastExexcutionTimeSeconds",  # as v1beta1 spells it
)
# Messages are left out: they quote the job's own failure, which may hold anything.
_KEPT_OF_CONDITION = ("type", "status", "reason", "lastTransitionTime")
_TOPOLOGY_DEMANDS = (
    "required",
    "preferred",
    "unconstrained",
    "podSetSliceRequiredTopology",
    "podsetSliceRequiredTopologyConstraints",
)
# After these evictions a workload waits out a delay, and then queues as if it were new.
_DELAYING_EVICTIONS = ("PodsReadyTimeout", "AdmissionCheck")
_REPLICA_IN_NAME = re.compile(r"-([0-9]+)-[0-9a-f]{5}$")

_Shape = tuple[tuple[PodSet, ...], tuple[str, ...]]  # pod sets, and the unmodelled features that they use


def trim_workload(obj: Obj) -> Obj:
    """All that admission and history depend on, and nothing that a user's pod could keep secret."""
    metadata, spec, status = obj["metadata"], obj.get("spec") or {}, obj.get("status") or {}
    kept_metadata, kept_spec = _pick(metadata, _KEPT_METADATA), _pick(spec, _KEPT_SPEC)
    if annotations := _pick(metadata.get("annotations") or {}, _KEPT_ANNOTATIONS):
        kept_metadata["annotations"] = annotations
    if owner := _owner(metadata):
        kept_metadata["ownerReferences"] = [_pick(owner, ("kind", "name"))]
    if spec.get("active") is False:
        kept_spec["active"] = False
    kept_spec["podSets"] = [_trim_pod_set(pod_set) for pod_set in spec.get("podSets") or ()]
    return {
        "apiVersion": obj.get("apiVersion"),
        "kind": "Workload",
        "metadata": kept_metadata,
        "spec": kept_spec,
        "status": _trim_status(status),
    }


def is_finished(obj: Obj) -> bool:
    return _holds(condition_of(obj, "Finished"))


def read_workloads(snapshot: Snapshot, installation: Installation) -> list[Workload]:
    """The unfinished Workloads, by namespace and name."""
    objects = snapshot.of("Workload")
    unfinished = [objects[ref] for ref in sorted(objects) if not is_finished(objects[ref])]
    reader = WorkloadReader(snapshot, PodRules.of(snapshot, installation))
    return [reader.read(obj, key) for obj, key in zip(unfinished, unique_keys(unfinished), strict=True)]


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


class WorkloadReader:
    """Most workloads of a cluster are alike, so equal pod sets and assignments are worked out once and shared."""

    def __init__(self, snapshot: Snapshot, rules: PodRules) -> None:
        self._snapshot = snapshot
        self._rules = rules
        self._shapes: dict[tuple[str, str], _Shape] = {}
        self._assignments: dict[tuple[object, ...], tuple[PodSetAssignment, ...]] = {}

    def read(self, obj: Obj, key: str) -> Workload:
        metadata, spec, status = obj["metadata"], obj.get("spec") or {}, obj.get("status") or {}
        namespace, annotations = metadata.get("namespace", ""), metadata.get("annotations") or {}
        conditions = {condition["type"]: condition for condition in status.get("conditions") or ()}
        pod_sets, unmodelled = self._shape(namespace, spec.get("podSets") or [])
        if status.get("reclaimablePods"):
            pod_sets = _less_reclaimable(pod_sets, status["reclaimablePods"])
        if annotations.get(ELASTIC_ANNOTATION) == "true":
            unmodelled += ("ElasticJobs",)
        if annotations.get(GATED_ANNOTATION):
            unmodelled += ("AdmissionGates",)
        named, priority = priority_class_of(spec), spec.get("priority")
        if priority is None:
            priority = value_of_class(named, self._snapshot) or 0
        queued_at = seconds_of(metadata.get("creationTimestamp"))
        admission = self._admission(status, conditions, pod_sets, queued_at) if status.get("admission") else None
        evicted = _holds(conditions.get("Evicted"))
        if evicted and conditions["Evicted"].get("reason") in _DELAYING_EVICTIONS:
            queued_at = seconds_of(conditions["Evicted"].get("lastTransitionTime"))
        return Workload(
            key=key,
            namespace=namespace,
            local_queue=spec.get("queueName") or "",
            priority=priority,
            pod_sets=pod_sets,
            queued_at=queued_at,
            uid=metadata.get("uid") or "",
            admission=admission,
            active=spec.get("active") is not False and (admission is not None or not _on_hold(conditions)),
            evicted=evicted and admission is not None,
            backing_off=_backs_off(status, conditions, holds_quota=admission is not None),
            unmodelled=unmodelled,
            priority_class=named.name if named.kind == WORKLOAD_PRIORITY_CLASS else "",
        )

    def _shape(self, namespace: str, entries: list[Obj]) -> _Shape:
        same = (namespace if self._rules.limits(namespace) else "", repr(entries))
        shape = self._shapes.get(same)
        if shape is None:
            pod_sets = tuple(self._pod_set(namespace, entry) for entry in entries)
            shape = self._shapes[same] = (pod_sets, _unmodelled(entries))
        return shape

    def _pod_set(self, namespace: str, entry: Obj) -> PodSet:
        return pod_set_of(
            entry.get("name") or "main",
            1 if entry.get("count") is None else entry["count"],
            _pod_spec(entry),
            self._rules,
            namespace,
            min_count=entry.get("minCount"),
            group=(entry.get("topologyRequest") or {}).get("podSetGroupName") or "",
        )

    def _admission(
        self, status: Obj, conditions: dict[str, Obj], pod_sets: tuple[PodSet, ...], created_at: int
    ) -> Admission:
        entries = status["admission"].get("podSetAssignments") or []
        same = (repr(entries), *[(pod_set.name, pod_set.count) for pod_set in pod_sets])
        assignments = self._assignments.get(same)
        if assignments is None:
            counts = {pod_set.name: pod_set.count for pod_set in pod_sets}
            assignments = self._assignments[same] = tuple(_assignment(entry, counts) for entry in entries)
        reserved = conditions.get("QuotaReserved") or {}
        return Admission(
            cluster_queue=status["admission"]["clusterQueue"],
            pod_sets=assignments,
            reserved_at=seconds_of(reserved.get("lastTransitionTime")) or created_at,
            checks_passed=_holds(conditions.get("Admitted")) or _check_states(status) <= {"Ready"},
        )


def _assignment(entry: Obj, counts: dict[str, int]) -> PodSetAssignment:
    name = entry.get("name") or "main"
    granted = counts.get(name, 0) if entry.get("count") is None else entry["count"]
    left = min(granted, counts.get(name, granted))
    usage = {resource: amount_of(resource, used) for resource, used in (entry.get("resourceUsage") or {}).items()}
    if left < granted:
        usage = {resource: used // granted * left for resource, used in usage.items()}
    return PodSetAssignment(name, left, entry.get("flavors") or {}, usage)


def _less_reclaimable(pod_sets: tuple[PodSet, ...], reclaimable: list[Obj]) -> tuple[PodSet, ...]:
    done = {entry["name"]: entry["count"] for entry in reclaimable}
    return tuple(replace(pod_set, count=max(pod_set.count - done.get(pod_set.name, 0), 0)) for pod_set in pod_sets)


def _backs_off(status: Obj, conditions: dict[str, Obj], holds_quota: bool) -> bool:
    if not conditions:
        return False
    if holds_quota:
        return _holds(conditions.get("Evicted")) and conditions["Evicted"].get("reason") in _DELAYING_EVICTIONS
    requeued = conditions.get("Requeued")
    if requeued is not None and not _holds(requeued) and requeued.get("reason") in _DELAYING_EVICTIONS:
        return True
    return not _check_states(status).isdisjoint(("Retry", "Rejected"))


def _on_hold(conditions: dict[str, Obj]) -> bool:
    """Its job is scaled to nothing, and keeps it out of the queue."""
    return "QuotaReserved" in conditions and conditions["QuotaReserved"].get("reason") == "OnHold"


def _check_states(status: Obj) -> set[str]:
    return {check.get("state") for check in status.get("admissionChecks") or ()}


def _unmodelled(entries: list[Obj]) -> tuple[str, ...]:
    features = {
        "DynamicResourceAllocation": any(_pod_spec(entry).get("resourceClaims") for entry in entries),
        "TopologyAwareScheduling": any(
            _pick(entry.get("topologyRequest") or {}, _TOPOLOGY_DEMANDS) for entry in entries
        ),
    }
    return tuple(feature for feature, used in features.items() if used)


def _trim_pod_set(entry: Obj) -> Obj:
    kept = _pick(entry, ("name", "count", "minCount"))
    if topology := _pick(entry.get("topologyRequest") or {}, (*_TOPOLOGY_DEMANDS, "podSetGroupName")):
        kept["topologyRequest"] = topology
    kept["template"] = {"spec": trim_pod_spec(_pod_spec(entry))}
    return kept


def _trim_status(status: Obj) -> Obj:
    kept = _pick(status, _KEPT_STATUS)
    if conditions := status.get("conditions"):
        kept["conditions"] = [_pick(condition, _KEPT_OF_CONDITION) for condition in conditions]
    if checks := status.get("admissionChecks"):
        kept["admissionChecks"] = [_pick(check, ("name", "state")) for check in checks]
    if admission := status.get("admission"):
        kept["admission"] = {
            "clusterQueue": admission.get("clusterQueue"),
            "podSetAssignments": [
                _pick(entry, ("name", "count", "flavors", "resourceUsage"))
                for entry in admission.get("podSetAssignments") or ()
            ],
        }
    return kept


def _owner(metadata: Obj) -> Obj | None:
    """The pods of a StatefulSet or LeaderWorkerSet own its Workload too, but the job is what people know."""
    owners: list[Obj] = metadata.get("ownerReferences") or []
    for owner in owners:
        if owner["kind"] not in ("Pod", "Workload"):
            return owner
    return owners[0] if owners and owners[0]["kind"] == "Pod" else None


def _own_key(obj: Obj) -> str:
    return f"Workload/{obj['metadata'].get('namespace', '')}/{obj['metadata']['name']}"


def _pod_spec(entry: Obj) -> Obj:
    return (entry.get("template") or {}).get("spec") or {}


def _holds(condition: Obj | None) -> bool:
    return condition is not None and condition.get("status") == "True"


def _pick(obj: Obj, keys: Iterable[str]) -> Obj:
    return {key: obj[key] for key in keys if key in obj}
