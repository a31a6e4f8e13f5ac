"""Manifests that tests and the stand-in need again and again."""

from plugins.module_utils._k8s.kinds import MANAGED_LABEL

GPU_LABELS = {
    "nvidia.com/gpu": {
        "feature.node.kubernetes.io/pci-10de.present": "true",
        "nvidia.com/gpu.present": "true",
        "nvidia.com/gpu.product": "NVIDIA-A100-SXM4-80GB",
    },
    "amd.com/gpu": {"feature.node.kubernetes.io/amd-gpu": "true"},
}


def manifest(kind, name, namespace=None, *, labels=None, **fields):
    """Without an apiVersion, the sandbox's client writes it in the newest version that is served."""
    metadata = {"name": name, "namespace": namespace, "labels": labels}
    return {"kind": kind, "metadata": {key: value for key, value in metadata.items() if value}, **fields}


def namespace(name, managed=False):
    return manifest("Namespace", name, labels={MANAGED_LABEL: "true"} if managed else None, apiVersion="v1")


def node(name, cpu=32, memory="256Gi", gpus=0, resource="nvidia.com/gpu", labels=None, taints=(), ready=True):
    """A Node with no machine behind it."""
    offered = {"cpu": str(cpu), "memory": memory, "pods": "250", **({resource: str(gpus)} if gpus else {})}
    labels = {
        "kubernetes.io/hostname": name,
        "kubernetes.io/os": "linux",
        "node-role.kubernetes.io/worker": "",
        **(GPU_LABELS.get(resource, {}) if gpus else {}),
        **(labels or {}),
    }
    status = {"capacity": offered, "allocatable": offered, "conditions": [{"type": "Ready", "status": str(ready)}]}
    return manifest("Node", name, labels=labels, apiVersion="v1", spec={"taints": list(taints)}, status=status)


def deployment(name, namespace, image="example.com/stand-in", replicas=1, annotations=None, labels=None, **container):
    labels = labels or {"app.kubernetes.io/name": name}
    template = {
        "metadata": {"labels": labels, "annotations": annotations or {}},
        "spec": {"containers": [{"name": "manager", "image": image, **container}]},
    }
    spec = {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template}
    return manifest("Deployment", name, namespace, labels=labels, apiVersion="apps/v1", spec=spec)


def kueue_resource(frameworks=("BatchJob",), **config):
    spec = {"managementState": "Managed", "config": {"integrations": {"frameworks": list(frameworks)}, **config}}
    return manifest("Kueue", "cluster", apiVersion="kueue.openshift.io/v1", spec=spec)
