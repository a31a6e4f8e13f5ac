"""The writes that install, reinstall or remove an operator, worked out from what was found."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from .._k8s.errors import BadInput, ClusterError
from .._k8s.kinds import Obj, annotations_of, dig, is_terminating, labels_of, name_of
from .._k8s.wording import listing
from .._write.edits import Edit, Outline
from .catalog import Channel, choose_channel
from .packages import (
    DEFAULT_SOURCE,
    DEFAULT_SOURCE_NAMESPACE,
    INSTALLED_LABEL,
    OLM_GROUP,
    PARKED_ANNOTATION,
    RHBOK,
    Found,
    Request,
    as_numbers,
    is_marked,
    version_of,
)

# The PackageManifest, given a catalog's name and namespace. It is read only when something is to be resolved.
ReadOffer = Callable[[str, str], Obj]


@dataclass
class Installing(Outline):
    clearing: list[Edit] = field(default_factory=list)  # first, and the old CSVs must be gone before `edits`
    channel: str = ""
    csv: str = ""  # the one that runs in the end
    version: str = ""
    moves: bool = False  # whether OLM has yet to get to that CSV


def outline_install(request: Request, found: Found, read_offer: ReadOffer) -> Installing:
    if len(found.groups) > 1:
        raise too_many_groups(found)
    if found.subscription is None:
        return _subscribe(request, found, read_offer)
    if found.installed_csv is None:
        return _amend_unresolved(request, found, found.subscription, read_offer)
    return _amend_installed(request, found, found.subscription, found.installed_csv, read_offer)


def outline_removal(request: Request, found: Found) -> Outline:
    """The Subscription and CSV. OLM would install a deleted CSV again while its Subscription exists."""
    outline = Outline()
    if found.subscription and is_marked(found.subscription, request.name):
        # So that a run which breaks after the next write still knows that the CSV is ours.
        for csv in found.csvs:
            outline.edits += Edit.if_needed(csv, {"metadata": {"labels": {INSTALLED_LABEL: request.name}}})
    outline.edits += _deletions(found.subscription, *found.csvs)
    return outline


def outline_tidying(request: Request, found: Found) -> Outline:
    """The OperatorGroup and the namespace, where they were made for this operator and serve no other."""
    own = [obj for obj in (*found.groups, found.namespace_object) if is_marked(obj, request.name)]
    unparking = _unparking(found) if found.parked else []
    if own and found.neighbours:
        others = listing(map(name_of, found.neighbours))
        return Outline(unparking, notes=[f"The namespace {found.namespace} stays, for the Subscription {others}."])
    return Outline([edit for edit in unparking if edit.obj not in own] + _deletions(*own))


def too_many_groups(found: Found) -> ClusterError:
    return ClusterError(
        f"The namespace {found.namespace} has {len(found.groups)} OperatorGroups, "
        f"{listing(map(name_of, found.groups))}, and OLM installs nothing unless there is exactly one",
        "Delete all but one of them.",
    )


def _subscribe(request: Request, found: Found, read_offer: ReadOffer) -> Installing:
    if found.csvs and not (found.parked or request.reinstall):
        name = name_of(found.csvs[0])
        raise ClusterError(
            f"The ClusterServiceVersion {name} in {found.namespace} has no Subscription, "
            "and OLM cannot resolve a new one beside it",
            f"Delete it (oc delete csv {name} -n {found.namespace}), or replace it with reinstall: true.",
        )
    subscription = _requested(request, found.parked or _new_subscription(request, found.namespace))
    outline, channel = _resolve(subscription["spec"], read_offer)
    subscription["spec"]["channel"] = channel.name
    for csv in found.csvs:
        _refuse_downgrade(csv, outline)
    outline.clearing = _deletions(*found.csvs)
    outline.edits = [*_groundwork(request, found, channel), Edit("create", subscription)]
    if found.parked:
        outline.edits += _unparking(found)
    return outline


def _amend_unresolved(request: Request, found: Found, subscription: Obj, read_offer: ReadOffer) -> Installing:
    spec = _requested(request, subscription)["spec"]
    outline, channel = _resolve(spec, read_offer)
    outline.edits = _groundwork(request, found, channel)
    outline.edits += Edit.if_needed(subscription, {"spec": {"startingCSV": None, **spec}})
    if found.parked:
        outline.edits += _unparking(found)
    return outline


def _amend_installed(request: Request, found: Found, subscription: Obj, csv: Obj, read_offer: ReadOffer) -> Installing:
    current, wanted = subscription["spec"], _requested(request, subscription)["spec"]
    outline = Installing(channel=current.get("channel", ""), csv=name_of(csv), version=version_of(csv))
    patch = {"installPlanApproval": request.approval} if request.approval else {}
    other_catalog = any(wanted[key] != current[key] for key in ("source", "sourceNamespace"))
    other_channel = wanted.get("channel") != current.get("channel")
    if other_channel or request.reinstall:
        catalog = wanted if request.reinstall else current
        offer = read_offer(catalog["source"], catalog["sourceNamespace"])
        channel = choose_channel(offer, request.name, wanted.get("channel"), request.starting_csv)
        stranded = name_of(csv) not in channel.versions
        if request.reinstall and (stranded or other_catalog):
            return _reinstall(request, found, subscription, read_offer)
        if stranded and request.name == RHBOK:
            raise BadInput(
                f"{name_of(csv)} is installed from {outline.channel}, and OLM has no upgrade from there "
                f"to the channel {channel.name}",
                "Run the playbook gpuops.kueue.upgrade, or leave the channel out.",
            )
        if other_channel:
            patch["channel"] = outline.channel = channel.name
            if wanted.get("installPlanApproval") != "Manual" and channel.head != outline.csv:
                outline.csv, outline.version, outline.moves = channel.head, channel.version_of(channel.head), True
                _refuse_downgrade(csv, outline)
    if other_catalog:
        outline.warnings.append(
            f"{request.name} is installed from the catalog {current['source']}, which only reinstall: true changes."
        )
    if not found.groups:
        offer = read_offer(current["source"], current["sourceNamespace"])
        outline.edits += _groundwork(request, found, choose_channel(offer, request.name, outline.channel, None))
    outline.edits += Edit.if_needed(subscription, {"spec": patch})
    if found.parked:
        outline.edits += _unparking(found)
    if request.namespace not in (None, found.namespace):
        outline.notes.append(f"{request.name} is already installed in {found.namespace}, and is used there.")
    return outline


def _reinstall(request: Request, found: Found, old: Obj, read_offer: ReadOffer) -> Installing:
    if not found.groups:
        raise ClusterError(f"The namespace {found.namespace} has no OperatorGroup", "Run without reinstall first.")
    metadata = {"name": name_of(old), "namespace": found.namespace}
    labels = {key: value for key, value in labels_of(old).items() if not key.startswith(f"{OLM_GROUP}/")}
    annotations = {key: value for key, value in annotations_of(old).items() if "last-applied" not in key}
    kept = {
        "apiVersion": old["apiVersion"],
        "kind": old["kind"],
        "metadata": {**metadata, "labels": labels, "annotations": annotations},
        "spec": {key: value for key, value in old["spec"].items() if key != "startingCSV"},
    }
    parked = _requested(request, kept)
    outline = _subscribe(request, replace(found, subscription=None, parked=parked), read_offer)
    parking = {"metadata": {"annotations": {PARKED_ANNOTATION: json.dumps(parked, sort_keys=True)}}}
    outline.clearing[:0] = [*Edit.if_needed(found.groups[0], parking), Edit("delete", old)]
    return outline


def _new_subscription(request: Request, namespace: str) -> Obj:
    return {
        "apiVersion": f"{OLM_GROUP}/v1alpha1",
        "kind": "Subscription",
        "metadata": {"name": request.name, "namespace": namespace, "labels": {INSTALLED_LABEL: request.name}},
        "spec": {
            "name": request.name,
            "source": DEFAULT_SOURCE,
            "sourceNamespace": DEFAULT_SOURCE_NAMESPACE,
            "installPlanApproval": "Automatic",
        },
    }


def _requested(request: Request, subscription: Obj) -> Obj:
    spec = dict(subscription["spec"])
    if request.channel not in (None, spec.get("channel")):
        spec.pop("startingCSV", None)  # it belongs to the old channel
    asked = {
        "channel": request.channel,
        "startingCSV": request.starting_csv,
        "installPlanApproval": request.approval,
        "source": request.source,
        "sourceNamespace": request.source_namespace,
    }
    return {**subscription, "spec": spec | {key: value for key, value in asked.items() if value}}


def _resolve(spec: Obj, read_offer: ReadOffer) -> tuple[Installing, Channel]:
    start = spec.get("startingCSV")
    offer = read_offer(spec["source"], spec["sourceNamespace"])
    channel = choose_channel(offer, spec["name"], spec.get("channel"), start)
    csv = start if start and spec.get("installPlanApproval") == "Manual" else channel.head
    outline = Installing(channel=channel.name, csv=csv, version=channel.version_of(csv), moves=True)
    if start and start != csv:
        outline.warnings.append(f"OLM goes on from {start} to {csv}. To stay there, set the approval to Manual.")
    return outline, channel


def _groundwork(request: Request, found: Found, channel: Channel) -> list[Edit]:
    mark = {INSTALLED_LABEL: request.name}
    edits = []
    if found.namespace_object is None:
        if not re.fullmatch(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?", found.namespace):
            raise BadInput(f"{found.namespace!r} cannot name a namespace", "Use lower-case letters, digits and '-'.")
        metadata: Obj = {"name": found.namespace, "labels": request.namespace_labels | mark}
        edits.append(Edit("create", {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}))
    if found.groups:
        _check_install_mode(request, found.groups[0], channel)
        return edits
    mode = request.package.install_mode
    if channel.install_modes and mode not in channel.install_modes:
        mode = "OwnNamespace" if mode == "AllNamespaces" else "AllNamespaces"
    group = {
        "apiVersion": f"{OLM_GROUP}/v1",
        "kind": "OperatorGroup",
        "metadata": {"name": found.namespace, "namespace": found.namespace, "labels": mark},
        "spec": {"targetNamespaces": [found.namespace]} if mode == "OwnNamespace" else {},
    }
    _check_install_mode(request, group, channel)
    return [*edits, Edit("create", group)]


def _check_install_mode(request: Request, group: Obj, channel: Channel) -> None:
    namespace, targets = group["metadata"]["namespace"], dig(group, "spec", "targetNamespaces")
    if not targets and dig(group, "spec", "selector"):
        targets = dig(group, "status", "namespaces")
    if not targets or targets == [""]:
        mode = "AllNamespaces"
    elif len(targets) > 1:
        mode = "MultiNamespace"
    else:
        mode = "OwnNamespace" if targets == [namespace] else "SingleNamespace"
    if channel.install_modes and mode not in channel.install_modes:
        raise ClusterError(
            f"The OperatorGroup {name_of(group)} in {namespace} has the install mode {mode}, "
            f"and {request.name} supports only {listing(channel.install_modes)}",
            "Correct its targetNamespaces (none means AllNamespaces), or install in another namespace.",
        )


def _refuse_downgrade(csv: Obj, outline: Installing) -> None:
    if outline.version and as_numbers(outline.version) < as_numbers(version_of(csv)):
        raise BadInput(
            f"{outline.csv} is older than the installed {name_of(csv)}, and an operator cannot be downgraded",
            "Choose a newer channel, or uninstall first.",
        )


def _unparking(found: Found) -> list[Edit]:
    patch = {"metadata": {"annotations": {PARKED_ANNOTATION: None}}}
    return [edit for group in found.groups for edit in Edit.if_needed(group, patch)]


def _deletions(*objects: Obj | None) -> list[Edit]:
    return [Edit("delete", obj) for obj in objects if obj and not is_terminating(obj)]
