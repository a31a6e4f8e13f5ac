"""How Kueue is set up: what the cluster says, and what the `scheduler` option says instead."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import fields, replace
from typing import Any

from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import NAMESPACE_NAME_LABEL, Obj, dig, ref_of
from ...module_utils._k8s.snapshot import Snapshot
from ...module_utils._kueue.controller import (
    config_map_in,
    controller_in,
    detect_version,
    operator_versions,
)
from ...module_utils._kueue.frameworks import FRAMEWORKS
from ...module_utils._kueue.installation import MODELLED_GATES, PREEMPTION_STRATEGIES, Installation, opted_in_selector
from ...module_utils._kueue.releases import (
    KUEUE_OF_RHBOK,
    OLDEST_KUEUE,
    Version,
    features_of,
    modelled,
    version_numbers,
    version_text,
)
from ...module_utils._kueue.resource_settings import MAPPINGS_IN_OPTION, USAGE_IN_OPTION, mappings_of, usage_in_option
from ...module_utils._kueue.settings import all_but_system, gangs_after_upgrade, gate_arguments, read_settings
from ...module_utils._kueue.validation.problems import KeyPath, Problem, quoted
from ...module_utils._kueue.validation.scalars import COUNT, Choice, Integer, text_of
from ...module_utils._kueue.validation.shapes import Field, ListOf, Reading, Record, Shape
from .files.documents import Document

_NEVER_ASSUMED = ("version", "feature_gates", "unmodelled", "assumed")
_SETTINGS = tuple(each.name for each in fields(Installation) if each.name not in _NEVER_ASSUMED)
# The model follows each gate's default. These are the values that depart from it and change decisions.
_UNMODELLED_GATES = {
    "FairSharingPreemptWithinNominal": False,
    "FairSharingPrioritizeNonBorrowing": False,
    "FlavorFungibility": False,
    "FlavorFungibilityPreserveScanProgress": False,
    "LendingLimit": False,
    "MultiplePreemptions": False,
    "PartialAdmission": False,
    "PrioritySortingWithinCohort": False,
    "ReclaimablePods": False,
    "ConcurrentAdmission": True,
    "FlavorFungibilityImplicitPreferenceDefault": True,
    "PrioritizePreemptorWorkloads": True,
    "PriorityBoost": True,
    "RecomputeAssignmentUponPreemptionTargetsOverlap": True,
    "SchedulerTimestampPreemptionBuffer": True,
    "WorkloadPriorityClassDefaulting": True,
    "TASBalancedPlacement": True,
    "TASProfileLeastFreeCapacity": True,
    "TASRespectNodeAffinityPreferred": True,
}


def read_installation(snapshot: Snapshot) -> Installation:
    version, certain = detect_version(snapshot)
    installation = Installation(version, assumed=() if certain else ("version",))
    controller, gates = controller_in(snapshot), {}
    if settings := read_settings(
        config_map_in(snapshot), next(iter(snapshot.of("Kueue").values()), None), version, controller
    ):
        gates = settings.feature_gates
        installation = replace(
            installation,
            fair_sharing=settings.preemption_policy == "FairSharing",
            preemption_strategies=settings.preemption_strategies,
            managed_namespaces=settings.managed_namespaces,
            frameworks=frozenset(settings.frameworks) or None,
            manage_jobs_without_queue_name=settings.label_policy == "None",
            gang_scheduling=settings.gang_scheduling,
            pods_ready_timeout=settings.pods_ready_timeout,
            excluded_resource_prefixes=settings.excluded_resource_prefixes,
            transformations=settings.transformations,
            device_class_mappings=settings.device_class_mappings,
            admission_fair_sharing=settings.admission_fair_sharing,
        )
    else:
        installation = replace(installation, assumed=installation.assumed + _SETTINGS)
        if controller and not operator_versions(snapshot) and "Kueue" not in (snapshot.served or ()):
            installation = replace(installation, managed_namespaces=all_but_system(ref_of(controller).namespace))
    gates = gates | gate_arguments(controller)
    unmodelled = {*_unmodelled_gates(gates, version, snapshot), *(settings.unmodelled if settings else ())}
    stated = tuple((name, gates[name]) for name in MODELLED_GATES if name in gates)
    return replace(installation, feature_gates=stated, unmodelled=tuple(sorted(unmodelled)))


def _unmodelled_gates(gates: dict[str, bool], version: Version, snapshot: Snapshot) -> Iterator[str]:
    features = features_of(version)
    departures = _UNMODELLED_GATES | {
        "LocalQueueDefaulting": not features.local_queue_defaulting,
        "ManagedJobsNamespaceSelectorAlwaysRespected": not features.jobs_need_a_managed_namespace,
        "TopologyAwareScheduling": not features.topologies,
        "TASFailedNodeReplacement": not features.topologies,
        "TASFailedNodeReplacementFailFast": not features.topologies,
        "TASReplaceNodeOnPodTermination": not features.topologies,
        "TASProfileMixed": not features.unconstrained_fills_gaps,
        "TASReplaceNodeOnNodeTaints": not features.taints_fail_nodes,
        "TASHandleOverlappingFlavors": not features.flavors_share_nodes,
        "TASRecomputeAssignmentWithinSchedulingCycle": not features.placement_is_retried,
        "TASMultiLayerTopology": not features.slices_nest,
    }
    # The older Red Hat builds turn this off, and install no Cohort kind either.
    if snapshot.of("Cohort"):
        departures["HierarchicalCohorts"] = False
    for gate, value in gates.items():
        if departures.get(gate) is value:
            yield f"{gate}={str(value).lower()}"


class _KueueVersion(Shape):
    def read(self, value: Any, path: KeyPath, reading: Reading) -> Version | None:
        text = text_of(value) or ""
        version = version_numbers(text) or None
        if version is None:
            reading.wrong_type(path, value, 'a Kueue version such as "0.18"')
        elif version[:2] in KUEUE_OF_RHBOK:
            remedy = f'Use "{version_text(KUEUE_OF_RHBOK[version[:2]])}", the Kueue that it holds.'
            reading.fault(path, f"is {quoted(text)}, which is a version of the Red Hat build", remedy)
        elif version < OLDEST_KUEUE:
            remedy = f'Use "{version_text(OLDEST_KUEUE)}" or newer, in quotes: without them 0.20 is read as 0.2.'
            reading.fault(path, f"is {quoted(text)}, which is older than any supported Kueue", remedy)
        return version


def _strategies_are_in_order(scheduler: Obj, version: Version) -> Iterator[Problem]:
    if tuple(scheduler.get("preemptionStrategies", ())) == PREEMPTION_STRATEGIES[::-1]:
        yield Problem(("preemptionStrategies",), "is in an order that Kueue refuses", "Swap the two.")


_SCHEDULER = Record(
    {
        "version": Field(_KueueVersion()),
        "patch": Field(COUNT),
        "preemptionPolicy": Field(Choice(("Classical", "FairSharing"))),
        "preemptionStrategies": Field(ListOf(Choice(PREEMPTION_STRATEGIES), unique=True)),
        "namespaces": Field(Choice(("opted_in", "all"))),
        "frameworks": Field(ListOf(Choice(tuple(FRAMEWORKS)))),
        "labelPolicy": Field(Choice(("QueueName", "None"))),
        "gangScheduling": Field(Choice(("None", "Parallel", "Sequential"))),
        "podsReadyTimeout": Field(Integer(1)),
        "admissionFairSharing": Field(USAGE_IN_OPTION),
        "deviceClassMappings": Field(MAPPINGS_IN_OPTION),
    },
    (_strategies_are_in_order,),
)


def override(installation: Installation, scheduler: Any) -> tuple[Installation, list[Finding]]:
    """With errors in the option, the installation comes back as it was."""
    reading = Reading(layout=True)
    given = _SCHEDULER.read({} if scheduler is None else scheduler, (), reading)
    if reading.problems:
        return installation, Document.inline(scheduler, "scheduler").findings(reading.problems, "scheduler")
    settings: Obj = {}
    if "version" in given or "patch" in given:
        version = given.get("version", installation.version)
        version = (*version[:2], given["patch"]) if "patch" in given else version
        # A version without its patch says nothing against the cluster's.
        settings["version"] = installation.version if version == installation.version[:2] else modelled(version)
    if "podsReadyTimeout" in given:
        settings["pods_ready_timeout"] = given["podsReadyTimeout"]
    if "preemptionPolicy" in given:
        settings["fair_sharing"] = given["preemptionPolicy"] == "FairSharing"
    if "preemptionStrategies" in given:
        settings["preemption_strategies"] = tuple(given["preemptionStrategies"])
    if "namespaces" in given:
        settings["managed_namespaces"] = _managed_namespaces(given["namespaces"], installation.managed_namespaces)
    if "frameworks" in given:
        settings["frameworks"] = frozenset(given["frameworks"])
    if "labelPolicy" in given:
        settings["manage_jobs_without_queue_name"] = given["labelPolicy"] == "None"
    if "gangScheduling" in given:
        settings["gang_scheduling"] = given["gangScheduling"]
    # Of these two, an empty value says something too.
    if dig(scheduler, "admission_fair_sharing") is not None:
        settings["admission_fair_sharing"] = usage_in_option(given.get("admissionFairSharing", {}))
    if dig(scheduler, "device_class_mappings") is not None:
        settings["device_class_mappings"] = mappings_of(given)
    assumed = tuple(name for name in installation.assumed if name not in settings)
    return replace(installation, assumed=assumed, **settings), []


def installations_of(snapshot: Snapshot, scheduler: Obj) -> tuple[Installation, Installation, list[Finding]]:
    """As it is, and as it will be. What the cluster does not state is taken to be as intended already."""
    read = read_installation(snapshot)
    intended, findings = override(read, scheduler)
    if intended.version[:2] != read.version[:2] and (gangs := gangs_after_upgrade(snapshot, intended.version)):
        moved = replace(read, gang_scheduling=gangs.policy, pods_ready_timeout=gangs.timeout)
        read, intended = moved if "version" in read.assumed else read, override(moved, scheduler)[0]
    given = {name: getattr(intended, name) for name in read.assumed}
    return replace(read, **given, assumed=intended.assumed), intended, findings


def _managed_namespaces(choice: str, current: Obj) -> Obj:
    if choice == "opted_in":
        return opted_in_selector()
    # To upstream Kueue, all means all but a few of the system's. Saying so is no change to such a cluster.
    requirements = current.get("matchExpressions") or ()
    only_excludes = all((entry["key"], entry["operator"]) == (NAMESPACE_NAME_LABEL, "NotIn") for entry in requirements)
    return current if only_excludes and not current.get("matchLabels") else {}
