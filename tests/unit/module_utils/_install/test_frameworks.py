import pytest

from plugins.module_utils._install.frameworks import Build, DesiredFrameworks, choose_frameworks
from plugins.module_utils._k8s.errors import BadInput

OLD, NEW, UPSTREAM = Build(True, (0, 11)), Build(True, (0, 18)), Build(False, (0, 18))


def chosen(current=(), build=NEW, **desired):
    return choose_frameworks(current, DesiredFrameworks(**desired), build, lambda name: name != "RayJob").frameworks


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ({"current": ["Future", "TFJob"], "required": ["BatchJob", "TFJob"]}, ["Future", "TFJob", "BatchJob"]),
        ({"current": ["Future", "TFJob"], "removed": ["Future", "MPIJob"]}, ["TFJob"]),
        ({"current": ["Deployment"], "build": OLD}, ["Deployment", "Pod"]),
        ({"current": ["Deployment"]}, ["Deployment"]),
        ({"required": ["LeaderWorkerSet"]}, ["LeaderWorkerSet", "Pod"]),
        ({"if_available": ["BatchJob", "RayJob", "MPIJob"], "removed": ["MPIJob"]}, ["BatchJob"]),
        ({"if_known": ["RayJob", "TrainJob"], "build": OLD}, ["RayJob"]),
        ({"current": ["JaxJob", "Pod"], "removed": ["JaxJob"]}, ["Pod"]),
        ({"required": ["JaxJob"], "build": UPSTREAM}, ["JaxJob"]),
    ],
)
def test_the_list_of_frameworks(case, expected):
    assert chosen(**case) == expected


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ({"required": ["ray.io/raycluster"]}, "Did you mean RayCluster"),
        ({"current": ["Pod"], "removed": ["Deploymnet"]}, "Did you mean Deployment"),
        ({"required": ["Pod"], "removed": ["Pod"]}, "both"),
        ({"current": ["Pod"], "removed": ["Pod"]}, "at least one"),
        ({"current": ["JaxJob"], "required": ["Pod"]}, "remove_frameworks"),
        (
            {"required": ["RayService"], "build": Build(True, (0, 16))},
            "Kueue 1.4, and this is Red Hat build of Kueue 1.3",
        ),
    ],
)
def test_lists_that_are_refused(case, words):
    with pytest.raises(BadInput, match=words):
        chosen(**case)
