"""Whether applying a definition would change an object, judged without a request: even a dry run is audited as a write.

Defaults and what controllers add are ignored. That hides a field taken out of a list or map that is owned whole,
so each applied object carries a digest of its definition.
"""

from __future__ import annotations

import base64
import hashlib
import json
from contextlib import suppress
from typing import Any

from .._api.client import FIELD_MANAGER
from .._k8s.content import QUANTITY_FIELDS
from .._k8s.errors import BadInput
from .._k8s.kinds import Obj, annotations_of, dig, ref_of
from .._k8s.quantity import QuantityError, value_of

DIGEST_ANNOTATION = "gpuops.kueue/definition"

_DEFINED_METADATA = ("name", "namespace", "labels", "annotations", "ownerReferences", "finalizers")
_QUANTITY_MAPS = ("limits", "requests", "hard", "overhead", "podFixed", "default", "defaultRequest", "max", "min")
_SELECTORS = ("selector", "nodeSelector", "matchLabels", "nodeLabels")  # one more key changes their meaning
_MARKS = ("labels", "annotations", "data", *_SELECTORS)  # here an empty value is not the same as none
_PLACEHOLDER_BUNDLES = ("", "Cg==")


def to_apply(definition: Obj, live: Obj | None) -> Obj:
    """The definition, less what belongs to the server or to a controller, and with its digest."""
    obj: Obj = _without_blanks({key: value for key, value in definition.items() if key != "status"})
    obj["metadata"] = {key: value for key, value in obj["metadata"].items() if key in _DEFINED_METADATA}
    annotations = {key: value for key, value in annotations_of(obj).items() if key != DIGEST_ANNOTATION}
    if "aggregationRule" in obj:
        obj.pop("rules", None)
    digested = obj
    if obj["kind"] == "Secret":
        obj["data"] = _data_of(obj)
        obj.pop("stringData", None)
        digested = obj | {"data": sorted(obj["data"])}
    obj["metadata"]["annotations"] = annotations
    obj["metadata"]["annotations"] = annotations | {DIGEST_ANNOTATION: digest_of(digested)}
    if obj["kind"] == "APIService" and dig(live, "spec", "caBundle"):
        obj.get("spec", {}).pop("insecureSkipTLSVerify", None)  # the server refuses it next to an injected bundle
    return obj


def counterpart(live: Obj, wanted: Obj) -> Obj:
    """The live object, cut down to what applying `wanted` would set or remove. Equal to it if nothing would change."""
    entries = live["metadata"].get("managedFields") or ()
    ours: Obj = next((each for each in entries if (each["manager"], each["operation"]) == (FIELD_MANAGER, "Apply")), {})
    if DIGEST_ANNOTATION not in annotations_of(live):
        # Made by other means. If it matches otherwise, the digest is not worth a write.
        annotations = annotations_of(live) | {DIGEST_ANNOTATION: annotations_of(wanted)[DIGEST_ANNOTATION]}
        live = live | {"metadata": live["metadata"] | {"annotations": annotations}}
    cut: Obj = _cut(
        live, wanted, ours.get("fieldsV1") or {}, [each.get("fieldsV1") or {} for each in entries], ("", "")
    )
    return cut


def for_diff(before: Obj | None, after: Obj | None) -> tuple[Obj, Obj]:
    """What a write changes, without a Secret's values, and without a CRD's schemas, which run to megabytes."""
    before = counterpart(before, after) if before and after else before
    old, new = _readable(before or {}), _readable(after or {})
    if "Secret" in (old.get("kind"), new.get("kind")):
        was, now = old.get("data") or {}, new.get("data") or {}
        for side in filter(None, (old, new)):
            side["data"] = dict.fromkeys(side.get("data") or (), "(hidden)")
            side["metadata"].pop("annotations", None)  # kubectl keeps a copy of the data there
        for key in was.keys() & now.keys():
            if was[key] != now[key]:
                new["data"][key] = "(hidden, changed)"
    return old, new


def _cut(live: Any, wanted: Any, ours: Obj, anyones: list[Obj], keys: tuple[str, str]) -> Any:
    """`ours` and `anyones` are the managed fields at this place, and `keys` the last two keys of its path."""
    if live == wanted and not ours:
        return wanted
    if isinstance(live, dict) and isinstance(wanted, dict):
        return _cut_fields(live, wanted, ours, anyones, keys[1])
    if isinstance(live, list) and isinstance(wanted, list):
        return _cut_items(live, wanted, ours, anyones, keys)
    if keys[0] in _QUANTITY_MAPS or keys[1] in (*QUANTITY_FIELDS, "sizeLimit"):
        with suppress(QuantityError):
            if value_of(str(live)) == value_of(str(wanted)):
                return wanted
    return live


def _cut_fields(live: Obj, wanted: Obj, ours: Obj, anyones: list[Obj], parent: str) -> Obj:
    cut = {}
    for key, value in wanted.items():
        field = f"f:{key}"
        if live.get(key) is not None:
            below = [each[field] for each in anyones if field in each]
            cut[key] = _cut(live[key], value, ours.get(field, {}), below, (parent, key))
        elif not value and parent not in _MARKS:  # the server leaves out what is empty, zero or false
            cut[key] = value
    return cut | {
        key: value for key, value in live.items() if key not in wanted and (f"f:{key}" in ours or parent in _SELECTORS)
    }


def _cut_items(live: list[Any], wanted: list[Any], ours: Obj, anyones: list[Obj], keys: tuple[str, str]) -> list[Any]:
    members = {member for each in anyones for member in each if member.startswith(("k:", "v:"))}
    if not members:  # the list is owned whole
        return [*(_cut(old, new, {}, [], keys) for old, new in zip(live, wanted, strict=False)), *live[len(wanted) :]]
    # Items are merged by key or value, so others may have added some.
    identities = {member: json.loads(member[2:]) for member in members}
    unmatched = [(next((each for each in members if _is(item, identities[each])), ""), item) for item in live]
    cut = []
    for new in wanted:
        for index, (member, old) in enumerate(unmatched):
            if _is(old, _identity_of(new, identities.get(member))):
                below = [each[member] for each in anyones if member in each]
                cut.append(_cut(old, new, ours.get(member, {}), below, keys))
                del unmatched[index]
                break
    return cut + [item for member, item in unmatched if member in ours]


def _identity_of(item: Any, like: Any) -> Any:
    """A key field that the item leaves to its default, such as a port's protocol, is left out."""
    if isinstance(item, dict) and isinstance(like, dict):
        return {key: item[key] for key in like if key in item}
    return item


def _is(item: Any, identity: Any) -> bool:
    if isinstance(item, dict) and isinstance(identity, dict):
        return all(item.get(key) == value for key, value in identity.items())
    return bool(item == identity)


def _without_blanks(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_blanks(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        str(key): _without_blanks(item)
        for key, item in value.items()
        if item is not None and not (key == "caBundle" and item in _PLACEHOLDER_BUNDLES)
    }


def _readable(value: Any) -> Any:
    if isinstance(value, list):
        return [_readable(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: f"(a schema with the digest {digest_of(item)})" if key == "openAPIV3Schema" else _readable(item)
        for key, item in value.items()
        if key != "managedFields"
    }


def _data_of(secret: Obj) -> Obj:
    """Checked here because the server's refusal would quote the value."""
    data, texts = secret.get("data", {}), secret.get("stringData", {})
    for field, values in (("data", data), ("stringData", texts)):
        if not isinstance(values, dict) or not all(isinstance(value, str) for value in values.values()):
            raise BadInput(f"{ref_of(secret)}: {field} is not a mapping of text", "Put each value in quotes.")
    return {**data, **{key: base64.b64encode(text.encode()).decode() for key, text in texts.items()}}


def digest_of(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]
