"""A cluster at one moment, and the views of it that checks and outcomes share."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from ...module_utils._jobs.jobs import Submission
from ...module_utils._k8s.kinds import NAMESPACE_NAME_LABEL, Obj, Ref, labels_of
from ...module_utils._k8s.snapshot import Snapshot
from ...module_utils._kueue.installation import Installation
from ...module_utils._kueue.specs import FlavorResource
from ...module_utils._kueue.workload import Workload
from .._explain.explainer import Explainer
from .._scheduler.simulation import Eviction, Exposure, QueueStatus, Simulation
from .changes import Change
from .hardware import Hardware
from .references import parent_of, referrers

CONFIGURATION_KINDS = (
    "ClusterQueue",
    "Cohort",
    "ResourceFlavor",
    "LocalQueue",
    "AdmissionCheck",
    "Topology",
    "MultiKueueConfig",
)


@dataclass(frozen=True)
class SimulatedJob:
    manifests: list[Obj]  # several for a group of Pods
    submission: Submission

    @property
    def keys(self) -> list[str]:
        return [workload.key for workload in self.submission.workloads] or [self.submission.key]


@dataclass(frozen=True)
class World:
    """Never altered: a Rehearsal makes the next one."""

    snapshot: Snapshot
    installation: Installation
    simulation: Simulation
    jobs: Mapping[str, SimulatedJob] = field(default_factory=dict)  # by the job's key
    evictions: tuple[Eviction, ...] = ()  # on the way here from the world before
    loop: tuple[str, ...] = ()  # workloads that evict each other for ever
    touched: frozenset[str] = frozenset()  # workloads whose state may differ from the snapshot's

    @cached_property
    def workloads(self) -> dict[str, Workload]:
        return {key: self.simulation.workload(key) for key in sorted(self.simulation.keys())}

    @cached_property
    def running(self) -> dict[str, list[Workload]]:
        """The workloads that hold quota, by ClusterQueue."""
        by_queue: dict[str, list[Workload]] = {}
        for workload in self.workloads.values():
            if workload.admission:
                by_queue.setdefault(workload.admission.cluster_queue, []).append(workload)
        return dict(sorted(by_queue.items()))

    @cached_property
    def pending(self) -> list[Workload]:
        return [workload for workload in self.workloads.values() if workload.active and not workload.admission]

    @cached_property
    def simulated_keys(self) -> frozenset[str]:
        return frozenset(key for job in self.jobs.values() for key in job.keys)

    @cached_property
    def queues(self) -> dict[str, QueueStatus]:
        return {name: self.simulation.queue_status(name) for name in sorted(self.simulation.queue_names())}

    @cached_property
    def exposures(self) -> Mapping[str, Exposure]:
        return self.simulation.exposures()

    @cached_property
    def explainer(self) -> Explainer:
        return Explainer(self.simulation)

    @cached_property
    def hardware(self) -> Hardware:
        return Hardware(self.snapshot)

    @cached_property
    def named_by(self) -> dict[Ref, list[Ref]]:
        return referrers(self.objects(*CONFIGURATION_KINDS))

    @cached_property
    def cohort_parents(self) -> dict[str, str]:
        """Every cohort, also those that are only named, with its parent or an empty string."""
        implicit = {ref.name: "" for ref in self.named_by if ref.kind == "Cohort"}
        explicit = {name: parent_of(cohort) for name, cohort in self.snapshot.named("Cohort").items()}
        return dict(sorted((implicit | explicit).items()))

    @cached_property
    def trees(self) -> dict[Ref, Ref]:
        """The root of the cohort tree of each ClusterQueue and Cohort. A queue in no cohort is its own."""
        roots = {}
        for kind in ("ClusterQueue", "Cohort"):
            for ref, holder in sorted(self.snapshot.of(kind).items()):
                above = self.ancestors(parent_of(holder))
                roots[ref] = Ref("Cohort", "", above[-1]) if above else ref
        return roots

    def ancestors(self, cohort: str) -> list[str]:
        """That cohort and those above it, each once even in a cycle."""
        path: list[str] = []
        while cohort and cohort not in path:
            path.append(cohort)
            cohort = self.cohort_parents.get(cohort, "")
        return path

    def objects(self, *kinds: str) -> Iterator[Obj]:
        """In order of name, so that a plan does not depend on the order of its input."""
        for kind in kinds:
            of_kind = self.snapshot.of(kind)
            yield from (of_kind[ref] for ref in sorted(of_kind))

    def namespace_labels(self, name: str) -> dict[str, str] | None:
        namespace = self.snapshot.get(Ref("Namespace", "", name))
        return None if namespace is None else {**labels_of(namespace), NAMESPACE_NAME_LABEL: name}


@dataclass(frozen=True)
class Transition:
    """A change, with the world as it would be without it and with it."""

    before: World
    after: World
    changes: Collection[Change] = ()
    owner: str | None = None  # None where nothing will be written
    evictions: tuple[Eviction, ...] = ()  # of work that would otherwise go on running
    transient_evictions: tuple[Eviction, ...] = ()  # more of them, if Kueue acts between two writes
    stepwise: World | None = None  # where that ends; None if nothing waits, or nothing runs


def queue_ref(name: str) -> Ref:
    return Ref("ClusterQueue", "", name)


def charged_to(workload: Workload) -> set[FlavorResource]:
    pod_sets = workload.admission.pod_sets if workload.admission else ()
    return {(flavor, resource) for pod_set in pod_sets for resource, flavor in pod_set.flavors.items()}
