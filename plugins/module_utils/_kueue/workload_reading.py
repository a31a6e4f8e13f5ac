"""Workload objects, read into their compact form."""

from __future__ import annotations

from dataclasses import replace

from .._k8s.kinds import DEFAULT_LOCAL_QUEUE, PRIORITY_CLASS_LABEL, Obj, dig, is_true
from .._k8s.quantity import amount_of
from .._k8s.snapshot import Snapshot
from .installation import Installation
from .pod_sets import PodRules, pod_set_of
from .priorities import WORKLOAD_PRIORITY_CLASS, priority_class_of, value_of_class
from .releases import features_of
from .topology import placement_of
from .workload import Admission, ClaimFault, IgnoredLabel, PodSet, PodSetAssignment, Workload
from .workload_objects import (
    ELASTIC_ANNOTATION,
    GATED_ANNOTATION,
    is_finished,
    pod_spec_of,
    priority_label_of,
    seconds_of,
    unique_keys,
)

# After these evictions a workload waits out a delay, and then queues as if it were new.
_DELAYING_EVICTIONS = ("PodsReadyTimeout", "AdmissionCheck")

# Pod sets, `trouble_of` them, and the priority class that their templates name.
# pylint: disable-next=unsupported-binary-operation
_Shape = tuple[tuple[PodSet, ...], ClaimFault | None, tuple[str, ...], tuple[IgnoredLabel, ...]]
_REFUSALS = ("Retry", "Rejected")  # states of an admission check


def read_workloads(snapshot: Snapshot, installation: Installation) -> list[Workload]:
    """The unfinished Workloads, by namespace and name."""
    objects = snapshot.of("Workload")
    unfinished = [objects[ref] for ref in sorted(objects) if not is_finished(objects[ref])]
    reader = WorkloadReader(snapshot, PodRules.of(snapshot, installation))
    return [reader.read(obj, key) for obj, key in zip(unfinished, unique_keys(unfinished), strict=True)]


class WorkloadReader:
    """Most workloads of a cluster are alike, so equal pod sets and assignments are worked out once and shared."""

    def __init__(self, snapshot: Snapshot, rules: PodRules) -> None:
        self._snapshot = snapshot
        self._rules = rules
        self._has_defaulting = features_of(rules.version).local_queue_defaulting
        self._shapes: dict[tuple[str, str], _Shape] = {}
        self._assignments: dict[tuple[object, ...], tuple[PodSetAssignment, ...]] = {}

    def read(self, obj: Obj, key: str) -> Workload:
        metadata, spec, status = obj["metadata"], obj.get("spec") or {}, obj.get("status") or {}
        namespace, annotations = metadata.get("namespace", ""), metadata.get("annotations") or {}
        conditions = {condition["type"]: condition for condition in status.get("conditions") or ()}
        pod_sets, claim_fault, unmodelled, labels = self._shape(namespace, spec.get("podSets") or [])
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
        evicted = is_true(conditions.get("Evicted"))
        delayed = evicted and conditions["Evicted"].get("reason") in _DELAYING_EVICTIONS
        if delayed:
            queued_at = seconds_of(conditions["Evicted"].get("lastTransitionTime"))
        elif admission and "admissionChecks" in status and not _check_states(status).isdisjoint(_REFUSALS):
            # It is about to be evicted. But where the check asks for a delay, Kueue leaves it alone until that is over.
            waits = any(check.get("requeueAfterSeconds") for check in status["admissionChecks"])
            evicted, delayed = evicted or not (waits or dig(status, "requeueState", "requeueAt")), True
        queue = spec.get("queueName") or ""
        priority_class = named.name if named.kind == WORKLOAD_PRIORITY_CLASS else ""
        may_be_default = queue == DEFAULT_LOCAL_QUEUE and self._has_defaulting and not key.startswith("Workload/")
        return Workload(
            key=key,
            namespace=namespace,
            local_queue=queue,
            priority=priority,
            pod_sets=pod_sets,
            queued_at=queued_at,
            uid=metadata.get("uid") or "",
            admission=admission,
            active=spec.get("active") is not False and (admission is not None or not _on_hold(conditions)),
            evicted=evicted and admission is not None,
            backing_off=delayed if admission else _backs_off(status, conditions),
            unmodelled=unmodelled,
            priority_class=priority_class,
            claim_fault=claim_fault,
            by_default=None if may_be_default else False,
            ignored_labels=() if priority_class else labels,
        )

    def _shape(self, namespace: str, entries: list[Obj]) -> _Shape:
        text = repr(entries)
        same = (namespace if self._rules.limits(namespace) or "resourceClaimTemplateName" in text else "", text)
        shape = self._shapes.get(same)
        if shape is None:
            pod_sets = tuple(self._pod_set(namespace, entry) for entry in entries)
            named = list(filter(None, map(priority_label_of, entries)))[:1]
            labels = tuple(IgnoredLabel(PRIORITY_CLASS_LABEL, one, "", PRIORITY_CLASS_LABEL) for one in named)
            shape = self._shapes[same] = (pod_sets, *trouble_of(pod_sets), labels)
        return shape

    def _pod_set(self, namespace: str, entry: Obj) -> PodSet:
        return pod_set_of(
            entry.get("name") or "main",
            1 if entry.get("count") is None else entry["count"],
            pod_spec_of(entry),
            self._rules,
            namespace,
            min_count=entry.get("minCount"),
            topology_request=entry.get("topologyRequest"),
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
        passed = is_true(conditions.get("Admitted")) or _check_states(status) <= {"Ready"}
        checks = () if passed else tuple((one.get("name"), one.get("state")) for one in status["admissionChecks"])
        return Admission(
            cluster_queue=status["admission"]["clusterQueue"],
            pod_sets=assignments,
            reserved_at=seconds_of(reserved.get("lastTransitionTime")) or created_at,
            checks_passed=passed,
            unhealthy_nodes=tuple([node["name"] for node in status.get("unhealthyNodes") or ()]),
            check_states=checks,
            pods_ready=is_true(conditions.get("PodsReady")),
        )


def trouble_of(pod_sets: tuple[PodSet, ...]) -> tuple[ClaimFault | None, tuple[str, ...]]:
    """What keeps them out of the queue, and the features that put their charge in doubt."""
    fault = next((one.claim_fault for one in pod_sets if one.claim_fault), None)
    return fault, tuple(sorted({feature for one in pod_sets for feature in one.unmodelled}))


def _assignment(entry: Obj, counts: dict[str, int]) -> PodSetAssignment:
    name = entry.get("name") or "main"
    granted = counts.get(name, 0) if entry.get("count") is None else entry["count"]
    left = min(granted, counts.get(name, granted))
    usage = {resource: amount_of(resource, used) for resource, used in (entry.get("resourceUsage") or {}).items()}
    if left < granted:
        usage = {resource: used // granted * left for resource, used in usage.items()}
    placement = placement_of(entry["topologyAssignment"]) if entry.get("topologyAssignment") else None
    placed_later = entry.get("delayedTopologyRequest") == "Pending"
    return PodSetAssignment(name, left, entry.get("flavors") or {}, usage, placement, placed_later)


def _less_reclaimable(pod_sets: tuple[PodSet, ...], reclaimable: list[Obj]) -> tuple[PodSet, ...]:
    done = {entry["name"]: entry["count"] for entry in reclaimable}
    return tuple(replace(pod_set, count=max(pod_set.count - done.get(pod_set.name, 0), 0)) for pod_set in pod_sets)


def _backs_off(status: Obj, conditions: dict[str, Obj]) -> bool:
    if not conditions:
        return False
    requeued = conditions.get("Requeued")
    if requeued is not None and not is_true(requeued) and requeued.get("reason") in _DELAYING_EVICTIONS:
        return True
    return not _check_states(status).isdisjoint(_REFUSALS)


def _on_hold(conditions: dict[str, Obj]) -> bool:
    """Its job is scaled to nothing, and keeps it out of the queue."""
    return "QuotaReserved" in conditions and conditions["QuotaReserved"].get("reason") == "OnHold"


def _check_states(status: Obj) -> set[str]:
    return {check.get("state") for check in status.get("admissionChecks") or ()}
