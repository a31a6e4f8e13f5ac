"""The annotations by which a job's pod template asks for a topology, and what Kueue's webhook holds against them."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from .._k8s.kinds import Obj
from .._kueue.releases import Features
from .._kueue.workload_objects import TOPOLOGY_ANNOTATIONS

_MODES = ("required", "preferred", "unconstrained")
_SLICE_LEVEL, _SLICE_SIZE = "podSetSliceRequiredTopology", "podSetSliceSize"
_LAYERS, _GROUP = "podsetSliceRequiredTopologyConstraints", "podSetGroupName"
_BOOLEANS = {word: word[0] in "1tT" for word in "1 t T true True TRUE 0 f F false False FALSE".split()}  # noqa: SIM905
_MOST_LAYERS = 3


class Annotated(NamedTuple):
    name: str  # of the pod set
    pods: int | None  # None where no webhook counts them
    annotations: Mapping[str, str]


def topology_request(annotations: Mapping[str, str], features: Features) -> Obj:
    """As in a Workload's pod set. A value that the webhook refuses is left out."""
    stated = _stated(annotations)
    request: Obj = {mode: stated[mode] for mode in _MODES[:2] if mode in stated}
    if request and features.pod_set_groups:
        request[_GROUP] = stated.get(_GROUP, "")
    if stated.get("unconstrained") in _BOOLEANS:
        request["unconstrained"] = _BOOLEANS[stated["unconstrained"]]
    if features.slices_nest and (layers := _layers(stated.get(_LAYERS, ""))):
        request[_LAYERS] = layers
    elif _SLICE_LEVEL in stated and (size := _size(stated.get(_SLICE_SIZE, ""))):
        request |= {_SLICE_LEVEL: stated[_SLICE_LEVEL], _SLICE_SIZE: size}
    return request


def topology_objections(templates: Sequence[Annotated], features: Features) -> Iterator[str]:
    groups: dict[str, list[Annotated]] = {}
    for template in templates if features.topologies else ():
        if stated := _stated(template.annotations):
            yield from (f"the pod set {template.name} {fault}" for fault in _faults(stated, template.pods, features))
        if _GROUP in stated and template.pods is not None and len(templates) > 1:
            groups.setdefault(stated[_GROUP], []).append(template)
    for name, members in groups.items() if features.pod_set_groups_are_validated else ():
        if len(members) != 2 or all(member.pods != 1 for member in members):
            yield f"the pod set group {name} must be two pod sets, of which one has a single pod"
        elif len({tuple(map(_stated(member.annotations).get, _MODES)) for member in members}) > 1:
            yield f"both pod sets of the group {name} must ask for the same topology"


def _stated(annotations: Mapping[str, str]) -> dict[str, str]:
    return {field: annotations[key] for field, key in TOPOLOGY_ANNOTATIONS.items() if key in annotations}


def _faults(stated: Mapping[str, str], count: int | None, features: Features) -> Iterator[str]:
    named, size = TOPOLOGY_ANNOTATIONS, _size(stated.get(_SLICE_SIZE, ""))
    if sum(mode in stated for mode in _MODES) > 1:
        yield "may ask for only one of a required, a preferred and an unconstrained topology"
    if stated.get("unconstrained", "true") not in _BOOLEANS:
        yield f"needs true or false for {named['unconstrained']}"
    if (_SLICE_LEVEL in stated) != (_SLICE_SIZE in stated):
        yield f"needs both {named[_SLICE_LEVEL]} and {named[_SLICE_SIZE]}, or neither"
    elif _SLICE_SIZE in stated and not (size and (count is None or size <= count)):
        yield f"needs a whole number from 1 to the number of its pods for {named[_SLICE_SIZE]}"
    if _GROUP in stated and features.pod_set_groups_are_validated:
        if stated.keys() & {_SLICE_LEVEL, _LAYERS}:
            yield "cannot have both a group and slices"
        if stated.keys().isdisjoint(_MODES[:2]):
            yield "needs a required or a preferred topology to be in a group"
    if _LAYERS in stated and features.slices_nest and (_SLICE_LEVEL in stated or not _layers(stated[_LAYERS])):
        yield f"needs 1 to {_MOST_LAYERS} entries with a topology and a size in {named[_LAYERS]}, and no other slices"
    elif _LAYERS in stated and features.nested_slices_are_known and not features.slices_nest:
        yield f"has {named[_LAYERS]}, which this Kueue takes only with the feature gate TASMultiLayerTopology"


def _size(text: str) -> int:
    """0 unless it is a positive number."""
    return int(text) if re.fullmatch(r"\+?[0-9]{1,9}", text) else 0


def _layers(text: str) -> list[Obj]:
    try:
        layers = [{"topology": each["topology"], "size": each["size"]} for each in json.loads(text)]
    except (ValueError, TypeError, KeyError, RecursionError):
        return []
    # pylint: disable-next=unidiomatic-typecheck
    valid = all(isinstance(each["topology"], str) and type(each["size"]) is int and each["size"] > 0 for each in layers)
    return layers if valid and len(layers) <= _MOST_LAYERS else []
