"""What is wanted in going back, what must not be undone, and what cannot be."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from ...module_utils._k8s.content import content_of
from ...module_utils._k8s.diff import changed_fields
from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import OWNER_LABEL, Obj, Ref, annotations_of, dig, is_terminating, labels_of, pick
from ...module_utils._k8s.marks import AUTOSCALED, BEFORE_MAINTENANCE, STATED
from ...module_utils._k8s.quantity import amount_of, format_amount
from ...module_utils._k8s.snapshot import Snapshot
from ...module_utils._k8s.team_metadata import (
    TEAM_METADATA,
    Key,
    marks_of,
    record_of,
    set_by_teams,
    with_marks,
    with_record,
)
from ...module_utils._k8s.wording import listing
from ...module_utils._kueue.installation import Installation
from ...module_utils._kueue.pauses import is_paused, pause_of, resumed
from ...module_utils._kueue.quotas import QUOTA_KINDS, nominal_of
from ...module_utils._kueue.specs import FlavorResource
from .._inputs.bare import bare
from .._inputs.desired_state import Desired
from .._inputs.manifests import metadata_of
from .._plan.changes import immutable_paths, needed_by
from .._plan.checks.writes import is_held
from .._plan.rehearsal import world_of
from .record import Entry, Undo

_LATER_FIRST = "Go back from the later change first, or write the layout that you want and plan that."


def desired_of(undo: Undo, snapshot: Snapshot, installation: Installation) -> Desired:
    if not undo.is_of(snapshot.cluster_id):
        message = f"The file was saved for another cluster, {undo.cluster.get('server') or undo.cluster['id']}."
        remedy = "Check the connection, or give this cluster's file."
        return Desired(findings=[Finding("invalid-value", "error", "undo_file", message, remedy, "undo_file")])
    desired, frozen = Desired(), []
    for entry in undo.entries:
        ref, live = entry.ref, snapshot.get(entry.ref)
        desired.places[ref] = entry.place
        if edit := _later_edit(entry, live, undo.owner):
            desired.findings.append(_edited(entry, edit, undo))
        elif live and (paths := _frozen_paths(entry, live, snapshot, installation)):
            frozen.append(ref)
            remedy = f"Add a {ref.kind} with a new name, and move its users to it."
            desired.findings.append(_lasting(ref, f"{listing(paths)} of {ref} cannot be changed back.", remedy))
        elif entry.before or (ref.kind == "Namespace" and live and record_of(entry.after) and not is_terminating(live)):
            desired.objects[ref] = _as_it_was(entry, live)
        elif live and ref.kind != "Namespace" and not is_terminating(live):
            desired.removals.add(ref)
    desired.as_they_were.update(desired.objects)
    desired.removals.difference_update(
        needed_by(frozen, {ref: snapshot.get(ref) or {} for ref in (*frozen, *desired.removals)})
    )
    # A gradual move may have paused the owner's other queues, or may have to.
    for ref, obj in (each for kind in QUOTA_KINDS for each in snapshot.of(kind).items()):
        if ref not in desired.places and labels_of(obj).get(OWNER_LABEL) == undo.owner and not is_terminating(obj):
            desired.objects[ref], pause = bare(resumed(obj)), pause_of(obj)
            if pause.nominal or any(amount is not None for amount in pause.awaited.values()):
                message = f"A later gradual move has begun to change the quota of {ref}, and has not ended."
                remedy = "Finish that move or put it back first."
                desired.findings.append(Finding("edited-since", "error", str(ref), message, remedy, "undo_file"))
    desired.findings.extend(_passed_on(undo, snapshot))
    desired.findings.extend(_what_stays(undo, snapshot))
    return desired


def _later_edit(entry: Entry, live: Obj | None, owner: str) -> str:
    """What somebody has done to the object since, if going back would undo that."""
    if live is None:
        return "deleted" if entry.before and entry.after else ""
    sides = entry.before, entry.after
    if fields := entry.foreign_fields(live):
        return f"changed in {listing(field.path for field in fields)}"
    if labels_of(live).get(OWNER_LABEL, "") not in (owner, entry.owner_before) and entry.ref.kind != "Namespace":
        return "given another owner"
    if not entry.before and labels_of(live).get(OWNER_LABEL) != owner and entry.ref.kind != "Namespace":
        return "disowned"
    if is_paused(live) and not entry.spans(nominal_of(live)):
        return "cut by another gradual move"
    for key in (AUTOSCALED, BEFORE_MAINTENANCE):  # going back takes these off unless they were there
        if annotations_of(live).get(key) not in (annotations_of(side or {}).get(key) for side in sides):
            return f"given another value for {key}"
    for mark, value in _overwritten(entry).items():
        if marks_of(live).get(mark) not in (value, marks_of(entry.after).get(mark)):
            return f"given another value for {mark[1]}"
    for queue in _relabelled_teams(entry) if entry.before else ():
        if record_of(live).get(queue) not in (record_of(side).get(queue) for side in sides):
            return "given other labels or annotations by a layout"
    return ""


def _edited(entry: Entry, edit: str, undo: Undo) -> Finding:
    message = f"{entry.ref} has been {edit} since the run of {undo.saved_at}, and going back would undo that too."
    return Finding("edited-since", "error", str(entry.ref), message, _LATER_FIRST, entry.place)


def _passed_on(undo: Undo, snapshot: Snapshot) -> Iterator[Finding]:
    """Quota that has gone from these objects to others since would be there twice, and what has come would be lost."""
    refs = {entry.ref for entry in undo.entries}
    holders = {ref: obj for kind in QUOTA_KINDS for ref, obj in snapshot.of(kind).items()}
    live = [obj for ref, obj in holders.items() if ref in refs]
    others = _total(nominal_of(obj) for ref, obj in holders.items() if ref not in refs)
    before = _total(nominal_of(entry.before or {}) for entry in undo.entries)
    after = _total(nominal_of(entry.after or {}) for entry in undo.entries)
    present = _total(map(nominal_of, live))
    regained, lost = before - (present | _total(map(_promised, live))), present - (before | after)
    for (flavor, resource), amount in sorted((regained + lost).items()):
        gained = others[flavor, resource] - amount_of(resource, dig(undo.other_quota, flavor, resource) or 0)
        if (gained > 0) if regained[flavor, resource] else (gained < 0):
            theirs, ours = (format_amount(resource, n) for n in (abs(gained), amount))
            what = f"{theirs} {resource} of {flavor} since the run of {undo.saved_at}, and going back would"
            message = (
                f"Other queues have gained {what} add {ours} beside that."
                if gained > 0
                else f"Other queues have given up {what} leave {ours} in no quota."
            )
            yield Finding("edited-since", "error", f"ResourceFlavor/{flavor}", message, _LATER_FIRST, "undo_file")


def _promised(obj: Obj) -> dict[FlavorResource, int]:
    """With what is on its way to it in a move."""
    return nominal_of(obj if pause_of(obj).is_pruned else resumed(obj))


def _total(amounts: Iterable[Mapping[FlavorResource, int]]) -> Counter[FlavorResource]:
    totals: Counter[FlavorResource] = Counter()
    for each in amounts:
        totals.update(each)
    return totals


def _frozen_paths(entry: Entry, live: Obj, snapshot: Snapshot, installation: Installation) -> list[str]:
    fields = changed_fields(content_of(live), content_of(entry.before)) if entry.before else []
    paths = immutable_paths(live, fields, installation.version)
    return paths if paths and is_held(entry.ref, world_of(snapshot, installation)) else []


def _overwritten(entry: Entry) -> dict[Key, str]:
    """The labels and annotations that the run took off, deleted with their object or gave another value."""
    was, now = marks_of(entry.before), marks_of(entry.after)
    was.pop(("annotations", TEAM_METADATA), None)
    had, has = record_of(entry.before), record_of(entry.after)
    dropped = {key for queue in had for key in had[queue] if key not in has.get(queue, ())}
    taken_off = {key: value for key, value in set_by_teams(entry.before).items() if key in dropped}
    return taken_off | {key: value for key, value in was.items() if entry.after is None or now.get(key, value) != value}


def _relabelled_teams(entry: Entry) -> set[str]:
    """By their ClusterQueues."""
    was, now = record_of(entry.before), record_of(entry.after)
    return {queue for queue in {*was, *now} if was.get(queue) != now.get(queue)}


def _as_it_was(entry: Entry, live: Obj | None) -> Obj:
    """Other labels and annotations are left as they are by now. Those that the run's teams added go with the record.

    A namespace that the run made stays, and loses only those.
    """
    before, teams = entry.before or entry.after or {}, _relabelled_teams(entry)
    marks = _overwritten(entry) | {
        ("annotations", key): one for key, one in pick(annotations_of(before), *STATED).items()
    }
    marks |= {("labels", OWNER_LABEL): entry.owner_before} if entry.owner_before else {}
    record = {queue: one for queue, one in record_of(live).items() if queue not in teams}
    record |= {queue: one for queue, one in record_of(entry.before).items() if queue in teams}
    return with_record(with_marks({**before, "metadata": metadata_of(entry.ref)}, marks), record)


def _what_stays(undo: Undo, snapshot: Snapshot) -> Iterator[Finding]:
    present = [entry for entry in undo.entries if entry.after and snapshot.get(entry.ref)]
    if made := [entry.ref for entry in present if entry.ref.kind == "Namespace" and not entry.before]:
        message = f"{listing(made)} will stay, since a namespace is never deleted."
        yield _lasting(made[0], message, "Delete it yourself, if nothing in it is needed.")
    if gained := {entry.ref: keys for entry in present if entry.before and (keys := _gained(entry))}:
        marks = listing(f"{ref} ({listing(keys)})" for ref, keys in gained.items())
        message = f"These keep the labels and annotations that the run added: {marks}."
        # pylint: disable-next=stop-iteration-return
        yield _lasting(next(iter(gained)), message, "Take them off yourself, if they are in the way.")
    if undo.evictions:
        message = f"The run was planned to evict {listing(undo.evictions)}. Going back does not restore what they lost."
        yield _lasting("Workloads", message, "Tell their owners. Evicted work waits in its queue, and starts over.")
    if undo.awaiting_quota:
        message = (
            f"The run began during a gradual move, when quota was still on its way to {listing(undo.awaiting_quota)}. "
            "Going back restores the amounts of that moment, which may leave that quota with nobody."
        )
        yield _lasting(undo.awaiting_quota[0], message, "Apply the layout of that move afterwards.")
    if undo.other_steps:
        message = f"Only the queues go back. The run also had these steps: {listing(undo.other_steps, 20)}."
        yield _lasting("Installation", message, "Run site.yml with the earlier variables.")


def _gained(entry: Entry) -> list[str]:
    added = marks_of(entry.after).keys() - marks_of(entry.before).keys() - set_by_teams(entry.after).keys()
    is_adopted = not entry.owner_before and entry.ref.kind != "Namespace"
    return sorted({key for _section, key in added} - {*STATED, TEAM_METADATA}) + [OWNER_LABEL] * is_adopted


def _lasting(subject: Ref | str, message: str, remedy: str) -> Finding:
    return Finding("cannot-undo", "warning", str(subject), message, remedy)
