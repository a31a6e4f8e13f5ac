"""What the CRDs and Kueue's webhooks would refuse."""

import re

import pytest

from plugins.module_utils._k8s.kinds import Ref
from plugins.module_utils._k8s.snapshot import Snapshot
from tests.unit.plugin_utils._inputs.loading import desired, group, kueue, only, said


def queue(*groups, api="v1beta2", **spec):
    return kueue("ClusterQueue", {"resourceGroups": list(groups), **spec}, api=api)


def flavor(**spec):
    return kueue("ResourceFlavor", spec)


def names(count, prefix="n"):
    return [f"{prefix}{index}" for index in range(count)]


def binding(role):
    head = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "RoleBinding"}
    return head | {"metadata": {"name": role, "namespace": "a"}, "roleRef": {"kind": "ClusterRole", "name": role}}


def checks(*flavors):
    return {"admissionChecks": [{"name": "c", "onFlavors": list(flavors)}]}


TAINT = {"key": "k", "effect": "NoSchedule"}
SWAPPED = group(resources=("cpu", "memory")) | {"coveredResources": ["memory", "cpu"]}
CONCURRENT = {"migration": {"mode": "TryPreferredFlavors"}}
REFUSED = [
    (queue(SWAPPED), "not in the order of `coveredResources`"),
    (queue(group(), group(["g"])), "covers cpu a second time"),
    (queue(group(), group(resources=["memory"])), "flavor f in a second group"),
    (queue(group(["f", "f"])), 'repeats "f"'),
    (queue(group(nominalQuota=-1)), "is negative"),
    (queue(group(borrowingLimit=0)), "Set `cohortName`"),
    (queue(group(lendingLimit=5), cohortName="c"), "more than the `nominalQuota` of 4"),
    (kueue("Cohort", {"resourceGroups": [group(lendingLimit=1)]}), "Set `parentName`"),
    (queue(group(resources=["memory"], nominalQuota="24GB")), "ambiguous-value.*24Gi.*24G "),
    (queue(group(resources=["memory"], nominalQuota="36m")), "ambiguous-value.*36Mi"),
    (queue(group(nominalQuota="1,5")), "ambiguous-value.*comma"),
    (queue(group(nominalQuota="50%")), "only a layout"),
    (queue(group(nominalQuota=True)), "not a quantity"),
    (queue(*(group([name], [name]) for name in names(17))), "17 items.*at most 16"),
    (queue(group(names(23), names(23))), "529 pairs"),
    (queue(*(group(names(60, name), [name]) for name in "abcde")), "300 flavors in all"),
    (queue(cohort="c"), "unknown-field.*not a field of v1beta2. Use `cohortName`"),
    (queue(cohortName="c", api="v1beta1"), "not a field of v1beta1. Use `cohort`"),
    (queue(concurrentAdmissionPolicy=CONCURRENT, api="v1beta1"), "write the object as v1beta2"),
    (queue(admissionChecks=["c"]), "Use `admissionChecksStrategy`"),
    (queue(admissionChecks=["c"], admissionChecksStrategy=checks(), api="v1beta1"), "Keep one of the two"),
    (queue(group(), admissionChecksStrategy=checks("g")), "has no quota"),
    (queue(flavorFungibility={"whenCanBorrow": "Borrow"}), "Use MayStopSearch"),
    (queue(flavorFungibility={"preference": "BorrowingOverPreemption"}), "to TryNextFlavor"),
    (queue(preemption={"borrowWithinCohort": {"policy": "LowerPriority"}}), "`reclaimWithinCohort` is Never"),
    (queue(preemption={"reclaimWithinCohort": "any"}), "Use Any"),
    (queue(queuingStrategy="StrictFIFO"), "Use `queueingStrategy`"),
    (queue(fairSharing={"weight": "1n"}), "above 1n"),
    (queue(namespaceSelector={"team": "a"}), "unknown-field"),
    (queue(namespaceSelector={"matchExpressions": [{"key": "k", "operator": "In", "values": []}]}), "needs some"),
    (queue(group(), concurrentAdmissionPolicy=CONCURRENT, queueingStrategy="StrictFIFO"), "with StrictFIFO"),
    (flavor(nodeSelector={"a": "b"}), "Use `nodeLabels`"),
    (flavor(nodeLabels={"a b": "c"}), "not a valid key"),
    (flavor(nodeLabels={"a": 1.1}), "ambiguous-value.*quotes"),
    (flavor(topologyName="t"), "at least one node label"),
    (flavor(nodeTaints=[TAINT, TAINT | {"value": "v"}]), "repeats the key and effect"),
    (flavor(tolerations=[{"key": "k", "operator": "Exists", "value": "v"}]), "Exists takes none"),
    (flavor(tolerations=[{"effect": "NoSchedule"}]), "key is missing"),
    (flavor(tolerations=[TAINT | {"tolerationSeconds": 0}]), "NoExecute"),
    (kueue("LocalQueue", {"clusterQueue": "q"}), "ambiguous-value.*namespace is missing"),
    (kueue("Topology", {"levels": [{"nodeLabel": "kubernetes.io/hostname"}, {"nodeLabel": "a"}]}), "lowest level"),
    (kueue("MultiKueueCluster", {"clusterSource": {}}), "exactly one"),
    (kueue("ResourceFlavor", {}, name="GPU_A"), "not a valid name"),
    (binding("kueue-batch-user-role") | {"subjects": [{"kind": "ServiceAccount", "name": "A"}]}, "no ServiceAccount"),
    (kueue("Clusterqueue", {}), "Use ClusterQueue"),
    (kueue("ClusterQueue", {}, api="v1"), "Use kueue.x-k8s.io/v1beta2"),
    (flavor() | {"apiVersion": "kueue.openshift.io/v1"}, "Use kueue.x-k8s.io/v1beta2"),
]


@pytest.mark.parametrize(("obj", "pattern"), REFUSED, ids=[pattern for _, pattern in REFUSED])
def test_one_fault_gives_one_finding(obj, pattern):
    state = desired(manifests=[obj])
    assert re.search(pattern, said(only(state.findings)))
    assert state.objects == {}


ACCEPTED = {
    "Kueue's own spelling of 1.2Gi": queue(group(resources=["memory"], nominalQuota="1288490188800m")),
    "a cohort that lends what its members have": kueue(
        "Cohort", {"parentName": "p", "resourceGroups": [group(lendingLimit=9)]}
    ),
    "the old stop word": queue(flavorFungibility={"whenCanBorrow": "Borrow"}, api="v1beta1"),
    "a namespace on a cluster-scoped kind": kueue("ResourceFlavor", None, namespace="ignored"),
    "numbers as text": queue(preemption={"borrowWithinCohort": {"maxPriorityThreshold": "100"}}),
}


@pytest.mark.parametrize("obj", ACCEPTED.values(), ids=ACCEPTED)
def test_accepted(obj):
    state = desired(manifests=[obj])
    assert (state.findings, len(state.objects)) == ([], 1)


def test_all_mistakes_of_the_published_lab_come_at_once():
    flavors = [
        {"name": "cpu", "resources": [{"name": "cpu", "guaranteed": 4}]},
        {"name": "gpu", "resources": [{"name": "nvidia.com/gpu", "guaranteed": 4}]},
    ]
    state = desired(manifests=[queue({"flavors": flavors}, cohort="c")])
    assert [finding.place.removeprefix("manifests[0].spec.") for finding in state.findings] == [
        "resourceGroups[0].flavors[0].resources[0].guaranteed",
        "resourceGroups[0].flavors[1].resources[0].guaranteed",
        "resourceGroups[0].coveredResources",
        "resourceGroups[0].flavors[1].resources",
        "cohort",
    ]
    assert state.findings[0].remedy == "Use `nominalQuota`."
    assert state.invalid == {Ref("ClusterQueue", "", "x")}


@pytest.mark.parametrize(
    ("obj", "lacking", "having"),
    [
        (queue(admissionScope={"admissionMode": "NoAdmissionFairSharing"}), (0, 11), (0, 12)),
        (queue(group(names(17))), (0, 12), (0, 14)),
        (queue(group(), concurrentAdmissionPolicy=CONCURRENT), (0, 16), (0, 18)),
    ],
)
def test_what_an_older_kueue_lacks(obj, lacking, having):
    assert only(desired(manifests=[obj], version=lacking).findings).code == "unsupported-by-cluster"
    assert desired(manifests=[obj], version=having).findings == []


@pytest.mark.parametrize(
    ("served", "version", "supported"),
    [
        (None, (0, 11), True),
        ({}, (0, 12), False),
        ({}, (0, 14), True),
        ({"ClusterQueue": "kueue.x-k8s.io/v1beta1"}, (0, 18), False),
        ({"ClusterQueue": "kueue.x-k8s.io/v1beta1", "Cohort": "kueue.x-k8s.io/v1alpha1"}, (0, 11), True),
    ],
)
def test_cohort_needs_its_kind(served, version, supported):
    state = desired({"cohorts": [{"name": "c"}]}, version=version, snapshot=Snapshot(served=served))
    assert [finding.code for finding in state.findings] == ([] if supported else ["unsupported-by-cluster"])


def test_manifests_are_sorted_by_use():
    job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"generateName": "j-", "namespace": "a"}}
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "a"}}
    foreign = {"apiVersion": "example.com/v1", "kind": "Topology", "metadata": {"name": "t"}}
    state = desired(manifests=[binding("kueue-batch-user-role"), binding("admin"), job, job, namespace, foreign])
    assert state.findings == []
    assert list(map(str, state.objects)) == ["RoleBinding/a/kueue-batch-user-role", "Namespace/a"]
    assert state.objects[Ref("Namespace", "", "a")] == namespace
    assert [obj["metadata"]["name"] for obj in state.jobs + state.skipped] == ["j-", "j-2", "admin", "t"]
