"""The kinds of object that a plan deals with, how one is named, and the labels that matter."""

from __future__ import annotations

from typing import Any, NamedTuple

Obj = dict[str, Any]

KUEUE_GROUP = "kueue.x-k8s.io"
RBAC_GROUP = "rbac.authorization.k8s.io"
OLM_GROUP = "operators.coreos.com"
RED_HAT_GROUP = "kueue.openshift.io"  # of the Kueue resource

DEFAULT_LOCAL_QUEUE = "default"  # takes the jobs of its namespace that name no queue
OWNER_LABEL = "gpuops.kueue/owner"
MANAGED_LABEL = "kueue.openshift.io/managed"
QUEUE_LABEL = "kueue.x-k8s.io/queue-name"
IN_USE_FINALIZER = "kueue.x-k8s.io/resource-in-use"
PRIORITY_CLASS_LABEL = "kueue.x-k8s.io/priority-class"
POD_SET_LABEL = "kueue.x-k8s.io/podset"
GATED_BY_KUEUE = "kueue.x-k8s.io/managed"  # the label and the finalizer of a pod that is queued by itself
GATED_BY_PARENT = "kueue.x-k8s.io/pod-suspending-parent"  # the annotation of such a pod of a Deployment or set
NAMESPACE_NAME_LABEL = "kubernetes.io/metadata.name"
LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
BATCH_USER_ROLE = "kueue-batch-user-role"
BATCH_ROLES = (BATCH_USER_ROLE, "kueue-batch-admin-role")
# The name of the queues that OpenShift AI before 3.5 is made to create in place of its `default` ones.
PLACEHOLDER_QUEUE = "openshift-ai-unused"


class Kind(NamedTuple):
    group: str
    plural: str
    namespaced: bool


# What a plan may write. Each kind refers only to kinds above it, so this is the order of creation.
WRITTEN_KINDS = {
    "Namespace": Kind("", "namespaces", False),
    "WorkloadPriorityClass": Kind(KUEUE_GROUP, "workloadpriorityclasses", False),
    "Topology": Kind(KUEUE_GROUP, "topologies", False),
    "ResourceFlavor": Kind(KUEUE_GROUP, "resourceflavors", False),
    "ProvisioningRequestConfig": Kind(KUEUE_GROUP, "provisioningrequestconfigs", False),
    "MultiKueueCluster": Kind(KUEUE_GROUP, "multikueueclusters", False),
    "MultiKueueConfig": Kind(KUEUE_GROUP, "multikueueconfigs", False),
    "AdmissionCheck": Kind(KUEUE_GROUP, "admissionchecks", False),
    "Cohort": Kind(KUEUE_GROUP, "cohorts", False),
    "ClusterQueue": Kind(KUEUE_GROUP, "clusterqueues", False),
    "LocalQueue": Kind(KUEUE_GROUP, "localqueues", True),
    "RoleBinding": Kind(RBAC_GROUP, "rolebindings", True),
}
# What a plan only reads.
OBSERVED_KINDS = {
    "Workload": Kind(KUEUE_GROUP, "workloads", True),
    "Node": Kind("", "nodes", False),
    "PriorityClass": Kind("scheduling.k8s.io", "priorityclasses", False),
    "LimitRange": Kind("", "limitranges", True),
    "ResourceQuota": Kind("", "resourcequotas", True),
    "PersistentVolume": Kind("", "persistentvolumes", False),
    "RuntimeClass": Kind("node.k8s.io", "runtimeclasses", False),
    "ResourceClaimTemplate": Kind("resource.k8s.io", "resourceclaimtemplates", True),
    "DeviceClass": Kind("resource.k8s.io", "deviceclasses", False),
    "DaemonSet": Kind("apps", "daemonsets", True),
    "ClusterPolicy": Kind("nvidia.com", "clusterpolicies", False),
    "Kueue": Kind(RED_HAT_GROUP, "kueues", False),
    "ConfigMap": Kind("", "configmaps", True),
    "Deployment": Kind("apps", "deployments", True),
    "ClusterServiceVersion": Kind(OLM_GROUP, "clusterserviceversions", True),
    "DataScienceCluster": Kind("datasciencecluster.opendatahub.io", "datascienceclusters", False),
}
KNOWN_KINDS = WRITTEN_KINDS | OBSERVED_KINDS
# The groups of pods, of jobs, and of the runtimes and profiles that jobs name.
WORK_GROUPS = {
    "Pod": "",
    **dict.fromkeys(("Job", "CronJob"), "batch"),
    **dict.fromkeys(("Deployment", "StatefulSet"), "apps"),
    "LeaderWorkerSet": "leaderworkerset.x-k8s.io",
    "JobSet": "jobset.x-k8s.io",
    "AppWrapper": "workload.codeflare.dev",
    **dict.fromkeys(("RayCluster", "RayJob", "RayService"), "ray.io"),
    **dict.fromkeys(("JAXJob", "MPIJob", "PaddleJob", "PyTorchJob", "TFJob", "XGBoostJob"), "kubeflow.org"),
    **dict.fromkeys(("TrainJob", "TrainingRuntime", "ClusterTrainingRuntime"), "trainer.kubeflow.org"),
    "SparkApplication": "sparkoperator.k8s.io",
    **dict.fromkeys(("ServingRuntime", "ClusterServingRuntime"), "serving.kserve.io"),
    "HardwareProfile": "infrastructure.opendatahub.io",
}
# Most plans can do without these. A Deployment may be Kueue's controller, which every plan needs.
FOR_SOME_PLANS = frozenset(
    {"ResourceQuota", "PersistentVolume", "ResourceClaimTemplate", "DeviceClass", *WORK_GROUPS} - {"Deployment"}
)

# Others, by group and kind.
CRD = ("apiextensions.k8s.io", "CustomResourceDefinition")
MUTATING_WEBHOOKS = ("admissionregistration.k8s.io", "MutatingWebhookConfiguration")
WEBHOOKS = (MUTATING_WEBHOOKS, ("admissionregistration.k8s.io", "ValidatingWebhookConfiguration"))


class Ref(NamedTuple):
    kind: str
    namespace: str
    name: str

    def __str__(self) -> str:
        return "/".join(part for part in self if part)


def ref_of(obj: Obj) -> Ref:
    """Like the API server, this ignores a namespace on a kind that is known to have none."""
    kind, metadata = obj["kind"], obj["metadata"]
    known = WRITTEN_KINDS.get(kind)
    namespace = "" if known and not known.namespaced else metadata.get("namespace") or ""
    return Ref(kind, namespace, metadata["name"])


def group_and_kind(kind: str) -> tuple[str, str]:
    return WORK_GROUPS[kind] if kind in WORK_GROUPS else KNOWN_KINDS[kind].group, kind


def group_of(obj: Obj) -> str:
    return str(obj.get("apiVersion", "")).rpartition("/")[0]


def dig(obj: Any, *path: str) -> Any:
    """The value at a path of keys, or None where any of them is missing."""
    for key in path:
        if not isinstance(obj, dict):
            return None
        obj = obj.get(key)
    return obj


def pick(fields: Obj | None, *keys: str) -> Obj:
    return {key: fields[key] for key in keys if key in fields} if fields else {}


def name_of(obj: Obj) -> str:
    return str(obj["metadata"]["name"])


def labels_of(obj: Obj) -> dict[str, str]:
    return dig(obj, "metadata", "labels") or {}


def annotations_of(obj: Obj) -> dict[str, str]:
    return dig(obj, "metadata", "annotations") or {}


def condition_of(obj: Obj, condition_type: str) -> Obj | None:
    conditions: list[Obj] = dig(obj, "status", "conditions") or []
    return next((condition for condition in conditions if condition.get("type") == condition_type), None)


def is_true(condition: Obj | None) -> bool:
    return condition is not None and condition.get("status") == "True"


def owners_of(obj: Obj | None) -> list[Obj]:
    return dig(obj, "metadata", "ownerReferences") or []


def controlling_owner(obj: Obj) -> Obj | None:
    for owner in owners_of(obj):
        if owner.get("controller"):
            return owner
    return None


def is_terminating(obj: Obj) -> bool:
    return bool(dig(obj, "metadata", "deletionTimestamp"))


def awaits_admission(pod: Obj) -> bool:
    return {"name": f"{KUEUE_GROUP}/admission"} in (dig(pod, "spec", "schedulingGates") or ())


def names_queue_by_annotation(job: Obj) -> bool:
    """And not by the label, which is all that later releases read."""
    return bool(annotations_of(job).get(QUEUE_LABEL)) and not labels_of(job).get(QUEUE_LABEL)


def namespace_of(obj: Obj) -> str:
    return str(obj["metadata"]["namespace"])
