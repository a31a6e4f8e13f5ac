"""Closing a flavor to new admissions, and opening it again, in Kueue's own fields.

A taint in the flavor closes it to every queue, whoever owns that, and leaves quotas, loans and shares alone. Only where
the flavor cannot take one does its quota go to zero instead.
"""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Iterator

from .._k8s.content import quotas_of
from .._k8s.kinds import Obj, annotations_of, dig, name_of
from .._k8s.marks import BEFORE_MAINTENANCE, annotated
from .._k8s.quantity import QuantityError, value_of
from .._k8s.selectors import BLOCKING_EFFECTS, Taint, Toleration, untolerated
from .._k8s.snapshot import Snapshot
from .quotas import QUOTA_KINDS
from .releases import Version, features_of

KEY = "gpuops.kueue/maintenance"
# Many pods tolerate every taint of one effect. Kueue puts neither on a node.
TAINTS = tuple(Taint(KEY, "", effect) for effect in BLOCKING_EFFECTS)
MOST_TAINTS = 8
# Every namespace meets it. A change of a queue's spec wakes its waiting work; in most releases a flavor's does not.
_WAKER = {"key": KEY, "operator": "DoesNotExist"}


def is_tainted(flavor: Obj) -> bool:
    return any(taint.get("key") == KEY for taint in dig(flavor, "spec", "nodeTaints") or ())


def is_under_maintenance(flavor: Obj) -> bool:
    return is_tainted(flavor) or BEFORE_MAINTENANCE in annotations_of(flavor)


def closed(objects: Collection[Obj], names: Collection[str], version: Version) -> Iterator[Obj]:
    """Those of the objects that maintenance of these flavors alters, as it leaves them."""
    flavors = [_close(obj, version) for obj in objects if obj["kind"] == "ResourceFlavor" and name_of(obj) in names]
    yield from flavors
    by_quota = {name_of(flavor) for flavor in flavors if not is_tainted(flavor)}
    for obj in (obj for obj in objects if obj["kind"] in QUOTA_KINDS):
        listed = {flavor for flavor, _resource, _quota in quotas_of(obj) if flavor in names}
        if listed & by_quota:
            yield _without_quota(obj, by_quota)
        elif listed and (selector := dig(obj, "spec", "namespaceSelector")) is not None:
            expressions = [*(selector.get("matchExpressions") or ()), _WAKER]
            yield _with_spec(obj, namespaceSelector={**selector, "matchExpressions": expressions})


def reopened(objects: Iterable[Obj]) -> Iterator[Obj]:
    """Those of the objects that maintenance has altered, as they were."""
    for obj in objects:
        opened = _reopen(obj) if obj["kind"] in ("ResourceFlavor", *QUOTA_KINDS) else obj
        if opened is not obj:
            yield opened


def without_maintenance(snapshot: Snapshot) -> list[Obj]:
    """What to put into the snapshot to end all maintenance."""
    if not any(map(is_under_maintenance, snapshot.of("ResourceFlavor").values())):
        return []
    return list(reopened(obj for kind in ("ResourceFlavor", *QUOTA_KINDS) for obj in snapshot.of(kind).values()))


def _close(flavor: Obj, version: Version) -> Obj:
    spec = flavor.get("spec") or {}
    tolerations = spec.get("tolerations") or []
    taints = [*(spec.get("nodeTaints") or ()), *({"key": KEY, "effect": taint.effect} for taint in TAINTS)]
    defeats_them = not untolerated(TAINTS, map(Toleration.of, tolerations))
    is_frozen = defeats_them or not features_of(version).topology_flavor_taints_are_mutable
    if len(taints) > MOST_TAINTS or (spec.get("topologyName") and is_frozen):
        return _recording(flavor, {})
    if not defeats_them:
        return _with_spec(flavor, nodeTaints=taints)
    # Kueue counts a flavor's tolerations as the pod's, and gives them only to the pods that it admits.
    kept = [one for one in tolerations if not any(map(Toleration.of(one).tolerates, TAINTS))]
    return _recording(_with_spec(flavor, nodeTaints=taints, tolerations=kept), {"tolerations": tolerations})


def _without_quota(obj: Obj, flavors: Collection[str]) -> Obj:
    spec = obj["spec"]
    limit = {"borrowingLimit": "0"} if spec.get("cohortName") or spec.get("parentName") else {}
    listed = (flavor for group in spec["resourceGroups"] for flavor in group["flavors"])
    was = {flavor["name"]: flavor["resources"] for flavor in listed if flavor["name"] in flavors}
    nothing = {name: [{"name": one["name"], "nominalQuota": "0", **limit} for one in was[name]] for name in was}
    return _recording(_with_quotas(obj, nothing), was)


def _reopen(obj: Obj) -> Obj:
    if BEFORE_MAINTENANCE in annotations_of(obj):
        obj = annotated(_as_recorded(obj), BEFORE_MAINTENANCE, None)
    if is_tainted(obj):
        obj = _with_spec(obj, nodeTaints=[one for one in obj["spec"]["nodeTaints"] if one.get("key") != KEY])
    selector = dig(obj, "spec", "namespaceSelector") or {}
    expressions = selector.get("matchExpressions") or ()
    if _WAKER in expressions:
        selector = {**selector, "matchExpressions": [one for one in expressions if one != _WAKER]}
        obj = _with_spec(obj, namespaceSelector={key: value for key, value in selector.items() if value})
    return obj


def _as_recorded(obj: Obj) -> Obj:
    """Anybody can edit an annotation, so one that makes no sense is passed over."""
    try:
        was = json.loads(annotations_of(obj)[BEFORE_MAINTENANCE])
        if obj["kind"] == "ResourceFlavor":
            is_sound = all(isinstance(word, str) for one in was["tolerations"] for word in Toleration.of(one))
            return _with_spec(obj, tolerations=was["tolerations"]) if is_sound else obj
        restored = _with_quotas(obj, was)
        amounts = (one[key] for *_of, one in quotas_of(restored) for key in one.keys() - {"name"} | {"nominalQuota"})
        is_sound = [key[:2] for key in quotas_of(restored)] == [key[:2] for key in quotas_of(obj)]
        return restored if is_sound and all(value_of(amount) >= 0 for amount in amounts) else obj
    except (ValueError, KeyError, TypeError, AttributeError, QuantityError):
        return obj


def _with_quotas(obj: Obj, by_flavor: Obj) -> Obj:
    def replaced(flavor: Obj) -> Obj:
        return {**flavor, "resources": by_flavor.get(flavor["name"], flavor["resources"])}

    groups = [{**group, "flavors": list(map(replaced, group["flavors"]))} for group in obj["spec"]["resourceGroups"]]
    return _with_spec(obj, resourceGroups=groups)


def _with_spec(obj: Obj, **fields: object) -> Obj:
    return {**obj, "spec": {key: value for key, value in {**(obj.get("spec") or {}), **fields}.items() if value != []}}


def _recording(obj: Obj, was: Obj) -> Obj:
    return annotated(obj, BEFORE_MAINTENANCE, json.dumps(was, sort_keys=True, separators=(",", ":")))
