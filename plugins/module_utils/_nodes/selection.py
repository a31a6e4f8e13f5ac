"""Which nodes have GPUs, and which Machines and MachineSets stand behind them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from .._k8s.errors import BadInput
from .._k8s.kinds import Obj, annotations_of, dig, labels_of, name_of, owners_of
from .._k8s.quantity import value_of
from .._k8s.wording import did_you_mean, listing, option_text
from .pools import pool_of_machine_set

NVIDIA, AMD = "nvidia", "amd"

_VENDOR_LABELS = {
    NVIDIA: (
        "nvidia.com/gpu.present",
        "feature.node.kubernetes.io/pci-10de.present",
        "feature.node.kubernetes.io/pci-0300_10de.present",
        "feature.node.kubernetes.io/pci-0302_10de.present",
    ),
    AMD: ("feature.node.kubernetes.io/amd-gpu", "feature.node.kubernetes.io/amd-vgpu"),
}
_RESOURCE_PREFIXES = {
    NVIDIA: ("nvidia.com/gpu", "nvidia.com/mig-"),
    AMD: ("amd.com/gpu", "amd.com/spx_", "amd.com/dpx_", "amd.com/qpx_", "amd.com/cpx_"),
}


@dataclass(frozen=True)
class Selection:
    """At most one of names, labels and resource is set. With none, nodes are found by their vendor."""

    vendors: tuple[str, ...] = (NVIDIA, AMD)
    names: tuple[str, ...] = ()
    labels: Mapping[str, str] = field(default_factory=dict)
    resource: str = ""
    machine_sets: tuple[str, ...] = ()

    @property
    def by_vendor(self) -> bool:
        return not (self.names or self.labels or self.resource)


class Target(NamedTuple):
    """A Node or a MachineSet. The vendor is None while nothing on it shows one."""

    obj: Obj
    vendor: str | None


def vendor_of(node: Obj) -> str | None:
    for vendor, prefixes in _RESOURCE_PREFIXES.items():
        if any(resource.startswith(prefixes) for resource in _offered(node)):
            return vendor
    return _vendor_by_labels(labels_of(node))


def select_nodes(nodes: list[Obj], selection: Selection) -> list[Target]:
    _require_known("node", selection.names, nodes)
    return [Target(node, vendor_of(node)) for node in nodes if _is_selected(node, selection)]


def machines_of(nodes: list[Target], machines: list[Obj]) -> list[Obj]:
    names = {name_of(node.obj) for node in nodes}
    return [machine for machine in machines if _node_name(machine) in names]


def machine_sets_of(nodes: list[Target], machines: list[Obj], machine_sets: list[Obj]) -> list[Target]:
    """Those that have any of these nodes."""
    vendors = {name_of(node.obj): node.vendor for node in nodes}
    found = []
    for machine_set in machine_sets:
        if chosen := [member for member in _members(machine_set, machines) if member in vendors]:
            found.append(Target(machine_set, next(filter(None, map(vendors.get, chosen)), None)))
    return found


def select_machine_sets(
    machine_sets: list[Obj], machines: list[Obj], nodes: list[Target], selection: Selection
) -> tuple[list[Target], list[str]]:
    """The MachineSets whose next nodes would be selected, and notes on those that are left out."""
    _require_known("MachineSet", selection.machine_sets, machine_sets)
    vendors = {name_of(node.obj): node.vendor for node in nodes}
    targets, notes = [], []
    for machine_set in machine_sets:
        name = name_of(machine_set)
        members = _members(machine_set, machines)
        chosen = [member for member in members if member in vendors]
        labels = dig(machine_set, "spec", "template", "spec", "metadata", "labels") or {}
        vendor = next(filter(None, map(vendors.get, chosen)), None) or _vendor_by_labels(labels)
        if name in selection.machine_sets:
            targets.append(Target(machine_set, vendor))
        elif chosen and len(chosen) < len(members) and (selection.names or selection.labels):
            notes.append(f"MachineSet {name} is left as it is, because only some of its nodes are selected.")
        elif chosen or (not members and _is_selected({"metadata": {"name": "", "labels": labels}}, selection)):
            targets.append(Target(machine_set, vendor))
        elif not members and selection.by_vendor and not vendor and _announces_gpus(machine_set):
            pool = pool_of_machine_set(machine_set)
            remedy = (
                f"Set its taints on the {pool.kind} {pool.name}."
                if pool
                else f"Name it in {option_text('machine_sets', role='gpu_nodes')}."
            )
            notes.append(f"MachineSet {name} has GPUs, but no node that shows whose. {remedy}")
    return targets, notes


def is_control_plane(node: Obj) -> bool:
    return any(f"node-role.kubernetes.io/{role}" in labels_of(node) for role in ("control-plane", "master"))


def _is_selected(node: Obj, selection: Selection) -> bool:
    if selection.names:
        return name_of(node) in selection.names
    if selection.labels:
        return selection.labels.items() <= labels_of(node).items()
    if selection.resource:
        return selection.resource in _offered(node)
    return vendor_of(node) in selection.vendors


def _offered(node: Obj) -> set[str]:
    """Capacity counts too: allocatable drops to zero while the devices are unhealthy."""
    return {
        resource
        for amounts in ("capacity", "allocatable")
        for resource, amount in (dig(node, "status", amounts) or {}).items()
        if value_of(amount) > 0
    }


def _vendor_by_labels(labels: Mapping[str, str]) -> str | None:
    return next((vendor for vendor, keys in _VENDOR_LABELS.items() if "true" in map(labels.get, keys)), None)


def _announces_gpus(machine_set: Obj) -> bool:
    return annotations_of(machine_set).get("machine.openshift.io/GPU", "0") != "0"


def _node_name(machine: Obj) -> str:
    return dig(machine, "status", "nodeRef", "name") or ""


def _members(machine_set: Obj, machines: list[Obj]) -> list[str]:
    return [_node_name(each) for each in machines if _node_name(each) and _owns(machine_set, each)]


def _owns(machine_set: Obj, machine: Obj) -> bool:
    return dig(machine, "metadata", "namespace") == dig(machine_set, "metadata", "namespace") and any(
        owner.get("kind") == "MachineSet" and owner.get("name") == name_of(machine_set) for owner in owners_of(machine)
    )


def _require_known(kind: str, names: tuple[str, ...], objects: list[Obj]) -> None:
    known = set(map(name_of, objects))
    if missing := [name + did_you_mean(name, known) for name in names if name not in known]:
        raise BadInput(
            f"The cluster has no {kind} named {listing(missing)}.",
            f"Name only what exists: {listing(sorted(known)) or 'there is none'}.",
        )
