"""A cluster's object as its author would write it."""

from __future__ import annotations

from ...module_utils._k8s.content import content_of, stated_content
from ...module_utils._k8s.kinds import Obj, ref_of
from .manifests import metadata_of, own_metadata


def bare(obj: Obj) -> Obj:
    """Without what the server added: status, its metadata and its defaults."""
    ref = ref_of(obj)
    content = stated_content(obj)
    if "spec" in content:
        content["spec"] = without_defaults(content["spec"], content_of({"kind": ref.kind})["spec"])
    metadata = metadata_of(ref) | own_metadata(obj["metadata"])
    return {"apiVersion": obj["apiVersion"], "kind": ref.kind, "metadata": metadata, **content}


def without_defaults(fields: Obj, defaults: Obj) -> Obj:
    others = {}
    for key, value in fields.items():
        default = defaults.get(key)
        if isinstance(default, dict):
            if rest := without_defaults(value, default):
                others[key] = rest
        elif value != default:
            others[key] = value
    return others
