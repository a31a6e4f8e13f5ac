"""The other objects that a plan reads. Only the fields that it uses are described; the rest passes through."""

from __future__ import annotations

from typing import Any, NamedTuple

from ....module_utils._k8s.kinds import KUEUE_GROUP, Obj
from ..problems import KeyPath
from .kueue_objects import SELECTOR
from .rules import amount_problems
from .scalars import ANYTHING, BOOLEAN, COUNT, INT32, INT64, TEXT, TIMESTAMP, Anything, Quantity, Text
from .shapes import Field, ListOf, MapOf, Reading, Record, Repeated, Shape


def _open(*required: str, **shapes: Shape) -> Record:
    return Record({name: Field(shape, required=name in required) for name, shape in shapes.items()}, others=ANYTHING)


class _ConditionStatus(Text):
    """YAML and Ansible make a boolean of an unquoted True."""

    def read(self, value: Any, path: KeyPath, reading: Reading) -> str | None:
        text = super().read(value, path, reading)
        return text and text.capitalize()


class _Amounts(MapOf):
    def read(self, value: Any, path: KeyPath, reading: Reading) -> Obj:
        amounts = super().read(value, path, reading)
        for resource, text in () if reading.newer_fields else amounts.items():
            if text:
                reading.problems += amount_problems(resource, text, (*path, resource))
        return amounts


_TEXTS = MapOf(TEXT, TEXT)
_WORDS = ListOf(TEXT)
_AMOUNTS = _Amounts(TEXT, Quantity())
_CONDITIONS = ListOf(
    _open(
        "type",
        "status",
        type=TEXT,
        status=_ConditionStatus(),
        reason=TEXT,
        message=TEXT,
        lastTransitionTime=TIMESTAMP,
        observedGeneration=INT64,
    )
)

METADATA = _open(
    "name",
    name=TEXT,
    namespace=TEXT,
    uid=TEXT,
    resourceVersion=TEXT,
    generation=INT64,
    creationTimestamp=TIMESTAMP,
    deletionTimestamp=TIMESTAMP,
    labels=_TEXTS,
    annotations=_TEXTS,
    finalizers=_WORDS,
    ownerReferences=ListOf(_open("kind", "name", apiVersion=TEXT, kind=TEXT, name=TEXT, uid=TEXT, controller=BOOLEAN)),
)
QUEUE_STATUS = _open(
    conditions=_CONDITIONS, phase=TEXT, pendingWorkloads=COUNT, reservingWorkloads=COUNT, admittedWorkloads=COUNT
)

# The code that derives Workloads checks a job's structure. This keeps its text as written, and finds slips in amounts.
JOB = Anything(
    dict.fromkeys(("labels", "annotations", "nodeSelector", "matchLabels"), _TEXTS)
    | dict.fromkeys(("requests", "limits", "overhead"), _AMOUNTS)
)

_TOLERATIONS = ListOf(_open(key=TEXT, operator=TEXT, value=TEXT, effect=TEXT))
_REQUIREMENTS = ListOf(_open("key", "operator", key=TEXT, operator=TEXT, values=_WORDS))
_NODE_TERMS = _open(nodeSelectorTerms=ListOf(_open(matchExpressions=_REQUIREMENTS, matchFields=_REQUIREMENTS)))
_RESOURCES = _open(requests=_AMOUNTS, limits=_AMOUNTS)
_CONTAINERS = ListOf(_open(name=TEXT, image=TEXT, args=_WORDS, restartPolicy=TEXT, resources=_RESOURCES))
_POD_TEMPLATE = _open(
    metadata=_open(labels=_TEXTS, annotations=_TEXTS),
    spec=_open(
        containers=_CONTAINERS,
        initContainers=_CONTAINERS,
        resources=_RESOURCES,
        overhead=_AMOUNTS,
        runtimeClassName=TEXT,
        nodeSelector=_TEXTS,
        tolerations=_TOLERATIONS,
        affinity=_open(nodeAffinity=_open(requiredDuringSchedulingIgnoredDuringExecution=_NODE_TERMS)),
        resourceClaims=ListOf(_open(name=TEXT)),
    ),
)
_POD_SET = _open(
    name=TEXT, count=COUNT, minCount=COUNT, template=_POD_TEMPLATE, topologyRequest=_open(podSetGroupName=TEXT)
)
_ADMISSION = _open(
    "clusterQueue",
    clusterQueue=TEXT,
    podSetAssignments=ListOf(_open(name=TEXT, count=COUNT, flavors=_TEXTS, resourceUsage=_AMOUNTS)),
)
_WORKLOAD_SPEC = _open(
    "podSets",
    podSets=ListOf(_POD_SET),
    queueName=TEXT,
    priority=INT32,
    active=BOOLEAN,
    priorityClassName=TEXT,
    priorityClassSource=TEXT,
    priorityClassRef=_open(group=TEXT, kind=TEXT, name=TEXT),
)
_WORKLOAD_STATUS = _open(
    admission=Repeated(_ADMISSION),
    conditions=Repeated(_CONDITIONS),
    admissionChecks=ListOf(_open(name=TEXT, state=TEXT)),
    reclaimablePods=ListOf(_open("name", "count", name=TEXT, count=COUNT)),
    requeueState=_open(count=COUNT, requeueAt=TIMESTAMP),
    schedulingStats=_open(evictions=ListOf(_open(reason=TEXT, count=COUNT))),
    accumulatedPastExecutionTimeSeconds=COUNT,
    accumulatedPastExexcutionTimeSeconds=COUNT,  # as v1beta1 spells it
)
_LIMIT = _open(type=TEXT, min=_AMOUNTS, max=_AMOUNTS, default=_AMOUNTS, defaultRequest=_AMOUNTS)
_DEVICE_CLASSES = ListOf(ANYTHING)
_OPERATOR_CONFIG = _open(
    integrations=_open(frameworks=_WORDS),
    preemption=_open(preemptionPolicy=TEXT),
    workloadManagement=_open(labelPolicy=TEXT),
    gangScheduling=_open(policy=TEXT, byWorkload=_open(admission=TEXT)),
    admissionFairSharing=_open(configuration=TEXT),
    resources=_open(deviceClassMappings=_DEVICE_CLASSES),
)
MANAGER_CONFIG = _open(
    apiVersion=TEXT,
    namespace=TEXT,
    manageJobsWithoutQueueName=BOOLEAN,
    managedJobsNamespaceSelector=SELECTOR,
    integrations=_open(frameworks=_WORDS),
    fairSharing=_open(enable=BOOLEAN, preemptionStrategies=_WORDS),
    admissionFairSharing=_open(),
    waitForPodsReady=_open(enable=BOOLEAN, blockAdmission=BOOLEAN),
    featureGates=MapOf(TEXT, BOOLEAN),
    resources=_open(
        excludeResourcePrefixes=_WORDS,
        transformations=ListOf(ANYTHING),
        deviceClassMappings=_DEVICE_CLASSES,
        quotaCheckStrategy=TEXT,
    ),
)


class Observed(NamedTuple):
    group: str
    namespaced: bool
    shape: Record


def _observed(group: str, namespaced: bool, *required: str, **shapes: Shape) -> Observed:
    return Observed(group, namespaced, _open("metadata", *required, metadata=METADATA, **shapes))


OBSERVED = {
    "Workload": _observed(KUEUE_GROUP, True, "spec", spec=Repeated(_WORKLOAD_SPEC), status=_WORKLOAD_STATUS),
    "Node": _observed(
        "",
        False,
        spec=_open(unschedulable=BOOLEAN, taints=ListOf(_open("key", "effect", key=TEXT, value=TEXT, effect=TEXT))),
        status=_open(allocatable=_AMOUNTS, capacity=_AMOUNTS, conditions=_CONDITIONS),
    ),
    "PriorityClass": _observed("scheduling.k8s.io", False, value=INT32, globalDefault=BOOLEAN),
    "LimitRange": _observed("", True, spec=_open(limits=ListOf(_LIMIT))),
    "RuntimeClass": _observed(
        "node.k8s.io",
        False,
        overhead=_open(podFixed=_AMOUNTS),
        scheduling=_open(nodeSelector=_TEXTS, tolerations=_TOLERATIONS),
    ),
    "DaemonSet": _observed("apps", True, spec=_open(template=_POD_TEMPLATE)),
    "Deployment": _observed("apps", True, spec=_open(template=_POD_TEMPLATE), status=_open(conditions=_CONDITIONS)),
    "ConfigMap": _observed("", True, data=_TEXTS),
    "ClusterPolicy": _observed(
        "nvidia.com",
        False,
        spec=_open(daemonsets=_open(tolerations=_TOLERATIONS), devicePlugin=_open(config=_open(name=TEXT))),
    ),
    "Kueue": _observed(
        "kueue.openshift.io", False, spec=_open(config=_OPERATOR_CONFIG), status=_open(conditions=_CONDITIONS)
    ),
    "ClusterServiceVersion": _observed(
        "operators.coreos.com", True, spec=_open(version=TEXT), status=_open(phase=TEXT, reason=TEXT)
    ),
    "DataScienceCluster": _observed(
        "datasciencecluster.opendatahub.io",
        False,
        spec=_open(
            components=_open(
                kueue=_open(
                    managementState=TEXT,
                    defaultClusterQueueName=TEXT,
                    defaultLocalQueueName=TEXT,
                    autoCreateQueues=BOOLEAN,
                )
            )
        ),
    ),
}
