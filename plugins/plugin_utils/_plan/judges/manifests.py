"""The judge of each kind that manifests may hold and that a plan does not write."""

from __future__ import annotations

from ..checks import charges, gpu_driver, node_changes, placement
from .installation import COMPONENT
from .queues import MODEL
from .rows import CREATE, EVERY_FIELD, EVERY_KIND, Rows, by, each, harmless, not_judged, whole

_NOTES = each("metadata.", "labels.* annotations.*", harmless("Neither Kueue nor the scheduler reads them."))
_NODE = by(node_changes.harm_to_pods, placement.work_that_loses_its_nodes, gpu_driver.shut_out_drivers)
_PODS = not_judged("changes what pods are charged, or which pods can be made and scheduled")

MANIFESTS: dict[str, Rows] = {
    "Node": {
        CREATE: harmless("A new node only adds room."),
        "spec.taints": _NODE,
        "metadata.labels.*": _NODE,
        "metadata.labels.nvidia.com/*": not_judged("may make the GPU operator set the node up anew"),
        "spec.unschedulable": _NODE,
        **each("spec.", "podCIDR podCIDRs providerID", harmless("It cannot be changed.")),
    },
    "PriorityClass": {
        **_NOTES,
        "description": harmless("It is only shown to people."),
        **each("", "value preemptionPolicy globalDefault", not_judged("bears on which pods the scheduler preempts")),
    },
    **{kind: {**_NOTES, EVERY_FIELD: _PODS} for kind in ("LimitRange", "ResourceQuota", "RuntimeClass")},
    "ResourceClaimTemplate": {**_NOTES, CREATE: MODEL, "spec.*": harmless("It cannot be changed.")},
    "DeviceClass": {
        **_NOTES,
        **dict.fromkeys((CREATE, "spec.extendedResourceName"), by(*MODEL.checks, charges.undercharged_work)),
        EVERY_FIELD: not_judged("changes which devices the pods that replace running ones can get"),
    },
    "PersistentVolume": whole(harmless("A volume that is in use keeps its claim and its nodes.")),
    "DaemonSet": {**_NOTES, EVERY_FIELD: not_judged("runs pods on the nodes, which may be the GPU driver's")},
    "ClusterPolicy": {**_NOTES, EVERY_FIELD: not_judged("may restart the GPU driver, or change what the nodes offer")},
    "DataScienceCluster": {
        EVERY_FIELD: harmless("Only its Kueue component bears on queues."),
        **dict.fromkeys(COMPONENT, not_judged("decides whether OpenShift AI queues its jobs, and makes queues")),
    },
}

_UNREAD = whole(harmless("Neither Kueue nor the scheduler reads it."))
_TEMPLATE = whole(harmless("A job takes its values when it is made."))
_RUNTIME = {CREATE: harmless("No job runs on it yet."), EVERY_FIELD: not_judged("may restart the jobs that name it")}
# By API group and kind.
OTHER_MANIFESTS: dict[tuple[str, str], Rows] = {
    **{
        ("", kind): _UNREAD
        for kind in [
            "ConfigMap",
            "Secret",
            "Service",
            "Endpoints",
            "ServiceAccount",
            "PersistentVolumeClaim",
        ]
    },
    **{
        (group, EVERY_KIND): _UNREAD
        for group in [
            "rbac.authorization.k8s.io",
            "authorization.openshift.io",
            "user.openshift.io",
            "networking.k8s.io",
            "policy",
            "gateway.networking.k8s.io",
            "route.openshift.io",
            "storage.k8s.io",
            "monitoring.coreos.com",
            "grafana.integreatly.org",
            "cert-manager.io",
            "external-secrets.io",
            "bitnami.com",
            "image.openshift.io",
            "build.openshift.io",
            "console.openshift.io",
            "kustomize.config.k8s.io",
        ]
    },
    **{("trainer.kubeflow.org", kind): _RUNTIME for kind in ("TrainingRuntime", "ClusterTrainingRuntime")},
    **{("serving.kserve.io", kind): _RUNTIME for kind in ("ServingRuntime", "ClusterServingRuntime")},
    **{(f"{part}.opendatahub.io", "HardwareProfile"): _TEMPLATE for part in ("infrastructure", "dashboard")},
    ("opendatahub.io", "OdhDashboardConfig"): _UNREAD,
}
