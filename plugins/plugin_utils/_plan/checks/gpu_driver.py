"""Taints that keep the GPU driver, or the device plugin, off a GPU node."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ....module_utils._k8s.capacity import is_accelerator
from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.kinds import Obj, Ref, dig, owners_of, ref_of
from ....module_utils._k8s.node import Node
from ....module_utils._k8s.selectors import Toleration, untolerated
from ....module_utils._k8s.wording import listing
from ....module_utils._kueue.pod_sets import pod_set_of
from ....module_utils._kueue.workload import PodSet
from ....module_utils._snapshot.trimming import is_gpu_stack
from ..._scheduler.requests import selects_labels
from ..world import Transition, World

_NVIDIA_NODE = ("nvidia.com/gpu.present", "true")
_NVIDIA_TOLERATION = Toleration("nvidia.com/gpu", "Exists", "", "NoSchedule")
_NVIDIA_DEFAULT = PodSet("operator", 1, (), node_selector=(_NVIDIA_NODE,), tolerations=(_NVIDIA_TOLERATION,))
_GPU_LABELS = (_NVIDIA_NODE[0], "feature.node.kubernetes.io/pci-10de.present", "feature.node.kubernetes.io/amd-gpu")


def shut_out_drivers(world: World) -> Iterator[Finding]:
    nodes = [node for node in world.hardware.nodes.values() if node.taints and _has_gpus(node)]
    for agent, pods in _agents(world) if nodes else ():
        field = ", in spec.daemonsets.tolerations beside nvidia.com/gpu," if agent.startswith("ClusterPolicy/") else ""
        yield from _shut_out(agent, pods, nodes, f"Add the toleration to {agent}{field} before tainting.")


def taints_before_the_driver(transition: Transition) -> Iterator[Finding]:
    """With no GPU operator to be seen, a new taint is judged by what NVIDIA's tolerates out of the box."""
    after, was = transition.after, transition.before.hardware.nodes
    if after.snapshot.of("Node") is transition.before.snapshot.of("Node") or any(_agents(after)):
        return
    gains = (
        replace(node, taints=tuple(set(node.taints) - set(was[name].taints)))
        for name, node in after.hardware.nodes.items()
        if name in was
    )
    remedy = "Make sure that the GPU driver's DaemonSets tolerate the taint."
    title = "No ClusterPolicy or GPU driver was found. As it comes, NVIDIA's GPU operator"
    yield from _shut_out("ClusterPolicy/default", _NVIDIA_DEFAULT, list(gains), remedy, title)


def is_judged_as_driver(world: World, daemon_set: str) -> bool:
    found = world.snapshot.get(Ref(*daemon_set.split("/")))
    return bool(found and is_gpu_stack(found))


def tolerations_from_policy(world: World, daemon_set: str) -> list[Toleration]:
    """Those that the GPU operator gives its next pods. None unless a ClusterPolicy owns it."""
    owners = owners_of(world.snapshot.get(Ref(*daemon_set.split("/"))))
    policies = (
        world.snapshot.get(Ref("ClusterPolicy", "", owner.get("name", "")))
        for owner in owners
        if owner.get("kind") == "ClusterPolicy"
    )
    return [toleration for policy in policies if policy for toleration in tolerations_of(policy)]


def _shut_out(agent: str, pods: PodSet, nodes: list[Node], remedy: str, title: str = "") -> Iterator[Finding]:
    blocked = [
        (node.name, str(taint))
        for node in nodes
        if selects_labels(pods, node.labels)
        for taint in untolerated(node.taints, pods.tolerations)
    ]
    if blocked:
        names, taints = (sorted(set(column)) for column in zip(*blocked, strict=True))
        yield Finding(
            "taint-blocks-gpu-driver",
            "risk",
            agent,
            f"{title or agent} does not tolerate {listing(taints)}. A driver pod that runs already stays, unless the "
            f"effect is NoExecute, but a new or replaced one cannot land on {listing(names)}, which then offers no "
            "GPUs.",
            remedy,
            extent={" ".join(pair): 1 for pair in blocked},
        )


def _agents(world: World) -> Iterator[tuple[str, PodSet]]:
    """A ClusterPolicy speaks for the DaemonSets that it owns, since the operator brings them into line with it."""
    policies = list(world.objects("ClusterPolicy"))
    for policy in policies:
        yield str(ref_of(policy)), replace(_NVIDIA_DEFAULT, tolerations=tolerations_of(policy))
    for daemons in world.objects("DaemonSet"):
        if is_gpu_stack(daemons) and not (policies and _owned_by_policy(daemons)):
            yield str(ref_of(daemons)), pod_set_of("daemon", 1, dig(daemons, "spec", "template", "spec") or {})


def tolerations_of(policy: Obj) -> tuple[Toleration, ...]:
    stated = dig(policy, "spec", "daemonsets", "tolerations") or ()
    return tuple(map(Toleration.of, stated)) or (_NVIDIA_TOLERATION,)


def _owned_by_policy(daemons: Obj) -> bool:
    return any(owner.get("kind") == "ClusterPolicy" for owner in owners_of(daemons))


def _has_gpus(node: Node) -> bool:
    return any(map(is_accelerator, node.allocatable)) or any(node.labels.get(label) == "true" for label in _GPU_LABELS)
