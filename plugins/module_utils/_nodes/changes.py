"""The changes that bring GPU nodes to what is asked, in an order that never cuts a node off from its driver."""

from __future__ import annotations

import json
from dataclasses import dataclass, field

from .._k8s.change import Change, ChangeSet, edit
from .._k8s.errors import ClusterError
from .._k8s.kinds import Obj, dig, name_of
from .._k8s.merge_patch import merged
from .._k8s.selectors import BLOCKING_EFFECTS, Taint, untolerated
from .._k8s.wording import listing, option_text
from .pools import Needs, Pool, advice, pool_of_machine_set, pool_of_node
from .selection import (
    AMD,
    Selection,
    Target,
    is_control_plane,
    machine_sets_of,
    machines_of,
    select_machine_sets,
    select_nodes,
)
from .taints import NVIDIA_TAINT, DesiredTaints, tolerations_for
from .time_slicing import CONFIG_LABEL, Slicing, plan_slicing

_MOST_NODES = 2_000  # AAP drops a result above 700,000 bytes


@dataclass(frozen=True)
class DesiredNodes:
    selection: Selection = field(default_factory=Selection)
    taints: DesiredTaints = field(default_factory=DesiredTaints)
    update_machine_sets: bool = True
    allow_eviction: bool = False
    time_slicing_replicas: int | None = None


@dataclass(frozen=True)
class NodesState:
    nodes: list[Obj]
    machines: list[Obj] = field(default_factory=list)
    machine_sets: list[Obj] = field(default_factory=list)
    policy: Obj | None = None
    plugin_config_map: Obj | None = None
    managed_by_red_hat: bool = False  # ROSA classic or OpenShift Dedicated


@dataclass
class NodeChanges(ChangeSet):
    nodes: list[Target] = field(default_factory=list)
    slices: dict[str, Obj] = field(default_factory=dict)
    machine_pools: set[Pool] = field(default_factory=set)

    def as_result(self) -> Obj:
        names = [name_of(node.obj) for node in self.nodes[:_MOST_NODES]]
        return {"nodes": names, "node_count": len(self.nodes), "upcoming": self.upcoming(), "notes": self.notes}

    def upcoming(self) -> list[Obj]:
        """Merge patches that show a plan the nodes and the ClusterPolicy as they will be."""
        edited = [
            (change.obj, change.patch) for change in self.changes if change.obj["kind"] in ("Node", "ClusterPolicy")
        ]
        sliced = [(node.obj, self.slices[name_of(node.obj)]) for node in self.nodes if name_of(node.obj) in self.slices]
        patches: dict[tuple[str, str], Obj] = {}
        for obj, patch in (*edited, *sliced):
            key = obj["kind"], name_of(obj)
            identity = {"apiVersion": obj["apiVersion"], "kind": obj["kind"], "metadata": {"name": name_of(obj)}}
            patches[key] = merged(patches.get(key, identity), patch)
        return _folded(list(patches.values()))


def _folded(patches: list[Obj]) -> list[Obj]:
    """Patches that differ only in their name become one with `names`, so that thousands of nodes fit in a result."""
    alike: dict[str, list[Obj]] = {}
    for patch in patches:
        alike.setdefault(json.dumps(merged(patch, {"metadata": {"name": ""}}), sort_keys=True), []).append(patch)
    return [{**same[0], "names": list(map(name_of, same))} if len(same) > 1 else same[0] for same in alike.values()]


def node_changes(desired: DesiredNodes, state: NodesState) -> NodeChanges:
    nodes = select_nodes(state.nodes, desired.selection)
    planned = NodeChanges(nodes=nodes)
    behind: list[Target] = []
    if desired.update_machine_sets:
        behind, planned.notes = select_machine_sets(state.machine_sets, state.machines, nodes, desired.selection)
    named = desired.selection.machine_sets
    machine_sets = [each for each in behind if name_of(each.obj) in named or not pool_of_machine_set(each.obj)]
    if not nodes:
        planned.notes.insert(0, "No GPU node was found." if desired.selection.by_vendor else "No node is selected.")

    slicing = Slicing()
    if desired.time_slicing_replicas and state.policy:
        sliced = [node.obj for node in nodes if node.vendor != AMD]
        everywhere = desired.selection.by_vendor
        slicing = plan_slicing(desired.time_slicing_replicas, state.policy, state.plugin_config_map, sliced, everywhere)

    planned.changes = [
        *slicing.config_map,
        *_policy_changes(desired, state.policy, [*nodes, *machine_sets], slicing, planned),
        *(change for target in machine_sets for change in _changes(desired, target, slicing)),
        # A Machine puts its taints back on its node, so it has to lose them first.
        *(change for each in machines_of(nodes, state.machines) for change in _machine_changes(desired, each)),
        *(change for target in nodes for change in _changes(desired, target, slicing)),
    ]
    planned.slices = slicing.outcomes
    planned.notes += slicing.notes + _default_notes(desired, nodes)
    _guard_running_pods(desired, nodes, state, planned)
    _mind_machine_pools(desired, behind, state, slicing, planned)
    if desired.update_machine_sets:
        _mind_node_pools(desired, state, slicing, planned)
    return planned


def _default_taint(desired: DesiredNodes, target: Target) -> Taint | None:
    """AMD's operator tolerates no taint by default. A node that was picked out and shows no vendor is NVIDIA's."""
    spared = desired.selection.by_vendor and is_control_plane(target.obj)
    return None if target.vendor == AMD or spared else NVIDIA_TAINT


def _taints_before(obj: Obj) -> list[Obj]:
    spec = dig(obj, "spec", "template", "spec") if obj["kind"] == "MachineSet" else obj.get("spec")
    return dig(spec, "taints") or []


def _taints_after(desired: DesiredNodes, target: Target) -> list[Obj]:
    return desired.taints.applied_to(_taints_before(target.obj), _default_taint(desired, target))


def _gained(desired: DesiredNodes, target: Target) -> set[Taint]:
    return set(map(Taint.of, _taints_after(desired, target))) - set(map(Taint.of, _taints_before(target.obj)))


def _slicing_label(target: Target, slicing: Slicing) -> str | None:
    return None if target.vendor == AMD else slicing.label


def _changes(desired: DesiredNodes, target: Target, slicing: Slicing) -> list[Change]:
    after = _taints_after(desired, target)
    taints = {"taints": after} if after != _taints_before(target.obj) else {}
    label = _slicing_label(target, slicing)
    labels = {"metadata": {"labels": {CONFIG_LABEL: label}}} if label else {}
    if target.obj["kind"] == "MachineSet":
        return edit(target.obj, {"spec": {"template": {"spec": {**labels, **taints}}}})
    return edit(target.obj, {**labels, "spec": taints})


def _machine_changes(desired: DesiredNodes, machine: Obj) -> list[Change]:
    before = _taints_before(machine)
    after = [taint for taint in before if not desired.taints.removes(Taint.of(taint))]
    return edit(machine, {"spec": {"taints": after}}) if after != before else []


def _policy_changes(
    desired: DesiredNodes, policy: Obj | None, targets: list[Target], slicing: Slicing, planned: ChangeSet
) -> list[Change]:
    nvidia = [target for target in targets if target.vendor != AMD]
    gained = {taint for target in nvidia for taint in _gained(desired, target)}
    # A named taint that is already on the nodes needs its toleration just as much.
    needed = gained | set(desired.taints.add or () if nvidia else ())
    on_amd = {taint for target in targets if target.vendor == AMD for taint in _gained(desired, target)}
    if blocking := sorted(str(taint) for taint in on_amd if taint.effect in BLOCKING_EFFECTS):
        planned.warnings.append(
            f"AMD's GPU operator stays off nodes tainted {listing(blocking)}, and they then offer no GPUs, "
            "unless each component of its DeviceConfig tolerates that."
        )
    if policy is None:
        if tolerations_for(gained, []):
            planned.warnings.append(
                "There is no ClusterPolicy to add tolerations to. Until NVIDIA's driver and device plugin "
                f"tolerate {listing(sorted(map(str, gained)))}, the tainted nodes offer no GPUs."
            )
        return []
    spec: Obj = {"devicePlugin": {"config": slicing.policy_config}}
    if tolerations := tolerations_for(needed, dig(policy, "spec", "daemonsets", "tolerations") or []):
        spec["daemonsets"] = {"tolerations": tolerations}
        planned.warnings.append(
            "New tolerations make the GPU operator replace its pods. With automatic driver upgrades on, "
            "it moves GPU pods off one node after another while it does."
        )
        if dig(policy, "spec", "driver", "useNvidiaDriverCRD"):
            planned.warnings.append("The driver comes from NVIDIADriver resources: add the tolerations to those too.")
    return edit(policy, {"spec": spec})


def _needs(desired: DesiredNodes, target: Target, slicing: Slicing) -> Needs:
    default, label = _default_taint(desired, target), _slicing_label(target, slicing)
    before, after = map(Taint.of, _taints_before(target.obj)), map(Taint.of, _taints_after(desired, target))
    return Needs(
        taints=tuple(sorted(str(taint) for taint in after if desired.taints.asks_for(taint, default))),
        removed_taints=tuple(sorted(str(taint) for taint in before if desired.taints.removes(taint))),
        label=f"{CONFIG_LABEL}={label}" if label else "",
    )


def _mind_machine_pools(
    desired: DesiredNodes, behind: list[Target], state: NodesState, slicing: Slicing, planned: NodeChanges
) -> None:
    """A MachineSet shows what its Hive pool has, so one that is right already is not mentioned."""
    if state.managed_by_red_hat:  # there even a taint on one node of a pool is undone
        behind = [*behind, *machine_sets_of(planned.nodes, state.machines, state.machine_sets)]
    pools = [(pool, each) for each in behind if (pool := pool_of_machine_set(each.obj))]
    planned.machine_pools = {pool for pool, _machine_set in pools}
    lacking = [(pool, _needs(desired, each, slicing)) for pool, each in pools if _changes(desired, each, slicing)]
    planned.warnings += advice(lacking, state.managed_by_red_hat)


def _mind_node_pools(desired: DesiredNodes, state: NodesState, slicing: Slicing, planned: NodeChanges) -> None:
    """These pools cannot be read from here. A node that has to be changed shows that its pool differs."""
    selected = {name_of(node.obj) for node in planned.nodes}
    others = filter(None, (pool_of_node(node) for node in state.nodes if name_of(node) not in selected))
    # In a pool of like nodes, one that shows no GPU is only late to show it.
    partly = {pool for pool in others if desired.selection.names or desired.selection.labels or pool.mixes_hardware}
    pooled = [(pool, node) for node in planned.nodes if (pool := pool_of_node(node.obj))]
    changed = {pool for pool, node in pooled if _changes(desired, node, slicing)}
    whole = [(pool, _needs(desired, node, slicing)) for pool, node in pooled if pool not in partly]
    planned.warnings += advice((pool, needs) for pool, needs in whole if pool in changed)
    planned.notes += advice((pool, needs) for pool, needs in whole if pool not in changed)
    if split := sorted(f"the {pool.kind} {pool.name}" for pool in changed & partly):
        planned.notes.append(f"Only some nodes of {listing(split)} are selected. New nodes will not have this change.")


def _default_notes(desired: DesiredNodes, nodes: list[Target]) -> list[str]:
    if desired.taints.add is not None or desired.taints.remove:
        return []
    amd = [name_of(node.obj) for node in nodes if node.vendor == AMD]
    spared = [name_of(node.obj) for node in nodes if node.vendor != AMD and not _default_taint(desired, node)]
    notes = [f"AMD nodes have no default taint: {listing(amd)}."] if amd else []
    if spared:
        notes.append(f"Control plane nodes get the default taint only when selected by name: {listing(spared)}.")
    return notes


def _guard_running_pods(desired: DesiredNodes, nodes: list[Target], state: NodesState, planned: ChangeSet) -> None:
    evicting = [
        name_of(node.obj) for node in nodes if any(each.effect == "NoExecute" for each in _gained(desired, node))
    ]
    if evicting and not desired.allow_eviction:
        raise ClusterError(
            f"A NoExecute taint would evict every pod on {listing(evicting)} that does not tolerate it.",
            "Use the effect NoSchedule, which leaves running pods alone, or set "
            f"{option_text('allow_eviction', 'true', role='gpu_nodes')}.",
        )
    after = {name_of(node.obj): _taints_after(desired, node) for node in nodes}
    open_now = [node for node in state.nodes if _takes_any_pod(_taints_before(node))]
    if open_now and not any(_takes_any_pod(after.get(name_of(node), [])) for node in open_now):
        planned.warnings.append("Every node is now tainted, so a new pod without tolerations has nowhere to run.")


def _takes_any_pod(taints: list[Obj]) -> bool:
    return not untolerated(map(Taint.of, taints), ())
