"""The layout: Kueue's own fields in snake_case, and the few that stand for several objects."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ....module_utils._k8s.capacity import is_accelerator
from ....module_utils._k8s.kinds import Obj
from ....module_utils._k8s.quantity import is_bytes, value_of
from ....module_utils._kueue.maintenance import KEY as MAINTENANCE_KEY
from ....module_utils._kueue.releases import Version
from ....module_utils._kueue.validation.problems import KeyPath, Problem
from ....module_utils._kueue.validation.scalars import (
    FILLED,
    LABEL_KEY,
    LABELS,
    NAME,
    RESOURCE_NAME,
    SHORT_NAME,
    TEXT,
    Amount,
    Boolean,
    Choice,
    Text,
)
from ....module_utils._kueue.validation.shapes import Field, ListOf, MapOf, Reading, Record, record
from ..moments import MOMENT
from ..schema.kueue_objects import (
    ADMISSION_CHECK_SPEC,
    AMOUNT_FIELDS,
    AMOUNT_MISTAKES,
    CLUSTER_QUEUE_SPEC,
    COHORT_SPEC,
    FLAVOR_SPEC,
    LEVEL_LABEL,
    MOST_LEVELS,
    PRIORITY_CLASS_FIELDS,
)
from ..schema.rules import MOST_PER_GROUP, hostname_is_the_last_level
from .metadata import keys_are_the_users

DEFAULT_LOCAL_QUEUE = "local-queue"
ANCHOR_PREFIX = "x-"  # top-level keys that only hold YAML anchors
TAKEN_WHOLE = ("namespace_selector",)  # parts of two selectors would select what neither does


class _Switch(Boolean):
    def schema(self) -> Obj:
        return {"type": "boolean"}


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


def topology_spec(topology: Obj) -> Obj:
    return {"levels": [{"nodeLabel": label} for label in topology.get("levels") or ()]}


def _levels_are_in_order(topology: Obj, version: Version) -> Iterator[Problem]:
    return hostname_is_the_last_level(topology_spec(topology), version)


def _taints_are_the_users(flavor: Obj, version: Version) -> Iterator[Problem]:
    for index, taint in enumerate(flavor.get("nodeTaints") or ()):
        if flavor.get("maintenance") and taint.get("key") == MAINTENANCE_KEY:
            yield Problem(("nodeTaints", index), "is the taint that `maintenance` adds", "Remove it.")


def _per_gpu_is_of_other_resources(flavor: Obj, version: Version) -> Iterator[Problem]:
    for name, text in (flavor.get("perGpu") or {}).items():
        if is_accelerator(name):
            remedy = "List here only what goes with each GPU, such as cpu and memory."
            yield Problem(("perGpu", name), "is a GPU itself", remedy)
        elif text and name != "cpu" and not is_bytes(name) and value_of(text).denominator > 1:
            yield Problem(("perGpu", name), f"is {text}, but Kueue counts only whole ones", "Give a whole number.")


TOPOLOGY = Record(
    {
        **_name("The Topology's name."),
        "levels": Field(
            ListOf(LEVEL_LABEL, 1, MOST_LEVELS, unique=True),
            "Node labels, from the widest domain to the narrowest.",
            required=True,
        ),
    },
    (_levels_are_in_order,),
)
ADMISSION_CHECK = Record(
    {
        **_name("The AdmissionCheck's name."),
        **{name: known for name, known in ADMISSION_CHECK_SPEC.fields.items() if known.is_in("v1beta2")},
    }
)
FLAVOR = Record(
    {
        **_name("The ResourceFlavor's name."),
        **FLAVOR_SPEC.fields,
        "perGpu": Field(
            MapOf(RESOURCE_NAME, Amount()),
            "By resource: the quota that goes with each GPU, for a team or cohort that does not name that resource.",
        ),
        "percentOf": Field(
            Choice(("all", "usable")),
            "The nodes that a percentage is of: all (the default), or the ready, schedulable ones that it tolerates.",
        ),
        "maintenance": Field(_Switch(), "Admit nothing new on this flavor. Running work goes on."),
        "autoscaled": Field(_Switch(), "Its nodes come on demand, so those that exist are no measure of its quota."),
    },
    (*FLAVOR_SPEC.rules, _taints_are_the_users, _per_gpu_is_of_other_resources),
    {**FLAVOR_SPEC.mistakes, "topology": "topologyName"},
)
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
        "labels": Field(LABELS, "Set on the team's namespaces, ClusterQueue and LocalQueues."),
        "annotations": Field(MapOf(LABEL_KEY, Text(numeric=True)), "Set on the same objects as `labels`."),
        **_QUEUE_FIELDS,
        "namespaceSelector": replace(
            _QUEUE_FIELDS["namespaceSelector"],
            about="The namespaces that may use the queue; {} is all of them. The default is the team's own.",
        ),
    },
    (keys_are_the_users,),
    {"admissionChecks": "admissionChecksStrategy", "resources": "resourceGroups"},
    keep_empty=True,
)
DEFAULTS = Record(
    {name: known for name, known in TEAM.fields.items() if name not in ("name", "clusterQueue")},
    TEAM.rules,
    TEAM.mistakes,
)
TRANSFER = Record(
    {
        "from": Field(NAME, "The team that gives the quota.", required=True),
        "to": Field(NAME, "The team that gets it.", required=True),
        "flavor": Field(NAME, "The flavor that the quota is in.", required=True),
        "resources": Field(MapOf(RESOURCE_NAME, Amount(), 1), "By resource: how much nominal quota.", required=True),
        "start": Field(MOMENT, "When the quota is given, with its time zone.", required=True),
        "end": Field(MOMENT, "When it is given back, with its time zone.", required=True),
        "reason": Field(TEXT, "Why, for those who read the plan."),
    },
    mistakes={"until": "end", "begin": "start", "quota": "resources"},
)
SECTIONS = {
    "topologies": TOPOLOGY,
    "admissionChecks": ADMISSION_CHECK,
    "flavors": FLAVOR,
    "priorityClasses": PRIORITY_CLASS,
    "cohorts": COHORT,
    "teams": TEAM,
    "transfers": TRANSFER,
}
LAYOUT = record(
    defaults=Field(DEFAULTS, "Fields for every team that does not say otherwise. A team opts out of one with null."),
    topologies=Field(ListOf(TOPOLOGY), "How nodes are grouped, for the flavors that name one."),
    admissionChecks=Field(ListOf(ADMISSION_CHECK), "Checks that teams can name in their `admissionChecksStrategy`."),
    flavors=Field(ListOf(FLAVOR), "Kinds of node, which quota is given in."),
    priorityClasses=Field(
        ListOf(PRIORITY_CLASS), "Priorities that jobs choose with the label kueue.x-k8s.io/priority-class."
    ),
    cohorts=Field(ListOf(COHORT), "Only needed for a cohort that has a parent, a weight or quota of its own."),
    teams=Field(ListOf(TEAM), "Each has one ClusterQueue, and a LocalQueue in each of its namespaces."),
    transfers=Field(ListOf(TRANSFER), "Quota that one team gives to another for a period."),
    mistakes={"resourceFlavors": "flavors", "clusterQueues": "teams", "queues": "teams"},
)
