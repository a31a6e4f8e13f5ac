"""The settings that say what a pod is charged, and how past usage counts: their shapes, and their values."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from .._k8s.kinds import Obj, dig
from .._k8s.quantity import value_of
from .gang_scheduling import seconds_of_duration
from .installation import AdmissionFairSharing, DeviceClassMapping, Transformation
from .validation.scalars import ANYTHING, BOOLEAN, COUNT, TEXT, WORDS, Choice, Quantity, open_record
from .validation.shapes import Field, ListOf, MapOf, Record, record

_SAMPLING_SECONDS = 300
_RED_HAT_HALF_LIFE = 1800

TRANSFORMATIONS = ListOf(
    open_record(
        input=TEXT, strategy=Choice(("", "Retain", "Replace")), multiplyBy=TEXT, outputs=MapOf(TEXT, Quantity())
    )
)
DEVICE_CLASS_MAPPINGS = ListOf(open_record("name", name=TEXT, deviceClassNames=WORDS, sources=ListOf(ANYTHING)))
USAGE_IN_CONFIGURATION = open_record(
    usageHalfLifeTime=TEXT, usageSamplingInterval=TEXT, resourceWeights=MapOf(TEXT, Quantity())
)
USAGE_IN_RESOURCE = open_record(
    configuration=TEXT,
    custom=open_record(
        usageHalfLifeTimeSeconds=COUNT,
        usageSamplingIntervalSeconds=COUNT,
        resourceWeights=ListOf(open_record("name", "weight", name=TEXT, weight=Quantity())),
    ),
)
# In a plan's option `scheduler`.
USAGE_IN_OPTION = record(
    enabled=BOOLEAN,
    usageHalfLifeTimeSeconds=COUNT,
    usageSamplingIntervalSeconds=COUNT,
    resourceWeights=MapOf(TEXT, Quantity()),
)
MAPPINGS_IN_OPTION = ListOf(
    Record({"name": Field(TEXT, required=True), "deviceClassNames": Field(WORDS), "sources": Field(BOOLEAN)})
)


def transformations_of(resources: Obj | None) -> tuple[Transformation, ...]:
    return tuple(
        Transformation(
            entry.get("input") or "",
            tuple((name, value_of(factor)) for name, factor in sorted((entry.get("outputs") or {}).items())),
            entry.get("strategy") == "Replace",
            entry.get("multiplyBy") or "",
        )
        for entry in dig(resources, "transformations") or ()
    )


def mappings_of(resources: Obj | None) -> tuple[DeviceClassMapping, ...]:
    return tuple(
        DeviceClassMapping(device_class, entry.get("name") or "", bool(entry.get("sources")))
        for entry in dig(resources, "deviceClassMappings") or ()
        for device_class in entry.get("deviceClassNames") or ()
    )


def repetitions_in(resources: Obj | None) -> Iterator[str]:
    """Kueue does not start with one."""
    inputs = Counter(f"transforms {one.input}" for one in transformations_of(resources))
    classes = Counter(f"maps DeviceClass {one.device_class}" for one in mappings_of(resources))
    return (what for what, times in (inputs + classes).items() if times > 1)


def usage_in_configuration(section: Obj | None) -> AdmissionFairSharing | None:
    if section is None:
        return None
    half_life, interval = (
        seconds_of_duration(section.get(key) or "") for key in ("usageHalfLifeTime", "usageSamplingInterval")
    )
    return AdmissionFairSharing(half_life, interval or _SAMPLING_SECONDS, _weights(section.get("resourceWeights")))


def usage_in_resource(section: Obj | None) -> AdmissionFairSharing | None:
    if dig(section, "configuration") != "Custom":
        return AdmissionFairSharing(_RED_HAT_HALF_LIFE, _SAMPLING_SECONDS) if dig(section, "configuration") else None
    custom = dig(section, "custom") or {}
    weights = {entry["name"]: entry["weight"] for entry in custom.get("resourceWeights") or ()}
    return usage_in_option(custom | {"resourceWeights": weights})


def usage_in_option(given: Obj) -> AdmissionFairSharing | None:
    half_life, interval = (given.get(key) or 0 for key in ("usageHalfLifeTimeSeconds", "usageSamplingIntervalSeconds"))
    settings = AdmissionFairSharing(half_life, interval or _SAMPLING_SECONDS, _weights(given.get("resourceWeights")))
    return settings if given.get("enabled", True) else None


def usage_as_option(settings: AdmissionFairSharing | None) -> Obj:
    if settings is None:
        return {"enabled": False}
    return {
        "usage_half_life_time_seconds": settings.half_life,
        "usage_sampling_interval_seconds": settings.sampling_interval,
        "resource_weights": {name: repr(weight) for name, weight in settings.resource_weights},
    }


def mappings_as_option(mappings: tuple[DeviceClassMapping, ...]) -> list[Obj]:
    return [
        {"name": one.resource, "device_class_names": [one.device_class], "sources": one.has_sources} for one in mappings
    ]


def _weights(stated: Obj | None) -> tuple[tuple[str, float], ...]:
    return tuple((name, float(value_of(weight))) for name, weight in sorted((stated or {}).items()))
