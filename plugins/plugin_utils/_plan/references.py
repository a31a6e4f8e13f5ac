"""Which objects an object names."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._k8s.kinds import Obj, Ref, dig
from ...module_utils._kueue.specs import CONFIG_KIND_OF

CHECK_CONFIG_KINDS = tuple(CONFIG_KIND_OF.values())  # the parameters of an AdmissionCheck


def references(obj: Obj) -> Iterator[Ref]:
    """A Cohort among them need not exist: naming a cohort makes it."""
    spec = obj.get("spec") or {}
    kind = obj["kind"]
    if kind in ("ClusterQueue", "Cohort"):
        for group in spec.get("resourceGroups") or ():
            yield from (Ref("ResourceFlavor", "", flavor["name"]) for flavor in group.get("flavors") or ())
        for check in dig(spec, "admissionChecksStrategy", "admissionChecks") or ():
            yield Ref("AdmissionCheck", "", check["name"])
        if parent := spec.get("cohortName" if kind == "ClusterQueue" else "parentName"):
            yield Ref("Cohort", "", parent)
    elif kind == "LocalQueue" and spec.get("clusterQueue"):
        yield Ref("ClusterQueue", "", spec["clusterQueue"])
    elif kind == "ResourceFlavor" and spec.get("topologyName"):
        yield Ref("Topology", "", spec["topologyName"])
    elif kind == "AdmissionCheck" and dig(spec, "parameters", "kind") in CHECK_CONFIG_KINDS:
        yield Ref(spec["parameters"]["kind"], "", spec["parameters"]["name"])
    elif kind == "MultiKueueConfig":
        yield from (Ref("MultiKueueCluster", "", name) for name in spec.get("clusters") or ())
