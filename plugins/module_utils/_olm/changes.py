"""The changes that install, reinstall or remove an operator, worked out from what was found."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from .._k8s.change import Change, ChangeSet, delete, edit
from .._k8s.errors import BadInput, ClusterError
from .._k8s.kinds import OLM_GROUP, Obj, annotations_of, dig, labels_of, name_of
from .._k8s.names import DNS_LABEL
from .._k8s.readiness import NotYet
from .._k8s.wording import listing
from .._kueue.releases import version_numbers
from .catalog import Channel, choose_channel
from .packages import (
    DEFAULT_SOURCE,
    DEFAULT_SOURCE_NAMESPACE,
    INSTALLED_LABEL,
    OPERAND_GROUP,
    RHBOK,
    SAVED_SUBSCRIPTION,
    OperatorState,
    Request,
    is_marked,
    version_of,
)

# The PackageManifest, given a catalog's name and namespace. It is read only when something is to be resolved.
ReadOffer = Callable[[str, str], Obj]


@dataclass
class InstallChanges(ChangeSet):
    clearing: list[Change] = field(default_factory=list)  # first, and the old CSVs must be gone before `changes`
    namespace: str = ""
    channel: str = ""
    csv: str = ""  # the one that runs in the end
    version: str = ""
    moves: bool = False  # whether OLM has yet to get to that CSV
    delay: NotYet | None = None  # why it is not ready, where that was not waited for


def install_changes(request: Request, state: OperatorState, read_offer: ReadOffer) -> InstallChanges:
    if not state.namespace:
        raise BadInput(f"No namespace is known for {request.name}", "Set namespace.")
    if len(state.groups) > 1:
        raise too_many_groups(state)
    if state.subscription is None:
        return _subscribe(request, state, read_offer)
    if state.installed_csv is None:
        return _amend_unresolved(request, state, state.subscription, read_offer)
    return _amend_installed(request, state, state.subscription, state.installed_csv, read_offer)


def removal_changes(request: Request, state: OperatorState) -> list[Change]:
    """The Subscription and CSV. OLM would install a deleted CSV again while its Subscription exists."""
    # Marked first, so that a run which breaks after the next write still knows that the CSV is ours.
    ours = state.csvs if is_marked(state.subscription, request.name) else []
    marks = [change for csv in ours for change in edit(csv, {"metadata": {"labels": {INSTALLED_LABEL: request.name}}})]
    return marks + delete(state.subscription, *state.csvs)


def tidying_changes(request: Request, state: OperatorState) -> ChangeSet:
    """The OperatorGroup and the namespace, where they were made for this operator and serve no other."""
    own = [obj for obj in (*state.groups, state.namespace_object) if is_marked(obj, request.name)]
    forgetting = _forget_saved(state)
    if own and state.neighbours:
        others = listing(map(name_of, state.neighbours))
        return ChangeSet(forgetting, notes=[f"The namespace {state.namespace} stays, for the Subscription {others}."])
    return ChangeSet([change for change in forgetting if change.before not in own] + delete(*own))


def operand_changes(request: Request, operand: Obj | None) -> list[Change]:
    """The resource that makes the operator start its operand, where it needs one."""
    if operand or not request.package.operand_kind:
        return []
    metadata = {"name": "cluster", "labels": {INSTALLED_LABEL: request.name}}
    head = {"apiVersion": f"{OPERAND_GROUP}/v1", "kind": request.package.operand_kind, "metadata": metadata}
    return [Change.create(head | {"spec": {"managementState": "Managed"}})]


def leftover_changes(leftovers: list[Obj]) -> list[Change]:
    """The cert-manager operator leaves its operand running when it is removed. One from Helm is someone else's."""
    deployments = (obj for obj in leftovers if obj["kind"] == "Deployment")
    from_helm = any(labels_of(each).get("app.kubernetes.io/managed-by") == "Helm" for each in deployments)
    return [] if from_helm else delete(*leftovers)


def too_many_groups(state: OperatorState) -> ClusterError:
    return ClusterError(
        f"The namespace {state.namespace} has {len(state.groups)} OperatorGroups, "
        f"{listing(map(name_of, state.groups))}, and OLM installs nothing unless there is exactly one",
        "Delete all but one of them.",
    )


def _subscribe(request: Request, state: OperatorState, read_offer: ReadOffer) -> InstallChanges:
    if state.csvs and not (state.saved or request.reinstall):
        name = name_of(state.csvs[0])
        raise ClusterError(
            f"The ClusterServiceVersion {name} in {state.namespace} has no Subscription, "
            "and OLM cannot resolve a new one beside it",
            f"Delete it (oc delete csv {name} -n {state.namespace}), or replace it with reinstall: true.",
        )
    subscription = _requested(request, state.saved or _new_subscription(request, state.namespace))
    planned, channel = _resolve(subscription["spec"], read_offer)
    subscription["spec"]["channel"] = channel.name
    for csv in state.csvs:
        _refuse_downgrade(csv, planned)
    planned.clearing = delete(*state.csvs)
    planned.changes = [*_groundwork(request, state, channel), Change.create(subscription), *_forget_saved(state)]
    return planned


def _amend_unresolved(
    request: Request, state: OperatorState, subscription: Obj, read_offer: ReadOffer
) -> InstallChanges:
    spec = _requested(request, subscription)["spec"]
    planned, channel = _resolve(spec, read_offer)
    planned.changes = _groundwork(request, state, channel)
    planned.changes += edit(subscription, {"spec": {"startingCSV": None, **spec}})
    planned.changes += _forget_saved(state)
    return planned


def _amend_installed(
    request: Request, state: OperatorState, subscription: Obj, csv: Obj, read_offer: ReadOffer
) -> InstallChanges:
    current, wanted = subscription["spec"], _requested(request, subscription)["spec"]
    planned = InstallChanges(channel=current.get("channel", ""), csv=name_of(csv), version=version_of(csv))
    patch = {"installPlanApproval": request.approval} if request.approval else {}
    other_catalog = any(wanted[key] != current[key] for key in ("source", "sourceNamespace"))
    other_channel = wanted.get("channel") != current.get("channel")
    if other_channel or request.reinstall:
        catalog = wanted if request.reinstall else current
        offer = read_offer(catalog["source"], catalog["sourceNamespace"])
        channel = choose_channel(offer, request.name, wanted.get("channel"), request.starting_csv)
        stranded = name_of(csv) not in channel.versions
        if request.reinstall and (stranded or other_catalog):
            return _reinstall(request, state, subscription, read_offer)
        if stranded and request.name == RHBOK:
            raise BadInput(
                f"{name_of(csv)} is installed from {planned.channel}, and OLM has no upgrade from there "
                f"to the channel {channel.name}",
                "Run the playbook gpuops.kueue.upgrade, or leave the channel out.",
            )
        if other_channel:
            patch["channel"] = planned.channel = channel.name
            if wanted.get("installPlanApproval") != "Manual" and channel.head != planned.csv:
                planned.csv, planned.version, planned.moves = channel.head, channel.version_of(channel.head), True
                _refuse_downgrade(csv, planned)
    if other_catalog:
        planned.warnings.append(
            f"{request.name} is installed from the catalog {current['source']}, which only reinstall: true changes."
        )
    if not state.groups:
        offer = read_offer(current["source"], current["sourceNamespace"])
        planned.changes += _groundwork(request, state, choose_channel(offer, request.name, planned.channel, None))
    planned.changes += edit(subscription, {"spec": patch})
    planned.changes += _forget_saved(state)
    if request.namespace not in (None, state.namespace):
        planned.notes.append(f"{request.name} is already installed in {state.namespace}, and is used there.")
    return planned


def _reinstall(request: Request, state: OperatorState, old: Obj, read_offer: ReadOffer) -> InstallChanges:
    if not state.groups:
        raise ClusterError(f"The namespace {state.namespace} has no OperatorGroup", "Run without reinstall first.")
    metadata = {"name": name_of(old), "namespace": state.namespace}
    labels = {key: value for key, value in labels_of(old).items() if not key.startswith(f"{OLM_GROUP}/")}
    annotations = {key: value for key, value in annotations_of(old).items() if "last-applied" not in key}
    template = {
        "apiVersion": old["apiVersion"],
        "kind": old["kind"],
        "metadata": {**metadata, "labels": labels, "annotations": annotations},
        "spec": {key: value for key, value in old["spec"].items() if key != "startingCSV"},
    }
    saved = _requested(request, template)
    planned = _subscribe(request, replace(state, subscription=None, saved=saved), read_offer)
    saving = {"metadata": {"annotations": {SAVED_SUBSCRIPTION: json.dumps(saved, sort_keys=True)}}}
    planned.clearing[:0] = [*edit(state.groups[0], saving), *delete(old)]
    return planned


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


def _resolve(spec: Obj, read_offer: ReadOffer) -> tuple[InstallChanges, Channel]:
    start = spec.get("startingCSV")
    offer = read_offer(spec["source"], spec["sourceNamespace"])
    channel = choose_channel(offer, spec["name"], spec.get("channel"), start)
    csv = start if start and spec.get("installPlanApproval") == "Manual" else channel.head
    planned = InstallChanges(channel=channel.name, csv=csv, version=channel.version_of(csv), moves=True)
    if start and start != csv:
        planned.warnings.append(f"OLM goes on from {start} to {csv}. To stay there, set the approval to Manual.")
    return planned, channel


def _groundwork(request: Request, state: OperatorState, channel: Channel) -> list[Change]:
    mark = {INSTALLED_LABEL: request.name}
    changes = []
    if state.namespace_object is None:
        if not DNS_LABEL.matches(state.namespace):
            raise BadInput(f"{state.namespace!r} cannot name a namespace", "Use lower-case letters, digits and '-'.")
        metadata: Obj = {"name": state.namespace, "labels": request.namespace_labels | mark}
        changes.append(Change.create({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}))
    if state.groups:
        _check_install_mode(request, state.groups[0], channel)
        return changes
    mode = request.package.install_mode
    if channel.install_modes and mode not in channel.install_modes:
        mode = "OwnNamespace" if mode == "AllNamespaces" else "AllNamespaces"
    group = {
        "apiVersion": f"{OLM_GROUP}/v1",
        "kind": "OperatorGroup",
        "metadata": {"name": state.namespace, "namespace": state.namespace, "labels": mark},
        "spec": {"targetNamespaces": [state.namespace]} if mode == "OwnNamespace" else {},
    }
    _check_install_mode(request, group, channel)
    return [*changes, Change.create(group)]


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


def _refuse_downgrade(csv: Obj, planned: InstallChanges) -> None:
    if planned.version and version_numbers(planned.version) < version_numbers(version_of(csv)):
        raise BadInput(
            f"{planned.csv} is older than the installed {name_of(csv)}, and an operator cannot be downgraded",
            "Choose a newer channel, or uninstall first.",
        )


def _forget_saved(state: OperatorState) -> list[Change]:
    patch = {"metadata": {"annotations": {SAVED_SUBSCRIPTION: None}}}
    return [change for group in state.groups for change in edit(group, patch)] if state.saved else []
