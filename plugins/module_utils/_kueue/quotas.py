"""Reading and setting the amounts in a ClusterQueue or a Cohort."""

from __future__ import annotations

import copy
from collections.abc import Mapping

from .._k8s.content import quotas_of
from .._k8s.kinds import Obj
from .._k8s.quantity import amount_of, format_amount
from .specs import FlavorResource

QUOTA_KINDS = ("ClusterQueue", "Cohort")


def entries_of(obj: Obj) -> dict[FlavorResource, Obj]:
    return {(flavor, resource): quota for flavor, resource, quota in quotas_of(obj)}


def nominal_of(obj: Obj) -> dict[FlavorResource, int]:
    return {key: amount_of(key[1], quota.get("nominalQuota") or 0) for key, quota in entries_of(obj).items()}


def with_entries(obj: Obj, entries: Mapping[FlavorResource, Obj]) -> Obj:
    """A copy with these in place of the entries that it has."""
    if not entries or not entries.keys() & entries_of(obj).keys():
        return obj
    obj = {**obj, "spec": copy.deepcopy(obj["spec"])}
    for key, quota in entries_of(obj).items():
        if key in entries:
            quota.clear()
            quota.update(entries[key])
    return obj


def with_nominal(obj: Obj, amounts: Mapping[FlavorResource, int]) -> Obj:
    """Kueue refuses a lending limit above the nominal quota, so that comes down with it."""
    entries = {}
    for key, quota in entries_of(obj).items() if amounts else ():
        if key in amounts and amounts[key] != amount_of(key[1], quota.get("nominalQuota") or 0):
            text, limit = format_amount(key[1], amounts[key]), quota.get("lendingLimit")
            is_above = limit is not None and amount_of(key[1], limit) > amounts[key]
            entries[key] = quota | {"nominalQuota": text} | ({"lendingLimit": text} if is_above else {})
    return with_entries(obj, entries)
