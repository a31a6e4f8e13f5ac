"""Settings as changes to the Red Hat build's Kueue resource, or to upstream Kueue's configuration file."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from .._k8s.errors import BadInput
from .._k8s.kinds import Obj, dig
from .._kueue.frameworks import FRAMEWORKS
from .._kueue.installation import PREEMPTION_STRATEGIES
from .frameworks import Build
from .options import Settings

_SINCE = {
    "multikueue_external_frameworks": (0, 16),
    "admission_fair_sharing": (0, 18),
    "device_class_mappings": (0, 18),
}
_FRAMEWORK_OF = {framework.integration: name for name, framework in FRAMEWORKS.items()}


class Scheduling(NamedTuple):
    frameworks: list[str]
    preemption_policy: str
    label_policy: str
    gang_scheduling: str


class Dialect(NamedTuple):
    """How one kind of installation spells the settings."""

    read: Callable[[Obj], Scheduling]
    write: Callable[[Obj, Settings, Sequence[str], Build], Obj]


def read_spec(spec: Obj) -> Scheduling:
    config = spec.get("config")
    ganged = dig(config, "gangScheduling", "policy") == "ByWorkload"
    return Scheduling(
        list(dig(config, "integrations", "frameworks") or ()),
        dig(config, "preemption", "preemptionPolicy") or "Classical",
        dig(config, "workloadManagement", "labelPolicy") or "QueueName",
        (dig(config, "gangScheduling", "byWorkload", "admission") or "Parallel") if ganged else "None",
    )


def write_spec(current: Obj, settings: Settings, frameworks: Sequence[str], build: Build) -> Obj:
    """Every change of the spec restarts Kueue, so a default that is in force is not spelled out in an existing one."""
    spec = copy.deepcopy(current) or {"managementState": "Managed"}
    now = read_spec(current) if current else None
    _put(spec, "config.integrations.frameworks", list(frameworks))
    if settings.preemption_policy not in (None, now and now.preemption_policy):
        _put(spec, "config.preemption.preemptionPolicy", settings.preemption_policy)
    if settings.label_policy not in (None, now and now.label_policy):
        _put(spec, "config.workloadManagement.labelPolicy", settings.label_policy)
    if settings.gang_scheduling not in (None, now and now.gang_scheduling):
        ganged = {"policy": "ByWorkload", "byWorkload": {"admission": settings.gang_scheduling}}
        _put(spec, "config.gangScheduling", {"policy": "None"} if settings.gang_scheduling == "None" else ganged)
    if lacking := [
        build.lacks(key, _SINCE[key]) for key in _SINCE if key in settings.operator and not build.has(_SINCE[key])
    ]:
        raise BadInput(f"In operator_settings, {'; '.join(lacking)}", "Leave it out, or upgrade first.")
    _write_operator_settings(spec, settings.operator)
    return spec


def _write_operator_settings(spec: Obj, given: Obj) -> None:
    paths = {
        "log_level": "logLevel",
        "operator_log_level": "operatorLogLevel",
        "external_frameworks": "config.integrations.externalFrameworks",
        "multikueue_external_frameworks": "config.multiKueue.externalFrameworks",
    }
    for key in paths.keys() & given.keys():
        _put(spec, paths[key], given[key])
    if "label_keys_to_copy" in given:
        _put(spec, "config.integrations.labelKeysToCopy", [{"key": key} for key in given["label_keys_to_copy"]])
    if "device_class_mappings" in given:
        old = {item["name"]: item for item in dig(spec, "config", "resources", "deviceClassMappings") or ()}
        mappings = [
            {**old.get(item["name"], {}), "name": item["name"], "deviceClassNames": item["device_class_names"]}
            for item in given["device_class_mappings"]
        ]
        _put(spec, "config.resources.deviceClassMappings", mappings)
    if (sharing := given.get("admission_fair_sharing")) == "Custom":
        _put(spec, "config.admissionFairSharing.configuration", sharing)
        _put(spec, "config.admissionFairSharing.custom.usageHalfLifeTimeSeconds", given["usage_half_life_seconds"])
    elif sharing:
        _put(spec, "config.admissionFairSharing", None if sharing == "None" else {"configuration": sharing})


def read_configuration(config: Obj) -> Scheduling:
    gang = "None"
    if _is_on(config, "waitForPodsReady"):
        blocks = config["waitForPodsReady"].get("blockAdmission", _has_switches(config))
        gang = "Sequential" if blocks else "Parallel"
    return Scheduling(
        [_FRAMEWORK_OF.get(name, name) for name in dig(config, "integrations", "frameworks") or ["batch/job"]],
        "FairSharing" if _is_on(config, "fairSharing") else "Classical",
        "None" if config.get("manageJobsWithoutQueueName") else "QueueName",
        gang,
    )


def write_configuration(current: Obj, settings: Settings, frameworks: Sequence[str], _build: Build) -> Obj:
    if settings.operator:
        raise BadInput(
            f"operator_settings ({', '.join(settings.operator)}) are for the Red Hat build, and this is upstream Kueue",
            "Set their counterparts in Kueue's ConfigMap, whose other keys are kept.",
        )
    config, now = copy.deepcopy(current), read_configuration(current)
    switch = {"enable": True} if _has_switches(config) else {}
    if list(frameworks) != now.frameworks:
        names = [FRAMEWORKS[name].integration if name in FRAMEWORKS else name for name in frameworks]
        _put(config, "integrations.frameworks", names)
        if "SparkApplication" in set(frameworks) - set(now.frameworks):
            _put(config, "featureGates.SparkApplicationIntegration", True)
    if settings.preemption_policy not in (None, now.preemption_policy):
        sharing = {"preemptionStrategies": list(PREEMPTION_STRATEGIES), **(config.get("fairSharing") or {}), **switch}
        _put(config, "fairSharing", sharing if settings.preemption_policy == "FairSharing" else None)
    if settings.label_policy not in (None, now.label_policy):
        _put(config, "manageJobsWithoutQueueName", settings.label_policy == "None")
    if settings.gang_scheduling not in (None, now.gang_scheduling):
        waiting = {"timeout": "5m", **(config.get("waitForPodsReady") or {}), **switch}
        waiting["blockAdmission"] = settings.gang_scheduling == "Sequential"
        _put(config, "waitForPodsReady", None if settings.gang_scheduling == "None" else waiting)
    return config


RESOURCE = Dialect(read_spec, write_spec)
CONFIGURATION = Dialect(read_configuration, write_configuration)


def _has_switches(config: Obj) -> bool:
    """In v1beta1 a section has `enable`; in v1beta2 it is on by being there."""
    return str(config.get("apiVersion")).endswith("/v1beta1")


def _is_on(config: Obj, section: str) -> bool:
    return bool(dig(config, section, "enable")) if _has_switches(config) else config.get(section) is not None


def _put(obj: Obj, path: str, value: Any) -> None:
    """None and [] take the key out, and with it the sections that it leaves empty, which the schema refuses."""
    key, _dot, rest = path.partition(".")
    if rest:
        obj[key] = obj.get(key) or {}
        _put(obj[key], rest, value)
    else:
        obj[key] = value
    if obj[key] in (None, [], {}):
        del obj[key]
