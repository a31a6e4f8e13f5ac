import pytest

from plugins.module_utils._snapshot.trimming import is_gpu_stack, trim_controller
from tests.sandbox.objects import deployment


def daemon_set(name, owner=None, **pod):
    metadata = {"name": name, "ownerReferences": [{"kind": owner}] if owner else []}
    return {"metadata": metadata, "spec": {"template": {"spec": pod}}}


def affinity(key, operator):
    terms = [{"matchExpressions": [{"key": key, "operator": operator}]}]
    return {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}}


@pytest.mark.parametrize(
    ("obj", "expected"),
    [
        (daemon_set("gpu-driver", nodeSelector={"pool": "accel"}), True),
        (daemon_set("default-device-plugin", owner="DeviceConfig"), True),
        (daemon_set("driver", nodeSelector={"feature.node.kubernetes.io/pci-10de.present": "true"}), True),
        (daemon_set("exporter", affinity=affinity("nvidia.com/gpu.present", "Exists")), True),
        (daemon_set("cpu-tuner", affinity=affinity("nvidia.com/gpu.present", "DoesNotExist")), False),
        (daemon_set("dns", nodeSelector={"kubernetes.io/arch": "amd64"}), False),
        (daemon_set("logs", tolerations=[{"key": "nvidia.com/gpu", "operator": "Exists"}]), False),
    ],
)
def test_which_daemon_sets_belong_to_the_gpu_stack(obj, expected):
    assert is_gpu_stack(obj) is expected


@pytest.mark.parametrize("gates", [["--feature-gates=A=true"], ["--feature-gates", "A=true"]])
def test_of_the_controllers_arguments_only_the_feature_gates_are_kept(gates):
    controller = deployment("kueue", "system", "kueue:v0.18.6", args=["--token=x", *gates], env=[{"name": "KEY"}])

    assert trim_controller(controller)["spec"]["template"]["spec"]["containers"] == [
        {"name": "manager", "image": "kueue:v0.18.6", "args": ["--feature-gates=A=true"]}
    ]


def test_of_the_controllers_volumes_only_the_names_of_config_maps_are_kept():
    controller = deployment("kueue", "system")
    volumes = [{"name": "a", "secret": {"secretName": "key"}}, {"name": "b", "configMap": {"name": "settings"}}]
    controller["spec"]["template"]["spec"]["volumes"] = volumes

    assert trim_controller(controller)["spec"]["template"]["spec"]["volumes"] == [{"configMap": {"name": "settings"}}]
