"""What must be created, updated, replaced and deleted to make a cluster as desired."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from typing import Literal

from ...module_utils._k8s.change import Change
from ...module_utils._k8s.content import content_of, stated_content
from ...module_utils._k8s.diff import FieldChange, changed_fields
from ...module_utils._k8s.kinds import (
    OWNER_LABEL,
    WRITTEN_KINDS,
    Obj,
    Ref,
    annotations_of,
    dig,
    is_terminating,
    labels_of,
    ref_of,
)
from ...module_utils._k8s.marks import withdrawn
from ...module_utils._k8s.snapshot import Snapshot
from ...module_utils._k8s.team_metadata import record_of, recorded_over
from ...module_utils._kueue.releases import Version, features_of
from ...module_utils._kueue.specs import stop_policy_of
from .references import references

Retirement = Literal["hold", "wait", "drain"]

_IMMUTABLE: dict[str, tuple[str, ...]] = {
    "LocalQueue": ("spec.clusterQueue",),
    "RoleBinding": ("roleRef",),
    "Topology": ("spec.levels",),
    "AdmissionCheck": ("spec.controllerName",),
    "ClusterQueue": ("spec.concurrentAdmissionPolicy",),
}


def changes_for(
    objects: Iterable[Obj],
    snapshot: Snapshot,
    version: Version,
    teams: Collection[str] = (),
    restored: Collection[Ref] = (),
) -> list[Change]:
    """`teams` are the ClusterQueues whose labels and annotations belong on no other namespace than those given.

    An object that is `restored` also speaks for the teams whose ClusterQueue an interrupted run never made.
    """
    wanted = _with_records(list(objects), snapshot, teams, restored)
    return [change for obj in wanted if (change := _change(obj, snapshot, version))]


def rehearsed_changes(
    objects: Iterable[Obj], snapshot: Snapshot, version: Version, teams: Collection[str] = ()
) -> list[Change]:
    """The changes of a what-if step or a forecast, whose objects are nobody's."""
    return changes_for((obj for obj in objects if obj["kind"] in WRITTEN_KINDS), snapshot, version, teams)


def prunable(wanted: Collection[Ref], snapshot: Snapshot, owner: str) -> list[Ref]:
    """The owner's objects that are no longer wanted."""
    return [
        ref
        for kind in WRITTEN_KINDS
        if kind != "Namespace"
        for ref, obj in snapshot.of(kind).items()
        if ref not in wanted and labels_of(obj).get(OWNER_LABEL) == owner and not is_terminating(obj)
    ]


def teams_pruned(deleted: Collection[Ref], snapshot: Snapshot, owner: str | None) -> set[str]:
    """By their ClusterQueues. `owner` is the one who prunes.

    Where a ClusterQueue was deleted by hand, the owner's LocalQueue or namespace still tells whose team it was.
    """
    teams = {ref.name for ref in deleted if ref.kind == "ClusterQueue"}
    if owner is None:
        return teams
    traces = [snapshot.get(ref) for ref in deleted if ref.kind == "LocalQueue"]
    traces += [obj for obj in snapshot.of("Namespace").values() if labels_of(obj).get(OWNER_LABEL) == owner]
    in_use = {name for name, obj in snapshot.named("ClusterQueue").items() if not is_terminating(obj)}
    in_use |= {
        dig(obj, "spec", "clusterQueue")
        for obj in snapshot.of("LocalQueue").values()
        if labels_of(obj).get(OWNER_LABEL, owner) != owner
    }
    return teams | ({queue for obj in traces for queue in record_of(obj)} - in_use)


def deletions(
    refs: Iterable[Ref], snapshot: Snapshot, busy_queues: Collection[str], retire: Retirement
) -> list[Change]:
    """A queue with running work is stopped first."""
    unwanted = {ref: snapshot.of(ref.kind)[ref] for ref in refs}
    busy = [ref for ref in unwanted if ref.kind == "ClusterQueue" and ref.name in busy_queues]
    stops = [stop for ref in busy if (stop := _stop(unwanted[ref], retire))]
    unwanted |= {stop.ref: stop.after for stop in stops if stop.after}
    spared = needed_by(busy, unwanted) if retire == "hold" else set()
    return stops + [Change("delete", ref, obj, None) for ref, obj in unwanted.items() if ref not in spared]


def immutable_in(obj: Obj, version: Version) -> tuple[str, ...]:
    if obj["kind"] != "ResourceFlavor" or not dig(obj, "spec", "topologyName"):
        return _IMMUTABLE.get(obj["kind"], ())
    fixed = ("spec.topologyName", "spec.nodeLabels", "spec.tolerations")
    return fixed if features_of(version).topology_flavor_taints_are_mutable else (*fixed, "spec.nodeTaints")


def immutable_paths(before: Obj, fields: Collection[FieldChange], version: Version) -> list[str]:
    fixed = immutable_in(before, version)
    return [field.path for field in fields if field.path.startswith(fixed)]


def owned(obj: Obj, snapshot: Snapshot, owner: str) -> Obj:
    # Namespaces are shared with other inputs and never pruned, so one that exists is not claimed.
    if obj["kind"] == "Namespace" and snapshot.get(ref_of(obj)) is not None:
        return obj
    return {**obj, "metadata": {**obj["metadata"], "labels": {**labels_of(obj), OWNER_LABEL: owner}}}


def _with_records(
    objects: list[Obj], snapshot: Snapshot, teams: Collection[str], restored: Collection[Ref]
) -> Iterator[Obj]:
    """And the namespaces that those teams have left."""
    refs = set(map(ref_of, objects))
    queues = {*teams, *(ref.name for ref in refs if ref.kind == "ClusterQueue")}
    for obj in objects:
        live = snapshot.get(ref_of(obj))
        recorded = record_of(live) if ref_of(obj) in restored else ()
        unmade = {queue for queue in recorded if not snapshot.get(Ref("ClusterQueue", "", queue))}
        yield recorded_over(live, obj, queues | unmade if unmade else queues) if live else obj
    for ref, live in snapshot.of("Namespace").items() if teams else ():
        if ref not in refs and any(queue in teams for queue in record_of(live)) and not is_terminating(live):
            yield recorded_over(live, {"apiVersion": "v1", "kind": ref.kind, "metadata": {"name": ref.name}}, teams)


def _change(wanted: Obj, snapshot: Snapshot, version: Version) -> Change | None:
    ref = ref_of(wanted)
    live = snapshot.get(ref)
    if live is None:
        fields = [*_gained({}, wanted), *changed_fields({}, stated_content(wanted))]
        return Change("create", ref, None, wanted, tuple(fields))
    fields = [*_gained(live, wanted), *changed_fields(content_of(live), content_of(wanted))]
    if not fields:
        return None
    return Change("replace" if immutable_paths(live, fields, version) else "update", ref, live, wanted, tuple(fields))


def _gained(live: Obj, wanted: Obj) -> Iterator[FieldChange]:
    """Others label and annotate these objects too, so none is taken off but those of a layout."""
    for section, key in withdrawn(live, wanted):
        yield FieldChange(f"metadata.{section}.{key}", live["metadata"][section][key], None)
    for section, read in (("labels", labels_of), ("annotations", annotations_of)):
        present = read(live)
        for key, value in sorted(read(wanted).items()):
            if present.get(key) != value:
                yield FieldChange(f"metadata.{section}.{key}", present.get(key), value)


def _stop(queue: Obj, retire: Retirement) -> Change | None:
    now = stop_policy_of(queue) or "None"
    policy = "HoldAndDrain" if retire == "drain" else "Hold"
    if now in (policy, "HoldAndDrain"):
        return None
    stopped = {**queue, "spec": {**(queue.get("spec") or {}), "stopPolicy": policy}}
    return Change("update", ref_of(queue), queue, stopped, (FieldChange("spec.stopPolicy", now, policy),), retires=True)


def needed_by(queues: list[Ref], unwanted: dict[Ref, Obj]) -> set[Ref]:
    """Held queues, their LocalQueues, and all that they name."""
    held = set(queues)
    todo = queues + [ref for ref in unwanted if ref.kind == "LocalQueue" and held & set(references(unwanted[ref]))]
    needed: set[Ref] = set()
    for ref in todo:
        if ref in unwanted and ref not in needed:
            needed.add(ref)
            todo.extend(references(unwanted[ref]))
    return needed
