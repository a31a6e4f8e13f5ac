"""Writes that cannot succeed, or that hit something in use or somebody else's."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._k8s.change import Change
from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.kinds import (
    OWNER_LABEL,
    WRITTEN_KINDS,
    Obj,
    Ref,
    annotations_of,
    controlling_owner,
    dig,
    is_terminating,
    labels_of,
    ref_of,
)
from ....module_utils._k8s.team_metadata import TEAM_METADATA, Key, given_up, marks_of, record_of, set_by_teams
from ....module_utils._k8s.wording import listing, nearest, option_text
from ....module_utils._kueue.workload import Workload
from ..changes import immutable_in, immutable_paths
from ..world import Transition, World, charged_to

_ARGO_TRACKING = "argocd.argoproj.io/tracking-id"
_ARGO_LABEL = "argocd.argoproj.io/instance"
_INSTANCE_LABEL = "app.kubernetes.io/instance"  # Argo CD's default before 3.0, and Helm's too
_BLANK_IN_A_NEW_PROJECT = ("openshift.io/display-name", "openshift.io/description")
_HELD_BY_FINALIZER = ("ResourceFlavor", "AdmissionCheck", "Topology")
_WHILE_IN_USE = {
    "ClusterQueue": (
        "The queue stops admitting at once, and a finalizer holds it, and with it its flavors, until that work ends.",
        f"Choose with {option_text('retire')}: wait for the work to end, drain it (stopPolicy HoldAndDrain), or "
        "only hold the queue.",
    ),
    "LocalQueue": (
        "Its waiting work is never admitted, nor is its running work again once evicted.",
        "Set its stopPolicy to Hold, and remove it when that work has ended.",
    ),
    "WorkloadPriorityClass": (
        "Jobs that name the class from now on get no Workload, and stay suspended.",
        "Keep the class until no job names it.",
    ),
    "Cohort": (
        "Its members keep the cohort's name, but lose its quota, its weight and its parent.",
        "Move the members first, or keep the Cohort.",
    ),
}
_IF_HELD = ("A finalizer holds it for as long as a queue names it.", "Remove it when nothing uses it any more.")


def deletions_in_use(transition: Transition) -> Iterator[Finding]:
    deleted = {change.ref for change in transition.changes if change.action == "delete"}
    users: dict[Ref, list[str]] = {}
    for workload in transition.before.workloads.values() if deleted else ():
        for ref in deleted.intersection(_used_by(workload, transition.before)):
            users.setdefault(ref, []).append(workload.key)
    for ref in sorted(deleted):
        keys, names = users.get(ref, []), [str(source) for source in transition.after.named_by.get(ref, ())]
        if keys or (names and ref.kind != "ClusterQueue"):
            consequence, remedy = _WHILE_IN_USE.get(ref.kind, _IF_HELD)
            message = f"{ref} is deleted while in use by {listing(keys or names)}. {consequence}"
            yield Finding("deletes-in-use", "risk", str(ref), message, remedy).naming(keys)


def immutable_fields(transition: Transition) -> Iterator[Finding]:
    """An object whose immutable field changes is made anew, which a finalizer blocks while it is in use."""
    world = transition.before
    for change in transition.changes:
        ref = change.ref
        if change.action == "replace" and change.before and is_held(ref, world):
            paths = immutable_paths(change.before, change.fields, world.installation.version)
            users = listing(world.named_by.get(ref, ()))
            yield Finding(
                "immutable-field",
                "error",
                str(ref),
                f"{listing(paths)} of {ref} cannot be changed{f', and it is in use by {users}' if users else ''}.",
                f"Add a {ref.kind} with a new name, move its users to it, and then remove this one.",
            )


def irreversible_changes(transition: Transition) -> Iterator[Finding]:
    """Those whose way back is an `immutable-field`. A new object has one: it can be removed."""
    after, version = transition.after, transition.after.installation.version
    for change in transition.changes:
        ref = change.ref
        if not (change.before and change.after and (paths := immutable_paths(change.after, change.fields, version))):
            continue
        if change.action == "update":
            message = (
                f"{ref} gets the topology {dig(change.after, 'spec', 'topologyName')}, which can never be taken off "
                f"again: from then on {listing(immutable_in(change.after, version))} are immutable."
            )
            remedy = "To keep a way back, add a flavor with a new name and that topology_name, and move quota to it."
        elif is_held(ref, after) and not is_held(ref, transition.before):
            message = f"{ref} is made anew to change {listing(paths)}. It is then in use, so that cannot be undone."
            remedy = f"To keep a way back, add a {ref.kind} with a new name instead."
        else:
            continue
        yield Finding("irreversible-change", "warning", str(ref), message, remedy)


def is_held(ref: Ref, world: World) -> bool:
    return ref.kind == "ClusterQueue" or (ref.kind in _HELD_BY_FINALIZER and ref in world.named_by)


def takeovers(transition: Transition) -> Iterator[Finding]:
    for change in transition.changes if transition.owner is not None else ():
        if change.before is None:
            continue
        ref = change.ref
        if ref.kind == "Namespace":
            yield from _overwritten_labels(change)
        elif other := other_owner(change.before, transition.owner, change.after):
            message = f"{ref} belongs to {other}, which would undo this write or lose the object."
            remedy = "Take it out of the other owner's input first, or leave it out of this one."
            yield Finding("takes-over-object", "risk", str(ref), message, remedy)
        elif OWNER_LABEL not in labels_of(change.before) and (change.alters_content or _lost_to_teams(change)):
            paths = [field.path for field in change.fields if not field.path.startswith("metadata.")]
            paths += _lost_to_teams(change)
            message = f"{ref} was made by somebody else, and differs from the input in {listing(paths)}."
            remedy = "Adopt it as it is first (playbooks/export.yml writes that input), and change it afterwards."
            yield Finding("takes-over-object", "risk", str(ref), message, remedy)
        elif OWNER_LABEL not in labels_of(change.before):
            message = f"{ref} has no owner and matches the input, so it only gains labels."
            remedy = "Leave it out of the input if it is not yours."
            yield Finding("adopts-object", "warning", str(ref), message, remedy)


def unwritable_objects(transition: Transition) -> Iterator[Finding]:
    snapshot = transition.after.snapshot
    homeless: dict[str, list[str]] = {}
    for change in transition.changes if transition.owner is not None else ():
        ref = change.ref
        if change.before and change.after and is_terminating(change.before):
            message = f"{ref} is being deleted, which cannot be undone."
            yield Finding("object-terminating", "error", str(ref), message, "Run again when it is gone.")
        if change.action == "create" and ref.namespace:
            namespace = snapshot.get(Ref("Namespace", "", ref.namespace))
            if namespace is None or is_terminating(namespace):
                homeless.setdefault(ref.namespace, []).append(str(ref))
    # A snapshot that was put together from files need not list every namespace.
    complete = snapshot.served is not None and "Namespace" not in snapshot.unreadable
    for name, objects in sorted(homeless.items()) if complete else ():
        close = nearest(name, snapshot.named("Namespace").keys() - {name})
        yield Finding(
            "missing-namespace",
            "error",
            f"Namespace/{name}",
            f"Namespace {name} does not exist or is being deleted, so {listing(objects)} cannot be made.",
            f"Add the Namespace to the input{f', or did you mean {close}?' if close else '.'}",
        )


def lingering_objects(transition: Transition) -> Iterator[Finding]:
    """One that matches the input has no change, and would pass for being in order."""
    changed = {change.ref for change in transition.changes}
    for obj in transition.before.objects(*WRITTEN_KINDS) if transition.owner is not None else ():
        if is_terminating(obj) and labels_of(obj).get(OWNER_LABEL) == transition.owner and ref_of(obj) not in changed:
            message = f"{ref_of(obj)} is being deleted, and waits for its finalizers."
            remedy = "If it is still wanted, run again when it is gone."
            yield Finding("object-terminating", "warning", str(ref_of(obj)), message, remedy, old=True)


def _used_by(workload: Workload, world: World) -> Iterator[Ref]:
    queue = workload.admission.cluster_queue if workload.admission else world.simulation.queue_of(workload.key)
    yield Ref("ClusterQueue", "", queue or "")
    yield workload.local_queue_ref
    yield Ref("WorkloadPriorityClass", "", workload.priority_class)
    yield from (Ref("ResourceFlavor", "", flavor) for flavor, _resource in charged_to(workload))


def other_owner(live: Obj, owner: str | None, wanted: Obj | None = None) -> str | None:
    labels = labels_of(live)
    if labels.get(OWNER_LABEL, owner) != owner:
        return f'the owner "{labels[OWNER_LABEL]}"'
    if application := annotations_of(live).get(_ARGO_TRACKING, "").partition(":")[0] or labels.get(_ARGO_LABEL):
        return f'the Argo CD application "{application}"'
    ours = OWNER_LABEL in labels and (wanted is None or _INSTANCE_LABEL in labels_of(wanted))
    if _INSTANCE_LABEL in labels and not ours:
        return f'the Argo CD application or Helm release "{labels[_INSTANCE_LABEL]}"'
    controller = controlling_owner(live)
    return f"the controller of {controller.get('kind')} {controller.get('name')}" if controller else None


def _overwritten(change: Change) -> dict[Key, str]:
    """The labels and annotations of others that get another value, with the value that they have now."""
    ours, wanted = {*given_up(change.before, change.obj), ("annotations", TEAM_METADATA)}, marks_of(change.obj)
    return {
        key: value
        for key, value in marks_of(change.before).items()
        if wanted.get(key, value) != value and key not in ours and (value or key[1] not in _BLANK_IN_A_NEW_PROJECT)
    }


def _lost_to_teams(change: Change) -> list[str]:
    return [_path(key) for key in _overwritten(change) if key in set_by_teams(change.obj)]


def _overwritten_labels(change: Change) -> Iterator[Finding]:
    if not (overwritten := _overwritten(change)):
        return
    values = listing(f"{_path(key)} (now {value or 'empty'})" for key, value in overwritten.items())
    of_teams = overwritten.keys() & set_by_teams(change.before).keys()
    if of_teams == overwritten.keys():
        queues = sorted(queue for queue, entry in record_of(change.before).items() if of_teams & entry.keys())
        message = f"The team of ClusterQueue {listing(queues)} has given {change.ref} another value of {values}."
        remedy = (
            f"Give both teams the same value. If that team has left your layout, set {option_text('prune', 'true')}."
        )
    else:
        message = f"Somebody has given {change.ref} another value of {values}."
        remedy = "Ask its owner, or leave the namespace out of the input."
    yield Finding("takes-over-object", "risk", str(change.ref), message, remedy)


def _path(key: Key) -> str:
    return ".".join(("metadata", *key))
