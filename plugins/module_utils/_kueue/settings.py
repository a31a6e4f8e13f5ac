"""The one reader of Kueue's settings: in the Red Hat build's Kueue resource, and in Kueue's own Configuration."""

from __future__ import annotations

import math
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from .._k8s.errors import BadInput
from .._k8s.kinds import NAMESPACE_NAME_LABEL, Obj, dig, ref_of
from .._k8s.yaml_documents import loader_class, parse_yaml
from .controller import CONFIG_KEY, UPSTREAM_NAMESPACE
from .frameworks import FRAMEWORK_OF_INTEGRATION
from .installation import PODS_READY_SECONDS, PREEMPTION_STRATEGIES, opted_in_selector
from .releases import NEWEST_KUEUE, Version, features_of
from .validation.problems import dotted
from .validation.scalars import BOOLEAN, IGNORED, MOST_LEVELS, TEXT, TEXTS, WORDS, Choice, open_record
from .validation.shapes import ListOf, MapOf, Reading, Record, Shape


def _section(*required: str, **shapes: Shape) -> Record:
    return replace(open_record(*required, **shapes), others=IGNORED)


_SECONDS_IN = {"h": 3600, "m": 60, "s": 1, "ms": 0.001}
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
    admissionFairSharing=_section(),
    waitForPodsReady=_section(enable=BOOLEAN, blockAdmission=BOOLEAN, timeout=TEXT),
    featureGates=MapOf(TEXT, BOOLEAN),
    resources=_section(
        excludeResourcePrefixes=WORDS,
        transformations=ListOf(IGNORED),
        deviceClassMappings=ListOf(IGNORED),
        quotaCheckStrategy=TEXT,
    ),
)


@dataclass(frozen=True)
class Settings:
    """Frameworks and policies are spelled as in the Kueue resource."""

    frameworks: list[str]
    preemption_policy: str
    label_policy: str
    gang_scheduling: str
    managed_namespaces: Obj  # a label selector
    unmodelled: list[str]  # what is in use, changes decisions and is not in the model
    preemption_strategies: tuple[str, ...] = PREEMPTION_STRATEGIES
    excluded_resource_prefixes: tuple[str, ...] = ()
    feature_gates: dict[str, bool] = field(default_factory=dict)
    pods_ready_timeout: int = PODS_READY_SECONDS


def read_spec(spec: Obj) -> Settings:
    config = spec.get("config")
    ganged = dig(config, "gangScheduling", "policy") == "ByWorkload"
    gang_scheduling = (dig(config, "gangScheduling", "byWorkload", "admission") or "Parallel") if ganged else "None"
    unmodelled = {
        "AdmissionFairSharing": dig(config, "admissionFairSharing", "configuration"),
        "DynamicResourceAllocation": dig(config, "resources", "deviceClassMappings"),
        "WaitForPodsReady": gang_scheduling == "Sequential",
    }
    return Settings(
        frameworks=list(dig(config, "integrations", "frameworks") or ()),
        preemption_policy=dig(config, "preemption", "preemptionPolicy") or "Classical",
        label_policy=dig(config, "workloadManagement", "labelPolicy") or "QueueName",
        gang_scheduling=gang_scheduling,
        managed_namespaces=opted_in_selector(),
        unmodelled=[feature for feature, used in unmodelled.items() if used],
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
    _CONFIGURATION.read(config, (), reading)
    if reading.problems:
        raise BadInput(f"{what} has no valid value for {dotted(reading.problems[0].path)}", "Correct the file.")
    for section in ("fairSharing", "waitForPodsReady"):
        if config.get("apiVersion") and not has_switches(config) and dig(config, section, "enable") is not None:
            raise BadInput(f"{what} has {section}.enable, which only v1beta1 has", "Remove it, or the whole section.")
    return config


def read_configuration(config: Obj, version: Version | None = None, namespace: str = "") -> Settings:
    """The version and the namespace are the controller's. They count where the file leaves its own out."""
    config, switched = _CONFIGURATION.read(config, (), Reading(observed=True)), has_switches(config, version)

    def flag(section: str, name: str, default: bool) -> bool:
        return section in config and config[section].get(name, default)

    gang_scheduling = "None"
    if flag("waitForPodsReady", "enable", not switched):
        gang_scheduling = "Sequential" if flag("waitForPodsReady", "blockAdmission", switched) else "Parallel"
    unmodelled = {
        "AdmissionFairSharing": "admissionFairSharing" in config,
        "ResourceTransformations": dig(config, "resources", "transformations"),
        "DynamicResourceAllocation": dig(config, "resources", "deviceClassMappings"),
        "QuotaCheckStrategy": dig(config, "resources", "quotaCheckStrategy") == "IgnoreUndeclared",
        "WaitForPodsReady": gang_scheduling == "Sequential",
    }
    integrations = dig(config, "integrations", "frameworks") or ["batch/job"]
    return Settings(
        frameworks=[FRAMEWORK_OF_INTEGRATION.get(name, name) for name in integrations],
        preemption_policy="FairSharing" if flag("fairSharing", "enable", not switched) else "Classical",
        label_policy="None" if config.get("manageJobsWithoutQueueName") else "QueueName",
        gang_scheduling=gang_scheduling,
        managed_namespaces=config.get(
            "managedJobsNamespaceSelector", all_but_system(config.get("namespace", namespace))
        ),
        unmodelled=[feature for feature, used in unmodelled.items() if used],
        preemption_strategies=tuple(dig(config, "fairSharing", "preemptionStrategies") or PREEMPTION_STRATEGIES),
        excluded_resource_prefixes=tuple(dig(config, "resources", "excludeResourcePrefixes") or ()),
        feature_gates=config.get("featureGates", {}),
        pods_ready_timeout=_seconds(dig(config, "waitForPodsReady", "timeout") or "") or PODS_READY_SECONDS,
    )


def _seconds(duration: str) -> int:
    """Of a duration as Go writes it, such as 1h30m."""
    parts = re.findall(r"([0-9]{1,9}(?:\.[0-9]{1,9})?)(h|ms|m|s)", duration)
    return math.ceil(sum(float(number) * _SECONDS_IN[unit] for number, unit in parts))


def read_settings(config_map: Obj | None, resource: Obj | None, version: Version | None = None) -> Settings | None:
    """From the file that the controller runs with, or else from the resource. A malformed file counts as not read."""
    with suppress(BadInput):
        if config_map:
            return read_configuration(configuration_in(config_map), version, ref_of(config_map).namespace)
    return read_spec(resource.get("spec") or {}) if resource else None


def has_switches(config: Obj, version: Version | None = None) -> bool:
    """In v1beta1 a section has `enable`; in v1beta2 it is on by being there."""
    if api_version := config.get("apiVersion"):
        return str(api_version).endswith("/v1beta1")
    return not features_of(version or NEWEST_KUEUE).v1beta2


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
