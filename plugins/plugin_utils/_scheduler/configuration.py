"""All of a cluster's configuration objects, and what follows from them alone."""

from __future__ import annotations

from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ...module_utils._k8s.kinds import NAMESPACE_NAME_LABEL, Obj, Ref, dig, labels_of
from ...module_utils._kueue.quota_tree import cycle_above
from ...module_utils._kueue.releases import Features
from ...module_utils._kueue.specs import (
    MULTIKUEUE,
    PROVISIONING,
    CheckSpec,
    ClusterQueueSpec,
    FlavorSpec,
    LocalQueueSpec,
    QuotaSpec,
    TopologySpec,
)

LocalQueueKey = tuple[str, str]  # namespace and LocalQueue


class Inactivity(NamedTuple):
    """Why a ClusterQueue admits nothing."""

    reason: str  # as in its Active condition
    names: tuple[str, ...] = ()


@dataclass
class ClusterConfiguration:
    namespaces: dict[str, Mapping[str, str]] = field(default_factory=dict)
    flavors: dict[str, FlavorSpec] = field(default_factory=dict)
    cohorts: dict[str, QuotaSpec] = field(default_factory=dict)
    queues: dict[str, ClusterQueueSpec] = field(default_factory=dict)
    local_queues: dict[LocalQueueKey, LocalQueueSpec] = field(default_factory=dict)
    checks: dict[str, CheckSpec] = field(default_factory=dict)
    topologies: dict[str, TopologySpec] = field(default_factory=dict)
    managed_resources: dict[str, frozenset[str]] = field(default_factory=dict)  # by ProvisioningRequestConfig

    def copy(self) -> ClusterConfiguration:
        return ClusterConfiguration(**{name: dict(table) for name, table in vars(self).items()})

    def put(self, obj: Obj) -> None:
        kind, name = obj.get("kind"), (obj.get("metadata") or {}).get("name", "")
        if kind == "Namespace":
            self.namespaces[name] = {**labels_of(obj), NAMESPACE_NAME_LABEL: name}
        elif kind == "ResourceFlavor":
            self.flavors[name] = FlavorSpec.of(obj)
        elif kind == "Cohort":
            self.cohorts[name] = QuotaSpec.of(obj)
        elif kind == "ClusterQueue":
            # Kueue no longer reads a queue once its deletion has begun.
            if name not in self.queues or not self.queues[name].terminating:
                self.queues[name] = ClusterQueueSpec.of(obj)
        elif kind == "LocalQueue":
            self.local_queues[obj["metadata"].get("namespace") or "", name] = LocalQueueSpec.of(obj)
        elif kind == "AdmissionCheck":
            self.checks[name] = CheckSpec.of(obj, self.checks.get(name))
        elif kind == "Topology":
            self.topologies[name] = TopologySpec.of(obj)
        elif kind == "ProvisioningRequestConfig":
            self.managed_resources[name] = frozenset(dig(obj, "spec", "managedResources") or ())

    def delete(self, ref: Ref) -> None:
        """Kinds that have a finalizer only begin to terminate: see finalize."""
        kind, namespace, name = ref
        if kind == "Namespace":
            self.namespaces.pop(name, None)
            self.local_queues = {key: spec for key, spec in self.local_queues.items() if key[0] != name}
        elif kind == "Cohort":
            self.cohorts.pop(name, None)
        elif kind == "ProvisioningRequestConfig":
            self.managed_resources.pop(name, None)
        elif kind == "LocalQueue":
            self.local_queues.pop((namespace, name), None)
        elif kind == "ClusterQueue" and name in self.queues:
            self.queues[name] = replace(self.queues[name], terminating=True)
        elif kind == "ResourceFlavor" and name in self.flavors:
            self.flavors[name] = replace(self.flavors[name], terminating=True)
        elif kind == "AdmissionCheck" and name in self.checks:
            self.checks[name] = replace(self.checks[name], terminating=True)
        elif kind == "Topology" and name in self.topologies:
            self.topologies[name] = replace(self.topologies[name], terminating=True)

    def follow_provisioning_configs(self, before: ClusterConfiguration) -> None:
        """Kueue's provisioning controller keeps a check active for as long as its config exists."""
        for name, check in self.checks.items():
            was, exists = before.checks.get(name), check.parameters in self.managed_resources
            if check.controller == PROVISIONING and exists != (
                was.parameters in before.managed_resources if was else exists
            ):
                self.checks[name] = replace(check, active=exists)

    def finalize(self, occupied_queues: Container[str]) -> None:
        """Drop the terminating objects that nothing uses any more."""
        self.queues = {
            name: spec for name, spec in self.queues.items() if not spec.terminating or name in occupied_queues
        }
        used = {flavor for spec in self.queues.values() for flavor in spec.flavors}
        self.flavors = {name: spec for name, spec in self.flavors.items() if not spec.terminating or name in used}
        used = {check for spec in self.queues.values() for check in spec.admission_checks}
        self.checks = {name: spec for name, spec in self.checks.items() if not spec.terminating or name in used}
        used = {spec.topology for spec in self.flavors.values()}
        self.topologies = {name: spec for name, spec in self.topologies.items() if not spec.terminating or name in used}

    def labels(self, namespace: str) -> Mapping[str, str]:
        return self.namespaces.get(namespace) or {NAMESPACE_NAME_LABEL: namespace}

    def served_by(self, local_key: LocalQueueKey) -> str | None:
        """The ClusterQueue behind a LocalQueue that is not stopped."""
        local = self.local_queues.get(local_key)
        if local is None or local.stop_policy or local.cluster_queue not in self.queues:
            return None
        return local.cluster_queue

    def routes(self) -> dict[LocalQueueKey, str]:
        """The ClusterQueue that each LocalQueue's workloads wait in, where it takes their namespace."""
        return {
            local_key: name
            for local_key in self.local_queues
            if (name := self.served_by(local_key)) and self.queues[name].selects(self.labels(local_key[0]))
        }

    def inactivity_of(self, spec: ClusterQueueSpec, features: Features) -> Inactivity | None:
        if spec.terminating:
            return Inactivity("Terminating")
        if spec.stop_policy:
            return Inactivity("Stopped")
        if missing := tuple(flavor for flavor in spec.flavors if flavor not in self.flavors):
            return Inactivity("FlavorNotFound", missing)
        if spec.admission_checks and (inactive := self._inactivity_by_checks(spec)):
            return inactive
        wanted = {self.flavors[flavor].topology for flavor in spec.flavors} if features.topologies else set()
        if missing := tuple(sorted(name for name in wanted if name and name not in self.topologies)):
            return Inactivity("TopologyNotFound", missing)
        if cycle := cycle_above(spec.parent, self.cohorts):
            return Inactivity("CohortCycle", cycle)
        return None

    def _inactivity_by_checks(self, spec: ClusterQueueSpec) -> Inactivity | None:
        if missing := tuple(name for name in spec.admission_checks if name not in self.checks):
            return Inactivity("AdmissionCheckNotFound", missing)
        if not_active := tuple(name for name in spec.admission_checks if not self.checks[name].active):
            return Inactivity("AdmissionCheckInactive", not_active)
        remote = tuple(name for name in spec.admission_checks if self.checks[name].controller == MULTIKUEUE)
        if len(remote) > 1:
            return Inactivity("MultipleMultiKueueAdmissionChecks", remote)
        if remote and set(spec.admission_checks[remote[0]] or spec.flavors) != set(spec.flavors):
            return Inactivity("MultiKueueAdmissionCheckAppliedPerFlavor", remote)
        if remote and any(self.checks[name].controller == PROVISIONING for name in spec.admission_checks):
            return Inactivity("MultiKueueWithProvisioningRequest", tuple(spec.admission_checks))
        return None

    def places_later(self, spec: ClusterQueueSpec, flavor: str) -> bool:
        """Whether an admission check has to bring the nodes first, or the pods are to run in another cluster."""
        return any(
            check.controller == MULTIKUEUE or (check.controller == PROVISIONING and flavor in (flavors or [flavor]))
            for name, flavors in spec.admission_checks.items()
            if (check := self.checks.get(name))
        )

    def has_topology(self, spec: ClusterQueueSpec) -> bool:
        return any(self.flavors[name].topology for name in spec.flavors if name in self.flavors)
