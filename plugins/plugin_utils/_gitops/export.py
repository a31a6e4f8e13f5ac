"""A cluster's queues as input whose plan changes no spec: a layout where that is exact, and manifests for the rest."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from ...module_utils._k8s.content import same_content, stated_content
from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import (
    BATCH_ROLES,
    KUEUE_GROUP,
    MANAGED_LABEL,
    OWNER_LABEL,
    PLACEHOLDER_QUEUE,
    WRITTEN_KINDS,
    Obj,
    Ref,
    dig,
    is_terminating,
    labels_of,
    owners_of,
    ref_of,
)
from ...module_utils._k8s.marks import is_autoscaled
from ...module_utils._k8s.snapshot import Snapshot
from ...module_utils._k8s.team_metadata import TEAM_METADATA, Key, marks_of, record_of, set_by_teams, with_marks
from ...module_utils._k8s.wording import listing, option_text
from ...module_utils._kueue.installation import Installation
from ...module_utils._kueue.maintenance import is_under_maintenance, reopened
from ...module_utils._kueue.pauses import paused_in, resumed
from ...module_utils._kueue.validation.problems import INVALID, UNREADABLE
from ...module_utils._kueue.validation.shapes import layout_word
from .._inputs.bare import bare, without_defaults
from .._inputs.files.locating import Files
from .._inputs.files.yaml_writer import as_yaml
from .._inputs.layout.expansion import default_cluster_queue, own_namespaces_selector, role_binding_name
from .._inputs.layout.shapes import DEFAULT_LOCAL_QUEUE
from .._inputs.layout_and_manifests import load_desired
from . import reasons
from .reasons import Reason

LAYOUT_FILE, MANIFESTS_FILE = "layout.yml", "manifests.yml"
_SECTIONS = {
    "Topology": "topologies",
    "AdmissionCheck": "admission_checks",
    "ResourceFlavor": "flavors",
    "WorkloadPriorityClass": "priority_classes",
    "Cohort": "cohorts",
}
_MOST_WARNINGS = 20
_FREE_FORM = ("nodeLabels", "matchLabels")


class Exported(NamedTuple):
    layout: Obj
    manifests: list[Obj]
    left_out: dict[str, str]  # why, by object
    obstacles: list[Finding]  # with any, the export is not to be used
    warnings: list[str]
    why_manifests: list[str]

    def files(self) -> dict[str, str]:
        """Always both, so that the command that reads them is always the same."""
        return {
            LAYOUT_FILE: as_yaml([self.layout], sort_keys=False),
            MANIFESTS_FILE: as_yaml(self.manifests or [[]]),
        }


class _Split(NamedTuple):
    layout: Obj
    manifests: list[Obj]
    why: dict[Ref, Reason]  # of the manifests whose kind a layout can hold


def export(snapshot: Snapshot, installation: Installation, owner: str) -> Exported:
    objects: dict[Ref, Obj] = {}
    left_out = {}
    for kind in WRITTEN_KINDS:
        for ref, obj in sorted(snapshot.of(kind).items()) if kind != "Namespace" else ():
            if reason := _why_not(obj, owner):
                left_out[str(ref)] = reason
            else:
                objects[ref] = bare(resumed(obj))
    split = _with_maintenance(objects, snapshot, installation) or _split(objects, snapshot, installation)
    layout, manifests, why = split
    faults = load_desired(None, manifests, Files(), Snapshot(), installation).findings
    warnings = [
        f"{fault.subject} is exported as it is, but a plan will refuse it: {fault.message} {fault.remedy}"
        for fault in faults[:_MOST_WARNINGS]
    ]
    if any(paused_in(snapshot)):
        warnings.append("A gradual move is under way. The queues are exported as it means to leave them.")
    if "RoleBinding" in snapshot.unreadable:
        warnings.append("RoleBindings may not be read, so none is exported.")
    return Exported(
        layout, manifests, left_out, list(_obstacles(snapshot, objects, left_out)), warnings, reasons.in_words(why)
    )


def _split(objects: dict[Ref, Obj], snapshot: Snapshot, installation: Installation) -> _Split:
    builder = _LayoutBuilder(objects, snapshot, installation)
    return _Split(builder.build(), list(builder.rest.values()), builder.why_not_in_layout())


def _with_maintenance(objects: dict[Ref, Obj], snapshot: Snapshot, installation: Installation) -> _Split | None:
    """The objects as they were, with `maintenance` on the flavors. None unless that gives exactly what is there."""
    names = {ref.name for ref, obj in objects.items() if ref.kind == "ResourceFlavor" and is_under_maintenance(obj)}
    if not names:
        return None
    split = _split(objects | {ref_of(obj): obj for obj in reopened(objects.values())}, snapshot, installation)
    for flavor in split.layout.get("flavors", ()):
        flavor.update({"maintenance": True} if flavor["name"] in names else {})
    made = load_desired(split.layout, split.manifests, Files(), Snapshot(), installation).objects
    return split if all(_is_exactly(made.get(ref), obj) for ref, obj in objects.items()) else None


def _is_exactly(found: Obj | None, obj: Obj) -> bool:
    return found is not None and found["metadata"] == obj["metadata"] and same_content(found, obj)


def _obstacles(snapshot: Snapshot, objects: dict[Ref, Obj], left_out: dict[str, str]) -> Iterator[Finding]:
    hidden = [
        kind for kind, known in WRITTEN_KINDS.items() if known.group == KUEUE_GROUP and kind in snapshot.unreadable
    ]
    if hidden:
        message = f"{listing(hidden, len(hidden))} objects may not be read, so the export would be incomplete."
        yield Finding(UNREADABLE, "error", "cluster", message, "Grant the right to list them.")
    elif not objects:
        named = listing((f"{name} ({reason})" for name, reason in left_out.items()), 3)
        message = f"There are no queues to export.{f' Left out: {named}.' if left_out else ''}"
        yield Finding(
            INVALID, "error", "cluster", message, f"Check that this is the right cluster and {option_text('owner')}."
        )


def _why_not(obj: Obj, owner: str) -> str:
    if is_terminating(obj):
        return "it is being deleted"
    if ref_of(obj).name == PLACEHOLDER_QUEUE:
        return "OpenShift AI would make it again if it were pruned"
    if labels_of(obj).get(OWNER_LABEL, owner) != owner:
        return f"it belongs to the owner {labels_of(obj)[OWNER_LABEL]}"
    if keepers := owners_of(obj):
        return f"it is kept by the {keepers[0]['kind']} {keepers[0]['name']}"
    if obj["kind"] == "RoleBinding" and dig(obj, "roleRef", "name") not in BATCH_ROLES:
        return "it binds neither of Kueue's batch roles"
    return ""


class _LayoutBuilder:
    """Proposes an entry for each object, and keeps it only if it compiles back into what the cluster has."""

    def __init__(self, objects: dict[Ref, Obj], snapshot: Snapshot, installation: Installation) -> None:
        self.rest = dict(objects)
        self._snapshot, self._installation = snapshot, installation
        self._team_names: set[str] = set()
        self._queues_of_teams: dict[str, Obj] = {}
        self._refusals: dict[Ref, Reason] = {}
        self._local_queues: dict[str, list[Ref]] = defaultdict(list)
        for ref, obj in objects.items():
            if ref.kind == "LocalQueue":
                self._local_queues[dig(obj, "spec", "clusterQueue")].append(ref)
        self._recorded: dict[str, dict[str, set[Key]]] = defaultdict(dict)  # by ClusterQueue and namespace
        for name, namespace in snapshot.named("Namespace").items():
            for queue, entry in record_of(namespace).items():
                self._recorded[queue][name] = set(entry)

    def build(self) -> Obj:
        layout: Obj = {section: [] for section in (*_SECTIONS.values(), "teams")}
        for ref, obj in list(self.rest.items()):
            if ref.kind in _SECTIONS:
                self._offer(ref, layout, _SECTIONS[ref.kind], {"name": ref.name, **_entry_fields(obj)})
            elif ref.kind == "ClusterQueue":
                team = self._team(ref.name, obj)
                if not self._leaves_namespaces_alone(team, ref.name, set_by_teams(obj)):
                    self._refusals[ref] = Reason(reasons.NAMESPACES_DIFFER)
                    continue
                groups = self._groups(team)
                with_groups = groups and self._offer(ref, layout, "teams", team | {"groups": groups})
                if with_groups or self._offer(ref, layout, "teams", team):
                    self._team_names.add(team["name"])
                    self._queues_of_teams[ref.name] = obj
        return {section: entries for section, entries in layout.items() if entries}

    def why_not_in_layout(self) -> dict[Ref, Reason]:
        """Known after `build`."""
        why = {ref: reason for ref, reason in self._refusals.items() if ref in self.rest}
        for ref, obj in self.rest.items():
            if ref.kind == "RoleBinding":
                why[ref] = Reason(reasons.OTHER_BINDING)
            elif ref.kind == "LocalQueue":
                queue = self._queues_of_teams.get(dig(obj, "spec", "clusterQueue"))
                why[ref] = (self._unfit(ref, queue) or Reason(reasons.OTHER_NAME)) if queue else Reason(reasons.NO_TEAM)
        return why

    def _offer(self, subject: Ref, layout: Obj, section: str, entry: Obj) -> bool:
        compiled = load_desired({section: [entry]}, None, Files(), Snapshot(), self._installation)
        made = {ref: obj for ref, obj in compiled.objects.items() if ref.kind != "Namespace"}
        if compiled.findings:
            self._refusals[subject] = Reason(f"A layout would refuse it: {compiled.findings[0].message}")
            return False
        if odd := next((ref for ref, obj in made.items() if not _is_exactly(self.rest.get(ref), obj)), None):
            reason = reasons.difference(self.rest.get(odd, made[odd]), made[odd])
            self._refusals[subject] = reason if odd == subject else reason._replace(details=(f"in {odd}",))
            return False
        layout[section].append(entry)
        for ref in made:
            del self.rest[ref]
        return True

    def _team(self, queue: str, obj: Obj) -> Obj:
        name, spec = queue.removesuffix("-cq") or queue, obj.get("spec", {})
        while name in self._team_names:
            name += "-2"
        # A team opts its namespaces in and gives each a plain LocalQueue, so only those that are so already qualify.
        candidates = [ref for ref in self._local_queues[queue] if not self._unfit(ref, obj)]
        local_queue = next(iter(Counter(ref.name for ref in candidates).most_common(1)), (DEFAULT_LOCAL_QUEUE,))[0]
        namespaces = [ref.namespace for ref in candidates if ref.name == local_queue]
        if namespaces and spec["namespaceSelector"] == own_namespaces_selector(namespaces):
            spec = {key: value for key, value in spec.items() if key != "namespaceSelector"}
        defaults = {
            "namespaces": [name],
            "cluster_queue": default_cluster_queue(name),
            "local_queue": DEFAULT_LOCAL_QUEUE,
        }
        team = {"name": name, "namespaces": namespaces, "cluster_queue": queue, "local_queue": local_queue}
        marks = with_marks({"metadata": {}}, set_by_teams(obj))["metadata"]
        return {**without_defaults(team, defaults), **marks, **_in_layout_form(spec)}

    def _leaves_namespaces_alone(self, team: Obj, queue: str, marks: dict[Key, str]) -> bool:
        """Whether its plan would neither add a label or annotation to a namespace, nor take one off."""
        names = team.get("namespaces", [team["name"]])
        namespaces = (self._snapshot.get(Ref("Namespace", "", name)) for name in names)
        return all(marks.items() <= marks_of(one).items() for one in namespaces) and all(
            name in names and keys <= marks.keys() for name, keys in self._recorded[queue].items()
        )

    def _unfit(self, local_queue: Ref, cluster_queue: Obj) -> Reason | None:
        obj = self.rest[local_queue]
        namespace = self._snapshot.get(Ref("Namespace", "", local_queue.namespace)) or {}
        if fields := obj["spec"].keys() - {"clusterQueue"}:
            return Reason(reasons.OWN_FIELDS, tuple(sorted(fields)))
        if keys := marks_of(obj).keys() - set_by_teams(obj).keys() - {("annotations", TEAM_METADATA)}:
            return Reason(reasons.MARKED, tuple(sorted(key for _section, key in keys)))
        if set_by_teams(obj) != set_by_teams(cluster_queue):
            return Reason(reasons.OTHER_MARKS)
        if "namespaceSelector" not in cluster_queue.get("spec", {}):
            return Reason(reasons.NO_SELECTOR)
        return None if labels_of(namespace).get(MANAGED_LABEL) == "true" else Reason(reasons.NOT_OPTED_IN)

    def _groups(self, team: Obj) -> list[str]:
        namespace = next(iter(team.get("namespaces", [team["name"]])), "")
        binding = self.rest.get(Ref("RoleBinding", namespace, role_binding_name(team["name"])), {})
        return [subject["name"] for subject in binding.get("subjects", ())]


def _entry_fields(obj: Obj) -> Obj:
    if obj["kind"] == "Topology":
        return {"levels": [level.get("nodeLabel") for level in dig(obj, "spec", "levels") or ()]}
    fields: Obj = _in_layout_form(
        stated_content(obj) if obj["kind"] == "WorkloadPriorityClass" else obj.get("spec", {})
    )
    return fields | ({"autoscaled": True} if is_autoscaled(obj) else {})


def _in_layout_form(value: Any) -> Any:
    if isinstance(value, list):
        return [_in_layout_form(item) for item in value]
    if not isinstance(value, dict):
        return value
    fields = {}
    for key, item in sorted(value.items()):
        if key == "resourceGroups":
            fields["quota"] = [_quota_entry(flavor) for group in item for flavor in group.get("flavors", ())]
        else:
            fields[layout_word(key)] = item if key in _FREE_FORM else _in_layout_form(item)
    return fields


def _quota_entry(flavor: Obj) -> Obj:
    resources = {}
    for quota in flavor.get("resources", ()):
        keys = sorted(quota.keys() - {"name"}, key=lambda key: (key != "nominalQuota", key))
        amounts = {layout_word(key): int(quota[key]) if str(quota[key]).isdecimal() else quota[key] for key in keys}
        resources[quota.get("name")] = amounts["nominal"] if amounts.keys() == {"nominal"} else amounts
    return {"flavor": flavor.get("name"), "resources": resources}
