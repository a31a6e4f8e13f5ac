"""Plays NVIDIA's device plugin, as far as time-slicing goes, on nodes that have the label nvidia.com/gpu.count."""

import yaml

from plugins.module_utils._k8s.kinds import dig, labels_of


def offer_slices(world):
    for policy in world.all("ClusterPolicy"):
        config = dig(policy, "spec", "devicePlugin", "config") or {}
        namespace = dig(policy, "status", "namespace")
        config_map = namespace and config.get("name") and world.get("ConfigMap", config["name"], namespace)
        for node in world.all("Node") if config_map else ():
            labels = labels_of(node)
            text = config_map["data"].get(labels.get("nvidia.com/device-plugin.config") or config.get("default"), "")
            resources = dig(yaml.safe_load(text), "sharing", "timeSlicing", "resources") or [{"replicas": 1}]
            offered = {"nvidia.com/gpu": str(int(labels.get("nvidia.com/gpu.count", 0)) * resources[0]["replicas"])}
            if "nvidia.com/gpu.count" in labels and not offered.items() <= node["status"]["allocatable"].items():
                status = {"capacity": offered, "allocatable": offered}
                world.api.patch_status("Node", node["metadata"]["name"], status)
