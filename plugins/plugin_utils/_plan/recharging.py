"""What workloads are charged once Kueue's settings, their LimitRanges or the devices that they claim have changed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from operator import attrgetter

from ...module_utils._k8s.snapshot import Snapshot
from ...module_utils._kueue.charging import TRANSFORMATIONS
from ...module_utils._kueue.devices import DEVICE_KINDS, DRA
from ...module_utils._kueue.installation import Installation
from ...module_utils._kueue.pod_sets import PodRules, pod_set_of
from ...module_utils._kueue.workload import PodSet, Workload
from ...module_utils._kueue.workload_reading import trouble_of

_OF_CHARGE = ("requests", "node_requests", "claim_fault", "unmodelled", "violation", "added", "is_adjusted")
_charging_settings = attrgetter(
    "version", "feature_gates", "excluded_resource_prefixes", "transformations", "device_class_mappings", "assumed"
)


def may_charge_otherwise(was: tuple[Snapshot, Installation], now: tuple[Snapshot, Installation]) -> bool:
    """Cheap, as a snapshot shares the kinds that a change leaves alone."""
    if any(was[0].objects.get(kind) is not now[0].objects.get(kind) for kind in DEVICE_KINDS):
        return True
    return _charging_settings(was[1]) != _charging_settings(now[1])


def recharged(workloads: Iterable[Workload], was: PodRules, now: PodRules) -> Iterator[Workload]:
    """Those whose charge differs. One that holds quota keeps that, and pays the new charge only if it comes back."""
    known: dict[tuple[str, int], dict[str, object]] = {}

    def changes_to(pod_set: PodSet, namespace: str) -> dict[str, object]:
        if (same := (namespace, id(pod_set.pod_spec))) not in known:
            old, new = (pod_set_of("", 1, pod_set.pod_spec, rules, namespace) for rules in (was, now))
            known[same] = {name: getattr(new, name) for name in _OF_CHARGE if getattr(new, name) != getattr(old, name)}
        return known[same]

    for workload in workloads:
        changes = [changes_to(one, workload.namespace) for one in workload.pod_sets]
        if any(changes):
            pod_sets = tuple(replace(one, **new) for one, new in zip(workload.pod_sets, changes, strict=True))  # type: ignore[arg-type]
            fault, doubts = trouble_of(pod_sets)
            others = (name for name in workload.unmodelled if name not in (DRA, TRANSFORMATIONS))
            yield replace(workload, pod_sets=pod_sets, claim_fault=fault, unmodelled=(*doubts, *others))
