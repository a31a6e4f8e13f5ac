import pytest

from plugins.module_utils._k8s.snapshot import Snapshot
from plugins.module_utils._kueue.controller import config_map_in, controller_in, find_controller, stated_version
from plugins.module_utils._kueue.releases import version_numbers
from tests.sandbox.objects import deployment, manifest

LABELS = {"app.kubernetes.io/name": "kueue"}


def controller(namespace, name="kueue-controller-manager", mounts=(), **more):
    made = deployment(name, namespace, **more)
    made["spec"]["template"]["spec"]["volumes"] = [{"emptyDir": {}}, *({"configMap": {"name": one}} for one in mounts)]
    return made


def config_map(namespace, name="kueue-manager-config"):
    return manifest("ConfigMap", name, namespace, data={"controller_manager_config.yaml": "{}"})


def test_a_controller_has_the_usual_name_or_helms_with_the_label():
    helms = controller("gpus", "prod-kueue-controller-manager", labels=LABELS)
    others = [controller("a", "my-kueue-controller-manager"), controller("a", "kueue-viz", labels=LABELS)]
    assert find_controller(others) is None
    assert find_controller([*others, helms]) is helms
    assert find_controller([helms], project="lws") is None


def test_a_look_alike_loses_to_one_in_a_usual_namespace_or_beside_the_operator():
    look_alike, usual, beside = controller("a-user"), controller("kueue-system"), controller("own")
    csv = manifest("ClusterServiceVersion", "kueue-operator.v1.4.0", "own")
    assert find_controller([look_alike, usual]) is usual
    assert controller_in(Snapshot().changed([look_alike, usual, beside, csv])) is beside


def test_the_config_map_is_the_one_that_is_mounted():
    mounted = config_map("gpus", "prod-settings")
    unused = [config_map("gpus"), config_map("a-user", "prod-settings"), manifest("ConfigMap", "ca", "gpus", data={})]
    snapshot = Snapshot().changed([controller("gpus", mounts=["ca", "prod-settings"]), *unused])
    assert config_map_in(snapshot) is None
    assert config_map_in(snapshot.changed([mounted])) is mounted


def test_where_mounts_are_not_known_it_is_the_one_of_the_usual_name_beside_the_controller():
    hashed = config_map("gpus", "kueue-manager-config-5f7b")
    assert config_map_in(Snapshot().changed([controller("gpus"), config_map("kueue-system"), hashed])) is hashed


@pytest.mark.parametrize(
    ("image", "label", "expected"),
    [
        ("example.com:5000/kueue:v0.14.8@sha256:1", "v0.13.0", (0, 14)),
        ("example.com/kueue@sha256:1", "v0.13.0", (0, 13)),
        ("example.com/renamed:v0.17.2", "", (0, 17)),
        ("example.com/renamed:2024.3.1", "", None),
        ("example.com:5000/kueue", "", None),
    ],
)
def test_the_version_that_a_controller_states(image, label, expected):
    assert stated_version(controller("a", image=image, labels={"app.kubernetes.io/version": label})) == expected


@pytest.mark.parametrize(
    ("text", "numbers"), [("v0.18.6-rc.1", (0, 18, 6)), ("1.4", (1, 4)), ("1.0.0", (1, 0, 0)), ("main", ()), ("1", ())]
)
def test_the_numbers_of_a_version(text, numbers):
    assert version_numbers(text) == numbers
