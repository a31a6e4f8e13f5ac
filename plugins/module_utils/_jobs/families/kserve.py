"""KServe's InferenceService. Kueue sees the Deployments that its controller makes."""

from __future__ import annotations

from ..._k8s.kinds import Obj, Ref, pick
from ..._k8s.merge_patch import merged
from ..._k8s.snapshot import Snapshot
from ..._k8s.wording import listing
from ..cursor import Cursor
from ..pod_templates import checked_resources, scheduling_of
from ..references import KSERVE_GROUP
from ..shapes import NotSimulatedError, ParentKind, referenced
from .openshift_ai import NO_PROFILE, HardwareProfile, child_of

_COMPONENTS = ("predictor", "transformer", "explainer")
_MODEL_CONTAINER = "kserve-container"
# Each is short for a `model` of that format.
_FORMATS = (
    "sklearn",
    "xgboost",
    "tensorflow",
    "pytorch",
    "triton",
    "onnx",
    "huggingface",
    "pmml",
    "lightgbm",
    "paddle",
)
# What KServe adds to a pod, as OpenShift AI sets it up.
_MODEL_PROXY = {"requests": {"cpu": "100m", "memory": "64Mi"}, "limits": {"cpu": "200m", "memory": "128Mi"}}
_AGENT = {"requests": {"cpu": "100m", "memory": "100Mi"}, "limits": {"cpu": "1", "memory": "1Gi"}}
_DOWNLOADER = {"requests": {"cpu": "100m", "memory": "100Mi"}, "limits": {"cpu": "1", "memory": "24Gi"}}
_MODELCAR = {"limits": {"cpu": "10m", "memory": "15Mi"}}
_SUBMIT_ITS_DEPLOYMENTS = "Give the Deployments that it makes in its place."


def served_model(service: Cursor, snapshot: Snapshot) -> list[Cursor]:
    """With the fewest replicas that its autoscaler keeps."""
    spec, annotations = service["spec"], service["metadata"]["annotations"]
    predictor = spec["predictor"].required()
    if annotations[f"{KSERVE_GROUP}/stop"].text().lower() == "true":
        return []
    mode = annotations[f"{KSERVE_GROUP}/deploymentMode"].text()
    if mode not in ("", "Standard", "RawDeployment"):
        raise NotSimulatedError(f"the deployment mode {mode} is not modelled", _SUBMIT_ITS_DEPLOYMENTS)
    if unmodelled := [
        part.path for part in (predictor["workerSpec"], spec["canary"], spec["explainer"]["art"]) if part.present
    ]:
        raise NotSimulatedError(f"{listing(unmodelled)} is not modelled", _SUBMIT_ITS_DEPLOYMENTS)
    profile = HardwareProfile.of(service, snapshot)
    return [_deployment(service, name, profile, snapshot) for name in _COMPONENTS if spec[name].present]


def _deployment(service: Cursor, name: str, profile: HardwareProfile, snapshot: Snapshot) -> Cursor:
    component, metadata = service["spec"][name], service["metadata"]
    key = next((key for key in _FORMATS if component[key].present), "model")
    model = component[key]
    runtime = (
        _serving_runtime(service, model, model["modelFormat"]["name"].text() or key, snapshot)
        if model.present
        else model
    )
    # Only the predictor is sized and placed by the profile.
    pod = _pod_of(component, model, runtime, profile if name == "predictor" else NO_PROFILE)
    labels = runtime["labels"].texts() | metadata["labels"].texts() | profile.labels | component["labels"].texts()
    annotations = runtime["annotations"].texts() | metadata["annotations"].texts() | component["annotations"].texts()
    has_autoscaler = annotations.get(f"{KSERVE_GROUP}/autoscalerClass") != "none"
    replicas = max(component["minReplicas"].integer(1), int(has_autoscaler))
    title = "-".join(filter(None, (metadata["name"].text(), component["name"].text(), name)))
    return child_of(service, "Deployment", title, replicas, {"labels": labels, "annotations": annotations}, pod)


def _pod_of(component: Cursor, model: Cursor, runtime: Cursor, profile: HardwareProfile) -> Obj:
    """The runtime's pod, with the component's own fields and containers merged in."""
    own = pick(component.mapping(), "runtimeClassName", "priorityClassName", "resources", "resourceClaims")
    pod = merged(scheduling_of(runtime), profile.placed(scheduling_of(component) | own))
    server = [profile.sized(_container(model) | {"name": _MODEL_CONTAINER})] if model.present else []
    others = component["containers"] if server else component["containers"].required()
    containers: dict[object, Obj] = {}
    for one in (*map(_container, runtime["containers"].entries()), *server, *map(_container, others.entries())):
        name = one["name"] or len(containers)
        containers[name] = merged(containers.get(name, {}), one)
    runners, starters = list(containers.values()), list(map(_container, component["initContainers"].entries()))

    source = model["storageUri"].text()
    if source.startswith("oci://"):
        runners.append({"resources": _MODELCAR})
    elif (source and not source.startswith("pvc://")) or model["storage"].present:
        starters.append({"resources": _DOWNLOADER})
    if component["logger"].present or component["batcher"].present:
        runners.append({"resources": _AGENT})
    if component.keys[-1] != "transformer":
        runners.append({"resources": _MODEL_PROXY})
    return pod | {"containers": runners, "initContainers": starters}


def _container(entry: Cursor) -> Obj:
    names = {key: entry[key].text() for key in ("name", "restartPolicy")}
    return names | {"resources": checked_resources(entry["resources"])}


def _serving_runtime(service: Cursor, model: Cursor, model_format: str, snapshot: Snapshot) -> Cursor:
    namespace = service["metadata"]["namespace"].text()
    if name := model["runtime"].text():
        own, shared = Ref("ServingRuntime", namespace, name), Ref("ClusterServingRuntime", "", name)
        return referenced(shared if snapshot.get(shared) and not snapshot.get(own) else own, snapshot)["spec"]
    for kind, scope in (("ServingRuntime", namespace), ("ClusterServingRuntime", "")):
        runtimes = [referenced(ref, snapshot)["spec"] for ref in sorted(snapshot.of(kind)) if ref.namespace == scope]
        willing = [runtime for runtime in runtimes if _selects(runtime, model_format)]
        if len(willing) == 1:
            return willing[0]
        if willing:
            break
    cause = f"it names no runtime, and the plan cannot tell which one serves {model_format}"
    raise NotSimulatedError(cause, f"Set {model['runtime'].path}.")


def _selects(runtime: Cursor, model_format: str) -> bool:
    return not (runtime["disabled"].flag() or runtime["multiModel"].flag()) and any(
        entry["name"].text() == model_format and entry["autoSelect"].flag()
        for entry in runtime["supportedModelFormats"].entries()
    )


PARENTS = {"InferenceService": ParentKind(f"{KSERVE_GROUP}/v1beta1", served_model)}
