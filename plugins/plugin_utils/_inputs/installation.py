"""How Kueue is set up: what the cluster says, and what the `scheduler` option says instead."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import NAMESPACE_NAME_LABEL, Obj, dig
from ...module_utils._k8s.snapshot import Snapshot
from ...module_utils._kueue.frameworks import FRAMEWORKS
from ...module_utils._kueue.installation import PREEMPTION_STRATEGIES, Installation, opted_in_selector
from ...module_utils._kueue.releases import KUEUE_OF_RHBOK, Version, version_text
from ...module_utils._snapshot.trimming import CONTROLLER_CONFIG_KEY
from .files.documents import Document
from .files.locating import Files
from .files.yaml_reader import parse_yaml
from .kueue_version import (
    UPSTREAM_NAMESPACE,
    containers_of,
    controller_of,
    detect_version,
    likeliest,
    operator_versions,
    parse_version,
)
from .problems import InputError, KeyPath, Problem, quoted
from .schema.cluster_objects import MANAGER_CONFIG
from .schema.scalars import ANYTHING, Choice, text_of
from .schema.shapes import Field, ListOf, Reading, Record, Shape

_CONFIG_MAP = "kueue-manager-config"
_FRAMEWORK_NAMES = {framework.integration: name for name, framework in FRAMEWORKS.items()}
_SETTINGS = (
    "fair_sharing",
    "preemption_strategies",
    "managed_namespaces",
    "frameworks",
    "manage_jobs_without_queue_name",
    "excluded_resource_prefixes",
)
# The model follows each gate's default. These are the values that depart from it and change decisions.
_UNMODELLED_GATES = dict.fromkeys(
    (
        "FairSharingPreemptWithinNominal",
        "FairSharingPrioritizeNonBorrowing",
        "FlavorFungibility",
        "FlavorFungibilityPreserveScanProgress",
        "LendingLimit",
        "MultiplePreemptions",
        "PartialAdmission",
        "PrioritySortingWithinCohort",
        "ReclaimablePods",
    ),
    False,
) | dict.fromkeys(
    (
        "ConcurrentAdmission",
        "FlavorFungibilityImplicitPreferenceDefault",
        "PrioritizePreemptorWorkloads",
        "PriorityBoost",
        "RecomputeAssignmentUponPreemptionTargetsOverlap",
        "SchedulerTimestampPreemptionBuffer",
        "WorkloadPriorityClassDefaulting",
    ),
    True,
)
_GATES_ON_FROM = {"LocalQueueDefaulting": (0, 12), "ManagedJobsNamespaceSelectorAlwaysRespected": (0, 15)}


def read_installation(snapshot: Snapshot) -> Installation:
    version, certain = detect_version(snapshot)
    base = Installation(version, assumed=() if certain else ("version",))
    config = _manager_config(snapshot)
    operator_config = next((dig(obj, "spec", "config") or {} for obj in snapshot.of("Kueue").values()), None)
    controller = controller_of(snapshot)
    if config is not None:
        read = _from_manager_config(base, config)
    elif operator_config is not None:
        read = _from_operator_config(base, operator_config)
    else:
        read = replace(base, assumed=base.assumed + _SETTINGS)
        if controller and not operator_versions(snapshot) and "Kueue" not in (snapshot.served or ()):
            read = replace(read, managed_namespaces=_all_but_system(dig(controller, "metadata", "namespace")))
    gates = {**((config or {}).get("featureGates") or {}), **_gate_arguments(controller)}
    return replace(read, unmodelled=tuple(sorted({*read.unmodelled, *_unmodelled_gates(gates, version, snapshot)})))


def _manager_config(snapshot: Snapshot) -> Obj | None:
    """None if there is none that can be understood, so that its settings count as not read."""
    beside = dig(controller_of(snapshot), "metadata", "namespace")
    # Kustomize adds a hash to the name. A user's copy in another namespace is not what the controller reads.
    refs = (ref for ref in snapshot.of("ConfigMap") if ref.name.startswith(_CONFIG_MAP))
    ref = likeliest((ref for ref in refs if beside in (None, ref.namespace)), snapshot)
    if ref is None:
        return None
    config_map = snapshot.get(ref)
    try:
        documents = parse_yaml(dig(config_map, "data", CONTROLLER_CONFIG_KEY) or "", Files().open_vault).documents
    except InputError:
        return None
    reading = Reading(observed=True, newer_fields=ANYTHING)
    config = MANAGER_CONFIG.read(next(iter(documents), None), (), reading)
    return None if reading.problems else {"namespace": ref.namespace, **config}


def _from_manager_config(base: Installation, config: Obj) -> Installation:
    # In v1beta2 a section switches its feature on by being there; v1beta1 has a field for that.
    has_switches = config["apiVersion"].endswith("/v1beta1") if "apiVersion" in config else base.version < (0, 15)

    def is_on(section: str) -> bool:
        return section in config and bool(config[section].get("enable", not has_switches))

    resources = config.get("resources") or {}
    blocks = dig(config, "waitForPodsReady", "blockAdmission")
    unmodelled = {
        "AdmissionFairSharing": "admissionFairSharing" in config,
        "ResourceTransformations": resources.get("transformations"),
        "DynamicResourceAllocation": resources.get("deviceClassMappings"),
        "QuotaCheckStrategy": resources.get("quotaCheckStrategy") == "IgnoreUndeclared",
        "WaitForPodsReady": is_on("waitForPodsReady") and (has_switches if blocks is None else blocks),
    }
    frameworks = dig(config, "integrations", "frameworks") or ["batch/job"]
    return replace(
        base,
        fair_sharing=is_on("fairSharing"),
        preemption_strategies=tuple(dig(config, "fairSharing", "preemptionStrategies") or PREEMPTION_STRATEGIES),
        managed_namespaces=config.get("managedJobsNamespaceSelector", _all_but_system(config["namespace"])),
        frameworks=frozenset(_FRAMEWORK_NAMES.get(name, name) for name in frameworks),
        manage_jobs_without_queue_name=config.get("manageJobsWithoutQueueName", False),
        excluded_resource_prefixes=tuple(resources.get("excludeResourcePrefixes") or ()),
        unmodelled=tuple(feature for feature, used in unmodelled.items() if used),
    )


def _from_operator_config(base: Installation, config: Obj) -> Installation:
    unmodelled = {
        "AdmissionFairSharing": dig(config, "admissionFairSharing", "configuration"),
        "DynamicResourceAllocation": dig(config, "resources", "deviceClassMappings"),
        "WaitForPodsReady": dig(config, "gangScheduling", "byWorkload", "admission") == "Sequential",
    }
    return replace(
        base,
        fair_sharing=dig(config, "preemption", "preemptionPolicy") == "FairSharing",
        frameworks=frozenset(dig(config, "integrations", "frameworks") or ()) or None,
        manage_jobs_without_queue_name=dig(config, "workloadManagement", "labelPolicy") == "None",
        unmodelled=tuple(feature for feature, used in unmodelled.items() if used),
    )


def _all_but_system(own_namespace: str | None) -> Obj:
    values = ["kube-system", own_namespace or UPSTREAM_NAMESPACE]
    return {"matchExpressions": [{"key": NAMESPACE_NAME_LABEL, "operator": "NotIn", "values": values}]}


def _gate_arguments(controller: Obj | None) -> dict[str, bool]:
    words = " ".join(word for container in containers_of(controller) for word in container.get("args") or ())
    settings = (part.partition("feature-gates")[2] or part for part in words.replace(",", " ").split())
    pairs = (setting.lstrip("=").partition("=") for setting in settings)
    return {pair[0]: pair[2].lower() == "true" for pair in pairs if pair[0][:1].isupper()}


def _unmodelled_gates(gates: dict[str, bool], version: Version, snapshot: Snapshot) -> Iterator[str]:
    departures = _UNMODELLED_GATES | {gate: version < since for gate, since in _GATES_ON_FROM.items()}
    # The older Red Hat builds turn this off, and install no Cohort kind either.
    if snapshot.of("Cohort"):
        departures["HierarchicalCohorts"] = False
    for gate, value in gates.items():
        if departures.get(gate) is value:
            yield f"{gate}={str(value).lower()}"


class _KueueVersion(Shape):
    def read(self, value: Any, path: KeyPath, reading: Reading) -> Version | None:
        text = text_of(value) or ""
        version, oldest = parse_version(text), min(KUEUE_OF_RHBOK.values())
        if version is None:
            reading.wrong_type(path, value, 'a Kueue version such as "0.18"')
        elif version in KUEUE_OF_RHBOK:
            remedy = f'Use "{version_text(KUEUE_OF_RHBOK[version])}", the Kueue that it holds.'
            reading.fault(path, f"is {quoted(text)}, which is a version of the Red Hat build", remedy)
        elif version < oldest:
            remedy = f'Use "{version_text(oldest)}" or newer, in quotes: without them 0.20 is read as 0.2.'
            reading.fault(path, f"is {quoted(text)}, which is older than any supported Kueue", remedy)
        return version

    def schema(self) -> Obj:
        return {"type": "string"}


def _strategies_are_in_order(scheduler: Obj, version: Version) -> Iterator[Problem]:
    if tuple(scheduler.get("preemptionStrategies", ())) == PREEMPTION_STRATEGIES[::-1]:
        yield Problem(("preemptionStrategies",), "is in an order that Kueue refuses", "Swap the two.")


_SCHEDULER = Record(
    {
        "version": Field(_KueueVersion()),
        "preemptionPolicy": Field(Choice(("Classical", "FairSharing"))),
        "preemptionStrategies": Field(ListOf(Choice(PREEMPTION_STRATEGIES), unique=True)),
        "namespaces": Field(Choice(("opted_in", "all"))),
        "frameworks": Field(ListOf(Choice(tuple(FRAMEWORKS)))),
        "labelPolicy": Field(Choice(("QueueName", "None"))),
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
    if "version" in given:
        settings["version"] = given["version"]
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
    assumed = tuple(name for name in installation.assumed if name not in settings)
    return replace(installation, assumed=assumed, **settings), []


def _managed_namespaces(choice: str, current: Obj) -> Obj:
    if choice == "opted_in":
        return opted_in_selector()
    # To upstream Kueue, all means all but a few of the system's. Saying so is no change to such a cluster.
    requirements = current.get("matchExpressions") or ()
    only_excludes = all((entry["key"], entry["operator"]) == (NAMESPACE_NAME_LABEL, "NotIn") for entry in requirements)
    return current if only_excludes and not current.get("matchLabels") else {}
