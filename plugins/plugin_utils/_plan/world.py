"""A cluster at one moment, and the views of it that checks and outcomes share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from ...module_utils._jobs.jobs import Submission
from ...module_utils._jobs.status import ENDLESS_KINDS
from ...module_utils._k8s.change import Change
from ...module_utils._k8s.kinds import Obj, Ref, ref_of
from ...module_utils._k8s.selectors import Toleration, selects
from ...module_utils._k8s.snapshot import Snapshot
from ...module_utils._kueue.installation import Installation
from ...module_utils._kueue.pauses import paused_in
from ...module_utils._kueue.quota_tree import ancestors
from ...module_utils._kueue.specs import ClusterQueueSpec, FlavorResource, FlavorSpec, LocalQueueSpec, QuotaSpec
from ...module_utils._kueue.workload import Workload, job_of_key
from ...module_utils._migration.outlook import Outlook
from .._explain.explainer import Explainer
from .._explain.explanation import Explanation
from .._explain.outside import AWAITS_PODS
from .._scheduler.blocking import BlockingSimulation
from .._scheduler.simulation import Eviction, Exposure, QueueStatus, Simulation
from .hardware import Hardware
from .references import references
from .uptake import TakenOn
from .uptake_rules import Rules, as_running
from .work import Work

_Spec = TypeVar("_Spec", ClusterQueueSpec, FlavorSpec)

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
    simulation: BlockingSimulation
    jobs: Mapping[str, SimulatedJob] = field(default_factory=dict)  # by the job's key
    evictions: tuple[Eviction, ...] = ()  # on the way here from the world before
    loop: tuple[str, ...] = ()  # workloads that evict each other for ever
    touched: frozenset[str] = frozenset()  # workloads whose state may differ from the snapshot's
    taken_on: Mapping[str, TakenOn] = field(default_factory=dict)  # by the job's key
    once_ready: frozenset[str] = frozenset()  # the victims that run on until the pods of other work are ready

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
    def reserving(self) -> list[Workload]:
        return [workload for workloads in self.running.values() for workload in workloads]

    @cached_property
    def pending(self) -> list[Workload]:
        return [workload for workload in self.workloads.values() if workload.active and not workload.admission]

    @cached_property
    def victims(self) -> set[str]:
        return {eviction.victim for eviction in self.evictions}

    @cached_property
    def simulated_keys(self) -> frozenset[str]:
        return frozenset(key for job in self.jobs.values() for key in job.keys)

    @cached_property
    def queues(self) -> dict[str, QueueStatus]:
        return self.simulation.queue_statuses()

    @cached_property
    def queue_specs(self) -> dict[str, ClusterQueueSpec]:
        return self._specs("ClusterQueue", self.simulation.configuration.queues, ClusterQueueSpec.of)

    @cached_property
    def flavors(self) -> dict[str, FlavorSpec]:
        return self._specs("ResourceFlavor", self.simulation.configuration.flavors, FlavorSpec.of)

    @cached_property
    def local_queues(self) -> dict[Ref, LocalQueueSpec]:
        parsed, objects = self.simulation.configuration.local_queues, sorted(self.snapshot.of("LocalQueue").items())
        return {ref: parsed.get((ref.namespace, ref.name)) or LocalQueueSpec.of(obj) for ref, obj in objects}

    @cached_property
    def quota_specs(self) -> dict[Ref, QuotaSpec]:
        """Of each ClusterQueue, then of each Cohort."""
        cohorts = {cohort_ref(name): spec for name, spec in sorted(self.simulation.configuration.cohorts.items())}
        return {**{queue_ref(name): spec for name, spec in self.queue_specs.items()}, **cohorts}

    @cached_property
    def stopped(self) -> set[Ref]:
        """The ClusterQueues and LocalQueues that have a stop policy."""
        local = {ref for ref, spec in self.local_queues.items() if spec.stop_policy}
        return local | {queue_ref(name) for name, spec in self.queue_specs.items() if spec.stop_policy}

    @cached_property
    def exposures(self) -> Mapping[str, Exposure]:
        return self.simulation.exposures()

    @cached_property
    def explainer(self) -> Explainer:
        return Explainer(self.simulation, list(paused_in(self.snapshot)))

    @cached_property
    def _present_explainer(self) -> Explainer:
        return Explainer(self.present, list(paused_in(self.snapshot)))

    @property
    def present(self) -> Simulation:
        """What is so while no more pods become ready. All else here is what follows once they do."""
        return self.simulation.present or self.simulation

    def wait_of(self, key: str) -> Explanation:
        """Why a workload is not admitted at present. One that ready pods would not help gets its other reason."""
        if self.simulation.present is None:
            return self.explainer.explain(key)
        wait = self._present_explainer.explain(key)
        waits_anyway = wait.reason == AWAITS_PODS and not self.workloads[key].admission
        return self.explainer.explain(key) if waits_anyway else wait

    @cached_property
    def hardware(self) -> Hardware:
        return Hardware(self.snapshot)

    @cached_property
    def work(self) -> Work:
        return Work(self.snapshot)

    @cached_property
    def named_by(self) -> dict[Ref, list[Ref]]:
        """For each object that is named, those that name it."""
        named_by: dict[Ref, list[Ref]] = {}
        for obj in self.objects(*CONFIGURATION_KINDS):
            for target in references(obj):
                named_by.setdefault(target, []).append(ref_of(obj))
        return {target: sorted(sources) for target, sources in sorted(named_by.items())}

    @cached_property
    def cohort_parents(self) -> dict[str, str]:
        """Every cohort, also those that are only named, with its parent or an empty string."""
        implicit = {ref.name: "" for ref in self.named_by if ref.kind == "Cohort"}
        explicit = {name: spec.parent for name, spec in self.simulation.configuration.cohorts.items()}
        return dict(sorted((implicit | explicit).items()))

    @cached_property
    def trees(self) -> dict[Ref, Ref]:
        """The root of the cohort tree of each ClusterQueue and Cohort. A queue in no cohort is its own."""
        above = {ref: self.ancestors(spec.parent) for ref, spec in self.quota_specs.items()}
        return {ref: cohort_ref(path[-1]) if path else ref for ref, path in above.items()}

    def tree_of_queue(self, name: str) -> Ref | None:
        return self.trees.get(queue_ref(name))

    def tree_of_workload(self, key: str) -> Ref | None:
        """The tree whose quota it holds or waits for."""
        return self.tree_of_queue(self.simulation.queue_of(key) or "")

    def ancestors(self, cohort: str) -> list[str]:
        return ancestors(cohort, self.simulation.configuration.cohorts)

    def objects(self, *kinds: str) -> Iterator[Obj]:
        """In order of name, so that a plan does not depend on the order of its input."""
        for kind in kinds:
            of_kind = self.snapshot.of(kind)
            yield from (of_kind[ref] for ref in sorted(of_kind))

    def namespace_labels(self, name: str) -> Mapping[str, str] | None:
        return self.simulation.configuration.namespaces.get(name)

    def is_reclaimable(self, key: str) -> bool:
        """Whether a submission to another queue could evict the workload."""
        exposure = self.exposures.get(key)
        return exposure is not None and exposure.by != (self.simulation.queue_of(key),)

    def never_ends(self, key: str) -> bool:
        """Whether the workload is of a server or a workbench, or of something that one of them made."""
        ref = job_of_key(key)
        job = self.snapshot.get(ref)
        return any(one.kind in ENDLESS_KINDS for one in (self.work.owners(job) if job else [ref]))

    def manages(self, namespace: str) -> bool | None:
        """Whether Kueue manages the jobs there. None if the snapshot does not have the namespace."""
        labels = self.namespace_labels(namespace)
        return selects(self.installation.managed_namespaces, labels) if labels else None

    def _specs(self, kind: str, parsed: Mapping[str, _Spec], parse: Callable[[Obj], _Spec]) -> dict[str, _Spec]:
        """Of the snapshot's objects. Once a deletion has begun, the model's copy may be stale or gone."""
        objects = sorted(self.snapshot.named(kind).items())
        return {
            name: spec if (spec := parsed.get(name)) and not spec.terminating else parse(obj) for name, obj in objects
        }


@dataclass(frozen=True)
class Uninstalled:
    """The work that uninstalling meets, as Kind/namespace/name."""

    jobs: Mapping[str, Collection[str]] = field(default_factory=dict)  # deleted, each with the keys of its Workloads
    stranded: Collection[str] = ()
    unseen: Collection[str] = ()  # the kinds that could not be searched for those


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
    installation_changes: Collection[Change] = ()  # of operators, settings, nodes, add-ons and OpenShift AI
    restarts: bool = False  # Kueue's controller starts anew
    woken: frozenset[str] = frozenset()  # the victims of inadmissible workloads that the writes have tried again
    uninstalled: Uninstalled = field(default_factory=Uninstalled)
    migration: Outlook = field(default_factory=Outlook)
    raced_evictions: tuple[Eviction, ...] = ()  # yet more, if Kueue's own timing is other than usual

    @cached_property
    def rules(self) -> tuple[Rules, Rules]:
        """By which Kueue takes jobs on, before and after."""
        before, after = self.before, self.after
        running = as_running(before.snapshot, before.installation) if self.restarts else before.installation
        return Rules(before.snapshot, running), Rules(after.snapshot, after.installation)


def queue_ref(name: str) -> Ref:
    return Ref("ClusterQueue", "", name)


def cohort_ref(name: str) -> Ref:
    return Ref("Cohort", "", name)


def flavor_tolerations(world: World, names: Iterable[str]) -> list[Toleration]:
    """Those that Kueue adds to the pods that it admits on these flavors."""
    return [each for name in names if name in world.flavors for each in world.flavors[name].tolerations]


def charged_to(workload: Workload) -> set[FlavorResource]:
    pod_sets = workload.admission.pod_sets if workload.admission else ()
    return {(flavor, resource) for pod_set in pod_sets for resource, flavor in pod_set.flavors.items()}


def usage_of(workloads: Iterable[Workload]) -> Counter[FlavorResource]:
    usage: Counter[FlavorResource] = Counter()
    for pod_set in (each for workload in workloads if workload.admission for each in workload.admission.pod_sets):
        usage.update({(flavor, name): pod_set.usage.get(name, 0) for name, flavor in pod_set.flavors.items()})
    return usage
