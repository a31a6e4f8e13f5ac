"""The pod templates of a job's manifest: checked, cut down, and changed as the API server changes a Pod."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from .._k8s.kinds import Obj, dig, pick
from .._kueue.pod_sets import PodRules
from .._kueue.releases import Version, features_of
from .._kueue.validation.pods import pod_spec_shape
from .._kueue.validation.scalars import Amount
from .cursor import Cursor
from .topology import topology_request

AMOUNT = Amount(tiny=True)
_POD_SPEC = pod_spec_shape(submitted=True)
_DEFAULT_TOLERATIONS = [
    {"key": f"node.kubernetes.io/{condition}", "operator": "Exists", "effect": "NoExecute"}
    for condition in ("not-ready", "unreachable")
]


@dataclass(frozen=True)
class Role:
    """The pods of a job that come from one template. Each role becomes a pod set."""

    name: str
    count: int
    spec: Obj  # checked, and only what scheduling depends on
    path: str = ""  # of the template in the manifest; empty for pods that the job's operator adds
    labels: dict[str, str] = field(default_factory=dict)
    annotations: dict[str, str] = field(default_factory=dict)
    min_count: int | None = None

    @classmethod
    def of(cls, name: str, count: int, template: Cursor) -> Role:
        metadata = template.required()["metadata"]
        spec = template["spec"].required().read(_POD_SPEC)
        if (deadline := template["spec"]["activeDeadlineSeconds"]).present:  # a ResourceQuota's scope may ask for one
            spec["activeDeadlineSeconds"] = deadline.value
        return cls(
            name.lower(), count, spec, template.path, metadata["labels"].texts(), metadata["annotations"].texts()
        )

    def as_pod_set(self, version: Version) -> Obj:
        """The entry of a Workload's spec.podSets."""
        return {
            "name": self.name,
            "count": self.count,
            "minCount": self.min_count,
            "topologyRequest": topology_request(self.annotations, features_of(version)),
            "template": {"spec": self.spec},
        }

    def as_created(self, rules: PodRules) -> Role:
        """Where Kueue goes by Pods and not by their template, the API server's defaults have come first."""
        spec = dict(self.spec)
        for key in ("initContainers", "containers"):
            spec[key] = [
                container | {"resources": _limits_as_requests(container["resources"])} for container in spec[key]
            ]
        containers = spec["initContainers"] + spec["containers"]
        asked = {resource for container in containers for resource in container["resources"]["requests"]}
        limits = {resource: limit for resource, limit in spec["resources"]["limits"].items() if resource not in asked}
        spec["resources"] = {"requests": limits | spec["resources"]["requests"]}
        scheduling = dig(rules.runtime_classes.get(spec["runtimeClassName"]), "scheduling") or {}
        spec["nodeSelector"] = spec["nodeSelector"] | (scheduling.get("nodeSelector") or {})
        defaults = [
            default
            for default in _DEFAULT_TOLERATIONS
            if not any(
                own["key"] in ("", default["key"]) and own["effect"] in ("", "NoExecute") for own in spec["tolerations"]
            )
        ]
        spec["tolerations"] = [*spec["tolerations"], *defaults, *(scheduling.get("tolerations") or ())]
        return replace(self, spec=spec)


def checked_resources(resources: Cursor) -> Obj:
    """The requests and limits of a container that is not yet part of a template."""
    return pick(resources.read(_POD_SPEC.fields["resources"].shape), "requests", "limits")


def scheduling_of(spec: Cursor) -> Obj:
    """The fields that say where a pod may run, as far as they are set, to be merged into a template."""
    given = [key for key in ("nodeSelector", "affinity", "tolerations") if spec[key].value]
    for key in given:
        spec[key].read(_POD_SPEC.fields[key].shape)
    return pick(spec.mapping(), *given)


def _limits_as_requests(resources: Obj) -> Obj:
    return resources | {"requests": resources["limits"] | resources["requests"]}
