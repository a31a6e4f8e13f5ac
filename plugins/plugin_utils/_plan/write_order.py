"""The order of writing. Kueue reacts to each write, so quota is raised before it is cut, and deletions come last."""

from __future__ import annotations

import copy
import math
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import groupby

from ...module_utils._k8s.change import Change
from ...module_utils._k8s.content import quotas_of
from ...module_utils._k8s.kinds import WRITTEN_KINDS, Obj, Ref, dig
from ...module_utils._k8s.marks import BEFORE_MAINTENANCE, withdrawn
from ...module_utils._k8s.quantity import amount_of, format_amount, value_of
from ...module_utils._k8s.team_metadata import TEAM_METADATA, record_of
from ...module_utils._kueue.pauses import is_paused
from ...module_utils._kueue.quotas import QUOTA_KINDS
from .world import World

# Up to this many updates of quota go one by one, so that the order that was rehearsed is the order that happens.
_MOST_IN_SINGLE_FILE = 40
_KIND_RANK = {kind: rank for rank, kind in enumerate(WRITTEN_KINDS)}
# A pruned team's namespace keeps its labels until the work there has ended, which the LocalQueue's deletion waits for.
# They go before the ClusterQueue, by which a run that goes on after an interruption knows whose they are.
_RANK_OF_LEAVING = (_KIND_RANK["LocalQueue"] + _KIND_RANK["ClusterQueue"]) / 2
_QUOTA_FIELDS = ("nominalQuota", "borrowingLimit", "lendingLimit")


class _Phase(IntEnum):
    DEFINE = 0
    RAISE = 1
    CONNECT = 2
    SHIFT = 3  # raises one thing, and cuts or alters another
    CUT = 4
    STOP = 5
    DELETE = 6


@dataclass(frozen=True)
class Write:
    phase: _Phase
    change: Change
    interim: bool = False  # only the raises of a change that is written whole later
    when_empty: bool = False

    def as_data(self, stage: int) -> Obj:
        change = self.change
        return {
            "stage": stage,
            "action": change.action,
            "object": change.obj,
            "seen": change.before,
            "when_empty": self.when_empty,
        }


def in_stages(changes: Collection[Change], world: World) -> list[list[Write]]:
    """Writes of one stage may be made at once."""
    first = {name for name, queue in world.queues.items() if any(queue.borrowed.values())}
    deleted_queues = {change.ref.name for change in changes if _deletes_queue(change)}
    phased = [(_Phase.DELETE if _is_left(one, deleted_queues) else _phase(one), one) for one in changes]
    shifts = Counter(world.trees.get(change.ref) for phase, change in phased if phase is _Phase.SHIFT)
    writes: list[Write] = []
    reopened = {change.ref for change in changes if _ends_maintenance(change)}
    for phase, planned in phased:
        change = planned
        if len(reopened) > 1 and change.ref in reopened and (covered := _covering_its_usage(change, world)):
            writes.append(Write(_Phase.DEFINE, replace(change, after=covered), interim=True))
            change = replace(change, before=covered)
        if phase is _Phase.SHIFT and shifts[world.trees.get(change.ref)] > 1 and (raised := _only_raised(change)):
            writes.append(Write(_Phase.RAISE, replace(change, after=raised), interim=True))
            change = replace(change, before=raised)
        # Even a queue that was seen empty may have admitted something since.
        waits = _deletes_queue(change) or (
            change.action == "delete" and dig(change.before, "spec", "clusterQueue") in deleted_queues
        )
        writes.append(Write(phase, change, when_empty=waits))

    # Until all quota is back, waiting work might evict a borrower for want of what an idle queue will lend.
    waiting = {world.simulation.queue_of(one.key) for one in (world.pending if reopened else ())}
    first = (first | {ref.name for ref in reopened}) - {ref.name for ref in reopened if ref.name in waiting}

    single_file = sum(_updates_quota(write.change) for write in writes) <= _MOST_IN_SINGLE_FILE

    def stage(write: Write) -> tuple[int, float, bool, str]:
        phase, change = write.phase, write.change
        is_left = phase is _Phase.DELETE and change.ref.kind == "Namespace"
        rank = _RANK_OF_LEAVING if is_left else _KIND_RANK[change.ref.kind]
        # A borrower's raise protects its work, so it goes before the raise of a queue that might reclaim.
        later = change.ref.kind == "ClusterQueue" and phase is _Phase.RAISE and change.ref.name not in first
        alone = change.ref.name if single_file and _updates_quota(change) else ""
        return phase, -rank if phase is _Phase.DELETE else rank, later, alone

    writes.sort(key=lambda write: (stage(write), write.change.ref))
    return [list(together) for _stage, together in groupby(writes, stage)]


def in_order(changes: Collection[Change], stages: list[list[Write]]) -> list[Change]:
    """The changes in the order in which each is completed."""
    whole: dict[tuple[Ref, str], Change] = {(change.ref, change.action): change for change in changes}
    writes = (write for stage in stages for write in stage if not write.interim)
    return [whole[write.change.ref, write.change.action] for write in writes]


def _deletes_queue(change: Change) -> bool:
    return change.action == "delete" and change.ref.kind == "ClusterQueue"


def _is_left(change: Change, deleted_queues: set[str]) -> bool:
    """Whether it only takes the labels and annotations of pruned teams off a namespace."""
    if not deleted_queues or change.ref.kind != "Namespace":
        return False
    was, now = record_of(change.before), record_of(change.after)
    leaving = {queue for queue in was if was[queue] != now.get(queue)}
    only_takes = all(field.after is None or field.path.endswith(TEAM_METADATA) for field in change.fields)
    return only_takes and bool(leaving) and leaving <= deleted_queues


def _updates_quota(change: Change) -> bool:
    return change.ref.kind in QUOTA_KINDS and change.action == "update" and change.alters_content


def _phase(change: Change) -> _Phase:
    if change.after is None:
        return _Phase.DELETE
    if change.retires:
        return _Phase.STOP
    if change.ref.kind not in QUOTA_KINDS:
        return _Phase.CONNECT if WRITTEN_KINDS[change.ref.kind].namespaced else _Phase.DEFINE
    if change.before is None:
        return _Phase.RAISE
    if is_paused(change.after) and not change.alters_content:
        return _Phase.STOP  # its record may promise quota that a cut has yet to free
    old, new = _amounts(change.before), _amounts(change.after)
    if not any(amount > old.get(key, 0) for key, amount in new.items()):
        return _Phase.CUT
    cuts = any(amount > new.get(key, 0) for key, amount in old.items())
    alters_more = any(not field.path.startswith(("metadata.", "spec.resourceGroups")) for field in change.fields)
    return _Phase.SHIFT if cuts or alters_more else _Phase.RAISE


def _amounts(obj: Obj) -> dict[tuple[str, str, str], float]:
    """Each quota and limit. No limit is an infinite one."""
    return {
        (flavor, resource, name): math.inf if quota.get(name) is None else amount_of(resource, quota[name])
        for flavor, resource, quota in quotas_of(obj)
        for name in _QUOTA_FIELDS
    }


def _ends_maintenance(change: Change) -> bool:
    """Of the kind that sets a queue's quota to zero."""
    is_queue = change.ref.kind == "ClusterQueue" and change.action == "update"
    return is_queue and ("annotations", BEFORE_MAINTENANCE) in withdrawn(change.before, change.after or {})


def _covering_its_usage(change: Change, world: World) -> Obj | None:
    """On no quota all running work is borrowed, and the first queue to get its quota back could reclaim that."""
    wanted, status = copy.deepcopy(change.after or {}), world.queues.get(change.ref.name)
    for flavor, resource, quota in quotas_of(wanted):
        used = status.usage.get((flavor, resource), 0) if status else 0
        quota["nominalQuota"] = format_amount(resource, min(used, amount_of(resource, quota["nominalQuota"])))
    return _only_raised(replace(change, after=wanted))


def _only_raised(change: Change) -> Obj | None:
    """The object as it is now, with those nominal quotas that go up already raised."""
    if is_paused(change.before or {}):  # its record would no longer fit it
        return None
    wanted = {(flavor, resource): quota for flavor, resource, quota in quotas_of(change.after or {})}
    raised = copy.deepcopy(change.before)
    for flavor, resource, quota in quotas_of(raised or {}):
        final = wanted.get((flavor, resource), quota)
        if value_of(final["nominalQuota"]) > value_of(quota["nominalQuota"]):
            quota["nominalQuota"] = final["nominalQuota"]
            # The new quota under the old limit could admit more than either state allows.
            limits = [one["borrowingLimit"] for one in (quota, final) if one.get("borrowingLimit") is not None]
            quota.update({"borrowingLimit": min(limits, key=value_of)} if limits else {})
    return None if raised == change.before else raised
