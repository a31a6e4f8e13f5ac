"""What a snapshot keeps of each kind. Fields are picked by name, so no environment value, command or secret gets in.

Each function returns None for an object that a plan has no use for.
"""

from __future__ import annotations

import re

from .._k8s.content import owned_keys
from .._k8s.kinds import LAST_APPLIED, OWNER_LABEL, Obj, condition_of, dig, labels_of, name_of, owners_of, pick
from .._kueue.controller import CONFIG_KEY, containers_of, mounted_config_maps
from .._kueue.workload_objects import REQUIRED_AFFINITY

_IDENTITY = ("name", "namespace", "labels")
_LIFECYCLE = ("uid", "resourceVersion", "generation", "deletionTimestamp", "finalizers", "ownerReferences")
_COUNTS = ("pendingWorkloads", "reservingWorkloads", "admittedWorkloads")
_CONDITION = ("type", "status", "reason", "message", "observedGeneration")
_ROLLOUT = ("observedGeneration", "replicas", "updatedReplicas", "readyReplicas", "availableReplicas")
_GPU_OPERATOR_KINDS = ("ClusterPolicy", "NVIDIADriver", "DeviceConfig")
_GPU_WORDS = re.compile(r"gpu|nvidia|dcgm|rocm|amd\.com|[-_]10de", re.IGNORECASE)


def trim_configuration(obj: Obj) -> Obj:
    """For the kinds that a plan may write, and for the operator's Kueue resource."""
    trimmed = _head(obj, *_LIFECYCLE) | pick(obj, *owned_keys(obj["kind"]))
    annotations = obj["metadata"].get("annotations") or {}
    if annotations := {key: value for key, value in annotations.items() if key != LAST_APPLIED}:
        trimmed["metadata"]["annotations"] = annotations
    if status := _status(obj, *_COUNTS):
        trimmed["status"] = status
    return trimmed


def trim_local_queue(obj: Obj) -> Obj:
    trimmed = trim_configuration(obj)
    if sample := pick(dig(obj, "status", "fairSharing"), "admissionFairSharingStatus"):
        trimmed.setdefault("status", {})["fairSharing"] = sample
    return trimmed


def trim_role_binding(obj: Obj) -> Obj | None:
    concerns_kueue = OWNER_LABEL in labels_of(obj) or str(dig(obj, "roleRef", "name")).startswith("kueue-batch-")
    return trim_configuration(obj) if concerns_kueue else None


def trim_node(obj: Obj) -> Obj:
    status = pick(obj.get("status"), "allocatable", "capacity")
    if ready := condition_of(obj, "Ready"):
        status["conditions"] = [pick(ready, "type", "status")]
    return _head(obj) | {"spec": pick(obj.get("spec"), "taints", "unschedulable"), "status": status}


def trim_priority_class(obj: Obj) -> Obj:
    return _head(obj) | pick(obj, "value", "globalDefault", "preemptionPolicy")


def trim_limit_range(obj: Obj) -> Obj:
    return _head(obj) | pick(obj, "spec")


def trim_resource_quota(obj: Obj) -> Obj:
    spec = pick(obj.get("spec"), "hard", "scopes", "scopeSelector")
    return _head(obj) | {"spec": spec, "status": pick(obj.get("status"), "hard", "used")}


def trim_runtime_class(obj: Obj) -> Obj:
    return _head(obj) | pick(obj, "handler", "overhead", "scheduling")


def trim_claim_template(obj: Obj) -> Obj:
    """Without its `config`, which is the driver's and may hold anything."""
    requests = [_device_request(one) for one in dig(obj, "spec", "spec", "devices", "requests") or ()]
    return _head(obj) | {"spec": {"spec": {"devices": {"requests": requests}}}}


def _device_request(request: Obj) -> Obj:
    trimmed = pick(request, "name", "deviceClassName", "allocationMode", "count", "adminAccess", "selectors")
    if exactly := request.get("exactly"):
        trimmed["exactly"] = _device_request(exactly)
    if alternatives := request.get("firstAvailable"):
        trimmed["firstAvailable"] = list(map(_device_request, alternatives))
    return trimmed


def trim_device_class(obj: Obj) -> Obj:
    return _head(obj, "creationTimestamp") | {"spec": pick(obj.get("spec"), "extendedResourceName")}


def is_gpu_stack(daemon_set: Obj) -> bool:
    """Whether a GPU operator owns it, or its name or its choice of nodes speaks of GPUs."""
    pod = dig(daemon_set, "spec", "template", "spec") or {}
    if any(owner.get("kind") in _GPU_OPERATOR_KINDS for owner in owners_of(daemon_set)):
        return True
    # Keeping away from GPU nodes, as by NotIn or DoesNotExist, does not count.
    sought = [
        expression.get("key")
        for term in dig(pod, *REQUIRED_AFFINITY, "nodeSelectorTerms") or ()
        for expression in term.get("matchExpressions") or ()
        if expression.get("operator") in ("In", "Exists") and expression.get("values") != ["false"]
    ]
    sought += [key for key, value in (pod.get("nodeSelector") or {}).items() if value != "false"]
    return any(_GPU_WORDS.search(str(text)) for text in (name_of(daemon_set), *sought))


def trim_daemon_set(obj: Obj) -> Obj | None:
    if not is_gpu_stack(obj):
        return None
    pod = pick(dig(obj, "spec", "template", "spec"), "nodeSelector", "affinity", "tolerations")
    return _head(obj, "ownerReferences") | {"spec": {"template": {"spec": pod}}}


def trim_cluster_policy(obj: Obj) -> Obj:
    driver = dig(obj, "spec", "driver")
    spec = {
        "daemonsets": pick(dig(obj, "spec", "daemonsets"), "tolerations"),
        "devicePlugin": pick(dig(obj, "spec", "devicePlugin"), "config"),
        "driver": pick(driver, "enabled", "useNvidiaDriverCRD")
        | {"upgradePolicy": pick(dig(driver, "upgradePolicy"), "autoUpgrade")},
    }
    return _head(obj, "uid") | {"spec": spec}


def trim_controller_config(obj: Obj) -> Obj:
    return _head(obj) | {"data": pick(obj.get("data"), CONFIG_KEY)}


def trim_controller(obj: Obj) -> Obj:
    containers = [
        pick(container, "name", "image") | {"args": _feature_gates(container.get("args") or [])}
        for container in containers_of(obj)
    ]
    volumes = [{"configMap": {"name": name}} for name in mounted_config_maps(obj)]
    pod = {"containers": containers} | ({"volumes": volumes} if volumes else {})
    spec = pick(obj.get("spec"), "replicas") | {"template": {"spec": pod}}
    return _head(obj, "generation") | {"spec": spec, "status": _status(obj, *_ROLLOUT)}


def trim_operator(obj: Obj) -> Obj | None:
    if dig(obj, "status", "reason") == "Copied":
        return None
    return _head(obj) | {"spec": pick(obj.get("spec"), "version"), "status": pick(obj.get("status"), "phase")}


def trim_data_science_cluster(obj: Obj) -> Obj:
    status = {"status": {"release": release}} if (release := pick(dig(obj, "status", "release"), "version")) else {}
    return _head(obj) | {"spec": {"components": pick(dig(obj, "spec", "components"), "kueue")}} | status


def _feature_gates(arguments: list[str]) -> list[str]:
    flag = "--feature-gates"
    return [
        argument if argument != flag else f"{flag}={following}"
        for argument, following in zip(arguments, [*arguments[1:], ""], strict=False)
        if argument.partition("=")[0] == flag
    ]


def _head(obj: Obj, *more: str) -> Obj:
    return {"apiVersion": obj["apiVersion"], "kind": obj["kind"], "metadata": pick(obj["metadata"], *_IDENTITY, *more)}


def _status(obj: Obj, *keys: str) -> Obj:
    status = pick(obj.get("status"), *keys)
    if conditions := dig(obj, "status", "conditions"):
        status["conditions"] = [pick(condition, *_CONDITION) for condition in conditions]
    return status
