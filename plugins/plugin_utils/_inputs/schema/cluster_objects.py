"""The other objects that a plan reads. Only the fields that it uses are described; the rest passes through."""

from __future__ import annotations

from typing import Any

from ....module_utils._kueue.resource_settings import DEVICE_CLASS_MAPPINGS, USAGE_IN_RESOURCE
from ....module_utils._kueue.validation.pods import pod_spec_shape
from ....module_utils._kueue.validation.problems import KeyPath
from ....module_utils._kueue.validation.scalars import (
    AMOUNTS,
    ANYTHING,
    BOOLEAN,
    COUNT,
    IGNORED,
    INT32,
    INT64,
    TEXT,
    TEXTS,
    TIMESTAMP,
    WORDS,
    Anything,
    Quantity,
    Text,
    text_of,
)
from ....module_utils._kueue.validation.scalars import open_record as _open
from ....module_utils._kueue.validation.shapes import Field, ListOf, MapOf, Reading, Record, Repeated, Shape
from ....module_utils._kueue.validation.topology import TOPOLOGY_ASSIGNMENT, TOPOLOGY_REQUEST
from ....module_utils._kueue.workload_objects import REQUIRED_AFFINITY


class _ConditionStatus(Text):
    """YAML and Ansible make a boolean of an unquoted True."""

    def read(self, value: Any, path: KeyPath, reading: Reading) -> str | None:
        text = super().read(value, path, reading)
        return text and text.capitalize()


class _Flag(Shape):
    """In a job, which is kept as it was written. An API server knows no other spelling."""

    def read(self, value: Any, path: KeyPath, reading: Reading) -> None:
        if text_of(value) not in ("true", "false"):
            reading.wrong_type(path, value, "true or false")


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
    labels=TEXTS,
    annotations=TEXTS,
    finalizers=WORDS,
    ownerReferences=ListOf(_open("kind", "name", apiVersion=TEXT, kind=TEXT, name=TEXT, uid=TEXT, controller=BOOLEAN)),
)
QUEUE_STATUS = _open(
    conditions=_CONDITIONS,
    phase=TEXT,
    pendingWorkloads=COUNT,
    reservingWorkloads=COUNT,
    admittedWorkloads=COUNT,
    fairSharing=_open(
        admissionFairSharingStatus=_open(consumedResources=MapOf(TEXT, Quantity()), lastUpdate=TIMESTAMP)
    ),
)

# The code that derives Workloads checks a job's structure. This keeps its text as written, and finds slips in amounts.
JOB = Anything(
    dict.fromkeys(("labels", "annotations", "nodeSelector", "matchLabels"), TEXTS)
    | dict.fromkeys(("requests", "limits", "overhead"), AMOUNTS)
)

_POD_SPEC = pod_spec_shape(submitted=False)
_POD_TEMPLATE = _open(metadata=_open(labels=TEXTS, annotations=TEXTS), spec=_POD_SPEC)
_TOLERATIONS = _POD_SPEC.fields["tolerations"].shape
_POD_SET = _open(name=TEXT, count=COUNT, minCount=COUNT, template=_POD_TEMPLATE, topologyRequest=TOPOLOGY_REQUEST)
_ASSIGNMENT = _open(
    name=TEXT,
    count=COUNT,
    flavors=TEXTS,
    resourceUsage=AMOUNTS,
    topologyAssignment=Repeated(TOPOLOGY_ASSIGNMENT),
    delayedTopologyRequest=TEXT,
)
_ADMISSION = _open("clusterQueue", clusterQueue=TEXT, podSetAssignments=ListOf(_ASSIGNMENT))
_WORKLOAD_SPEC = _open(
    "podSets",
    podSets=ListOf(_POD_SET),
    queueName=TEXT,
    priority=INT32,
    active=BOOLEAN,
    maximumExecutionTimeSeconds=COUNT,
    priorityClassName=TEXT,
    priorityClassSource=TEXT,
    priorityClassRef=_open(group=TEXT, kind=TEXT, name=TEXT),
)
_WORKLOAD_STATUS = _open(
    admission=Repeated(_ADMISSION),
    conditions=Repeated(_CONDITIONS),
    admissionChecks=ListOf(_open(name=TEXT, state=TEXT, requeueAfterSeconds=COUNT)),
    reclaimablePods=ListOf(_open("name", "count", name=TEXT, count=COUNT)),
    unhealthyNodes=ListOf(_open("name", name=TEXT)),
    requeueState=_open(count=COUNT, requeueAt=TIMESTAMP),
    schedulingStats=_open(evictions=ListOf(_open(reason=TEXT, count=COUNT))),
    accumulatedPastExecutionTimeSeconds=COUNT,
    accumulatedPastExexcutionTimeSeconds=COUNT,  # as v1beta1 spells it
)
_LIMIT = _open(type=TEXT, min=AMOUNTS, max=AMOUNTS, default=AMOUNTS, defaultRequest=AMOUNTS)
_DEVICES: dict[str, Shape] = {
    "deviceClassName": TEXT,
    "allocationMode": TEXT,
    "count": COUNT,
    "adminAccess": BOOLEAN,
    "selectors": ListOf(ANYTHING),
}
_DEVICE_REQUEST = _open(exactly=_open(**_DEVICES), firstAvailable=ListOf(_open(**_DEVICES)), **_DEVICES)
_OPERATOR_CONFIG = _open(
    integrations=_open(frameworks=WORDS),
    preemption=_open(preemptionPolicy=TEXT),
    workloadManagement=_open(labelPolicy=TEXT),
    gangScheduling=_open(policy=TEXT, byWorkload=_open(admission=TEXT, timeoutSeconds=COUNT)),
    admissionFairSharing=USAGE_IN_RESOURCE,
    resources=_open(deviceClassMappings=DEVICE_CLASS_MAPPINGS),
)


def _observed(*required: str, **shapes: Shape) -> Record:
    return _open("metadata", *required, metadata=METADATA, **shapes)


def _checked(**shapes: Shape) -> Record:
    """Its other fields are passed over, so it serves only to find faults."""
    return Record({name: Field(shape) for name, shape in shapes.items()}, others=IGNORED)


_SUSPEND = _Flag()
_SCOPE = _open("scopeName", "operator", scopeName=TEXT, operator=TEXT, values=WORDS)
_QUOTA_SPEC = _open(hard=AMOUNTS, scopes=WORDS, scopeSelector=_open(matchExpressions=ListOf(_SCOPE)))
_REQUIRED = REQUIRED_AFFINITY[-1]
_REQUIREMENTS = ListOf(_open("key", "operator", key=TEXT, operator=TEXT, values=WORDS))
_NODE_TERMS = _open(nodeSelectorTerms=ListOf(_open(matchExpressions=_REQUIREMENTS, matchFields=_REQUIREMENTS)))
_POD_TERMS = ListOf(
    _open(
        "topologyKey",
        topologyKey=TEXT,
        labelSelector=_open(matchLabels=TEXTS, matchExpressions=_REQUIREMENTS),
        matchLabelKeys=WORDS,
        namespaces=WORDS,
    )
)
_TIES: dict[str, Shape] = {
    "affinity": _open(
        nodeAffinity=_open(**{_REQUIRED: _NODE_TERMS}),
        **dict.fromkeys(("podAffinity", "podAntiAffinity"), _open(**{_REQUIRED: _POD_TERMS})),
    ),
    "containers": ListOf(
        _open(resources=_POD_SPEC.fields["resources"].shape, ports=ListOf(_open(hostPort=COUNT, protocol=TEXT)))
    ),
    "topologySpreadConstraints": _POD_TERMS,
    "volumes": ListOf(_open(persistentVolumeClaim=_open(claimName=TEXT))),
}
# Thousands of pods differ in nothing but their names and nodes.
_POD = _open(
    **{name: Repeated(field.shape) for name, field in _POD_SPEC.fields.items() if name not in _TIES},
    **{name: Repeated(shape) for name, shape in _TIES.items()},
    nodeName=TEXT,
    priorityClassName=TEXT,
    activeDeadlineSeconds=INT64,
    schedulingGates=ListOf(_open("name", name=TEXT)),
)

# In a saved snapshot. A job is as its server took it, however little sense it makes, and must not spoil the file.
SAVED_POD = _observed(spec=_POD, status=Repeated(_open(phase=TEXT, conditions=_CONDITIONS)))
SAVED_JOB = _observed(spec=Repeated(_open()), status=_open(conditions=ListOf(_open())))
_CRON_TEMPLATE = _open(metadata=_open(labels=TEXTS, annotations=TEXTS), spec=_open(template=_POD_TEMPLATE))
CRON_JOB = _observed(spec=_open(suspend=BOOLEAN, jobTemplate=_CRON_TEMPLATE))

# What is asked of every job, also of one that is never simulated: its owner, its suspension and its end.
JOB_STATE = _checked(
    metadata=_checked(ownerReferences=METADATA.fields["ownerReferences"].shape),
    spec=_checked(suspend=_SUSPEND, runPolicy=_checked(suspend=_SUSPEND), rayClusterConfig=_checked(suspend=_SUSPEND)),
    status=_checked(conditions=ListOf(_checked())),
)

# In plain files, of the kinds whose pods are tried against the nodes even if Kueue passes them over.
_MARKS = _open(labels=TEXTS, annotations=TEXTS, ownerReferences=METADATA.fields["ownerReferences"].shape)
PLACED = {
    "Pod": _open(metadata=_MARKS, spec=_POD),
    "Job": _open(metadata=_MARKS, spec=_open(template=_POD_TEMPLATE)),
}

OBSERVED = {
    "Workload": _observed("spec", spec=Repeated(_WORKLOAD_SPEC), status=_WORKLOAD_STATUS),
    "Node": _observed(
        spec=_open(unschedulable=BOOLEAN, taints=ListOf(_open("key", "effect", key=TEXT, value=TEXT, effect=TEXT))),
        status=_open(allocatable=AMOUNTS, capacity=AMOUNTS, conditions=_CONDITIONS),
    ),
    "PriorityClass": _observed(value=INT32, globalDefault=BOOLEAN),
    "LimitRange": _observed(spec=_open(limits=ListOf(_LIMIT))),
    "ResourceQuota": _observed(spec=_QUOTA_SPEC, status=_open(hard=AMOUNTS, used=AMOUNTS)),
    "PersistentVolume": _observed(
        spec=_open(claimRef=_open(namespace=TEXT, name=TEXT), nodeAffinity=_open(required=_NODE_TERMS)),
        status=_open(phase=TEXT),
    ),
    "RuntimeClass": _observed(
        overhead=_open(podFixed=AMOUNTS),
        scheduling=_open(nodeSelector=TEXTS, tolerations=_TOLERATIONS),
    ),
    "ResourceClaimTemplate": _observed(spec=_open(spec=_open(devices=_open(requests=ListOf(_DEVICE_REQUEST))))),
    "DeviceClass": _observed(spec=_open(extendedResourceName=TEXT)),
    "DaemonSet": _observed(spec=_open(template=_POD_TEMPLATE)),
    "Deployment": _observed(spec=_open(template=_POD_TEMPLATE), status=_open(conditions=_CONDITIONS)),
    "ConfigMap": _observed(data=TEXTS),
    "ClusterPolicy": _observed(
        spec=_open(
            daemonsets=_open(tolerations=_TOLERATIONS),
            devicePlugin=_open(config=_open(name=TEXT)),
            driver=_open(upgradePolicy=_open()),
        ),
    ),
    "Kueue": _observed(spec=_open(config=_OPERATOR_CONFIG), status=_open(conditions=_CONDITIONS)),
    "ClusterServiceVersion": _observed(spec=_open(version=TEXT), status=_open(phase=TEXT, reason=TEXT)),
    "DataScienceCluster": _observed(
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
