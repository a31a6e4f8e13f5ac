"""A layout into the objects that it stands for."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.kinds import (
    BATCH_USER_ROLE,
    MANAGED_LABEL,
    NAMESPACE_NAME_LABEL,
    RBAC_GROUP,
    Obj,
    Ref,
    ref_of,
)
from ....module_utils._k8s.marks import AUTOSCALED, annotated
from ....module_utils._k8s.names import DNS_LABEL, DNS_SUBDOMAIN
from ....module_utils._k8s.snapshot import Snapshot
from ....module_utils._k8s.team_metadata import Key, set_by
from ....module_utils._k8s.wording import option_text
from ....module_utils._kueue.api_versions import INTERNAL_VERSION
from ....module_utils._kueue.releases import Version
from ....module_utils._kueue.specs import FlavorResource
from ....module_utils._kueue.validation.problems import UNKNOWN_FIELD, KeyPath, Problem, quoted
from ....module_utils._kueue.validation.scalars import IGNORED
from ....module_utils._kueue.validation.shapes import Field, Reading, Record, layout_word
from ..desired_state import PerGpu, Transfer
from ..files.documents import Document
from ..manifests import metadata_of
from ..schema.kueue_objects import CLUSTER_QUEUE_SPEC, COHORT_SPEC
from .defaults import Defaults
from .metadata import disagreements, excess, take_marks
from .quota import Quota, Shares
from .run_options import how_to_pass, is_option
from .shapes import ANCHOR_PREFIX, DEFAULT_LOCAL_QUEUE, LAYOUT, SECTIONS, topology_spec
from .transfers import overdrafts, transfer_of, with_followers

_TOP_LEVEL = Record(dict.fromkeys(LAYOUT.fields, Field(IGNORED)), mistakes=LAYOUT.mistakes)


class Defined(NamedTuple):
    ref: Ref
    obj: Obj | None  # None if its entry has errors
    place: str
    team: str = ""


def default_cluster_queue(team: str) -> str:
    return f"{team}-cq"


def role_binding_name(team: str) -> str:
    return f"{team}-kueue-batch-users"


def own_namespaces_selector(namespaces: list[str]) -> Obj:
    return {"matchExpressions": [{"key": NAMESPACE_NAME_LABEL, "operator": "In", "values": sorted(namespaces)}]}


class LayoutCompiler:
    def __init__(self, document: Document, version: Version, findings: list[Finding]) -> None:
        self._document, self._version, self._findings = document, version, findings
        self._sections = self._read_sections()
        self._defaults = self._read_defaults()
        self._of_each_gpu: dict[str, Obj] = {}  # by flavor
        self._namespaces: dict[str, Defined] = {}  # teams may share one
        self._of_usable_nodes: set[str] = set()
        self._queues: dict[str, Obj | None] = {}  # by team
        self.under_maintenance: set[str] = set()  # known once `flavors` has been gone through
        self.per_gpu: dict[Ref, dict[FlavorResource, PerGpu]] = {}  # and once `others` has

    def flavors(self) -> Iterator[Defined]:
        """These come first, since a percentage needs every flavor: the layout's, the manifests' and the cluster's."""
        for name, fields, path, reading in self._entries("flavors"):
            if fields.pop("percentOf", None) == "usable":
                self._of_usable_nodes.add(name)
            if fields.pop("maintenance", None):
                self.under_maintenance.add(name)
            self._of_each_gpu.setdefault(name, fields.pop("perGpu", None) or {})
            is_autoscaled = fields.pop("autoscaled", None)
            flavor = self._defined(Ref("ResourceFlavor", "", name), {"spec": fields}, path, reading)
            yield (
                flavor._replace(obj=annotated(flavor.obj, AUTOSCALED, "true"))
                if flavor.obj and is_autoscaled
                else flavor
            )

    def others(self, flavors: Mapping[str, Obj | None], snapshot: Snapshot) -> Iterator[Defined]:
        shares = Shares(flavors, snapshot, self._of_usable_nodes, self._of_each_gpu)
        for name, fields, path, reading in self._entries("topologies"):
            yield self._defined(Ref("Topology", "", name), {"spec": topology_spec(fields)}, path, reading)
        for name, fields, path, reading in self._entries("admissionChecks"):
            yield self._defined(Ref("AdmissionCheck", "", name), {"spec": fields}, path, reading)
        for name, fields, path, reading in self._entries("priorityClasses"):
            yield self._defined(Ref("WorkloadPriorityClass", "", name), fields, path, reading)
        for name, fields, path, reading in self._entries("cohorts"):
            ref = Ref("Cohort", "", name)
            self._compile_quota(ref, fields, path, reading, shares)
            yield self._defined(ref, {"spec": fields}, path, reading)
        for name, fields, path, reading in self._entries("teams"):
            yield from self._team(name, fields, path, reading, shares)
        yield from self._namespaces.values()

    def transfers(self) -> list[Transfer]:
        """Known once `others` has been gone through. None at all if together they take too much."""
        sound: list[tuple[KeyPath, Transfer]] = []
        is_whole = True
        per_gpu = {team: self.per_gpu.get(ref_of(queue), {}) for team, queue in self._queues.items() if queue}
        for _name, fields, path, reading in self._entries("transfers"):
            if transfer := transfer_of(fields, self._document.place(*path), self._queues, path, reading):
                sound.append((path, with_followers(transfer, per_gpu)))
            is_whole = is_whole and transfer is not None
            self._findings += self._document.findings(reading.problems, "transfers")
        transfers = [transfer for _path, transfer in sound]
        problems = [Problem(sound[index][0], *why) for index, *why in overdrafts(transfers, self._queues)]
        # What a faulty one gives may be just what another passes on.
        self._findings += self._document.findings(problems if is_whole else (), "transfers")
        return [] if problems else transfers

    def _read_sections(self) -> Obj:
        value, reading = self._document.value, Reading(self._version, layout=True)
        sections = {}
        if not isinstance(value, dict):
            reading.wrong_type((), value, "a mapping of flavors, priority_classes, cohorts and teams")
        elif "apiVersion" in value:
            reading.fault((), "is a Kubernetes object, not a layout", f"Give it under {option_text('manifests')}.")
        elif "kueue_layout" in value:
            remedy = "Load the file as variables (-e @file), or move what is under this key to the top."
            reading.fault(("kueue_layout",), "is a variable, not part of a layout", remedy, UNKNOWN_FIELD)
        else:
            keys = [key for key in value if not str(key).startswith(ANCHOR_PREFIX)]
            _TOP_LEVEL.read({key: 0 for key in keys if not is_option(key)}, (), reading)
            for key in filter(is_option, keys):
                cause = "is an option of the run, not part of a layout"
                reading.fault((key,), cause, how_to_pass(key, value[key]), UNKNOWN_FIELD)
            sections["defaults"] = value.get("defaults")
            for section in SECTIONS:
                entries = value.get(layout_word(section))
                if isinstance(entries, (list, tuple)):
                    sections[section] = entries
                elif entries is not None:
                    reading.wrong_type((layout_word(section),), entries, "a list")
        self._findings += self._document.findings(reading.problems, "layout")
        return sections

    def _read_defaults(self) -> Defaults:
        reading = Reading(self._version, layout=True)
        defaults = Defaults(self._sections.get("defaults"), reading)
        self._findings += self._document.findings(reading.problems, "defaults")
        return defaults

    def _entry(self, path: KeyPath) -> Any:
        """As it is written, and a team with what it takes from the defaults."""
        entry = self._document.value[path[0]][path[1]]
        return self._defaults.given_to(entry) if path[0] == "teams" else entry

    def _entries(self, section: str) -> Iterator[tuple[str, Obj, KeyPath, Reading]]:
        word = layout_word(section)
        for index in range(len(self._sections.get(section, ()))):
            path, reading = (word, index), Reading(self._version, layout=True)
            fields = SECTIONS[section].read(self._entry(path), path, reading)
            yield fields.pop("name", None) or "", fields, path, reading

    def _defined(self, ref: Ref, content: Obj, path: KeyPath, reading: Reading, team: str = "") -> Defined:
        self._findings += self._document.findings(reading.problems, str(ref) if ref.name else "layout")
        obj = None if reading.problems else _object(INTERNAL_VERSION, ref, content)
        return Defined(ref, obj, self._document.place(*path), team)

    def _compile_quota(self, ref: Ref, spec: Obj, path: KeyPath, reading: Reading, shares: Shares) -> None:
        entries = spec.pop("resourceGroups", None) or []
        written = self._entry(path)["quota"] if entries else []
        quota = Quota(entries, written, path, reading, shares)
        if quota.groups:
            spec["resourceGroups"] = quota.groups
        if quota.following:
            self.per_gpu.setdefault(ref, quota.following)
        quota.check(spec, (COHORT_SPEC if ref.kind == "Cohort" else CLUSTER_QUEUE_SPEC).rules)

    def _team(self, name: str, spec: Obj, path: KeyPath, reading: Reading, shares: Shares) -> Iterator[Defined]:
        queue = spec.pop("clusterQueue", None) or _derived_queue(name, path, reading)
        namespaces = spec.pop("namespaces") if "namespaces" in spec else _derived_namespaces(name, path, reading)
        namespaces = list(dict.fromkeys(filter(None, namespaces or ())))
        local_queue, groups = spec.pop("localQueue", DEFAULT_LOCAL_QUEUE), spec.pop("groups", None)
        if namespaces and "namespaceSelector" not in spec:
            spec["namespaceSelector"] = own_namespaces_selector(namespaces)
        if groups and not namespaces and not reading.problems:
            reading.fault((*path, "groups"), "is set, but the team has no namespace", "Give it one, or remove this.")
        ref, marks = Ref("ClusterQueue", "", queue), take_marks(spec)
        self._compile_quota(ref, spec, path, reading, shares)
        for where, *why in self._use_namespaces(namespaces, name, queue, marks, self._document.place(*path)):
            reading.fault((*path, *where), *why)
        reading.problems = list(self._defaults.problems_of(self._document.value["teams"][path[1]], reading.problems))
        cluster_queue = self._defined(ref, {"spec": spec}, path, reading, name)
        is_sound = cluster_queue.obj and self._defaults.are_sound
        cluster_queue = cluster_queue._replace(obj=set_by(queue, marks, cluster_queue.obj or {}) if is_sound else None)
        self._queues.setdefault(name, cluster_queue.obj)
        yield cluster_queue

        def defined(obj: Obj) -> Defined:
            return Defined(ref_of(obj), cluster_queue.obj and obj, cluster_queue.place, name)

        for namespace in namespaces:
            if local_queue:
                ref = Ref("LocalQueue", namespace, local_queue)
                yield defined(set_by(queue, marks, _object(INTERNAL_VERSION, ref, {"spec": {"clusterQueue": queue}})))
            if groups and name:
                ref = Ref("RoleBinding", namespace, role_binding_name(name))
                yield defined(_object(f"{RBAC_GROUP}/v1", ref, _binding_of(groups)))

    def _use_namespaces(
        self, names: list[str], team: str, queue: str, marks: dict[Key, str], place: str
    ) -> Iterator[Problem]:
        for name in names:
            ref, opted_in = Ref("Namespace", "", name), {"metadata": {"name": name, "labels": {MANAGED_LABEL: "true"}}}
            known = self._namespaces.get(name) or Defined(ref, _object("v1", ref, opted_in), place, team)
            yield from disagreements(marks, known.obj or {})
            self._namespaces[name] = known._replace(obj=set_by(queue, marks, known.obj or {}))
        yield from excess([set_by(queue, marks, {"metadata": {}}), *(self._namespaces[name].obj for name in names)])


def _binding_of(groups: list[str]) -> Obj:
    return {
        "roleRef": {"apiGroup": RBAC_GROUP, "kind": "ClusterRole", "name": BATCH_USER_ROLE},
        "subjects": [{"apiGroup": RBAC_GROUP, "kind": "Group", "name": group} for group in groups],
    }


def _derived_queue(team: str, path: KeyPath, reading: Reading) -> str:
    if team and not DNS_SUBDOMAIN.matches(default_cluster_queue(team)):
        reading.fault((*path, "name"), "is too long to name a ClusterQueue after", "Set `cluster_queue`.")
    return team and default_cluster_queue(team)


def _derived_namespaces(team: str, path: KeyPath, reading: Reading) -> list[str]:
    if team and not DNS_LABEL.matches(team):
        cause = f"is {quoted(team)}, which cannot also be its namespace (at most 63 characters, no dots)"
        reading.fault((*path, "name"), cause, "Set `namespaces`.")
        return []
    return [team]


def _object(api_version: str, ref: Ref, content: Obj) -> Obj:
    return {"apiVersion": api_version, "kind": ref.kind, "metadata": metadata_of(ref), **content}
