"""What a gradual move sets in a ClusterQueue or a Cohort for the time being, and its record on that object."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from .._k8s.content import QUANTITY_FIELDS, content_of
from .._k8s.kinds import Obj, annotations_of, dig, pick
from .._k8s.marks import GRADUAL_MOVE, annotated
from .._k8s.quantity import QuantityError, format_amount, value_of
from .._k8s.snapshot import Snapshot
from .quotas import QUOTA_KINDS, entries_of, with_entries, with_nominal
from .specs import ANY, LOWER_OR_NEWER, NEVER, ClusterQueueSpec, FlavorResource, stop_policy_of

FORMAT = 1
_POLICIES = (NEVER, "LowerPriority", LOWER_OR_NEWER, ANY)
_MALFORMED = (ValueError, KeyError, TypeError, AttributeError, QuantityError, RecursionError, OverflowError)


@dataclass(frozen=True)
class Pause:
    since: str = field(default="", compare=False)  # when the move began
    preemption: bool = False  # it preempts nothing
    admission: bool = False  # it is held, so that another owner's queue cannot preempt in it
    borrowing: Mapping[FlavorResource, int] = field(default_factory=dict)  # its borrowing limits
    # The move waits until the use of these is within the nominal quota. With the quota from before a cut, if any.
    awaited: Mapping[FlavorResource, int | None] = field(default_factory=dict)
    nominal: Mapping[FlavorResource, int] = field(default_factory=dict)  # in place of the nominal quota that is wanted
    is_pruned: bool = False  # then it is not to get the rest of that quota, which is there to be put back

    def __bool__(self) -> bool:
        return self != Pause()


def paused(wanted: Obj, pause: Pause) -> Obj:
    """The object for the time being. Its record has the spec that is wanted."""
    if not pause:
        return wanted
    record = {
        "format": FORMAT,
        "since": pause.since,
        "pausesPreemption": pause.preemption,
        "pausesAdmission": pause.admission,
        "borrowingLimits": _rows(pause.borrowing),
        "awaits": _rows(pause.awaited),
        "nominalQuotas": _rows(pause.nominal),
        "pruned": pause.is_pruned,
        "spec": content_of(wanted)["spec"],
    }
    return annotated(_set(wanted, pause), GRADUAL_MOVE, json.dumps(record, sort_keys=True, separators=(",", ":")))


def is_paused(obj: Obj) -> bool:
    return GRADUAL_MOVE in annotations_of(obj)


def pause_of(obj: Obj | None) -> Pause:
    """Anybody can edit an annotation, so one that makes no sense counts as awaiting every quota."""
    if obj is None or not is_paused(obj):
        return Pause()
    try:
        record = _record(obj)
        return Pause(
            str(record["since"]),
            bool(record["pausesPreemption"]),
            bool(record["pausesAdmission"]),
            {(str(flavor), str(name)): int(n) for flavor, name, n in record["borrowingLimits"]},
            {(str(flavor), str(name)): None if n is None else int(n) for flavor, name, n in record["awaits"]},
            {(str(flavor), str(name)): int(n) for flavor, name, n in record["nominalQuotas"]},
            bool(record.get("pruned")),
        )
    except _MALFORMED:
        return Pause(awaited=dict.fromkeys(entries_of(obj)))


def resumed(obj: Obj) -> Obj:
    """As the move means to leave it. A field that somebody has edited since stays as it is."""
    if not is_paused(obj):
        return obj
    plain = annotated(obj, GRADUAL_MOVE, None)
    try:
        wanted = {**plain, "spec": _record(obj)["spec"]}
        meanwhile = _set(wanted, pause_of(obj))
        live, ours, final = (content_of(one)["spec"] for one in (obj, meanwhile, wanted))
        restored = {**plain, "spec": {**obj["spec"], **_unedited(live, ours, final, ("stopPolicy",))}}
        if "preemption" in live:
            policies = [spec["preemption"] for spec in (live, ours, final)]
            restored["spec"]["preemption"] = policies[0] | _unedited(policies[0], policies[1], policies[2], policies[0])
        finals, set_by_us = entries_of(wanted), entries_of(meanwhile)
        entries = entries_of(obj).items()
        restored = with_entries(
            restored, {key: _entry(one, set_by_us[key], finals[key]) for key, one in entries if key in finals}
        )
        spec = ClusterQueueSpec.of(restored)
        is_sound = spec.within_cluster_queue in _POLICIES and spec.reclaim_within_cohort in _POLICIES
        return restored if is_sound and isinstance(spec.max_priority_threshold, int) else plain
    except _MALFORMED:
        return plain


def _unedited(live: Obj, meanwhile: Obj, wanted: Obj, keys: Iterable[str]) -> Obj:
    return pick(wanted, *(key for key in keys if live.get(key) == meanwhile.get(key)))


def _entry(live: Obj, meanwhile: Obj, wanted: Obj) -> Obj:
    def is_ours(name: str) -> bool:
        one, other = (None if each.get(name) is None else value_of(each[name]) for each in (live, meanwhile))
        return one == other

    amounts = {name: (wanted if is_ours(name) else live).get(name) for name in sorted(QUANTITY_FIELDS)}
    return {name: value for name, value in (live | amounts).items() if value is not None}


def paused_in(snapshot: Snapshot) -> Iterable[Obj]:
    return (obj for kind in QUOTA_KINDS for obj in snapshot.of(kind).values() if is_paused(obj))


def without_pauses(snapshot: Snapshot) -> Snapshot:
    objects = list(map(resumed, paused_in(snapshot)))
    return snapshot.changed(put=objects) if objects else snapshot


def _rows(amounts: Mapping[FlavorResource, int | None]) -> list[list[object]]:
    return [[*key, amounts[key]] for key in sorted(amounts)]


def _record(obj: Obj) -> Obj:
    record: Obj = json.loads(annotations_of(obj)[GRADUAL_MOVE])
    if record["format"] != FORMAT:
        raise ValueError(record["format"])
    return record


def _set(wanted: Obj, pause: Pause) -> Obj:
    obj = with_nominal(wanted, pause.nominal)
    if dig(obj, "spec", "cohortName"):  # Kueue refuses a limit outside a cohort
        limits = {key: {"borrowingLimit": format_amount(key[1], amount)} for key, amount in pause.borrowing.items()}
        obj = with_entries(obj, {key: one | limits[key] for key, one in entries_of(obj).items() if key in limits})
    spec = {key: one for key, one in (obj.get("spec") or {}).items() if key != "preemption" or not pause.preemption}
    return {**obj, "spec": spec | ({"stopPolicy": "Hold"} if pause.admission and not stop_policy_of(obj) else {})}
