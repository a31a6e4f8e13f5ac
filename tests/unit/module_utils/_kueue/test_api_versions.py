import pytest

from plugins.module_utils._kueue.api_versions import to_internal, to_served
from tests.unit.plugin_utils._inputs.loading import kueue


@pytest.mark.parametrize(
    ("kind", "api", "served", "internal"),
    [
        (
            "ClusterQueue",
            "v1beta1",
            {"cohort": "c", "flavorFungibility": {"whenCanPreempt": "Preempt"}},
            {"cohortName": "c", "flavorFungibility": {"whenCanPreempt": "MayStopSearch"}},
        ),
        ("Cohort", "v1alpha1", {"parent": "p"}, {"parentName": "p"}),
        ("Cohort", "v1beta1", {"parentName": "p"}, {"parentName": "p"}),
        ("MultiKueueCluster", "v1beta1", {"kubeConfig": {}}, {"clusterSource": {"kubeConfig": {}}}),
    ],
)
def test_conversion_goes_both_ways(kind, api, served, internal):
    old, new = kueue(kind, served, api=api), kueue(kind, internal)

    assert (to_internal(old), to_served(new, old["apiVersion"])) == (new, old)


def test_a_list_of_admission_checks_becomes_a_strategy():
    spec = to_internal(kueue("ClusterQueue", {"admissionChecks": ["a"]}, api="v1beta1"))["spec"]

    assert spec == {"admissionChecksStrategy": {"admissionChecks": [{"name": "a"}]}}


def test_a_workload_stays_in_its_version():
    assert to_internal(kueue("Workload", {}, api="v1beta1"))["apiVersion"] == "kueue.x-k8s.io/v1beta1"
