import pytest

from plugins.module_utils._install.frameworks import Build
from plugins.module_utils._k8s.snapshot import Snapshot
from plugins.module_utils._kueue.controller import config_map_in, controller_in, detect_version, find_controller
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


@pytest.mark.parametrize(("real", "other"), [("gpus", "a-user"), ("kueue-system", "kueue-system")])
def test_between_like_namespaces_the_usual_name_comes_before_helms(real, other):
    usual = controller(real)
    assert find_controller([controller(other, "a-controller-manager", labels=LABELS), usual]) is usual


@pytest.mark.parametrize(("home", "other"), [("own", "ai"), ("openshift-kueue-operator", "kueue-system")])
def test_between_like_namespaces_the_one_that_the_operator_made_comes_first(home, other):
    operand = controller(home, annotations={"kueueoperator.kueue.openshift.io/cluster": "1"})
    assert find_controller([controller(other), operand]) is operand
    assert find_controller([controller(other), controller(home)]) == controller(other)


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
        ("example.com/kueue@sha256:1", "v0.13.4", (0, 13)),
        ("example.com/renamed:v0.17.3", "", (0, 17, 3)),
        ("example.com/renamed:2024.3.1", "", None),
        ("example.com:5000/kueue", "", None),
    ],
)
def test_the_version_that_a_controller_states(image, label, expected):
    found = controller("a", image=image, labels={"app.kubernetes.io/version": label})
    assert Build.of_controller(found).version == expected


def test_a_plan_does_not_take_the_tag_of_a_renamed_image_for_kueues_version():
    def detected(image):
        return detect_version(Snapshot().changed([controller("a", image=image)]))

    assert detected("example.com/kueue:v0.12.3") == ((0, 12, 3), True)
    assert detected("example.com/our-build:v0.12.3") == ((0, 18), False)


@pytest.mark.parametrize(
    ("text", "numbers"), [("v0.18.6-rc.1", (0, 18, 6)), ("1.4", (1, 4)), ("1.0.0", (1, 0, 0)), ("main", ()), ("1", ())]
)
def test_the_numbers_of_a_version(text, numbers):
    assert version_numbers(text) == numbers
