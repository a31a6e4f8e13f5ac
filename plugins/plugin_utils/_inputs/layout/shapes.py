"""The layout: Kueue's own fields in snake_case, and the few that stand for several objects."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ....module_utils._k8s.kinds import Obj
from ....module_utils._kueue.validation.problems import KeyPath
from ....module_utils._kueue.validation.scalars import FILLED, NAME, RESOURCE_NAME, SHORT_NAME
from ....module_utils._kueue.validation.shapes import Field, ListOf, MapOf, Reading, Record, record
from ..schema.kueue_objects import (
    AMOUNT_FIELDS,
    AMOUNT_MISTAKES,
    CLUSTER_QUEUE_SPEC,
    COHORT_SPEC,
    FLAVOR_SPEC,
    PRIORITY_CLASS_FIELDS,
)
from ..schema.rules import MOST_PER_GROUP

DEFAULT_LOCAL_QUEUE = "local-queue"
ANCHOR_PREFIX = "x-"  # top-level keys that only hold YAML anchors


class _Amounts(Record):
    """A quantity alone is short for the nominal quota."""

    def read(self, value: Any, path: KeyPath, reading: Reading) -> Obj:
        if isinstance(value, dict):
            return super().read(value, path, reading)
        return {"nominalQuota": self.fields["nominalQuota"].shape.read(value, path, reading)}

    def schema(self) -> Obj:
        return {"anyOf": [self.fields["nominalQuota"].shape.schema(), super().schema()]}


_RESOURCES = MapOf(RESOURCE_NAME, _Amounts(AMOUNT_FIELDS, mistakes=AMOUNT_MISTAKES), 1, MOST_PER_GROUP)
_QUOTA_ENTRY = record(
    flavor=Field(NAME, "The flavor that this quota is in.", required=True),
    resources=Field(
        _RESOURCES, "By resource: a quantity, or a percentage of what the flavor's nodes offer.", required=True
    ),
    mistakes={"name": "flavor"},
)
_QUOTA = Field(
    ListOf(_QUOTA_ENTRY, unique="flavor"),
    "Flavors in order of preference. Those with the same resources form one resource group.",
)


def _name(about: str) -> dict[str, Field]:
    return {"name": Field(NAME, about, required=True)}


def _spec_fields(spec: Record) -> dict[str, Field]:
    """The rules of a spec with quota are not taken over: they run once the quota has become resource groups."""
    return {name: known for name, known in spec.fields.items() if known.is_in("v1beta2")} | {"resourceGroups": _QUOTA}


FLAVOR = Record({**_name("The ResourceFlavor's name."), **FLAVOR_SPEC.fields}, FLAVOR_SPEC.rules, FLAVOR_SPEC.mistakes)
PRIORITY_CLASS = Record({**_name("The WorkloadPriorityClass's name."), **PRIORITY_CLASS_FIELDS})
COHORT = Record({**_name("The Cohort's name."), **_spec_fields(COHORT_SPEC)})
_QUEUE_FIELDS = _spec_fields(CLUSTER_QUEUE_SPEC)
TEAM = Record(
    {
        **_name("The team's name."),
        "namespaces": Field(
            ListOf(SHORT_NAME, unique=True), "Created, opted in to Kueue and given a LocalQueue. The default is [name]."
        ),
        "clusterQueue": Field(NAME, "The ClusterQueue's name. The default is <name>-cq."),
        "localQueue": Field(
            NAME, f"The name of the LocalQueue in each namespace. The default is {DEFAULT_LOCAL_QUEUE}."
        ),
        "groups": Field(ListOf(FILLED, unique=True), "Bound to Kueue's batch user role in the team's namespaces."),
        **_QUEUE_FIELDS,
        "namespaceSelector": replace(
            _QUEUE_FIELDS["namespaceSelector"],
            about="The namespaces that may use the queue; {} is all of them. The default is the team's own.",
        ),
    },
    mistakes={"admissionChecks": "admissionChecksStrategy", "resources": "resourceGroups"},
    keep_empty=True,
)
SECTIONS = {"flavors": FLAVOR, "priorityClasses": PRIORITY_CLASS, "cohorts": COHORT, "teams": TEAM}
LAYOUT = record(
    flavors=Field(ListOf(FLAVOR), "Kinds of node, which quota is given in."),
    priorityClasses=Field(
        ListOf(PRIORITY_CLASS), "Priorities that jobs choose with the label kueue.x-k8s.io/priority-class."
    ),
    cohorts=Field(ListOf(COHORT), "Only needed for a cohort that has a parent, a weight or quota of its own."),
    teams=Field(ListOf(TEAM), "Each has one ClusterQueue, and a LocalQueue in each of its namespaces."),
    mistakes={"resourceFlavors": "flavors", "clusterQueues": "teams", "queues": "teams"},
)


def json_schema() -> Obj:
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "gpuops.kueue layout",
        "description": "Flavors, priority classes, cohorts and teams with their quotas.",
        **LAYOUT.schema(),
        "patternProperties": {f"^{ANCHOR_PREFIX}": {"description": "Ignored: a place for YAML anchors."}},
    }
