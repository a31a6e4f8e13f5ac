"""Manifests that a plan does not write, as the changes that whoever applies them would make."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from dataclasses import fields
from typing import Any

from ...module_utils._jobs.references import REFERENCED_KINDS
from ...module_utils._k8s.change import Change
from ...module_utils._k8s.errors import BadInput
from ...module_utils._k8s.kinds import OBSERVED_KINDS, RED_HAT_GROUP, Obj, Ref, dig, group_of, labels_of, ref_of
from ...module_utils._k8s.merge_patch import patched
from ...module_utils._k8s.snapshot import Snapshot
from ...module_utils._kueue.controller import (
    CONFIG_KEY,
    CONFIG_MAP,
    UPSTREAM_NAMESPACE,
    config_map_in,
    controller_in,
    mounted_config_maps,
)
from ...module_utils._kueue.installation import Installation
from ...module_utils._kueue.settings import configuration_in
from ...module_utils._kueue.validation.scalars import ANYTHING, text_of
from ...module_utils._kueue.validation.shapes import Reading
from .desired_state import Unwritten
from .installation import read_installation
from .schema.cluster_objects import OBSERVED

_SETTINGS = tuple(each.name for each in fields(Installation) if each.name not in ("version", "assumed"))
_CONFIGURATION_GROUP = "config.kueue.x-k8s.io"
_HEAD = ("apiVersion", "kind", "metadata")


def settings_manifest(value: Any) -> Obj | None:
    """The Kueue resource, or Kueue's file with or without its ConfigMap, made plain. A malformed one is left empty."""
    if not _states_settings(value):
        return None
    kind, reading = text_of(value["kind"]), Reading(observed=True)
    name, namespace = (text_of(dig(value, "metadata", key)) or "" for key in ("name", "namespace"))
    metadata = {"name": name or CONFIG_MAP, "namespace": namespace if kind == "ConfigMap" else ""}
    if kind == "Configuration":
        config = {key: item for key, item in ANYTHING.read(value, (), reading).items() if key != "metadata"}
        content = {"data": {CONFIG_KEY: json.dumps(config)}}
    else:
        content = _content(OBSERVED[str(kind)].read(value | {"metadata": metadata}, (), reading))
    head = {"apiVersion": text_of(value["apiVersion"]), "kind": kind, "metadata": metadata}
    return head | ({"data": {CONFIG_KEY: ""}} if reading.problems else content)


def unwritten_of(manifests: Iterable[Obj], snapshot: Snapshot) -> Unwritten:
    found = Unwritten()
    for manifest in manifests:
        if _states_settings(manifest):
            _add_settings(manifest, snapshot, found)
        else:
            _add_object(manifest, snapshot, found)
    return found


def stated_settings(manifest: Obj) -> Obj | None:
    """The fields of the Installation that a `settings_manifest` gives. None if Kueue could not start with it."""
    source = _as_source(manifest, Snapshot())
    return _read_alone(source, Snapshot()) if _stated(source) else None


def _states_settings(value: Any) -> bool:
    api_version, kind = (text_of(dig(value, key)) or "" for key in ("apiVersion", "kind"))
    if (api_version, kind) == ("v1", "ConfigMap"):
        return dig(value, "data", CONFIG_KEY) is not None and _may_be_kueues(value)
    return (api_version.rpartition("/")[0], kind) in ((RED_HAT_GROUP, "Kueue"), (_CONFIGURATION_GROUP, "Configuration"))


def _may_be_kueues(config_map: Obj) -> bool:
    """JobSet and LeaderWorkerSet keep their files under the same key."""
    groups = re.findall(r"""apiVersion["']?: *["']?([\w.-]+)/""", str(config_map["data"][CONFIG_KEY]))
    return not groups or _CONFIGURATION_GROUP in groups


def _add_settings(manifest: Obj, snapshot: Snapshot, found: Unwritten) -> None:
    source = _as_source(manifest, snapshot)
    live = next(iter(snapshot.of("Kueue").values()), None) if source["kind"] == "Kueue" else config_map_in(snapshot)
    before, after = live and _stated(live), _stated(source)
    if after and before == after:
        return
    found.changes.append(Change("patch" if before else "create", ref_of(manifest), before, after, step="settings"))
    if after:
        # The operator adds settings of its own, so a resource is held against the resource and not against the file.
        was = _read_alone(live, snapshot) if live and before else {}
        now = _read_alone(source, snapshot)
        found.settings.update({name: value for name, value in now.items() if name not in was or was[name] != value})


def _as_source(manifest: Obj, snapshot: Snapshot) -> Obj:
    """The object from which this cluster's controller would get those settings."""
    if manifest["kind"] == "Kueue":
        return manifest
    controller = controller_in(snapshot)
    name = next(iter(mounted_config_maps(controller)), CONFIG_MAP)
    namespace = ref_of(controller or config_map_in(snapshot) or manifest).namespace or UPSTREAM_NAMESPACE
    return manifest | {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "namespace": namespace}}


def _stated(source: Obj) -> Obj | None:
    """Under the keys by which the table of judges knows them."""
    if source["kind"] == "Kueue":
        return {"spec": source["spec"]} if source.get("spec") else None
    try:
        return {"config": configuration_in(source)} if dig(source, "data", CONFIG_KEY) else None
    except BadInput:
        return None


def _read_alone(source: Obj, snapshot: Snapshot) -> Obj:
    others: list[Ref] = [*snapshot.of("Kueue"), *snapshot.of("ConfigMap")]
    installation = read_installation(snapshot.changed(removed=others).changed(put=[source]))
    return {name: getattr(installation, name) for name in _SETTINGS}


def _add_object(manifest: Obj, snapshot: Snapshot, found: Unwritten) -> None:
    ref, known = ref_of(manifest), (OBSERVED_KINDS | REFERENCED_KINDS).get(manifest["kind"])
    if not (known and known.group == group_of(manifest)) or ref.kind == "ConfigMap":
        found.changes.append(Change("create", ref, None, manifest, step="manifests"))
    elif manifest.keys() <= set(_HEAD) and not labels_of(manifest):
        found.changes.append(Change("patch", ref, None, None, step="manifests"))
    else:
        live = snapshot.get(ref)
        labels = {"metadata": {"labels": labels_of(manifest)}}
        after = patched(live, _content(manifest) | labels) if live else manifest
        if after != live:
            found.objects.append(after)
            found.changes.append(Change("patch" if live else "create", ref, live, after, step="manifests"))


def _content(obj: Obj) -> Obj:
    """A status that a manifest was saved with is not applied."""
    return {key: value for key, value in obj.items() if key not in (*_HEAD, "status")}
