"""The one reader of Kueue's settings: in the Red Hat build's Kueue resource, and in Kueue's own Configuration."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from .._k8s.errors import BadInput
from .._k8s.kinds import NAMESPACE_NAME_LABEL, Obj, dig, ref_of
from .._k8s.snapshot import Snapshot
from .._k8s.yaml_documents import loader_class, parse_yaml
from .controller import CONFIG_KEY, UPSTREAM_NAMESPACE, config_map_in, containers_of, controller_in
from .frameworks import FRAMEWORK_OF_INTEGRATION
from .gang_scheduling import GangScheduling, of_configuration, of_resource
from .installation import (
    PREEMPTION_STRATEGIES,
    AdmissionFairSharing,
    DeviceClassMapping,
    Transformation,
    opted_in_selector,
)
from .releases import DEFAULT_KUEUE, Version, features_of
from .resource_settings import (
    DEVICE_CLASS_MAPPINGS,
    TRANSFORMATIONS,
    USAGE_IN_CONFIGURATION,
    mappings_of,
    repetitions_in,
    transformations_of,
    usage_in_configuration,
    usage_in_resource,
)
from .validation.problems import dotted
from .validation.scalars import BOOLEAN, IGNORED, MOST_LEVELS, TEXT, TEXTS, WORDS, Choice, open_record
from .validation.shapes import ListOf, MapOf, Reading, Record, Shape


def _section(*required: str, **shapes: Shape) -> Record:
    return replace(open_record(*required, **shapes), others=IGNORED)


_OPERATOR = Choice(("In", "NotIn", "Exists", "DoesNotExist"))
_CONFIGURATION = _section(
    apiVersion=TEXT,
    kind=Choice(("Configuration",)),
    namespace=TEXT,
    manageJobsWithoutQueueName=BOOLEAN,
    managedJobsNamespaceSelector=_section(
        matchLabels=TEXTS,
        matchExpressions=ListOf(_section("key", "operator", key=TEXT, operator=_OPERATOR, values=WORDS)),
    ),
    integrations=_section(frameworks=WORDS),
    fairSharing=_section(enable=BOOLEAN, preemptionStrategies=WORDS),
    admissionFairSharing=USAGE_IN_CONFIGURATION,
    waitForPodsReady=_section(enable=BOOLEAN, blockAdmission=BOOLEAN, timeout=TEXT),
    featureGates=MapOf(TEXT, BOOLEAN),
    resources=_section(
        excludeResourcePrefixes=WORDS,
        transformations=TRANSFORMATIONS,
        deviceClassMappings=DEVICE_CLASS_MAPPINGS,
        quotaCheckStrategy=TEXT,
    ),
)


@dataclass(frozen=True)
class Settings:
    """Frameworks and policies are spelled as in the Kueue resource."""

    frameworks: list[str]
    preemption_policy: str
    label_policy: str
    gangs: GangScheduling
    managed_namespaces: Obj  # a label selector
    unmodelled: list[str]  # what is in use, changes decisions and is not in the model
    preemption_strategies: tuple[str, ...] = PREEMPTION_STRATEGIES
    excluded_resource_prefixes: tuple[str, ...] = ()
    feature_gates: dict[str, bool] = field(default_factory=dict)
    transformations: tuple[Transformation, ...] = ()
    device_class_mappings: tuple[DeviceClassMapping, ...] = ()
    admission_fair_sharing: AdmissionFairSharing | None = None

    @property
    def gang_scheduling(self) -> str:
        return self.gangs.policy

    @property
    def pods_ready_timeout(self) -> int:
        return self.gangs.timeout


def read_spec(spec: Obj, version: Version | None = None) -> Settings:
    config = spec.get("config")
    gangs = of_resource(dig(config, "gangScheduling"), version or DEFAULT_KUEUE)
    return Settings(
        frameworks=list(dig(config, "integrations", "frameworks") or ()),
        preemption_policy=dig(config, "preemption", "preemptionPolicy") or "Classical",
        label_policy=dig(config, "workloadManagement", "labelPolicy") or "QueueName",
        gangs=gangs,
        managed_namespaces=opted_in_selector(),
        unmodelled=[],
        device_class_mappings=mappings_of(dig(config, "resources")),
        admission_fair_sharing=usage_in_resource(dig(config, "admissionFairSharing")),
    )


def configuration_in(config_map: Obj) -> Obj:
    """Raises BadInput where a field that is read here would keep Kueue from starting."""
    what = f"{CONFIG_KEY} in {ref_of(config_map)}"
    text = config_map["data"][CONFIG_KEY]
    if fault := _yaml_fault(text):
        raise BadInput(f"{what} {fault}", "Correct the file.")
    config = next(iter(parse_yaml(text, what)), None)  # Kueue reads no further
    if not isinstance(config, dict):
        raise BadInput(f"{what} is not a Kueue Configuration", "Correct the file.")
    reading = Reading(observed=True)
    read = _CONFIGURATION.read(config, (), reading)
    if reading.problems:
        raise BadInput(f"{what} has no valid value for {dotted(reading.problems[0].path)}", "Correct the file.")
    if repeated := next(repetitions_in(read.get("resources")), ""):
        raise BadInput(f"{what} {repeated} twice", "Keep one entry for it under resources.")
    for section in ("fairSharing", "waitForPodsReady"):
        if config.get("apiVersion") and not has_switches(config) and dig(config, section, "enable") is not None:
            raise BadInput(f"{what} has {section}.enable, which only v1beta1 has", "Remove it, or the whole section.")
    return config


def read_configuration(
    config: Obj, version: Version | None = None, namespace: str = "", controller: Obj | None = None
) -> Settings:
    """The version and the namespace are the controller's. They count where the file leaves its own out."""
    config, switched = _CONFIGURATION.read(config, (), Reading(observed=True)), has_switches(config, version)
    gates = config.get("featureGates", {}) | gate_arguments(controller)
    gangs = of_configuration(config.get("waitForPodsReady"), gates, version or DEFAULT_KUEUE, switched)
    shares_fairly = "fairSharing" in config and config["fairSharing"].get("enable", not switched)
    integrations = dig(config, "integrations", "frameworks") or ["batch/job"]
    return Settings(
        frameworks=[FRAMEWORK_OF_INTEGRATION.get(name, name) for name in integrations],
        preemption_policy="FairSharing" if shares_fairly else "Classical",
        label_policy="None" if config.get("manageJobsWithoutQueueName") else "QueueName",
        gangs=gangs,
        managed_namespaces=config.get(
            "managedJobsNamespaceSelector", all_but_system(config.get("namespace", namespace))
        ),
        unmodelled=["QuotaCheckStrategy"] * (dig(config, "resources", "quotaCheckStrategy") == "IgnoreUndeclared"),
        preemption_strategies=tuple(dig(config, "fairSharing", "preemptionStrategies") or PREEMPTION_STRATEGIES),
        excluded_resource_prefixes=tuple(dig(config, "resources", "excludeResourcePrefixes") or ()),
        feature_gates=config.get("featureGates", {}),
        transformations=transformations_of(config.get("resources")),
        device_class_mappings=mappings_of(config.get("resources")),
        admission_fair_sharing=usage_in_configuration(config.get("admissionFairSharing")),
    )


def read_settings(
    config_map: Obj | None, resource: Obj | None, version: Version | None = None, controller: Obj | None = None
) -> Settings | None:
    """From the file that the controller runs with, or else from the resource. A malformed file counts as not read."""
    with suppress(BadInput):
        if config_map:
            return read_configuration(configuration_in(config_map), version, ref_of(config_map).namespace, controller)
    return read_spec(resource.get("spec") or {}, version) if resource else None


def gangs_after_upgrade(snapshot: Snapshot, version: Version) -> GangScheduling | None:
    """What that Kueue makes of the cluster's settings, if they were read. The Red Hat operator writes its file anew."""
    resource = next(iter(snapshot.of("Kueue").values()), None)
    settings = read_settings(None if resource else config_map_in(snapshot), resource, version, controller_in(snapshot))
    return settings.gangs if settings else None


def gate_arguments(controller: Obj | None) -> dict[str, bool]:
    """The feature gates on its command line."""
    words = " ".join(word for container in containers_of(controller) for word in container.get("args") or ())
    settings = (part.partition("feature-gates")[2] or part for part in words.replace(",", " ").split())
    pairs = (setting.lstrip("=").partition("=") for setting in settings)
    return {pair[0]: pair[2].lower() == "true" for pair in pairs if pair[0][:1].isupper() and pair[1]}


def has_switches(config: Obj, version: Version | None = None) -> bool:
    """In v1beta1 a section has `enable`; in v1beta2 it is on by being there."""
    if api_version := config.get("apiVersion"):
        return str(api_version).endswith("/v1beta1")
    return not features_of(version or DEFAULT_KUEUE).v1beta2


def all_but_system(own_namespace: str) -> Obj:
    """The namespaces that upstream Kueue manages by default."""
    values = ["kube-system", own_namespace or UPSTREAM_NAMESPACE]
    return {"matchExpressions": [{"key": NAMESPACE_NAME_LABEL, "operator": "NotIn", "values": values}]}


def _yaml_fault(text: str) -> str:
    """What the loader would pass over or crash on. It reports faults of syntax itself."""
    import yaml

    levels: list[list[Any]] = [[]]
    with suppress(yaml.YAMLError, ValueError):
        for event in yaml.parse(text, loader_class()):
            if isinstance(event, yaml.NodeEvent):
                levels[-1].append(getattr(event, "value", event))
            if isinstance(event, yaml.CollectionStartEvent):
                levels.append([])
            elif isinstance(event, yaml.CollectionEndEvent):
                keys = levels.pop()[::2]
                if isinstance(event, yaml.MappingEndEvent) and len(set(keys)) < len(keys):
                    return "has a key twice"
            if len(levels) > MOST_LEVELS or getattr(event, "tag", None) not in (None, "tag:yaml.org,2002:str"):
                return "has a YAML tag, or is nested too deeply"
    return ""
