"""The ConfigMap and the Deployment that the Red Hat build of Kueue derives from its Kueue resource."""

import yaml

from plugins.module_utils._k8s.kinds import MANAGED_LABEL, dig
from tests.sandbox.objects import deployment, manifest
from tests.sandbox.stand_in.kubernetes import CRASHES
from tests.sandbox.stand_in.olm_csvs import operand_image

CONTROLLER, CONFIG_MAP = "kueue-controller-manager", "kueue-manager-config"
GENERATION = "kueueoperator.kueue.openshift.io/cluster"
# Stands for the hashes of other objects that the operator puts on the pod template.
HASHES = "stand-in.test/hashes"
KUEUE_VERSIONS = {(1, 0): "0.11", (1, 1): "0.12", (1, 2): "0.14", (1, 3): "0.16", (1, 4): "0.18"}
# JaxJob is missing from the operator's table too.
INTEGRATIONS = {
    "AppWrapper": "workload.codeflare.dev/appwrapper",
    "BatchJob": "batch/job",
    "Deployment": "deployment",
    "JobSet": "jobset.x-k8s.io/jobset",
    "LeaderWorkerSet": "leaderworkerset.x-k8s.io/leaderworkerset",
    "Pod": "pod",
    "SparkApplication": "sparkoperator.k8s.io/sparkapplication",
    "StatefulSet": "statefulset",
    "TrainJob": "trainer.kubeflow.org/trainjob",
    **{kind: f"ray.io/{kind.lower()}" for kind in ("RayCluster", "RayJob", "RayService")},
    **{kind: f"kubeflow.org/{kind.lower()}" for kind in ("MPIJob", "PaddleJob", "PyTorchJob", "TFJob", "XGBoostJob")},
}
NEED_POD = {"Deployment", "StatefulSet", "LeaderWorkerSet"}


def frameworks_of(resource):
    return dig(resource, "spec", "config", "integrations", "frameworks") or []


def _usage(config):
    custom = dig(config, "admissionFairSharing", "custom") or {}
    return {
        "usageHalfLifeTime": f"{custom.get('usageHalfLifeTimeSeconds', 1800)}s",
        "usageSamplingInterval": f"{custom.get('usageSamplingIntervalSeconds', 0)}s",
        "resourceWeights": {one["name"]: float(one["weight"]) for one in custom.get("resourceWeights") or ()},
    }


def config_map(resource, version, namespace):
    config = dig(resource, "spec", "config")
    fair = dig(config, "preemption", "preemptionPolicy") == "FairSharing"
    gang = dig(config, "gangScheduling", "policy") == "ByWorkload"
    sequential = dig(config, "gangScheduling", "byWorkload", "admission") == "Sequential"
    sharing = {"preemptionStrategies": ["LessThanOrEqualToFinalShare", "LessThanInitialShare"]} if fair else {}
    waiting = {"blockAdmission": sequential} if gang else {}
    if version < (1, 3):
        sharing, waiting = {"enable": fair, **sharing}, {"enable": gang, **waiting}
    elif gang:
        waiting["timeout"] = "5m0s"
    optional = {
        "fairSharing": sharing,
        "waitForPodsReady": waiting,
        "admissionFairSharing": dig(config, "admissionFairSharing", "configuration") and _usage(config),
        "resources": dig(config, "resources"),
        "featureGates": version < (1, 2) and {"HierarchicalCohorts": False, "VisibilityOnDemand": False},
    }
    configuration = {
        "apiVersion": f"config.kueue.x-k8s.io/{'v1beta1' if version < (1, 3) else 'v1beta2'}",
        "kind": "Configuration",
        "integrations": {"frameworks": [INTEGRATIONS.get(name, "") for name in frameworks_of(resource)]},
        "manageJobsWithoutQueueName": dig(config, "workloadManagement", "labelPolicy") == "None",
        "managedJobsNamespaceSelector": {"matchLabels": {MANAGED_LABEL: "true"}},
        **{key: value for key, value in optional.items() if value},
    }
    data = {"controller_manager_config.yaml": yaml.safe_dump(configuration)}
    return manifest("ConfigMap", CONFIG_MAP, namespace, data=data)


def controller(resource, version, namespace, hashes):
    frameworks = set(frameworks_of(resource))
    lacks_pod = version < (1, 3) and frameworks & NEED_POD and "Pod" not in frameworks
    built_in = {"group": "batch", "resource": "jobs", "version": "v1"}
    repeats_built_in = built_in in (dig(resource, "spec", "config", "multiKueue", "externalFrameworks") or ())
    crashes = lacks_pod or repeats_built_in or not frameworks <= set(INTEGRATIONS)
    annotations = {GENERATION: str(resource["metadata"]["generation"]), CRASHES: "true" if crashes else ""}
    annotations[HASHES] = hashes
    arguments = ["--config=/controller_manager_config.yaml", "--zap-log-level=2"]
    labels = {
        "app.kubernetes.io/component": "controller",
        "app.kubernetes.io/name": "kueue",
        "control-plane": "controller-manager",
    }
    made = deployment(CONTROLLER, namespace, operand_image(version[1]), 2, annotations, labels, args=arguments)
    made["spec"]["strategy"] = {"rollingUpdate": {"maxUnavailable": 1}}
    made["spec"]["template"]["spec"]["volumes"] = [{"name": "manager-config", "configMap": {"name": CONFIG_MAP}}]
    return made
