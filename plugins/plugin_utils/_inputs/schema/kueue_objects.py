"""The objects that a plan writes. Manifests are checked against this, and the layout and its schema derive from it."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from ....module_utils._k8s.kinds import KUEUE_GROUP, RBAC_GROUP
from ....module_utils._k8s.selectors import EFFECTS
from ....module_utils._kueue.maintenance import MOST_TAINTS
from ....module_utils._kueue.releases import since
from ....module_utils._kueue.validation.scalars import (
    FILLED,
    IGNORED,
    INT32,
    INT64,
    LABEL_KEY,
    LABEL_VALUE,
    LABELS,
    NAME,
    OPTIONAL_LABEL_KEY,
    RESOURCE_NAME,
    SHORT_NAME,
    TEXT,
    TIMESTAMP,
    Choice,
    Quantity,
    Text,
)
from ....module_utils._kueue.validation.shapes import ALWAYS, Field, ListOf, MapOf, Record, record
from . import rules

_ALPHA, _BETA1, _BETA2 = ("v1alpha1",), ("v1beta1",), ("v1beta2",)


def _filled(longest: int) -> Text:
    return replace(FILLED, longest=longest)


_EFFECT = Choice(EFFECTS)
TAINT = record(
    key=Field(LABEL_KEY, "The taint's key.", required=True),
    value=Field(LABEL_VALUE, "The taint's value."),
    effect=Field(_EFFECT, "What the taint does to pods that do not tolerate it.", required=True),
    timeAdded=Field(TIMESTAMP, "When the taint was added."),
)
_TOLERATION = record(
    key=Field(OPTIONAL_LABEL_KEY, "The key of the taint. Without one, every key."),
    operator=Field(Choice(("Equal", "Exists")), "Equal (the default) also compares the value."),
    value=Field(LABEL_VALUE, "The value of the taint."),
    effect=Field(_EFFECT, "The effect of the taint. Without one, every effect."),
    tolerationSeconds=Field(INT64, "How long a pod stays on a node with a NoExecute taint."),
    rules=(rules.toleration_is_consistent,),
)
_REQUIREMENT = record(
    key=Field(LABEL_KEY, "The label's key.", required=True),
    operator=Field(Choice(("In", "NotIn", "Exists", "DoesNotExist")), "How it is compared.", required=True),
    values=Field(ListOf(LABEL_VALUE), "The values for In and NotIn."),
    rules=(rules.values_suit_the_operator,),
)
SELECTOR = record(
    matchLabels=Field(LABELS, "Labels that must all be present."),
    matchExpressions=Field(ListOf(_REQUIREMENT), "Requirements that must all hold."),
)

FLAVOR_SPEC = record(
    nodeLabels=Field(MapOf(LABEL_KEY, LABEL_VALUE, most=8), "The labels of its nodes; added to admitted pods."),
    nodeTaints=Field(ListOf(TAINT, most=MOST_TAINTS), "Only workloads that already tolerate these may use the flavor."),
    tolerations=Field(ListOf(_TOLERATION, most=8), "Added to admitted pods."),
    topologyName=Field(NAME, "The Topology for topology-aware scheduling."),
    rules=(rules.flavor_is_consistent,),
    mistakes={"nodeSelector": "nodeLabels", "labels": "nodeLabels", "taints": "nodeTaints"},
)

_AMOUNT = Quantity(share=True)
AMOUNT_FIELDS = {
    "nominalQuota": Field(_AMOUNT, "The amount that it owns.", required=True),
    "borrowingLimit": Field(_AMOUNT, "The most that it may borrow on top. Without one, all that the cohort has idle."),
    "lendingLimit": Field(_AMOUNT, "The most that others may borrow from it. Without one, all that it leaves idle."),
}
AMOUNT_MISTAKES = dict.fromkeys(("guaranteed", "nominal", "quota", "min"), "nominalQuota") | {"max": "borrowingLimit"}
_RESOURCE_QUOTA = Record({"name": Field(RESOURCE_NAME, required=True), **AMOUNT_FIELDS}, mistakes=AMOUNT_MISTAKES)
_FLAVOR_QUOTAS = record(
    name=Field(NAME, required=True),
    resources=Field(ListOf(_RESOURCE_QUOTA, 1, rules.MOST_PER_GROUP, "name"), required=True),
)
_RESOURCE_GROUP = record(
    coveredResources=Field(
        ListOf(RESOURCE_NAME, 1, rules.MOST_PER_GROUP, unique=True),
        "It lists the resources of the group's flavors, in their order.",
        required=True,
    ),
    flavors=Field(ListOf(_FLAVOR_QUOTAS, 1, rules.MOST_PER_GROUP, "name"), required=True),
    rules=(rules.flavors_match_their_group,),
    mistakes={"resources": "coveredResources"},
)
_RESOURCE_GROUPS = Field(ListOf(_RESOURCE_GROUP, most=rules.MOST_GROUPS))
_FAIR_SHARING = record(
    weight=Field(Quantity(), "Its claim on idle quota relative to its siblings. The default is 1."),
    rules=(rules.weight_is_usable,),
)
_FAIR_SHARING_FIELD = Field(_FAIR_SHARING, "Its standing when the cluster's preemption policy is FairSharing.")
_STOP_POLICY = Field(
    Choice(("None", "Hold", "HoldAndDrain")), "Hold admits nothing new; HoldAndDrain also evicts what is running."
)

_BORROW_WITHIN_COHORT = record(
    policy=Field(Choice(("Never", "LowerPriority")), "Whom it may evict. The default is Never."),
    maxPriorityThreshold=Field(INT32, "Only workloads of at most this priority are evicted."),
)
_PREEMPTION = record(
    reclaimWithinCohort=Field(
        Choice(("Never", "LowerPriority", "Any")), "Whom it may evict to take back lent quota. The default is Never."
    ),
    borrowWithinCohort=Field(_BORROW_WITHIN_COHORT, "Preemption by a workload that itself has to borrow."),
    withinClusterQueue=Field(
        Choice(("Never", "LowerPriority", "LowerOrNewerEqualPriority")),
        "Which of the queue's own workloads may be evicted. The default is Never.",
    ),
    rules=(rules.borrowing_preemption_needs_reclaim,),
)
_SEARCHES = ("MayStopSearch", "TryNextFlavor")
_FUNGIBILITY = record(
    whenCanBorrow=Field(
        Choice(_SEARCHES, {"Borrow": "MayStopSearch"}), "Whether to settle for a flavor that needs borrowing."
    ),
    whenCanPreempt=Field(
        Choice(_SEARCHES, {"Preempt": "MayStopSearch"}), "Whether to settle for a flavor that needs preemption."
    ),
    preference=Field(
        Choice(("BorrowingOverPreemption", "PreemptionOverBorrowing")),
        "Which is the lesser evil once all flavors were tried.",
        since=since("flavor_preference"),
    ),
    rules=(rules.preference_needs_a_full_search,),
)
_CHECK_NAME = _filled(316)
_CHECK_RULE = record(
    name=Field(_CHECK_NAME, "The AdmissionCheck.", required=True),
    onFlavors=Field(ListOf(NAME, most=64, unique=True), "The flavors that need it. Without any, all."),
)
_CHECKS_STRATEGY = record(
    admissionChecks=Field(
        ListOf(_CHECK_RULE, 1, 64, "name"), "The checks and their flavors.", required=True, tolerated=True
    )
)
_ADMISSION_MODE = Choice(("UsageBasedAdmissionFairSharing", "NoAdmissionFairSharing"))
_MIGRATION = record(
    mode=Field(
        Choice(("TryPreferredFlavors", "RetainFirstAdmission")),
        "Whether an admitted workload moves to a better flavor.",
        required=True,
    ),
    constraints=Field(
        record(lastAcceptableFlavorName=Field(NAME, "The least preferred flavor worth moving to.")),
        "Bounds on such moves.",
    ),
)

CLUSTER_QUEUE_SPEC = record(
    cohort=Field(NAME, apis=_BETA1),
    cohortName=Field(NAME, "The cohort whose members lend each other idle quota.", apis=_BETA2),
    resourceGroups=_RESOURCE_GROUPS,
    namespaceSelector=Field(SELECTOR, "The namespaces that may use the queue; {} is all of them."),
    queueingStrategy=Field(
        Choice(("BestEffortFIFO", "StrictFIFO")), "With StrictFIFO, a workload that does not fit blocks later ones."
    ),
    preemption=Field(_PREEMPTION, "Whom a waiting workload may evict."),
    flavorFungibility=Field(_FUNGIBILITY, "When to try the next flavor."),
    fairSharing=_FAIR_SHARING_FIELD,
    stopPolicy=_STOP_POLICY,
    admissionChecks=Field(ListOf(_CHECK_NAME, most=64, unique=True), apis=_BETA1),
    admissionChecksStrategy=Field(_CHECKS_STRATEGY, "Checks that a workload must pass once it holds quota."),
    admissionScope=Field(
        record(admissionMode=Field(_ADMISSION_MODE, "Whether past usage orders them.", required=True)),
        "How workloads from different LocalQueues are ordered.",
        since=since("admission_fair_sharing"),
    ),
    concurrentAdmissionPolicy=Field(
        record(migration=Field(_MIGRATION, "What happens after the first admission.", required=True)),
        "Lets a workload try several flavors at once.",
        since=since("concurrent_admission"),
        apis=_BETA2,
    ),
    rules=(
        rules.groups_are_disjoint,
        rules.amounts_make_sense,
        rules.limits_need("cohortName", "cohort"),
        rules.lends_what_it_has,
        rules.totals_are_bounded,
        rules.checks_are_consistent,
        rules.concurrent_admission_fits,
    ),
    mistakes={"cohort": "cohortName", "cohortName": "cohort", "admissionChecks": "admissionChecksStrategy"},
)
COHORT_SPEC = record(
    parent=Field(NAME, apis=_ALPHA),
    parentName=Field(NAME, "The cohort above this one.", apis=(*_BETA1, *_BETA2)),
    resourceGroups=_RESOURCE_GROUPS,
    fairSharing=_FAIR_SHARING_FIELD,
    rules=(rules.groups_are_disjoint, rules.amounts_make_sense, rules.limits_need("parentName", "parent")),
    mistakes={"parent": "parentName", "parentName": "parent"},
)
_LOCAL_QUEUE_SPEC = record(
    clusterQueue=Field(NAME, "It names the ClusterQueue that holds the quota.", required=True, tolerated=True),
    stopPolicy=_STOP_POLICY,
    fairSharing=Field(_FAIR_SHARING, since=since("admission_fair_sharing")),
)
PRIORITY_CLASS_FIELDS = {
    "value": Field(INT32, "Workloads with a higher value go first, and may preempt.", required=True),
    "description": Field(Text(longest=2048), "When to use this class."),
}

LEVEL_LABEL = replace(LABEL_KEY, longest=316)
MOST_LEVELS = {ALWAYS: 8, since("sixteen_topology_levels"): 16}
_LEVEL = record(nodeLabel=Field(LEVEL_LABEL, required=True))
_TOPOLOGY_SPEC = record(
    levels=Field(ListOf(_LEVEL, 1, MOST_LEVELS, "nodeLabel"), required=True),
    rules=(rules.hostname_is_the_last_level,),
)
_KIND = Text("[A-Za-z](?:[-A-Za-z0-9]*[A-Za-z0-9])?", 63, "a kind", "Use a name such as ProvisioningRequestConfig.")
_CHECK_PARAMETERS = record(
    apiGroup=Field(NAME, "Its API group, such as kueue.x-k8s.io.", required=True),
    kind=Field(_KIND, "Its kind, such as ProvisioningRequestConfig.", required=True),
    name=Field(SHORT_NAME, "Its name.", required=True),
)
ADMISSION_CHECK_SPEC = record(
    controllerName=Field(
        _filled(253), "The controller that answers it, such as kueue.x-k8s.io/provisioning-request.", required=True
    ),
    parameters=Field(_CHECK_PARAMETERS, "The object that configures it. Give that in `manifests`."),
    retryDelayMinutes=Field(INT64, apis=_BETA1),
)
_SELECTOR_UPDATE = record(
    key=Field(LABEL_KEY, required=True), valueFromProvisioningClassDetail=Field(_filled(32768), required=True)
)
_PARAMETER = Text(r"(?![\s\S]*\$\{)[\s\S]*", 255)
_PROVISIONING_SPEC = record(
    provisioningClassName=Field(NAME, required=True),
    parameters=MapOf(TEXT, _PARAMETER, most=100),
    managedResources=ListOf(RESOURCE_NAME, most=100, unique=True),
    retryStrategy=Record(dict.fromkeys(("backoffLimitCount", "backoffBaseSeconds", "backoffMaxSeconds"), Field(INT32))),
    podSetUpdates=Field(
        record(nodeSelector=ListOf(_SELECTOR_UPDATE, most=8, unique="key")), since=since("pod_set_updates")
    ),
    podSetMergePolicy=Field(
        Choice(("IdenticalPodTemplates", "IdenticalWorkloadSchedulingRequirements")),
        since=since("pod_set_merge_policy"),
    ),
)
_KUBECONFIG = record(location=Field(_filled(256), required=True), locationType=Choice(("Secret", "Path")))
_PROFILE = record(name=Field(_filled(256), required=True))
_CLUSTER_SOURCE = record(
    kubeConfig=_KUBECONFIG,
    clusterProfileRef=Field(_PROFILE, since=since("cluster_profiles")),
    rules=(rules.has_one_source,),
)
_MULTIKUEUE_CLUSTER_SPEC = record(
    kubeConfig=Field(_KUBECONFIG, required=True, apis=_BETA1),
    clusterProfileRef=Field(_PROFILE, since=since("cluster_profiles"), apis=_BETA1),
    clusterSource=Field(_CLUSTER_SOURCE, required=True, apis=_BETA2),
    mistakes={"kubeConfig": "clusterSource", "clusterProfileRef": "clusterSource"},
)
_MULTIKUEUE_CONFIG_SPEC = record(
    clusters=Field(
        ListOf(_filled(256), 1, {ALWAYS: 10, since("twenty_multikueue_clusters"): 20}, unique=True), required=True
    ),
    quotaManagement=Field(Choice(("Manual", "Automated")), since=since("multikueue_quota_management"), apis=_BETA2),
)

_SUBJECT = record(
    kind=Field(Choice(("Group", "User", "ServiceAccount")), required=True),
    name=Field(FILLED, required=True),
    namespace=SHORT_NAME,
    apiGroup=Text(f"(?:{RBAC_GROUP})?", None, "the group of subjects", f"Use {RBAC_GROUP}."),
    rules=(rules.service_account_is_well_named,),
)
_ROLE_REF = record(
    apiGroup=Choice((RBAC_GROUP,)),
    kind=Field(Choice(("ClusterRole", "Role")), required=True),
    name=Field(FILLED, required=True),
)


class Described(NamedTuple):
    api_versions: tuple[str, ...]
    fields: dict[str, Field]  # those beside apiVersion, kind, metadata and status


def _kueue(spec: Record, alpha: bool = False) -> Described:
    required = any(known.required for known in spec.fields.values())
    return Described(
        _api_versions(alpha), {"spec": Field(spec, required=required, tolerated=spec is _LOCAL_QUEUE_SPEC)}
    )


def _api_versions(alpha: bool = False) -> tuple[str, ...]:
    return tuple(f"{KUEUE_GROUP}/{api}" for api in (*_BETA2, *_BETA1, *(_ALPHA if alpha else ())))


WRITTEN = {
    "Namespace": Described(("v1",), {"spec": Field(IGNORED)}),
    "WorkloadPriorityClass": Described(_api_versions(), PRIORITY_CLASS_FIELDS),
    "Topology": _kueue(_TOPOLOGY_SPEC, alpha=True),
    "ResourceFlavor": _kueue(FLAVOR_SPEC),
    "ProvisioningRequestConfig": _kueue(_PROVISIONING_SPEC),
    "MultiKueueCluster": _kueue(_MULTIKUEUE_CLUSTER_SPEC),
    "MultiKueueConfig": _kueue(_MULTIKUEUE_CONFIG_SPEC),
    "AdmissionCheck": _kueue(ADMISSION_CHECK_SPEC),
    "Cohort": _kueue(COHORT_SPEC, alpha=True),
    "ClusterQueue": _kueue(CLUSTER_QUEUE_SPEC),
    "LocalQueue": _kueue(_LOCAL_QUEUE_SPEC),
    "RoleBinding": Described(
        (f"{RBAC_GROUP}/v1",), {"roleRef": Field(_ROLE_REF, required=True), "subjects": Field(ListOf(_SUBJECT))}
    ),
}
