"""What a snapshot keeps of a job: the fields that decide its Workloads, its suspension and its end.

They are picked by name, so no environment value, command, volume or secret gets in. Modules import this, so it
leaves the families out; a test holds that a job gives the same Workloads trimmed as whole.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping  # pylint: disable=unused-import
from typing import Any, TypeAlias

from .._k8s.kinds import GATED_BY_KUEUE, KUEUE_GROUP, Obj
from .._kueue.workload_objects import ELASTIC_ANNOTATION, GATED_ANNOTATION, REQUIRED_AFFINITY, TOPOLOGY_ANNOTATIONS
from .references import STEP_LABEL

# The fields to keep of a mapping, or of each entry of a list; or a function that trims a value.
Fields: TypeAlias = "Mapping[str, Fields] | Callable[[Any], Any]"

_ANY_KEY = "*"
_DEEPEST_TEMPLATE = 20


def _whole(value: Any) -> Any:
    return value


def _unless_one(count: Any) -> Any:
    """A server fills in the 1, and a manifest should equal what was stored of it."""
    return None if count == 1 else count


def _fields(*whole: str, **parts: Fields) -> dict[str, Fields]:
    return dict.fromkeys(whole, _whole) | parts


def _trim(value: Any, fields: Fields) -> Any:
    if callable(fields):
        return fields(value)
    if isinstance(value, list):
        return [_trim(entry, fields) for entry in value]
    if not isinstance(value, dict):
        return None
    wanted = ((key, part, fields.get(key, fields.get(_ANY_KEY))) for key, part in value.items())
    kept = ((key, _trim(part, inner)) for key, part, inner in wanted if inner is not None and part is not None)
    return {key: part for key, part in kept if part is not None}


def _of_kueue(*names: str) -> list[str]:
    return [f"{KUEUE_GROUP}/{name}" for name in names]


_LABELS = _fields(
    *_of_kueue("queue-name", "priority-class", "prebuilt-workload-name", "pod-group-name"), GATED_BY_KUEUE, STEP_LABEL
)
_ANNOTATIONS = _fields(
    ELASTIC_ANNOTATION,
    GATED_ANNOTATION,
    *_of_kueue("queue-name", "job-min-parallelism", "pod-group-total-count", "pod-group-fast-admission"),
    *TOPOLOGY_ANNOTATIONS.values(),
    "ray.io/ft-enabled",
)
_MARKS = _fields(labels=_LABELS, annotations=_ANNOTATIONS)
_METADATA = _MARKS | _fields(
    *("name", "generateName", "namespace", "uid", "creationTimestamp", "deletionTimestamp"),
    ownerReferences=_fields("apiVersion", "kind", "name", "uid", "controller"),
)
_STATUS = _fields(
    "phase", "jobDeploymentStatus", applicationState=_fields("state"), conditions=_fields("type", "status", "reason")
)

_AMOUNTS: Fields = {_ANY_KEY: str}
_RESOURCES = _fields(requests=_AMOUNTS, limits=_AMOUNTS)
_CONTAINER = _fields("name", "restartPolicy", resources=_RESOURCES)
_POD_SPEC = _fields(
    *("overhead", "runtimeClassName", "priorityClassName", "activeDeadlineSeconds", "nodeSelector", "tolerations"),
    affinity=_fields(nodeAffinity=_fields(REQUIRED_AFFINITY[-1])),
    initContainers=_CONTAINER,
    containers=_CONTAINER,
    resources=_RESOURCES,
    resourceClaims=_fields("name", "resourceClaimName", "resourceClaimTemplateName"),
)
_POD = _fields(metadata=_MARKS, spec=_POD_SPEC)
_REPLICAS = _fields("replicas", template=_POD)
_BATCH_JOB = _fields("suspend", "parallelism", "completions", template=_POD)
_JOB_SET = _fields(
    "suspend", replicatedJobs=_fields("name", replicas=_unless_one, template=_fields(metadata=_MARKS, spec=_BATCH_JOB))
)
_JOB_SET_TEMPLATE = _fields(metadata=_MARKS, spec=_JOB_SET)
_SPARK_POD = _MARKS | _fields(
    *("instances", "coreRequest", "coreLimit", "memory", "memoryLimit"),
    *("priorityClassName", "nodeSelector", "tolerations"),
    gpu=_fields("name", "quantity"),
    affinity=_POD_SPEC["affinity"],
    initContainers=_CONTAINER,
    sidecars=_CONTAINER,
    template=_fields(metadata=_MARKS),
)
_RAY_CLUSTER = _fields(
    "suspend",
    "enableInTreeAutoscaling",
    autoscalerOptions=_fields(resources=_RESOURCES),
    gcsFaultToleranceOptions=_fields(),
    headGroupSpec=_fields(template=_POD),
    workerGroupSpecs=_REPLICAS | _fields("groupName", "numOfHosts"),
)


def _kubeflow(replica_specs: str) -> Fields:
    run_policy = _fields("suspend", schedulingPolicy=_fields("priorityClass"))
    return {"runPolicy": run_policy, replica_specs: {_ANY_KEY: _REPLICAS}}


def _wrapped(template: Any) -> Any:
    """Of any kind, since an AppWrapper may declare a pod template anywhere in it."""
    if not isinstance(template, dict):
        return None
    known = _fields("apiVersion", "kind", metadata=_METADATA, spec=SPEC_FIELDS.get(str(template.get("kind")), {}))
    return _merged(_trim(template, known), _pod_templates_in(template) or {})


def _pod_templates_in(value: Any, depth: int = 0) -> Any:
    """The value with nothing but its pod templates, each in its place. None if it has none."""
    if depth > _DEEPEST_TEMPLATE or not isinstance(value, dict | list):
        return None
    if isinstance(value, list):
        entries = [_pod_templates_in(entry, depth + 1) for entry in value]
        return [entry or {} for entry in entries] if any(entries) else None
    if isinstance(value.get("spec"), dict) and "containers" in value["spec"]:
        return _trim(value, _POD)
    return {key: found for key, part in value.items() if (found := _pod_templates_in(part, depth + 1))} or None


def _merged(first: Any, second: Any) -> Any:
    """Two trimmed forms of one value."""
    if isinstance(first, dict) and isinstance(second, dict):
        return first | {key: _merged(first.get(key), part) for key, part in second.items()}
    if isinstance(first, list) and isinstance(second, list):
        return list(map(_merged, first, second))
    return second if first is None else first


SPEC_FIELDS: dict[str, Fields] = {
    "Job": _BATCH_JOB,
    "CronJob": _fields("suspend", "concurrencyPolicy", jobTemplate=_fields(metadata=_MARKS, spec=_BATCH_JOB)),
    "Pod": _POD_SPEC,
    "Deployment": _REPLICAS,
    "StatefulSet": _REPLICAS,
    "LeaderWorkerSet": _fields(
        "replicas", leaderWorkerTemplate=_fields("size", leaderTemplate=_POD, workerTemplate=_POD)
    ),
    "JobSet": _JOB_SET,
    "RayCluster": _RAY_CLUSTER,
    "RayJob": _fields(
        *("suspend", "clusterSelector", "submissionMode", "shutdownAfterJobFinishes"),
        rayClusterSpec=_RAY_CLUSTER,
        submitterPodTemplate=_POD,
    ),
    "RayService": _fields(rayClusterConfig=_RAY_CLUSTER),
    "PyTorchJob": _kubeflow("pytorchReplicaSpecs"),
    "TFJob": _kubeflow("tfReplicaSpecs"),
    "XGBoostJob": _kubeflow("xgbReplicaSpecs"),
    "PaddleJob": _kubeflow("paddleReplicaSpecs"),
    "JAXJob": _kubeflow("jaxReplicaSpecs"),
    "MPIJob": _kubeflow("mpiReplicaSpecs"),
    "TrainJob": _fields(
        "suspend",
        labels=_LABELS,
        runtimeRef=_fields("apiGroup", "kind", "name"),
        trainer=_fields("numNodes", resourcesPerNode=_RESOURCES),
        runtimePatches=_fields(trainingRuntimeSpec=_fields(template=_JOB_SET_TEMPLATE)),
        podTemplateOverrides=_POD | _fields(targetJobs=_fields("name")),
    ),
    "SparkApplication": _fields(
        "suspend", "mode", dynamicAllocation=_fields("enabled"), driver=_SPARK_POD, executor=_SPARK_POD
    ),
    "AppWrapper": _fields("suspend", components=_fields(podSets=_fields("path", "replicas"), template=_wrapped)),
}
_REFERENCED_FIELDS = {
    "TrainingRuntime": _fields(
        mlPolicy=_fields("numNodes", mpi=_fields("runLauncherAsNode")), template=_JOB_SET_TEMPLATE
    ),
    "ServingRuntime": _POD_SPEC
    | _MARKS
    | _fields("disabled", "multiModel", supportedModelFormats=_fields("name", "autoSelect")),
    "HardwareProfile": _fields(
        identifiers=_fields("identifier", "defaultCount"),
        scheduling=_fields(kueue=_fields("localQueueName"), node=_fields("nodeSelector", "tolerations")),
    ),
}


def trim_job(job: Obj) -> Obj:
    """For any kind in kinds.JOB_KINDS, and for a CronJob. Other parents are seen by their children."""
    fields = _fields("apiVersion", "kind", metadata=_METADATA, spec=SPEC_FIELDS[job["kind"]], status=_STATUS)
    trimmed: Obj = _trim(job, fields)
    return trimmed


def trim_runtime(runtime: Obj) -> Obj:
    """For any kind in references.REFERENCED_KINDS."""
    spec = _REFERENCED_FIELDS[runtime["kind"].removeprefix("Cluster")]
    trimmed: Obj = _trim(runtime, _fields("apiVersion", "kind", metadata=_fields("name", "namespace"), spec=spec))
    return trimmed
