"""Which nodes a flavor selects, and what they can allocate."""

from __future__ import annotations

from collections.abc import Iterable

from .kinds import Obj, dig, labels_of
from .quantity import amount_of

HOSTNAME_LABEL = "kubernetes.io/hostname"
GPU_RESOURCES = ("nvidia.com/gpu", "amd.com/gpu")
# Kubernetes and its autoscaler put these on a node while it starts, ails or drains.
PASSING_TAINTS = ("node.kubernetes.io/", "node.cloudprovider.kubernetes.io/", "ToBeDeletedByClusterAutoscaler")


def is_accelerator(resource: str) -> bool:
    return resource.startswith(("nvidia.com/gpu", "nvidia.com/mig-", "amd.com/"))


def is_any_accelerator(resource: str) -> bool:
    """Also those of other vendors, which no report counts as GPUs."""
    others = "google.com/tpu", "habana.ai/", "aws.amazon.com/neuron", "gpu.intel.com/"
    return is_accelerator(resource) or resource.startswith(others)


def nodes_of(flavor: Obj, nodes: Iterable[Obj]) -> list[Obj]:
    """The nodes that carry all of a ResourceFlavor's labels, cordoned and unready ones included."""
    wanted = (dig(flavor, "spec", "nodeLabels") or {}).items()
    return [node for node in nodes if wanted <= labels_of(node).items()]


def allocatable(nodes: Iterable[Obj], resource: str) -> int:
    """The nodes' total, in the integers of quantity.amount_of."""
    return sum(amount_of(resource, dig(node, "status", "allocatable", resource) or 0) for node in nodes)
