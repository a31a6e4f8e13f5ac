import pytest

from plugins.module_utils._install.upstream import controller_of_manifest, release_of
from plugins.module_utils._k8s.errors import BadInput
from tests.integration.installing import release_objects
from tests.sandbox.objects import deployment

RELEASE = release_objects("kueue", "0.17.2")


def installed(version, namespace="kueue-system"):
    return deployment("kueue-controller-manager", namespace, f"example.com/kueue:v{version}")


def test_an_older_patch_of_the_same_release_may_follow():
    assert release_of(controller_of_manifest(RELEASE, "kueue", installed("0.17.8"))) == "0.17.2"


@pytest.mark.parametrize(
    ("objects", "before", "words"),
    [
        (RELEASE, installed("0.18.0"), "may not read what the installed 0.18.0"),
        (RELEASE, installed("0.17.0", "elsewhere"), "a second controller"),
        ([each for each in RELEASE if each["kind"] != "Deployment"], None, "no Deployment"),
        ([each for each in RELEASE if each["kind"] != "ConfigMap"], None, "no ConfigMap"),
    ],
)
def test_manifests_that_are_refused(objects, before, words):
    with pytest.raises(BadInput, match=words):
        controller_of_manifest(objects, "kueue", before)
