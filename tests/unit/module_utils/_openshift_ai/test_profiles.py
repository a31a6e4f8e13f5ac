import pytest

from plugins.module_utils._k8s.errors import BadInput
from plugins.module_utils._openshift_ai.potential import potential_of
from plugins.module_utils._openshift_ai.profiles import check_profile, parse_profiles
from tests.sandbox.objects import manifest

GPU = "nvidia.com/gpu"
POTENTIAL = {
    "gpus": {"small": {"cpu": 8000, "memory": 8 << 30}, "tall": {"cpu": 2000, "memory": 64 << 30}, "a100": {GPU: 2}},
    "cpus": {"small": {"cpu": 8000, "memory": 8 << 30}},
}
LOCAL_QUEUES = [
    manifest("LocalQueue", "main", "team-a", spec={"clusterQueue": "gpus"}),
    manifest("LocalQueue", "main", "team-b", spec={"clusterQueue": "cpus"}),
    manifest("LocalQueue", "dangling", "team-b", spec={"clusterQueue": "gone"}),
]


def profile(**fields):
    return {"name": "p", "local_queue": "main", "resources": {"cpu": 1}, **fields}


@pytest.mark.parametrize(
    ("fields", "error", "warning"),
    [
        ({}, "", ""),
        ({"resources": {"cpu": 1, GPU: 0}}, "", ""),
        ({"resources": {GPU: 2}}, "", f"in team-b, ClusterQueue cpus does not cover {GPU}"),
        ({"resources": {GPU: 2}, "namespace": "team-a"}, "", ""),
        ({"resources": {GPU: 2}, "namespace": "team-b"}, "does not cover", ""),
        ({"resources": {GPU: {"default": 1, "max": 3}}}, f"at most 2 {GPU} in flavor a100", ""),
        ({"resources": {"cpu": 2, "memory": "64Gi"}, "namespace": "team-a"}, "", ""),
        ({"resources": {"cpu": 4, "memory": "64Gi"}, "namespace": "team-a"}, "at most 8Gi memory", ""),
        ({"local_queue": "mian"}, "which no namespace has (did you mean main?)", ""),
        ({"namespace": "team-c"}, "namespace team-c does not have", ""),
        ({"local_queue": "dangling"}, "ClusterQueue gone is missing", ""),
        ({"priority_class": "hihg"}, "did you mean high?", ""),
    ],
)
def test_a_profile_is_checked_against_the_queues_that_it_names(fields, error, warning):
    found = check_profile(parse_profiles([profile(**fields)])[0], LOCAL_QUEUES, POTENTIAL, {"high"})
    for texts, expected in zip(found, (error, warning), strict=True):
        assert [expected in text for text in texts] == [True] * bool(expected)


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ([profile(name="One GPU")], "is not a name"),
        ([profile(), profile()], r"hardware_profiles\[1\]: the profile p is given twice"),
        ([profile(local_queue=None)], "needs local_queue"),
        ([profile(resources={"memory": "8GB"})], r"resources\.memory: '8GB' is not a quantity"),
        ([profile(resources={"cpu": {"max": 2}})], "is not a count"),
        ([profile(resources={"cpu": {"default": 1, "maximum": 2}})], "is not a count"),
        ([profile(resources={"cpu": {"default": 4, "max": 2}})], "out of order"),
        ([profile(resources={"cpu": -1})], "out of order"),
        ([profile(resources={GPU: 0.5})], "only cpu comes in fractions"),
    ],
)
def test_a_bad_profile_is_refused_with_its_place(entries, message):
    with pytest.raises(BadInput, match=message):
        parse_profiles(entries)


def member(kind, name, parent, nominal, **limits):
    resources = [{"name": GPU, "nominalQuota": nominal, **limits}]
    spec = {
        "cohortName" if kind == "ClusterQueue" else "parentName": parent,
        "resourceGroups": [{"flavors": [{"name": "f", "resources": resources}]}],
    }
    return manifest(kind, name, apiVersion="kueue.x-k8s.io/v1beta2", spec=spec)


def test_reach_follows_the_limits_of_the_cohort_tree():
    queues = [
        member("ClusterQueue", "alone", None, 3),
        member("ClusterQueue", "free", "left", 1),
        member("ClusterQueue", "capped", "left", 2, borrowingLimit=1),
        member("ClusterQueue", "stingy", "root", 10, lendingLimit=4),
        member("ClusterQueue", "in-a-cycle", "loop", 1),
    ]
    cohorts = [member("Cohort", "left", "root", 0, borrowingLimit=2), member("Cohort", "loop", "loop", 1)]
    potential = {name: flavors["f"][GPU] for name, flavors in potential_of(queues, cohorts).items()}
    assert potential == {"alone": 3, "free": 5, "capped": 3, "stingy": 13, "in-a-cycle": 2}
