"""What is potentially available, from objects as a cluster serves them."""

from plugins.module_utils._openshift_ai.potential import potential_of


def member(version, kind, name, nominal, **spec):
    groups = [{"flavors": [{"name": "f", "resources": [{"name": "gpu", "nominalQuota": nominal}]}]}]
    return {
        "apiVersion": f"kueue.x-k8s.io/{version}",
        "kind": kind,
        "metadata": {"name": name},
        "spec": {"resourceGroups": groups, **spec},
    }


def test_older_api_versions_name_their_cohorts_otherwise():
    queues = [
        member("v1beta1", "ClusterQueue", "a", 1, cohort="left"),
        member("v1beta1", "ClusterQueue", "b", 2, cohort="root"),
    ]
    cohorts = [member("v1alpha1", "Cohort", "left", 4, parent="root")]
    assert potential_of(queues, cohorts) == {"a": {"f": {"gpu": 7}}, "b": {"f": {"gpu": 7}}}


def test_a_cycle_of_cohorts_counts_each_quota_once():
    queues = [member("v1beta2", "ClusterQueue", "a", 1, cohortName="x")]
    cohorts = [member("v1beta2", "Cohort", "x", 2, parentName="y"), member("v1beta2", "Cohort", "y", 4, parentName="x")]
    assert potential_of(queues, cohorts) == potential_of(queues, cohorts[::-1]) == {"a": {"f": {"gpu": 7}}}
