"""Manifests in the newest API version, as a user would write them."""

from plugins.module_utils._k8s.kinds import KUEUE_GROUP
from tests.sandbox.objects import manifest, namespace

LOCAL_QUEUE = "main"


def kueue_object(kind, name, namespace=None, **spec):
    return manifest(kind, name, namespace, apiVersion=f"{KUEUE_GROUP}/v1beta2", spec=spec)


def resource_group(quotas):
    """`quotas` maps each flavor to its resources, and each of those to the fields of its quota."""
    flavors = [
        {"name": flavor, "resources": [{"name": name, **fields} for name, fields in resources.items()]}
        for flavor, resources in quotas.items()
    ]
    return {"coveredResources": list(next(iter(quotas.values()))), "flavors": flavors}


def team(name, **spec):
    """A namespace, a ClusterQueue of the same name for it alone, and the LocalQueue that joins them."""
    selector = {"matchLabels": {"kubernetes.io/metadata.name": name}}
    return [
        namespace(name, managed=True),
        kueue_object("ClusterQueue", name, namespaceSelector=selector, **spec),
        kueue_object("LocalQueue", LOCAL_QUEUE, name, clusterQueue=name),
    ]


def pod_set(requests, count=1, name="main", **pod_spec):
    container = {"name": "main", "resources": {"requests": {key: str(value) for key, value in requests.items()}}}
    return {"name": name, "count": count, "template": {"spec": {"containers": [container], **pod_spec}}}


def workload(name, namespace, pod_sets, priority=0):
    return kueue_object("Workload", name, namespace, queueName=LOCAL_QUEUE, priority=priority, podSets=pod_sets)
