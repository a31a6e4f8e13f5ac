"""Time-slicing: the device plugin's configuration, and the slices that nodes will offer under it."""

from __future__ import annotations

import json
from dataclasses import dataclass, field

from .._k8s.change import Change, edit
from .._k8s.errors import ClusterError
from .._k8s.kinds import Obj, dig, labels_of, name_of
from .._k8s.quantity import value_of
from .._k8s.wording import listing, option_text

GPU = "nvidia.com/gpu"
CONFIG_LABEL = "nvidia.com/device-plugin.config"

# The replicas are part of the key: the plugin reloads when a node's key changes, not when the ConfigMap does.
_KEY_PREFIX = "time-slicing-"
_SHARED = "-SHARED"


@dataclass
class Slicing:
    config_map: list[Change] = field(default_factory=list)
    policy_config: Obj = field(default_factory=dict)  # what to merge into spec.devicePlugin.config
    label: str | None = None  # the value of CONFIG_LABEL, where only some nodes are sliced
    outcomes: dict[str, Obj] = field(default_factory=dict)  # by node, a merge patch of what it will report
    notes: list[str] = field(default_factory=list)


def config_map_place(policy: Obj | None) -> tuple[str, str]:
    """The namespace and name of the device plugin's ConfigMap."""
    namespace = dig(policy, "status", "namespace")
    if not namespace:
        raise ClusterError(
            "Time-slicing needs a running NVIDIA GPU operator, and "
            + ("its ClusterPolicy has no status yet." if policy else "the cluster has no ClusterPolicy."),
            "Install the GPU operator and wait for its ClusterPolicy, or leave "
            f"{option_text('time_slicing_replicas', role='gpu_nodes')} unset.",
        )
    return namespace, dig(policy, "spec", "devicePlugin", "config", "name") or "device-plugin-config"


def plan_slicing(replicas: int, policy: Obj, config_map: Obj | None, nodes: list[Obj], everywhere: bool) -> Slicing:
    """One replica turns slicing off. With `everywhere` it is the policy's default, else a label on these nodes."""
    key = f"{_KEY_PREFIX}{replicas}"
    default = dig(policy, "spec", "devicePlugin", "config", "default") or ""
    in_force = {name_of(node): labels_of(node).get(CONFIG_LABEL) or default for node in nodes}
    _refuse_foreign([default] if everywhere else list(in_force.values()))
    if replicas == 1 and not default and not any(in_force.values()):
        return Slicing()

    namespace, name = config_map_place(policy)
    slicing = Slicing(
        config_map=_config_map_changes(config_map, namespace, name, {key: _plugin_config(replicas)}),
        policy_config={"name": name, "default": key} if everywhere else {"name": name},
        label=None if everywhere else key,
    )
    labelled = [name_of(node) for node in nodes if everywhere and labels_of(node).get(CONFIG_LABEL, key) != key]
    if labelled:
        slicing.notes.append(f"The label {CONFIG_LABEL} keeps {listing(labelled)} on another configuration.")
    for node in nodes:
        if name_of(node) not in labelled and (outcome := _outcome(node, replicas)):
            slicing.outcomes[name_of(node)] = outcome
    return slicing


def offered_gpus(node: Obj, amounts: str = "allocatable") -> int:
    return int(value_of(dig(node, "status", amounts, GPU) or 0))


def _refuse_foreign(keys: list[str]) -> None:
    if foreign := sorted({key for key in keys if key and not key.startswith(_KEY_PREFIX)}):
        raise ClusterError(
            f"The device plugin already runs with the configuration {listing(foreign)}, whose settings would be lost.",
            "Set the replicas in that configuration and leave "
            f"{option_text('time_slicing_replicas', role='gpu_nodes')} unset, or first remove "
            f"spec.devicePlugin.config.default from the ClusterPolicy and the label {CONFIG_LABEL} from the nodes.",
        )


def _plugin_config(replicas: int) -> str:
    sharing = {"sharing": {"timeSlicing": {"resources": [{"name": GPU, "replicas": replicas}]}}}
    return json.dumps({"version": "v1", **(sharing if replicas > 1 else {})}, indent=2) + "\n"


def _config_map_changes(config_map: Obj | None, namespace: str, name: str, data: dict[str, str]) -> list[Change]:
    if config_map is None:
        metadata = {"name": name, "namespace": namespace}
        return [Change.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})]
    return edit(config_map, {"data": data})


def _outcome(node: Obj, replicas: int) -> Obj | None:
    labels = labels_of(node)
    slices = _whole_gpus(node) * replicas
    if not slices or slices in (offered_gpus(node), offered_gpus(node, "capacity")):
        return None
    new_labels = {
        "nvidia.com/gpu.replicas": str(replicas),
        "nvidia.com/gpu.sharing-strategy": "time-slicing" if replicas > 1 else "none",
    }
    # A flavor that selects the product by name loses its nodes to this suffix, so the plan has to see it.
    if product := labels.get("nvidia.com/gpu.product"):
        new_labels["nvidia.com/gpu.product"] = product.removesuffix(_SHARED) + (_SHARED if replicas > 1 else "")
    return {"metadata": {"labels": new_labels}, "status": {"allocatable": {GPU: str(slices)}}}


def _whole_gpus(node: Obj) -> int:
    labels = labels_of(node)
    offered = offered_gpus(node, "capacity") or offered_gpus(node)
    count, replicas = labels.get("nvidia.com/gpu.count", ""), labels.get("nvidia.com/gpu.replicas", "")
    # With mixed MIG some of the counted GPUs are offered under other names.
    if offered and count.isdecimal() and labels.get("nvidia.com/mig.strategy") != "mixed":
        return int(count)
    return offered // max(int(replicas) if replicas.isdecimal() else 1, 1)
